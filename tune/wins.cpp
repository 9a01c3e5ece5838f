#include "tune/wins.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/statistics.hpp"
#include "diagnose/noise.hpp"
#include "tune/limits.hpp"

namespace ringside {
namespace {

struct Stretch {
  std::size_t first = 0;
  std::size_t count = 1;
};

std::vector<Bytes> sizes_of(const Contest& contest) {
  std::set<Bytes> sizes;
  for (const RunCurve& launch : contest.usual) sizes.insert(launch.sizes.begin(), launch.sizes.end());
  return {sizes.begin(), sizes.end()};
}

double tests_of_one_setting(std::size_t sizes) {
  double tests = 0;
  for (std::size_t count = 1; count <= sizes; count *= 2) tests += static_cast<double>(sizes - count + 1);
  return tests;
}

/// The log times of one setting's launches, summed up to each size, so that the mean over any stretch is quick.
class LaunchSums {
 public:
  LaunchSums(std::span<const RunCurve> launches, std::span<const Bytes> sizes) {
    for (const RunCurve& launch : launches) {
      std::vector<Sum>& sums = sums_.emplace_back(1);
      for (const Bytes size : sizes) {
        const auto reading = launch.at(size);
        const bool has_it = reading && !reading->interpolated;
        sums.push_back(
            {sums.back().logs + (has_it ? std::log(reading->time.value()) : 0), sums.back().sizes + (has_it ? 1 : 0)});
      }
    }
  }

  /// Of each launch that has all of these sizes.
  [[nodiscard]] std::vector<double> means(Stretch stretch) const {
    std::vector<double> found;
    for (const std::vector<Sum>& sums : sums_) {
      const Sum& before = sums[stretch.first];
      const Sum& after = sums[stretch.first + stretch.count];
      if (after.sizes - before.sizes == stretch.count)
        found.push_back((after.logs - before.logs) / static_cast<double>(stretch.count));
    }
    return found;
  }

  /// From a size to the next, of each launch that has both.
  [[nodiscard]] std::vector<double> steps(std::size_t size) const {
    std::vector<double> found;
    for (const std::vector<Sum>& sums : sums_) {
      if (sums[size + 2].sizes - sums[size].sizes == 2)
        found.push_back(sums[size + 2].logs - 2 * sums[size + 1].logs + sums[size].logs);
    }
    return found;
  }

 private:
  struct Sum {
    double logs = 0;
    std::size_t sizes = 0;
  };

  std::vector<std::vector<Sum>> sums_;
};

/// How the launches of each setting scatter over a stretch, pooled over the settings.
struct Scatter {
  double prior = 0;  ///< variance
  double squares = 0;
  double freedom = 0;
};

class ContestJudge {
 public:
  ContestJudge(const Contest& contest, double chance)
      : standings_{&contest, sizes_of(contest)}, usual_{contest.usual, standings_.sizes}, chance_{chance} {
    const std::size_t sizes = standings_.sizes.size();
    for (const Contestant& other : contest.others) others_.emplace_back(other.launches, standings_.sizes);
    standings_.gains.assign(others_.size(), std::vector<std::optional<SizeGain>>(sizes));
    for (std::size_t size = 0; size < sizes; ++size)
      standings_.usual_times.emplace_back(std::exp(median(usual_.means({size}))));
  }

  [[nodiscard]] Standings judge() && {
    roughness_ = roughness();
    for (std::size_t count = 1; count <= standings_.sizes.size(); count *= 2) judge_stretches(count);
    return std::move(standings_);
  }

 private:
  /// The noise of one size, from how the ratio of two launches steps from size to size. Without a repeat, the two have
  /// different settings, whose true ratio changes too. So only the smoothest quarter of the steps counts.
  [[nodiscard]] double roughness() const {
    // A step holds four noisy times, and a quarter of a normal variable's magnitudes lie below 0.319 deviations.
    constexpr double quartile_of_step = 2 * 0.319;  // NOLINT(modernize-use-std-numbers): near 1 / pi by chance
    std::vector<double> of_repeats;
    std::vector<double> of_settings;
    for (std::size_t size = 0; size + 1 < standings_.sizes.size(); ++size) {
      const std::vector<double> usual = usual_.steps(size);
      const auto add_repeats = [&](const std::vector<double>& steps) {
        for (std::size_t launch = 1; launch < steps.size(); ++launch)
          of_repeats.push_back(std::abs(steps[launch] - steps[launch - 1]));
      };
      add_repeats(usual);
      for (const LaunchSums& other : others_) {
        const std::vector<double> own = other.steps(size);
        add_repeats(own);
        if (!own.empty() && !usual.empty()) of_settings.push_back(std::abs(own.front() - usual.front()));
      }
    }
    const std::vector<double>& steps = of_repeats.empty() ? of_settings : of_repeats;
    return steps.size() < least_steps_for_roughness ? 0 : quantile(steps, 0.25) / quartile_of_step;
  }

