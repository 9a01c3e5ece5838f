#include "calibrate/concerns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "calibrate/fit_settings.hpp"
#include "calibrate/run_jobs.hpp"
#include "core/percent.hpp"
#include "core/statistics.hpp"
#include "measure/logs/debug_lines.hpp"
#include "measure/runs_table.hpp"
#include "model/analytic/wire_time.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_runs_named = 5;

using Concerns = std::vector<std::string>;

std::string_view link_words(LinkClass link) {
  switch (link) {
    case LinkClass::network:
    case LinkClass::uplink: return "network";
    case LinkClass::nvswitch:
    case LinkClass::nvlink: return "NVLink";
    case LinkClass::xgmi: return "xGMI";
    case LinkClass::c2c: return "C2C";
    case LinkClass::socket: return "link between sockets";
    case LinkClass::memory: return "host memory";
    default: return "PCIe";
  }
}

/// A job at its largest sizes, against the uncalibrated model.
struct Plateau {
  std::string job;
  std::string_view link;
  double of_line_rate = 0;
  double usual_of_line_rate = 0;
  bool below_interval = false;
  bool fills_link = false;  ///< a link limits it, and not its channels

  [[nodiscard]] double share_of_usual() const { return of_line_rate / usual_of_line_rate; }
};

std::optional<Plateau> plateau_of(JobMeasurements& series, const Parameters& usual) {
  std::optional<Plateau> best;
  for (const MeasuredSize& point : std::span{series.points}.last(std::min(sizes_in_plateau, series.points.size()))) {
    if (point.size * most_plateau_size_ratio < series.points.back().size) continue;
    const Prediction expected = series.predictor.predict(point.option, point.size, usual);
    const Timing& timing = expected.timing;
    if (regime_of(timing) != Regime::bandwidth || !timing.busiest || timing.wire == Seconds{}) continue;
    LinkClass link = series.scenario.topology().link(timing.busiest->link).link_class;
    // The PCIe on the way to a NIC is not what an operator would suspect first, and cannot be told from the network.
    if (series.model.reach() == Reach::network && !joins_gpus(link)) link = LinkClass::network;
    const Seconds wire = wire_time(series.predictor.compiled(point.option.algorithm), link, point.size);
    const Plateau here{series.name(),          link_words(link),           wire / point.time,
                       wire / expected.time(), point.time > expected.high, timing.bottleneck == Bottleneck::link};
    if (!best || here.of_line_rate > best->of_line_rate) best = here;
  }
  return best;
}

/// On measured GPUs with NVLink or xGMI, large sizes are predicted so well that a small loss in most jobs stands out.
void add_shortfall(const Measurements& measurements, Reach reach, const Parameters& usual, Concerns& concerns) {
  std::vector<Plateau> plateaus;
  for (const auto& series : measurements.series) {
    const bool is_well_known = series->scenario.job.backend == Backend::nccl &&
                               series->scenario.cluster().host.measured &&
                               series->model.graphs().local_type <= PathType::nvb && !series->model.graphs().staged;
    if (!is_well_known || series->model.reach() != reach || series->points.back().size < least_size_for_shortfall)
      continue;
    if (const auto plateau = plateau_of(*series, usual)) plateaus.push_back(*plateau);
  }
  // A job that its channels limit hides a part of a link's loss.
  if (std::ranges::any_of(plateaus, &Plateau::fills_link)) std::erase_if(plateaus, std::not_fn(&Plateau::fills_link));
  if (plateaus.empty()) return;
  std::ranges::sort(plateaus, {}, &Plateau::share_of_usual);
  const Plateau& typical = plateaus[(plateaus.size() - 1) / 2];
  if (typical.share_of_usual() >= shortfall_bandwidth_share) return;
  const bool remote = reach == Reach::network;
  std::string concern =
      fmt::format("large messages {} reach {} of the usual bandwidth, as in {}",
                  remote ? "between nodes" : "inside a node", percent(typical.share_of_usual()), typical.job);
  if (const int nics = measurements.series.front()->scenario.cluster().nics_per_node(); remote && nics > 1)
    concern += fmt::format("; one dead NIC of {} would leave about {}", nics, percent(1 - 1.0 / nics));
  concerns.push_back(std::move(concern));
}

