#include <fmt/core.h>

#include <algorithm>

#include "core/bands.hpp"
#include "core/percent.hpp"
#include "diagnose/compare.hpp"
#include "diagnose/noise.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

constexpr Bytes large = least_size_for_links;

/// Neighbouring sizes that changed in the same direction, as indices of the common sizes.
struct MovedRange {
  std::size_t first = 0;
  std::size_t last = 0;
  const Effect* main_effect = nullptr;  ///< the one to report: the plateau's, or else the largest
};

class DiffInterpreter {
 public:
  DiffInterpreter(const Match& match, const BeforeAfterDiff& diff, Expectations* expectations)
      : match_{match}, diff_{diff}, sizes_{diff.sizes}, expectations_{expectations} {}

  [[nodiscard]] std::vector<Finding> findings() && {
    for (const MovedRange& range : moved_ranges(1)) add_regression(range);
    if (findings_.empty()) add_unproven_loss();
    if (verdict_of(findings_) == Verdict::pass) add_outliers();
    note_sizes_left_out();
    for (const MovedRange& range : moved_ranges(-1)) {
      add(Verdict::pass, "improvement",
          fmt::format("{} got better {}: {}", what_moved(range), range_text(range), effect_text(*range.main_effect)));
    }
    return std::move(findings_);
  }

 private:
  [[nodiscard]] std::size_t index_of(Bytes size) const {
    return std::ranges::lower_bound(sizes_, size) - sizes_.begin();
  }

  /// `sign` is 1 for slower and -1 for faster.
  [[nodiscard]] std::vector<MovedRange> moved_ranges(double sign) const {
    std::vector<MovedRange> all;
    for (const Effect& effect : diff_.effects) {
      if (sign * effect.slowness < effect.smallest_failing()) continue;
      // Shrink or extend the effect's range to the sizes that changed at least half as much as it did.
      const auto moved = [&](std::size_t index) { return sign * diff_.slowness[index] >= sign * effect.slowness / 2; };
      MovedRange range{index_of(effect.first), index_of(effect.last), &effect};
      while (range.first < range.last && !moved(range.first)) ++range.first;
      while (range.last > range.first && !moved(range.last)) --range.last;
      while (range.first > 0 && moved(range.first - 1)) --range.first;
      while (range.last + 1 < sizes_.size() && moved(range.last + 1)) ++range.last;
      all.push_back(range);
    }
    std::ranges::sort(all, {}, &MovedRange::first);
    const auto weight = [](const Effect* effect) {
      return std::pair{effect->kind == Effect::Kind::plateau, std::abs(effect->slowness)};
    };
    std::vector<MovedRange> merged;
    for (const MovedRange& range : all) {
      if (merged.empty() || range.first > merged.back().last + 1) merged.push_back(range);
      merged.back().last = std::max(merged.back().last, range.last);
      merged.back().main_effect = std::ranges::max(merged.back().main_effect, range.main_effect, {}, weight);
    }
    return merged;
  }

  [[nodiscard]] bool moves_bandwidth(const MovedRange& range) const {
    return range.last + 1 == sizes_.size() && sizes_.back() >= large;
  }
  [[nodiscard]] bool moves_latency(const MovedRange& range) const { return range.first == 0 && sizes_.front() < large; }

  [[nodiscard]] std::string what_moved(const MovedRange& range) const {
    if (moves_bandwidth(range)) return moves_latency(range) ? "latency and bandwidth" : "bandwidth";
    return moves_latency(range) ? "latency" : "a range of sizes";
  }

  [[nodiscard]] std::string range_text(const MovedRange& range) const {
    return (range.first == range.last ? "at " : "from ") + size_range(sizes_[range.first], sizes_[range.last]);
  }

  [[nodiscard]] static std::string effect_text(const Effect& effect) {
    const auto change = [&](double slowness) {
      return fmt::format("{:+.1f}%", 100 * std::expm1(effect.last >= large ? -slowness : slowness));
    };
    const double towards = effect.last >= large ? effect.margin : -effect.margin;
    return fmt::format("{} {} at {} (90% interval {} to {})", effect.last >= large ? "busbw" : "time",
                       change(effect.slowness), size_range(effect.first, effect.last),
                       change(effect.slowness + towards), change(effect.slowness - towards));
  }

  Finding& add(Verdict verdict, std::string kind, std::string summary, double slowness = 0) {
    return findings_.emplace_back(
        Finding{verdict,
                std::move(kind),
                match_.name,
                std::move(summary),
                {},
                match_.is_host_subset ? hosts_of(*match_.after.front()->run) : std::vector<std::string>{},
                slowness});
  }

  [[nodiscard]] std::vector<Cause> causes_of(const Effect& effect, bool at_large_sizes) const {
    Symptom symptom{.runs = runs_of(match_.after),
                    .slowness = effect.slowness,
                    .at_large_sizes = at_large_sizes,
                    .baseline = runs_of(match_.before)};
    symptom.changes = changes_between(*symptom.baseline, symptom.runs);
    if (band_of(sizes_.front()) == 0) symptom.small_slowness = diff_.effects.front().slowness;
    if (expectations_ != nullptr) expectations_->add_model_evidence(symptom, *match_.before.front(), effect.last);
    return rank_causes(symptom);
  }

