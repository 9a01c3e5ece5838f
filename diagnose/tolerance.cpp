#include "diagnose/tolerance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "calibrate/run_curve.hpp"
#include "core/bands.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

/// Neither the defaults nor a calibration have seen groups that run at once.
bool has_groups(const JobModel& model) { return model.scenario().placement.groups.size() > 1; }

/// Whether healthy runs of this kind are now and then far slower than their interval.
bool is_erratic(const JobModel& model, const Prediction& expected) {
  const Job& job = model.scenario().job;
  const Collective collective = job.collectives.front();
  const bool stages_sends = is_point_to_point(collective) && model.reach() == Reach::network && model.graphs().staged;
  // Old releases of nccl-tests did not align the ranks' shares, which halves the rate of NCCL's copies.
  const bool is_unaligned =
      splits_by_rank(collective) &&
      rounded_size(collective, expected.size, element_size(job.datatype), job.ranks()) != expected.size;
  // NCCL's search does worse on odd numbers of GPUs.
  const bool is_odd_part = job.ranks_per_node < model.scenario().cluster().host.gpus_per_node &&
                           !std::has_single_bit(static_cast<unsigned>(job.ranks_per_node));
  const bool congests = collective == Collective::alltoall && model.reach() == Reach::network && job.nodes > 2;
  return expected.size < least_size_at_peak_bandwidth || stages_sends || is_unaligned || is_odd_part || congests;
}

double widths_to_fail_job(const JobModel& model, const Prediction& expected) {
  const Job& job = model.scenario().job;
  if (job.backend == Backend::mpi) return widths_to_fail;
  if (is_erratic(model, expected)) return widths_to_fail_erratic_job;
  const Collective collective = job.collectives.front();
  return is_point_to_point(collective) || is_rooted(collective) || has_groups(model) ? widths_to_fail_point_to_point
                                                                                     : widths_to_fail;
}

double width_of(const Prediction& expected) { return std::log(expected.high / expected.time()); }

}  // namespace

bool measures_bandwidth(const Prediction& expected) {
  return expected.size >= least_size_for_links && regime_of(expected.timing) != Regime::latency;
}

double spike_limit(const Prediction& expected) {
  const bool is_calibrated = expected.novelty < calibrated_novelty_limit;
  if (expected.size < (is_calibrated ? least_size_for_links : band_starts.back())) return HUGE_VAL;
  return std::max(widths_of_other_sizes * width_of(expected),
                  is_calibrated ? spike_floor.calibrated : spike_floor.uncalibrated);
}

Tolerance tolerance_of(const JobModel& model, const Prediction& expected, const BandFacts& band,
                       std::optional<double> threshold) {
  const double novelty = has_groups(model) ? 1 : expected.novelty;
  const bool is_calibrated = novelty < calibrated_novelty_limit;
  const bool tests_links = measures_bandwidth(expected);
  // One size alone can be a spike, or lie on the other side of a change of protocol.
  const bool can_fail = (band.is_plateau && tests_links) || (is_calibrated && band.sizes > 1);
  if (can_fail && tests_links && threshold) return {*threshold, threshold};
  const double width = std::max(width_of(expected), has_groups(model) ? least_width_of_groups : 0);
  double limit = (can_fail && tests_links ? widths_to_fail_job(model, expected) : widths_of_other_sizes) * width;
  if (!tests_links || (!can_fail && expected.size < band_starts.back()))
    limit = std::max(limit, std::lerp(latency_floor.calibrated, latency_floor.uncalibrated, novelty));
  if (is_calibrated) limit = std::max(limit, band.noise_limit);
  if (!can_fail) return {band.is_plateau || band.sizes > 1 ? limit : HUGE_VAL};
  if (!band.is_plateau) return {limit, limit};
  if (!tests_links) return {inconclusive_share_of_tolerance * limit, limit};
  const double doubt = std::lerp(inconclusive_share_of_tolerance * limit, widths_to_doubt * width, novelty);
  const bool is_mpi = model.scenario().job.backend == Backend::mpi;
  return {std::min(doubt, is_mpi ? most_passing_mpi_slowness : most_passing_slowness), limit};
}

}  // namespace ringside
