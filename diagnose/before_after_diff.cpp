#include "diagnose/before_after_diff.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/statistics.hpp"
#include "diagnose/noise.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

/// One launch's log times at the common sizes; empty where its sweep does not reach.
using LogTimes = std::vector<std::optional<double>>;

struct SizeWindow {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// The median, except that of two values it takes the one nearer to 0, since the other may be a spike.
double cautious_median(std::vector<double> values) {
  if (values.size() != 2) return median(std::move(values));
  return std::abs(values[0]) < std::abs(values[1]) ? values[0] : values[1];
}

/// The trimmed mean and winsorised sum of squares of Yuen's test. A fifth is cut from each end, so from five launches
/// on, one outlier has no effect.
struct TrimmedSample {
  explicit TrimmedSample(std::vector<double> values) {
    std::ranges::sort(values);
    const auto cut = std::ssize(values) / 5;
    const std::vector<double> middle{values.begin() + cut, values.end() - cut};
    trimmed_mean = mean(middle);
    kept = static_cast<double>(middle.size());
    for (double& value : values) value = std::clamp(value, middle.front(), middle.back());
    const double winsorised_mean = mean(values);
    for (const double value : values) sum_of_squares += (value - winsorised_mean) * (value - winsorised_mean);
  }

  double trimmed_mean = 0;
  double kept = 0;
  double sum_of_squares = 0;
};

/// The sizes of one side that the other covers.
std::vector<Bytes> covered_sizes(const RunCurves& own, const RunCurves& other) {
  std::set<double> all;
  for (const RunCurve* curve : own) {
    for (const Bytes size : curve->sizes) all.insert(size.value());
  }
  std::vector<Bytes> sizes;
  for (const double size : all) {
    if (std::ranges::any_of(other, [=](const RunCurve* curve) { return curve->at(Bytes{size}).has_value(); }))
      sizes.emplace_back(size);
  }
  return sizes;
}

class DiffBuilder {
 public:
  DiffBuilder(const Match& match, std::optional<double> threshold) : match_{match}, threshold_{threshold} {
    // Compare at the sizes of the sparser sweep, since the denser one interpolates better.
    std::vector<Bytes> earlier = covered_sizes(match.before, match.after);
    std::vector<Bytes> later = covered_sizes(match.after, match.before);
    result_.sizes = std::move(later.empty() || (!earlier.empty() && earlier.size() < later.size()) ? earlier : later);
    interpolated_.resize(result_.sizes.size());
    before_ = log_times_of(match.before);
    after_ = log_times_of(match.after);
    for (std::size_t index = 0; index < result_.sizes.size(); ++index) {
      reference_.push_back(mean_at(before_, index));
      result_.slowness.push_back(mean_at(after_, index) - reference_.back());
    }
  }