  [[nodiscard]] Scatter scatter_over(Stretch stretch) const {
    // The smallest size is the noisiest.
    NoisePrior prior = noise_prior(*standings_.contest->usual.front().run, standings_.sizes[stretch.first]);
    prior.launch = std::max({prior.launch, least_prior_launch_noise, roughness_});
    prior.size = std::max(prior.size, roughness_);
    Scatter scatter{prior.variance(stretch.count)};
    const auto add = [&](const LaunchSums& launches) {
      const std::vector<double> means = launches.means(stretch);
      if (means.empty()) return;
      const double middle = mean(means);
      for (const double each : means) scatter.squares += (each - middle) * (each - middle);
      scatter.freedom += static_cast<double>(means.size() - 1);
    };
    add(usual_);
    std::ranges::for_each(others_, add);
    return scatter;
  }

  void judge_stretches(std::size_t count) {
    std::vector<Scatter> scatters;
    double squares = 0;
    double freedom = 0;
    for (std::size_t first = 0; first + count <= standings_.sizes.size(); ++first) {
      const Scatter& scatter = scatters.emplace_back(scatter_over({first, count}));
      squares += scatter.squares / scatter.prior;
      freedom += scatter.freedom;
    }
    for (std::size_t first = 0; first < scatters.size(); ++first) {
      const auto [prior, own_squares, own_freedom] = scatters[first];
      // A few launches may agree by luck here, so the scatter at the other sizes is a floor.
      const double variance = std::max((prior_repeats * prior + own_squares) / (prior_repeats + own_freedom),
                                       prior * squares / std::max(1.0, freedom));
      const auto [entry, is_new] = critical_.try_emplace(own_freedom);
      if (is_new) entry->second = critical_t(own_freedom + further_degrees_of_freedom, chance_);
      for (std::size_t other = 0; other < others_.size(); ++other)
        judge_setting(other, {first, count}, variance, entry->second);
    }
  }

  void judge_setting(std::size_t other, Stretch stretch, double variance, double critical) {
    const std::vector<double> usual = usual_.means(stretch);
    const std::vector<double> own = others_[other].means(stretch);
    if (usual.empty() || own.empty()) return;
    const double gain = median(usual) - median(own);
    const double error =
        std::sqrt(variance * (1 / static_cast<double>(usual.size()) + 1 / static_cast<double>(own.size())));
    const auto gains = std::span{standings_.gains[other]}.subspan(stretch.first, stretch.count);
    if (stretch.count == 1) gains.front() = {gain, error};
    // One disturbed launch moves the mean, and the median has the larger error.
    if (std::min(gain, mean(usual) - mean(own)) < std::max(least_gain, critical * error)) return;
    // No size rides on the gain of its neighbours.
    const auto gains_too = [](const std::optional<SizeGain>& each) {
      return each && each->gain >= std::max(least_gain, each->error);
    };
    if (!std::ranges::all_of(gains, gains_too)) return;
    for (std::optional<SizeGain>& each : gains) {
      if (each) each->is_proven = true;
    }
  }

  Standings standings_;
  LaunchSums usual_;
  std::vector<LaunchSums> others_;
  double chance_;
  double roughness_ = 0;
  std::map<double, double> critical_;  ///< by degrees of freedom
};

}  // namespace

std::vector<Standings> standings_of(std::span<const Contest> contests) {
  double tests = 1;
  for (const Contest& contest : contests)
    tests += static_cast<double>(contest.others.size()) * tests_of_one_setting(sizes_of(contest).size());
  std::vector<Standings> all;
  all.reserve(contests.size());
  for (const Contest& contest : contests) all.push_back(ContestJudge{contest, false_rule_chance / tests}.judge());
  return all;
}

}  // namespace ringside
