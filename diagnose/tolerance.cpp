#include "diagnose/tolerance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "calibrate/run_curve.hpp"
#include "core/bands.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

using Rule = ToleranceRule;

/// Neither the defaults nor a calibration have seen groups that run at once.
bool has_groups(const JobModel& model) { return model.scenario().placement.groups.size() > 1; }

Rule rule_for(const JobModel& model, const Prediction& expected) {
  const Job& job = model.scenario().job;
  const Collective collective = job.collectives.front();
  if (!measures_bandwidth(expected)) return latency_tolerance_rule;
  if (job.backend == Backend::mpi) return default_tolerance_rule;
  const bool stages_sends = is_point_to_point(collective) && model.reach() == Reach::network && model.graphs().staged;
  // Old releases of nccl-tests did not align the ranks' shares, which halves the rate of NCCL's copies.
  const bool is_unaligned =
      splits_by_rank(collective) &&
      rounded_size(collective, expected.size, element_size(job.datatype), job.ranks()) != expected.size;
  if (expected.size < least_size_at_peak_bandwidth || stages_sends || is_unaligned) return medium_size_tolerance_rule;
  const bool is_odd_part = job.ranks_per_node < model.scenario().cluster().host.gpus_per_node &&
                           !std::has_single_bit(static_cast<unsigned>(job.ranks_per_node));
  const bool congests = collective == Collective::alltoall && model.reach() == Reach::network && job.nodes > 2;
  if (is_odd_part || congests) return erratic_tolerance_rule;
  return is_point_to_point(collective) || is_rooted(collective) || has_groups(model) ? point_to_point_tolerance_rule
                                                                                     : default_tolerance_rule;
}

}  // namespace

bool measures_bandwidth(const Prediction& expected) {
  return expected.size >= least_size_for_links && regime_of(expected.timing) != Regime::latency;
}

double spike_limit(const Prediction& expected) {
  const bool is_calibrated = expected.novelty < calibrated_novelty_limit;
  if (expected.size < (is_calibrated ? least_size_for_links : band_starts.back())) return HUGE_VAL;
  return std::max(spike_tolerance_rule.power * std::log(expected.high / expected.time()),
                  is_calibrated ? spike_tolerance_rule.calibrated_floor : spike_tolerance_rule.uncalibrated_floor);
}

Tolerance tolerance_of(const JobModel& model, const Prediction& expected, std::size_t sizes, bool is_plateau,
                       std::optional<double> threshold) {
  const double novelty = has_groups(model) ? 1 : expected.novelty;
  const bool is_calibrated = novelty < calibrated_novelty_limit;
  // One size alone can be a spike, or lie on the other side of a change of protocol.
  const bool can_fail =
      is_plateau ? measures_bandwidth(expected) || (is_calibrated && sizes > 1) : is_calibrated && sizes > 1;
  if (can_fail && measures_bandwidth(expected) && threshold) return {*threshold, threshold};
  const Rule rule = can_fail ? rule_for(model, expected) : latency_tolerance_rule;
  const double limit = std::max(rule.power * std::log(expected.high / expected.time()),
                                std::lerp(rule.calibrated_floor, rule.uncalibrated_floor, novelty));
  if (!can_fail) return {is_plateau || sizes > 1 ? limit : HUGE_VAL};
  if (!is_plateau) return {limit, limit};
  const bool is_mpi = model.scenario().job.backend == Backend::mpi;
  return {std::min(inconclusive_share_of_tolerance * limit, is_mpi ? inconclusive_mpi_slowness : limit), limit};
}

}  // namespace ringside
