#include "diagnose/trend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/bands.hpp"
#include "diagnose/damage.hpp"
#include "diagnose/dates.hpp"
#include "diagnose/noise.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

/// The launches [first, end) of a job's series.
struct Period {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// Binary segmentation: splits a job's series at its largest change, and then each part, while the change is
/// significant. The resulting periods are the series' levels.
class Segmenter {
 public:
  Segmenter(Match job, const RunTimestamps& timestamps, double significance, std::optional<double> threshold,
            Expectations* expectations)
      : name_{std::move(job.name)},
        series_{std::move(job.after)},
        timestamps_{timestamps},
        significance_{significance},
        threshold_{threshold},
        expectations_{expectations} {
    std::ranges::stable_sort(series_, {}, [&](const RunCurve* curve) { return timestamps.at(curve->run); });
  }

  void add_to(Trend& trend) {
    if (timestamp(0) == timestamp(series_.size() - 1)) {
      trend.findings.push_back({Verdict::pass, "unmatched", name_, "has runs of only one date, and is not compared"});
      return;
    }
    split({0, series_.size()});
    add_points(trend);
    add_findings(trend);
  }

 private:
  [[nodiscard]] Timestamp timestamp(std::size_t index) const { return timestamps_.at(series_[index]->run); }

  [[nodiscard]] Match match_of(Period before, Period after) const {
    const auto part = [&](Period period) {
      const auto curves = std::span{series_}.subspan(period.first, period.end - period.first);
      return RunCurves{curves.begin(), curves.end()};
    };
    return {name_, part(before), part(after)};
  }

  /// Bonferroni: a change could lie between any two launches, so each test gets 1 / (launches - 1) of the false alarms.
  [[nodiscard]] BeforeAfterDiff diff_of(const Match& match) const {
    return diff_before_after(match, significance_ / static_cast<double>(series_.size() - 1), threshold_);
  }

  /// The split between two dates that most reduces the squared residuals of the log times, in units of the noise:
  ///   gain = sum over sizes of step^2 x before x after / (before + after) / variance
  [[nodiscard]] std::optional<std::size_t> best_change_point(Period period) const {
    std::vector<double> gains(period.end - period.first);
    for (const Bytes size : series_[period.end - 1]->sizes) {
      std::vector<double> sums{0};
      std::vector<double> counts{0};
      for (std::size_t index = period.first; index < period.end; ++index) {
        const auto reading = series_[index]->at(size);
        sums.push_back(sums.back() + (reading ? std::log(reading->time.value()) : 0));
        counts.push_back(counts.back() + (reading ? 1 : 0));
      }
      const double variance = noise_prior(*series_.front()->run, size).variance(1);
      for (std::size_t change_point = 1; change_point < gains.size(); ++change_point) {
        const double before = counts[change_point];
        const double after = counts.back() - before;
        if (before == 0 || after == 0) continue;
        const double step = (sums.back() - sums[change_point]) / after - sums[change_point] / before;
        gains[change_point] += step * step * before * after / counts.back() / variance;
      }
    }
    std::optional<std::size_t> best;
    for (std::size_t index = period.first + 1; index < period.end; ++index) {
      if (timestamp(index) == timestamp(index - 1)) continue;
      if (!best || gains[index - period.first] > gains[*best - period.first]) best = index;
    }
    return best;
  }

  [[nodiscard]] bool differ(Period before, Period after) const {
    const BeforeAfterDiff seen = diff_of(match_of(before, after));
    return std::ranges::any_of(seen.effects,
                               [](const Effect& effect) { return effect.is_slower() || effect.is_faster(); });
  }

  void split(Period period) {
    const auto change_point = best_change_point(period);
    if (!change_point || !stands_out(period, *change_point)) {
      // A new level that is no different from the last one continues it.
      if (!levels_.empty() && !differ(levels_.back(), period)) {
        levels_.back().end = period.end;
      } else {
        levels_.push_back(period);
      }
      return;
    }
    split({period.first, *change_point});
    split({*change_point, period.end});
  }

  /// Also tries one further split on each side: a temporary dip has two change points, and neither shows alone.
  [[nodiscard]] bool stands_out(Period period, std::size_t change_point) const {
    const Period left{period.first, change_point};
    const Period right{change_point, period.end};
    if (differ(left, right)) return true;
    if (const auto inner = best_change_point(left); inner && differ({left.first, *inner}, {*inner, left.end}))
      return true;
    const auto inner = best_change_point(right);
    return inner && differ({right.first, *inner}, {*inner, right.end});
  }

  void add_points(Trend& trend) const {
    const Period reference{0, std::min(levels_.front().end, most_trend_reference_launches)};
    for (const Period level : levels_) {
      for (std::size_t index = level.first; index < level.end; ++index) {
        const RunCurve& curve = *series_[index];
        TrendPoint point{.job = name_,
                         .date = timestamp_text(timestamp(index)),
                         .run = run_name(*curve.run),
                         .largest = curve.sizes.back(),
                         .largest_time = curve.times.back(),
                         .is_change = index == level.first && index > 0,
                         .timestamp = timestamp(index)};
        for (const Effect& effect : diff_of(match_of(reference, {index, index + 1})).effects) {
          if (effect.kind == Effect::Kind::plateau) point.large_slowness = effect.slowness;
          if (effect.kind == Effect::Kind::band && !point.small_slowness && band_of(effect.first) < 2)
            point.small_slowness = effect.slowness;
        }
        trend.points.push_back(std::move(point));
      }
    }
  }