void add_plateaus(const Measurements& measurements, const Parameters& usual, Concerns& concerns) {
  std::map<std::string_view, std::vector<Plateau>> by_link;
  for (const auto& series : measurements.series) {
    if (const auto plateau = plateau_of(*series, usual)) by_link[plateau->link].push_back(*plateau);
  }
  const std::size_t before = concerns.size();
  for (const auto& [link, plateaus] : by_link) {
    std::vector<Plateau> slow;
    std::ranges::copy_if(plateaus, std::back_inserter(slow), [&](const Plateau& each) {
      return each.below_interval && each.share_of_usual() < concern_bandwidth_share;
    });
    const auto is_grave = [&](const Plateau& each) { return each.share_of_usual() < grave_concern_bandwidth_share; };
    if (2 * slow.size() >= plateaus.size() || std::ranges::any_of(slow, is_grave)) {
      std::ranges::sort(slow, {}, &Plateau::share_of_usual);
      const Plateau& typical = slow[(slow.size() - 1) / 2];
      concerns.push_back(
          fmt::format("{} at {} of line rate in {}, where {} is usual ({} of {} limited by this link {} slow)", link,
                      percent(typical.of_line_rate), typical.job, percent(typical.usual_of_line_rate), slow.size(),
                      counted(std::ssize(plateaus), "job"), slow.size() == 1 ? "is" : "are"));
    }
    const Plateau fastest = std::ranges::max(plateaus, {}, &Plateau::of_line_rate);
    if (fastest.of_line_rate > most_share_of_line_rate) {
      concerns.push_back(fmt::format(
          "{} at {} of line rate in {}, which is impossible; check the scenario's links and rates, the run's "
          "number of nodes, and that times are in microseconds",
          link, percent(fastest.of_line_rate), fastest.job));
    }
  }
  if (concerns.size() > before) return;
  for (const Reach reach : {Reach::gpu_link, Reach::network}) add_shortfall(measurements, reach, usual, concerns);
}

void add_small_messages(const Measurements& measurements, const Parameters& usual, Concerns& concerns) {
  EnumArray<Reach, std::vector<double>, reach_names.words.size()> slowness;
  for (const auto& series : measurements.series) {
    // MPI's defaults are only estimates.
    if (series->scenario.job.backend == Backend::mpi) continue;
    for (const MeasuredSize& point : series->points) {
      const Prediction expected = series->predictor.predict(point.option, point.size, usual);
      if (regime_of(expected.timing) != Regime::latency) continue;
      slowness[series->model.reach()].push_back(point.time / expected.time());
    }
  }
  for (const Reach reach : reach_names.values()) {
    const double factor = slowness[reach].size() < least_small_sizes_for_concern ? 1 : median(slowness[reach]);
    if (factor <= concern_small_message_factor) continue;
    concerns.push_back(fmt::format("small messages {} take {:.1f} times as long as usual",
                                   reach == Reach::network ? "between nodes" : "inside a node", factor));
  }
}

void add_parameters(const Estimation& estimation, const Parameters& usual, Concerns& concerns) {
  for (const ParameterEstimate& estimate : estimation.estimates) {
    const ParameterSpec& spec = usual.registry()[estimate.index];
    const double norm = usual.at(estimate.index);
    if (!estimate.determined) continue;
    if (spec.name.ends_with(".efficiency") && estimate.value < concern_bandwidth_share * norm && estimate.high < norm) {
      concerns.push_back(fmt::format("{} is fitted at {} of line rate, where {} is usual", spec.name,
                                     percent(estimate.value), percent(norm)));
    }
    const bool is_alpha =
        spec.name.ends_with(".latency") || spec.name.ends_with("kernel_latency") || spec.name == "launch.per_gpu";
    if (is_alpha && estimate.low > concern_latency_factor * norm) {
      concerns.push_back(fmt::format("{} is fitted at {}, where {} is usual", spec.name,
                                     format_parameter(spec.unit, estimate.value), format_parameter(spec.unit, norm)));
    }
  }
}

void add_transports(const Scenario& scenario, std::span<const Observation> runs, Concerns& concerns) {
  const auto& network = scenario.cluster().network;
  if (!network || network->kind == NetworkKind::tcp) return;
  const auto over_sockets = [](const Observation& run) {
    const bool asked =
        run.env.contains("NCCL_NET") || (run.env.contains("NCCL_IB_DISABLE") && run.env.at("NCCL_IB_DISABLE") != "0");
    return run.status == Status::ok && !asked && shows_sockets(run);
  };
  if (const auto run = std::ranges::find_if(runs, over_sockets); run != runs.end()) {
    concerns.push_back(
        fmt::format("NCCL fell back from {} to TCP sockets in {}", network_names[network->kind], run_name(*run)));
  }
}

}  // namespace

Concerns find_concerns(const Scenario& scenario, std::span<const Observation> runs, const Measurements& measurements,
                       const Estimation& estimation) {
  Concerns concerns;
  add_plateaus(measurements, scenario.parameters, concerns);
  add_small_messages(measurements, scenario.parameters, concerns);
  if (const auto& slow = measurements.slow_runs; !slow.empty()) {
    concerns.push_back(fmt::format("{} far slower than other launches of the same job, and left out: {}",
                                   slow.size() == 1 ? "1 run is" : fmt::format("{} runs are", slow.size()),
                                   abridged(slow, most_runs_named)));
  }
  add_parameters(estimation, scenario.parameters, concerns);
  add_transports(scenario, runs, concerns);
  if (estimation.scatter > concern_residual_scatter) {
    concerns.push_back(
        fmt::format("the fit still misses by {} (one standard deviation), so the runs differ in something that the "
                    "scenario does not say",
                    percent(std::expm1(estimation.scatter))));
  }
  return concerns;
}

}  // namespace ringside