  [[nodiscard]] BeforeAfterDiff run(double significance) && {
    const std::vector<Bytes>& sizes = result_.sizes;
    if (sizes.empty()) return {};
    const auto other_bands =
        static_cast<double>(std::max<std::size_t>(1, band_of(sizes.back()) - band_of(sizes.front())));
    for (std::size_t first = 0, end = 0; first < sizes.size(); first = end) {
      while (end < sizes.size() && band_of(sizes[end]) == band_of(sizes[first])) ++end;
      const double share =
          end == sizes.size() ? false_alarm_share_of_largest_sizes : false_alarm_share_of_other_bands / other_bands;
      // A band of one size could be a spike, so it takes in the next size too.
      const SizeWindow window{first, end - first == 1 && end < sizes.size() ? end + 1 : end};
      result_.effects.push_back(effect_in(Effect::Kind::band, window, significance * share, cautious_median));
    }
    result_.effects.push_back(effect_in(Effect::Kind::plateau, {plateau_start(sizes), sizes.size()},
                                        significance * false_alarm_share_of_largest_sizes, cautious_median));
    add_notches(significance * false_alarm_share_of_notches);
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t fewest_launches() const { return std::min(match_.before.size(), match_.after.size()); }

  std::vector<LogTimes> log_times_of(const RunCurves& curves) {
    std::vector<LogTimes> launches;
    for (const RunCurve* curve : curves) {
      LogTimes& log_times = launches.emplace_back();
      for (const Bytes size : result_.sizes) {
        const auto reading = curve->at(size);
        if (reading && reading->interpolated) interpolated_[log_times.size()] = true;
        log_times.push_back(reading ? std::optional{std::log(reading->time.value())} : std::nullopt);
      }
    }
    return launches;
  }

  static double mean_at(const std::vector<LogTimes>& launches, std::size_t index) {
    std::vector<double> values;
    for (const LogTimes& log_times : launches) {
      if (const std::optional<double> value = log_times[index]) values.push_back(*value);
    }
    return mean(values);
  }

  /// For each launch with sizes in the window, the `summary` of its log times less the mean log times before.
  template <class Summary>
  [[nodiscard]] std::vector<double> launch_values(const std::vector<LogTimes>& launches, SizeWindow window,
                                                  Summary summary) const {
    std::vector<double> values;
    for (const LogTimes& log_times : launches) {
      std::vector<double> residuals;
      for (std::size_t index = window.first; index < window.end; ++index) {
        if (const std::optional<double> value = log_times[index]) residuals.push_back(*value - reference_[index]);
      }
      if (!residuals.empty()) values.push_back(summary(std::move(residuals)));
    }
    return values;
  }

  /// Yuen's t-test, with the noise prior pooled in as n0 further repeats:
  ///   variance = (n0 x prior variance + both sums of squares) / (n0 + launches kept - 2)
  template <class Summary>
  [[nodiscard]] Effect effect_in(Effect::Kind kind, SizeWindow window, double significance, Summary summary) {
    const std::vector<double> before = launch_values(before_, window, summary);
    const std::vector<double> after = launch_values(after_, window, summary);
    const NoisePrior noise =
        noise_prior(*match_.after.front()->run, result_.sizes[(window.first + window.end - 1) / 2]);
    const TrimmedSample earlier{before};
    const TrimmedSample later{after};
    const double sum_of_squares =
        noise_prior_repeats * noise.variance(window.end - window.first) + earlier.sum_of_squares + later.sum_of_squares;
    const double weight = 1 / earlier.kept + 1 / later.kept;
    const double degrees_of_freedom = noise_prior_repeats + earlier.kept + later.kept - 2;
    const auto first = interpolated_.begin() + static_cast<std::ptrdiff_t>(window.first);
    const auto count = static_cast<std::ptrdiff_t>(window.end - window.first);
    const bool is_interpolated = 2 * std::count(first, first + count, true) >= count;
    const double standard_error =
        std::hypot(std::sqrt(sum_of_squares / degrees_of_freedom * weight), is_interpolated ? noise.interpolation : 0);

    const bool is_single = std::min(before.size(), after.size()) == 1;
    double least = std::max(noise.least_slowness, is_single ? slowness_of(least_loss_of_one_launch) : 0);
    if (kind == Effect::Kind::notch)
      least = std::max(least, slowness_of(is_single ? least_loss_in_notch_of_one_launch : least_loss_in_notch));
    return {kind,
            result_.sizes[window.first],
            result_.sizes[window.end - 1],
            later.trimmed_mean - earlier.trimmed_mean,
            std::ranges::max(after) - std::ranges::max(before),
            standard_error * cached_critical_t(degrees_of_freedom, 0.05),
            standard_error * cached_critical_t(degrees_of_freedom, significance),
            threshold_.value_or(least)};
  }

  double cached_critical_t(double degrees_of_freedom, double significance) {
    const auto [entry, is_new] = critical_.try_emplace({degrees_of_freedom, significance});
    if (is_new) entry->second = critical_t(degrees_of_freedom, significance);
    return entry->second;
  }

  [[nodiscard]] std::vector<SizeWindow> notch_windows() const {
    const std::vector<Bytes>& sizes = result_.sizes;
    const std::size_t shortest = fewest_launches() >= least_launches_for_one_size_notch ? 1 : 2;
    std::vector<SizeWindow> windows;
    for (std::size_t first = 0; first + shortest <= sizes.size();) {
      std::size_t end = first + shortest;
      while (end < sizes.size() && sizes[end] / sizes[first] < least_notch_size_ratio) ++end;
      windows.push_back({first, end});
      first += std::max<std::size_t>(1, (end - first) / 2);
    }
    return windows;
  }

  /// In a notch every size must have moved the same way, so each launch counts with its smallest change.
  void add_notches(double significance) {
    const std::vector<SizeWindow> windows = notch_windows();
    for (const SizeWindow window : windows) {
      const auto moves = std::span{result_.slowness}.subspan(window.first, window.end - window.first);
      const auto [least, most] = std::ranges::minmax(moves);
      if (least <= 0 && most >= 0) continue;
      const bool is_slower = least > 0;
      const auto least_move = [=](const std::vector<double>& values) {
        return is_slower ? std::ranges::min(values) : std::ranges::max(values);
      };
      const Effect effect =
          effect_in(Effect::Kind::notch, window, significance / static_cast<double>(windows.size()), least_move);
      if (std::abs(effect.slowness) >= effect.noise_limit) result_.effects.push_back(effect);
    }
  }

  const Match& match_;
  std::optional<double> threshold_;
  BeforeAfterDiff result_;
  std::vector<LogTimes> before_;
  std::vector<LogTimes> after_;
  std::vector<double> reference_;
  std::vector<bool> interpolated_;
  std::map<std::pair<double, double>, double> critical_;
};

}  // namespace

BeforeAfterDiff diff_before_after(const Match& match, double significance, std::optional<double> threshold) {
  return DiffBuilder{match, threshold}.run(significance);
}

}  // namespace ringside