  void add_findings(Trend& trend) const {
    for (std::size_t index = 1; index < levels_.size(); ++index) {
      const Period level = levels_[index];
      const Match step = match_of(levels_[index - 1], level);
      // A level of one launch, other than the first, may be a fast outlier, so the level before it is the baseline.
      const bool is_blip = index > 1 && step.before.size() == 1;
      const Match since = match_of(levels_[index - (is_blip ? 2 : 1)], levels_.back());
      const bool lasts = verdict_of(findings_of(since, diff_of(since), nullptr)) == Verdict::fail;
      for (Finding& finding : findings_of(step, diff_of(step), expectations_)) {
        if ((finding.verdict != Verdict::fail && finding.kind != "improvement") ||
            (is_blip && !lasts && finding.verdict == Verdict::fail))
          continue;
        finding.summary = fmt::format("on {}, starting with run {}, {}", timestamp_text(timestamp(level.first)),
                                      run_name(*series_[level.first]->run), finding.summary);
        if (finding.verdict == Verdict::fail && !lasts)
          finding = {Verdict::pass, "recovered", name_, finding.summary + "; it has since recovered"};
        trend.findings.push_back(std::move(finding));
      }
    }
    // Judge the latest date by itself too: its launches may be much slower, yet too few to form a level.
    const Period last = levels_.back();
    std::size_t latest = last.end - 1;
    while (latest > last.first && timestamp(latest - 1) == timestamp(latest)) --latest;
    if (latest == last.first) return;
    const Match newest = match_of({last.first, latest}, {latest, last.end});
    for (Finding& finding : findings_of(newest, diff_of(newest), expectations_)) {
      finding.summary = fmt::format("on {}, the latest date, {}", timestamp_text(timestamp(latest)), finding.summary);
      if (finding.kind != "improvement") trend.findings.push_back(std::move(finding));
    }
  }

  std::string name_;
  RunCurves series_;
  const RunTimestamps& timestamps_;
  double significance_;
  std::optional<double> threshold_;
  Expectations* expectations_;
  std::vector<Period> levels_;
};

/// A job's variants, which are the settings that differ within a day. Their launches are all in `after`.
std::vector<Match> dated_variants(const RunCurves& job, const RunTimestamps& timestamps) {
  std::map<Timestamp, RunCurves> days;
  for (const RunCurve* curve : job) days[day_of(timestamps.at(curve->run))].push_back(curve);
  std::map<std::string, int> days_varying;
  for (const auto& [day, curves] : days) {
    for (const std::string& name : varying_settings(curves)) ++days_varying[name];
  }
  std::map<std::string, Match> variants;
  for (const RunCurve* curve : job) {
    std::string name = job_name(*curve);
    for (const auto& [key, value] : settings_of(*curve->run)) {
      // A setting that varies on just one day was changed on that day, and is no variant.
      if (days_varying[key] > 1) name += fmt::format(", {}={}", key, value);
    }
    variants.try_emplace(name, Match{name}).first->second.after.push_back(curve);
  }
  std::vector<Match> all;
  for (auto& [name, variant] : variants) {
    all.push_back(variant);
    std::ranges::move(split_by_hosts(variant), std::back_inserter(all));
  }
  return all;
}

}  // namespace

Trend find_trend(std::span<const Observation> runs, const Strictness& strictness, Expectations* expectations) {
  RunTimestamps timestamps;
  for (const Observation& run : runs) timestamps[&run] = timestamp_of(run);
  Trend trend{.findings = damage_findings(runs, timestamps)};
  const std::vector<RunCurve> curves = run_curves(runs);
  std::vector<Match> jobs;
  for (const RunCurves& job : sort_into_jobs(pointers_to(curves)))
    std::ranges::move(dated_variants(job, timestamps), std::back_inserter(jobs));
  std::erase_if(jobs, [](const Match& job) { return job.is_host_subset && job.after.size() == 1; });
  for (const Match& job : jobs) {
    Trend own;
    Segmenter{job, timestamps, strictness.false_alarms / static_cast<double>(jobs.size()), strictness.threshold,
              expectations}
        .add_to(own);
    if (job.is_host_subset && verdict_of(own.findings) != Verdict::fail) continue;
    std::ranges::move(own.points, std::back_inserter(trend.points));
    std::ranges::move(own.findings, std::back_inserter(trend.findings));
  }
  if (trend.points.empty() && verdict_of(trend.findings) == Verdict::pass) {
    trend.findings.push_back({Verdict::inconclusive, "unmatched", "",
                              "no job has runs of two dates; add more, or name two sides to compare"});
  }
  return trend;
}

}  // namespace ringside