  void add_regression(const MovedRange& range) {
    const bool bandwidth = moves_bandwidth(range);
    std::string kind = moves_latency(range) ? "latency" : "notch";
    std::string summary =
        fmt::format("{} got worse {}: {}", what_moved(range), range_text(range), effect_text(*range.main_effect));
    if (bandwidth && !moves_latency(range) && band_of(sizes_.front()) == 0) {
      summary += fmt::format("; the time of the smallest messages changed by {:+.0f}%",
                             100 * std::expm1(diff_.effects.front().slowness));
    }
    add(Verdict::fail, bandwidth ? "bandwidth" : std::move(kind), std::move(summary), range.main_effect->slowness)
        .causes = causes_of(*range.main_effect, bandwidth);
  }

  /// Reports at most one loss that did not fail: a large one at the largest sizes, or else the most significant.
  void add_unproven_loss() {
    const Effect* doubtful = nullptr;
    const Effect* noted = nullptr;
    for (const Effect& effect : diff_.effects) {
      const bool is_largest =
          effect.last == sizes_.back() && effect.first >= large && effect.kind != Effect::Kind::notch;
      const bool is_serious = effect.slowness >= std::max(effect.threshold, slowness_of(least_loss_of_one_launch));
      if (is_largest && is_serious) doubtful = &effect;
      // Beyond twice its margin, it would be significant without the correction for the number of tests.
      const bool stands_out =
          effect.slowness >= std::min(effect.noise_limit, 2 * effect.margin) && effect.slowness >= least_noted_slowness;
      if (stands_out && (noted == nullptr || effect.slowness / effect.margin > noted->slowness / noted->margin))
        noted = &effect;
    }
    if (doubtful != nullptr && !match_.is_host_subset) {
      add(Verdict::inconclusive, "bandwidth",
          effect_text(*doubtful) + ", but the noise between launches could explain that; measure more launches")
          .causes = causes_of(*doubtful, true);
    } else if (noted != nullptr) {
      add(Verdict::pass, "small_loss",
          fmt::format("{}; it fails only from {} more time{}", effect_text(*noted),
                      percent(std::expm1(noted->smallest_failing())),
                      std::min(match_.before.size(), match_.after.size()) == 1
                          ? " with one launch, so repeat it to be sure"
                          : ""));
    }
  }

  /// Reports what the robust tests ignore by design: a few very slow launches, or a spike at one size.
  void add_outliers() {
    const Effect& plateau = *std::ranges::find(diff_.effects, Effect::Kind::plateau, &Effect::kind);
    if (plateau.first >= large && match_.after.size() > 1 &&
        plateau.worst_slowness >= std::max(plateau.threshold, slowness_of(least_loss_of_outlier_launch))) {
      const RunCurve* slowest = std::ranges::max(match_.after, {}, [&](const RunCurve* curve) {
        return curve->at(plateau.last).value_or(RunCurve::Reading{}).time;
      });
      add(Verdict::inconclusive, "intermittent",
          fmt::format("a few launches are far slower than the rest: {}{} has {} less bandwidth than the slowest launch "
                      "before the change",
                      run_name(*slowest->run),
                      slowest->run->hosts.empty() ? "" : " on " + abridged(slowest->run->hosts),
                      percent(loss_of(plateau.worst_slowness))));
    }
    for (std::size_t index = sizes_.size(); index-- > 0;) {
      const double factor = std::exp(diff_.slowness[index]);
      if (factor < least_spike_time_ratio) continue;
      add(sizes_[index] >= least_size_of_inconclusive_spike ? Verdict::inconclusive : Verdict::pass, "spike",
          fmt::format("{} takes {:.3g} times as long; one size alone may be a transient spike, so repeat with three "
                      "launches on each side",
                      format_size(sizes_[index]), factor));
      return;
    }
  }

  void note_sizes_left_out() {
    for (const RunCurves* side : {&match_.before, &match_.after}) {
      const Bytes largest =
          std::ranges::max(*side, {}, [](const RunCurve* curve) { return curve->sizes.back(); })->sizes.back();
      if (largest < sizes_.back() * same_sweep_end_ratio) continue;
      const bool lacks_bandwidth = largest >= large && (sizes_.back() < large || side == &match_.before);
      add(lacks_bandwidth ? Verdict::inconclusive : Verdict::pass, "sizes",
          fmt::format("sizes above {} were measured only {} the change, and are not compared; measure the same range",
                      format_size(sizes_.back()), side == &match_.before ? "before" : "after"));
    }
  }

  const Match& match_;
  const BeforeAfterDiff& diff_;
  const std::vector<Bytes>& sizes_;
  Expectations* expectations_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> findings_of(const Match& match, const BeforeAfterDiff& diff, Expectations* expectations) {
  if (!diff.sizes.empty()) return DiffInterpreter{match, diff, expectations}.findings();
  return {
      {Verdict::inconclusive, "sizes", match.name, "the two sides have no sizes in common; measure the same range"}};
}

}  // namespace ringside
