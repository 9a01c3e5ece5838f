#include "diagnose/tolerance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "calibrate/run_curve.hpp"
#include "core/bands.hpp"

namespace ringside {
namespace {

/// A multiple of the upper half of the model's 90% interval, and at least a floor, which a calibration lowers. These
/// were set on the systems of docs/accuracy.md; docs/diagnosis.md says how they do there.
struct Rule {
  double intervals;
  double blind_floor;
  double calibrated_floor;
};

constexpr Rule usual_rule{1.8, 0.25, 0.06};
/// Sends and receives, and rooted collectives, differ more between releases and sites.
constexpr Rule sends_rule{1.8, 0.42, 0.06};
/// NCCL's search does worse on odd numbers of GPUs, and all-to-all congests a fabric; the model knows neither.
constexpr Rule erratic_rule{2.2, 0.68, 0.10};
/// Where latency still has a part in the time; and sends that cross the network by way of host memory, of which the
/// model has seen little.
constexpr Rule loose_rule{2.6, 0.85, 0.12};
/// Small sizes depend on the site's CPUs and software, and are noisier.
constexpr Rule latency_rule{3, 1.4, 0.4};
/// For one size alone, which can only be inconclusive.
constexpr Rule spike_rule{3, 0.9, 0.7};

constexpr Bytes least_size_at_full_rate = mebibytes(64);
/// A plateau that has used up this share of its tolerance is inconclusive.
constexpr double doubtful_share = 0.8;
/// MPI's intervals are so wide, without a calibration, that a halved link would otherwise pass.
constexpr double doubtful_for_mpi = 0.5;
/// From this novelty on, a calibration does not bear on a point.
constexpr double unseen = 0.5;

/// Neither the defaults nor a calibration have seen groups that run at once.
bool has_groups(const JobModel& model) { return model.scenario().placement.groups.size() > 1; }

Rule rule_for(const JobModel& model, const Prediction& expected) {
  const Job& job = model.scenario().job;
  const Collective collective = job.collectives.front();
  if (!shows_links(expected)) return latency_rule;
  if (job.backend == Backend::mpi) return usual_rule;
  const bool stages_sends = is_point_to_point(collective) && model.reach() == Reach::network && model.graphs().staged;
  if (expected.size < least_size_at_full_rate || stages_sends) return loose_rule;
  const bool is_odd_part = job.ranks_per_node < model.scenario().cluster().host.gpus_per_node &&
                           !std::has_single_bit(static_cast<unsigned>(job.ranks_per_node));
  const bool congests = collective == Collective::alltoall && model.reach() == Reach::network && job.nodes > 2;
  if (is_odd_part || congests) return erratic_rule;
  return is_point_to_point(collective) || is_rooted(collective) || has_groups(model) ? sends_rule : usual_rule;
}

}  // namespace

bool shows_links(const Prediction& expected) {
  return expected.size >= least_size_for_links && regime_of(expected.timing) != Regime::latency;
}

double spike_limit(const Prediction& expected) {
  const bool is_seen = expected.novelty < unseen;
  if (expected.size < (is_seen ? least_size_for_links : band_starts.back())) return HUGE_VAL;
  return std::max(spike_rule.intervals * std::log(expected.high / expected.time()),
                  is_seen ? spike_rule.calibrated_floor : spike_rule.blind_floor);
}

Tolerance tolerance_of(const JobModel& model, const Prediction& expected, std::size_t sizes, bool is_plateau,
                       std::optional<double> threshold) {
  const double novelty = has_groups(model) ? 1 : expected.novelty;
  const bool is_seen = novelty < unseen;
  // One size alone can be a spike, or lie on the other side of a change of protocol.
  const bool is_telling = is_plateau ? shows_links(expected) || (is_seen && sizes > 1) : is_seen && sizes > 1;
  if (is_telling && shows_links(expected) && threshold) return {*threshold, threshold};
  const Rule rule = is_telling ? rule_for(model, expected) : latency_rule;
  const double limit = std::max(rule.intervals * std::log(expected.high / expected.time()),
                                std::lerp(rule.calibrated_floor, rule.blind_floor, novelty));
  if (!is_telling) return {is_plateau || sizes > 1 ? limit : HUGE_VAL};
  if (!is_plateau) return {limit, limit};
  const bool is_mpi = model.scenario().job.backend == Backend::mpi;
  return {std::min(doubtful_share * limit, is_mpi ? doubtful_for_mpi : limit), limit};
}

}  // namespace ringside
