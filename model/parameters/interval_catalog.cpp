#include "model/parameters/catalog.hpp"
#include "model/parameters/registrar.hpp"

namespace ringside {
namespace {

CarryOverParameters add_evidence(const Registrar& calibrated) {
  const auto add = [&](std::string_view name, double value, std::string_view meaning) {
    return calibrated.add<double>(name, {value, 0.0001, 100}, meaning,
                                  "set so that the intervals hold on the systems of docs/accuracy.md");
  };
  return {
      .floor = add("floor", 0.04, "The least half-width of a calibrated interval, in log time"),
      .error_multiple = add("error_multiple", 1.8, "The half-width over the root mean square of nearby errors"),
      .size_width = add("size_width", 2, "The doublings of size within which errors count as nearby"),
      .blend = add("blend", 0.02, "The distance at which another job's errors weigh a quarter of the job's own"),
      .per_doubling_of_nodes =
          add("distance.nodes", 0.4,
              "What a doubling of nodes adds to d, where 1 - exp(-d) of the uncalibrated variance returns"),
      .per_doubling_of_ranks_per_node =
          add("distance.ranks_per_node", 0.4, "The same for each doubling of ranks on a node"),
      .per_doubling_of_size = add("distance.size", 0.1, "The same for each doubling of size beyond those measured"),
      .other_collective = add("distance.collective", 1, "The same for another collective"),
      .other_software = add("distance.software", 0.3, "The same for another release, other settings or another -g"),
      .other_algorithm = add("distance.algorithm", 0.3, "The same for an algorithm and protocol that no like job ran"),
      .correction_reach =
          add("correction_reach", 1, "The doublings of size or ranks over which a correction fades to nothing"),
      .uncorrected_share =
          add("uncorrected_share", 0.6, "The share of the nearby errors that a correction is taken to leave"),
      .linear_share = add("linear_share", 0.8,
                          "The weight of a straight line between two corrected sizes, against the model's shape"),
      .largest_error = add("largest_error", 0.4,
                           "The most that one error counts for, in log time, so that an outlier does not widen all")};
}

}  // namespace

void add_interval_parameters(const Registrar& root, Catalog& all) {
  const Registrar interval = root.under("interval");
  for (const Reach reach : reach_names.values()) {
    for (const Regime regime : regime_names.values()) {
      const Registrar bin = interval.under(reach_names[reach]).under(regime_names[regime]);
      constexpr Prior factor{1.5, 1, 100};
      constexpr std::string_view origin = "a placeholder for the errors on systems left out of the fit";
      all.interval[reach][regime] = {
          bin.add<double>("faster", factor, "The predicted time over the low end of its 90% interval", origin),
          bin.add<double>("slower", factor, "The high end over the predicted time", origin)};
    }
  }
  all.unmeasured_widening = interval.add<double>(
      "unmeasured", {1.5, 1, 10}, "The power of those factors where no measurement backs the GPU or the algorithm",
      "a judgement");
  constexpr std::string_view origin = "rounded from the errors on systems left out of the fit";
  all.near_switch_widening = {
      interval.add<double>("near_switch.faster", {1.3, 1, 10},
                           "The power of the factor next to a change of algorithm or protocol", origin),
      interval.add<double>("near_switch.slower", {1.8, 1, 10}, "The same for the slower side", origin)};
  all.scale_widening =
      interval.add<double>("per_doubling_of_nodes", {0.2, 0, 10},
                           "What each doubling of nodes beyond two adds to the slower factor's power", origin);
  all.evidence = add_evidence(interval.under("calibrated"));
}

}  // namespace ringside
