#include "model/calibration/nearby_measurements.hpp"

#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

/// A judgement: beyond this many, further jobs add time and little information.
constexpr std::size_t most_neighbours = 32;

double doublings(double a, double b) { return std::abs(std::log2(a / b)); }

double ranks_per_node(const JobKey& key) { return static_cast<double>(key.ranks) / key.nodes; }

/// "2.21" of "2.21.5".
std::string_view series_of(std::string_view release) { return release.substr(0, release.find('.', 2)); }

bool same_software(const JobKey& a, const JobKey& b) {
  return series_of(a.nccl) == series_of(b.nccl) && a.settings == b.settings;
}

double distance_between(const JobKey& a, const JobKey& b, const Parameters& values) {
  const CarryOverParameters& ids = catalog().evidence;
  double distance = values[ids.per_doubling_of_nodes] * doublings(a.nodes, b.nodes) +
                    values[ids.per_doubling_of_ranks_per_node] * doublings(ranks_per_node(a), ranks_per_node(b));
  if (a.collective != b.collective) distance += values[ids.other_collective];
  if (!same_software(a, b) || a.gpus_per_thread != b.gpus_per_thread) distance += values[ids.other_software];
  return distance;
}

double closeness_between(const JobKey& a, const JobKey& b, const Parameters& values) {
  const bool alike = a.collective == b.collective && a.gpus_per_thread == b.gpus_per_thread && same_software(a, b);
  const double apart = doublings(a.nodes, b.nodes) + doublings(ranks_per_node(a), ranks_per_node(b));
  return alike ? std::max(0.0, 1 - apart / values[catalog().evidence.correction_reach]) : 0;
}

double doublings_outside(const MeasuredJob& job, Bytes size) {
  return doublings(size.value(), std::clamp(size, job.sizes.front(), job.sizes.back()).value());
}

/// A size among a job's: between two of them, or at an end.
struct Bracket {
  std::size_t below = 0;
  std::size_t above = 0;
  double share = 0;  ///< of the way up, in log size

  Bracket(const MeasuredJob& job, Bytes size)
      : above{static_cast<std::size_t>(std::lower_bound(job.sizes.begin(), job.sizes.end() - 1, size) -
                                       job.sizes.begin())} {
    below = above > 0 && size < job.sizes[above] ? above - 1 : above;
    if (below != above) share = std::log(size / job.sizes[below]) / std::log(job.sizes[above] / job.sizes[below]);
  }
};

/// Between two sizes, this blends the model's own shape, corrected at both, with a straight line between the corrected
/// times. The line is safer where NCCL's switch is misplaced, and the shape where the sizes are far apart.
double correction_at(const MeasuredJob& job, Bytes size, const std::function<Seconds(Bytes)>& physical,
                     double linear_share) {
  // A judgement: the line has its full weight between sizes up to 4x apart, as in the usual sweeps.
  constexpr double near_in_doublings = 2;
  const auto [below, above, share] = Bracket{job, size};
  const double shaped = std::lerp(job.correction[below], job.correction[above], share);
  if (below == above) return shaped;
  const auto corrected = [&](std::size_t index) {
    return physical(job.sizes[index]).value() * std::exp(job.correction[index]);
  };
  const double along = (size - job.sizes[below]) / (job.sizes[above] - job.sizes[below]);
  const double straight = std::log(std::lerp(corrected(below), corrected(above), along) / physical(size).value());
  const double gap = doublings(job.sizes[above].value(), job.sizes[below].value());
  return std::lerp(shaped, straight, std::min(linear_share, 1.0) * std::min(1.0, std::pow(near_in_doublings / gap, 2)));
}

/// The mean square of the errors at about this size, the nearer weighing more.
double local_variance(const MeasuredJob& job, Bytes size, double width, double largest) {
  // A judgement, for speed: weights fall with the fourth power of the distance, so further sizes add little.
  constexpr std::size_t sizes_each_side = 4;
  const Bracket bracket{job, size};
  const Bytes inside = std::clamp(size, job.sizes.front(), job.sizes.back());
  double sum = 0;
  double weights = 0;
  const std::size_t end = std::min(job.sizes.size(), bracket.above + sizes_each_side);
  for (std::size_t index = bracket.below - std::min(bracket.below, sizes_each_side); index < end; ++index) {
    const double weight = 1 / (1 + std::pow(doublings(inside.value(), job.sizes[index].value()) / width, 4));
    sum += weight * std::pow(std::min(job.errors[index], largest), 2);
    weights += weight;
  }
  return sum / weights;
}

}  // namespace

NearbyMeasurements::NearbyMeasurements(std::span<const MeasuredJob> jobs, const JobKey& wanted,
                                       const Parameters& parameters) {
  for (const MeasuredJob& job : jobs) {
    if (job.key.reach != wanted.reach) continue;
    const double distance = distance_between(job.key, wanted, parameters);

    neighbours_.push_back(
        {&job, distance, job.correction.empty() ? 0 : closeness_between(job.key, wanted, parameters)});
  }
  std::ranges::sort(neighbours_, {}, [](const Neighbour& each) { return std::pair{each.distance, each.job}; });
  neighbours_.resize(std::min(neighbours_.size(), most_neighbours));
}

LocalCalibration NearbyMeasurements::at(Bytes size, std::string_view option,
                                        const std::function<Seconds(Bytes)>& physical,
                                        const Parameters& parameters) const {
  const CarryOverParameters& ids = catalog().evidence;
  LocalCalibration local;
  if (neighbours_.empty() || size == Bytes{}) return local;
  double variance = 0;
  double noise = 0;
  double weights = 0;
  double strongest = 0;
  double corrected_variance = 0;
  double nearest = HUGE_VAL;
  bool option_seen = false;
  for (const auto& [job, distance, closeness] : neighbours_) {
    const double outside = doublings_outside(*job, size);
    const double away = distance + parameters[ids.per_doubling_of_size] * outside;
    nearest = std::min(nearest, away);
    option_seen = option_seen || std::ranges::count(job->options, option) > 0;
    const double weight = std::pow(away + parameters[ids.blend], -2);
    variance += weight * local_variance(*job, size, parameters[ids.size_width], parameters[ids.largest_error]);
    noise += weight * std::pow(job->noise, 2);
    weights += weight;

    const double strength = physical ? closeness * (1 - outside / parameters[ids.correction_reach]) : 0;
    if (strength <= strongest) continue;
    strongest = strength;
    const auto [below, above, share] = Bracket{*job, size};
    local.correction = strength * correction_at(*job, size, physical, parameters[ids.linear_share]);
    // Between two sizes, the step from one correction to the next may come anywhere.
    corrected_variance = std::pow(job->correction[above] - job->correction[below], 2) * share * (1 - share);
  }
  // What the correction left of an error, such as a spike that did not repeat, is not cured by it.
  const double left = 1 - strongest * (1 - parameters[ids.uncorrected_share]);
  local.error = std::sqrt(std::pow(left, 2) * variance / weights + strongest * corrected_variance + noise / weights);
  local.novelty = -std::expm1(-nearest - (option_seen ? 0 : parameters[ids.other_algorithm]));
  return local;
}

}  // namespace ringside
