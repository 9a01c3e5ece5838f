#include "diagnose/trend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/bands.hpp"
#include "core/percent.hpp"
#include "core/statistics.hpp"
#include "diagnose/damage.hpp"
#include "diagnose/dates.hpp"
#include "diagnose/impossible.hpp"
#include "diagnose/in_place.hpp"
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

/// What all jobs of a series share.
struct SeriesRules {
  const RunTimestamps& timestamps;
  Timestamp latest;
  Timestamp accepted;
  std::optional<double> threshold;
  Expectations* expectations = nullptr;
};

/// Binary segmentation: splits a job's series at its largest change, and then each part, while the change is
/// significant. The resulting periods are the series' levels.
class Segmenter {
 public:
  Segmenter(Match job, const SeriesRules& rules, double significance)
      : name_{std::move(job.name)},
        is_host_subset_{job.is_host_subset},
        series_{std::move(job.after)},
        rules_{rules},
        significance_{significance} {
    std::ranges::stable_sort(series_, {}, [&](const RunCurve* curve) { return rules.timestamps.at(curve->run); });
  }

  void add_to(Trend& trend) {
    if (timestamp(0) == timestamp(series_.size() - 1)) {
      trend.findings.push_back({Verdict::pass, "unmatched", name_, "has runs of only one date, and is not compared"});
      return;
    }
    split({0, series_.size()});
    add_points(trend);
    add_steps(trend);
    add_latest_date(trend);
    add_recurrence(trend);
    add_absence(trend);
  }

 private:
  [[nodiscard]] Timestamp timestamp(std::size_t index) const { return rules_.timestamps.at(series_[index]->run); }

  [[nodiscard]] Match match_of(Period before, Period after) const {
    const auto part = [&](Period period) {
      const auto curves = std::span{series_}.subspan(period.first, period.end - period.first);
      return RunCurves{curves.begin(), curves.end()};
    };
    return {name_, part(before), part(after)};
  }

  /// Bonferroni: a change could lie between any two launches, so each test gets 1 / (launches - 1) of the false alarms.
  [[nodiscard]] BeforeAfterDiff diff_of(const Match& match) const {
    return diff_before_after(match, significance_ / static_cast<double>(series_.size() - 1), rules_.threshold);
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
          if (effect.kind == Effect::Kind::plateau && index + 1 == series_.size() &&
              effect.last >= least_size_for_links)
            trend.coverage.failing_loss = loss_of(effect.smallest_failing());
          if (effect.kind == Effect::Kind::band && !point.small_slowness && band_of(effect.first) < 2)
            point.small_slowness = effect.slowness;
        }
        trend.points.push_back(std::move(point));
      }
    }
  }

  void add_steps(Trend& trend) const {
    for (std::size_t index = 1; index < levels_.size(); ++index) {
      const Period level = levels_[index];
      const Match step = match_of(levels_[index - 1], level);
      // A level of one launch, other than the first, may be a fast outlier, so the level before it is the baseline.
      const bool is_blip = index > 1 && step.before.size() == 1;
      const Match since = match_of(levels_[index - (is_blip ? 2 : 1)], levels_.back());
      const bool lasts = verdict_of(findings_of(since, diff_of(since), nullptr)) == Verdict::fail;
      for (Finding& finding : findings_of(step, diff_of(step), rules_.expectations)) {
        if ((finding.verdict != Verdict::fail && finding.kind != "improvement") ||
            (is_blip && !lasts && finding.verdict == Verdict::fail))
          continue;
        finding.summary = fmt::format("on {}, starting with run {}, {}", timestamp_text(timestamp(level.first)),
                                      run_name(*series_[level.first]->run), finding.summary);
        if (finding.verdict == Verdict::fail && !lasts)
          finding = {Verdict::pass, "recovered", name_, finding.summary + "; it has since recovered"};
        if (finding.verdict == Verdict::fail && timestamp(level.first) <= rules_.accepted)
          finding = {Verdict::pass, "accepted", name_, finding.summary + "; that level is accepted"};
        if (finding.verdict == Verdict::fail) {
          finding.summary += fmt::format(". If that is understood, give --accept-level {}",
                                         timestamp_text(day_of(timestamp(level.first))));
        }
        trend.findings.push_back(std::move(finding));
      }
    }
  }

  /// The launches of the latest date may be much slower, yet too few to form a level.
  void add_latest_date(Trend& trend) const {
    const Period last = levels_.back();
    std::size_t latest = last.end - 1;
    while (latest > last.first && timestamp(latest - 1) == timestamp(latest)) --latest;
    std::size_t first = last.first;
    // An accepted change of the sweep's sizes is no step, but ends the comparison with what came before.
    while (first + 1 < latest && timestamp(first + 1) <= rules_.accepted) ++first;
    if (latest == last.first || timestamp(latest) <= rules_.accepted) return;
    const Match newest = match_of({first, latest}, {latest, last.end});
    for (Finding& finding : findings_of(newest, diff_of(newest), rules_.expectations)) {
      finding.summary = fmt::format("on {}, the latest date, {}", timestamp_text(timestamp(latest)), finding.summary);
      if (finding.kind != "improvement") trend.findings.push_back(std::move(finding));
    }
  }

  /// Levels hide a fault that is there on some dates only, since it widens the noise that they are tested against.
  void add_recurrence(Trend& trend) const {
    std::map<Timestamp, std::vector<double>> by_day;
    for (const TrendPoint& point : trend.points) {
      if (point.large_slowness && point.largest >= least_size_for_links && point.timestamp > rules_.accepted)
        by_day[day_of(point.timestamp)].push_back(*point.large_slowness);
    }
    if (by_day.empty()) return;
    std::vector<double> slowness;
    slowness.reserve(by_day.size());
    for (const auto& [day, launches] : by_day) slowness.push_back(median(launches));
    const RunCurve& curve = *series_.back();
    const double noise = critical_t(noise_prior_repeats, significance_) *
                         std::sqrt(noise_prior(*curve.run, curve.sizes.back()).variance(1));
    const double healthy = quantile(slowness, healthy_time_quantile);
    const double least = std::max(noise, rules_.threshold.value_or(slowness_of(least_loss_of_one_launch)));
    std::vector<bool> is_bad;
    std::vector<std::string> dates;
    for (const auto& [day, launches] : by_day) {
      is_bad.push_back(slowness[is_bad.size()] - healthy >= least);
      if (is_bad.back()) dates.insert(dates.begin(), timestamp_text(day));
    }
    if (!comes_and_goes(is_bad)) return;
    std::erase_if(trend.findings,
                  [](const Finding& finding) { return finding.kind == "recovered" || finding.kind == "improvement"; });
    const double worst = std::ranges::max(slowness) - healthy;
    trend.findings.push_back(
        {Verdict::inconclusive,
         "intermittent",
         name_,
         fmt::format(
             "a fault comes and goes: on {} of {} dates, the largest sizes lost up to {} of their busbw ({}). Look for "
             "other jobs on the fabric, other hosts or a flapping link on those dates",
             dates.size(), is_bad.size(), percent(loss_of(worst)), abridged(dates)),
         {},
         {},
         worst});
  }

  /// A job that is overdue, by the longest pause that it has made so far.
  void add_absence(Trend& trend) const {
    const Timestamp last = timestamp(series_.size() - 1);
    std::chrono::seconds pause = std::chrono::days{1};
    for (std::size_t index = 1; index < series_.size(); ++index)
      pause = std::max(pause, timestamp(index) - timestamp(index - 1));
    if (is_host_subset_ || last <= rules_.accepted || rules_.latest - last < share_of_pause_until_missing * pause)
      return;
    trend.findings.push_back({Verdict::inconclusive, "unmatched", name_,
                              fmt::format("has no usable run since {0}, though the series goes on to {1}; run it "
                                          "again, or give --accept-level {0} if it was dropped",
                                          timestamp_text(day_of(last)), timestamp_text(day_of(rules_.latest)))});
  }

  std::string name_;
  bool is_host_subset_;
  RunCurves series_;
  const SeriesRules& rules_;
  double significance_;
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

Trend trend_of(std::span<const RunCurve> curves, const SeriesRules& rules, double false_alarms) {
  std::vector<Match> jobs;
  for (const RunCurves& job : sort_into_jobs(pointers_to(curves)))
    std::ranges::move(dated_variants(job, rules.timestamps), std::back_inserter(jobs));
  std::erase_if(jobs, [](const Match& job) { return job.is_host_subset && job.after.size() == 1; });
  Trend trend;
  for (const Match& job : jobs) {
    Trend own;
    Segmenter{job, rules, false_alarms / static_cast<double>(jobs.size())}.add_to(own);
    if (job.is_host_subset) {
      const auto recurs = [](const Finding& finding) { return finding.kind == "intermittent" && finding.slowness > 0; };
      if (verdict_of(own.findings) != Verdict::fail && std::ranges::none_of(own.findings, recurs)) continue;
      for (Finding& finding : own.findings) finding.hosts = hosts_of(*job.after.front()->run);
    }
    trend.coverage.failing_loss = std::max(trend.coverage.failing_loss, own.coverage.failing_loss);
    std::ranges::move(own.points, std::back_inserter(trend.points));
    std::ranges::move(own.findings, std::back_inserter(trend.findings));
  }
  return trend;
}

}  // namespace

Trend find_trend(std::span<const Observation> runs, const Strictness& strictness, Expectations* expectations,
                 std::optional<Timestamp> accepted) {
  RunDates dates;
  RunTimestamps timestamps;
  SeriesRules rules{timestamps, Timestamp::min(), accepted.value_or(Timestamp::min()), strictness.threshold,
                    expectations};
  for (const Observation& run : runs) rules.latest = std::max(rules.latest, timestamps[&run] = dates.of(run));
  const std::vector<RunCurve> curves = run_curves(runs);
  const double in_place_alarms = differ_in_place(curves) ? false_alarm_share_of_in_place * strictness.false_alarms : 0;
  Trend trend = trend_of(curves, rules, strictness.false_alarms - in_place_alarms);
  if (in_place_alarms > 0)
    add_in_place_findings(trend_of(in_place_curves(curves), rules, in_place_alarms).findings, trend.findings);
  const std::vector<Finding> damage = damage_findings(runs, timestamps);
  trend.findings.insert(trend.findings.begin(), damage.begin(), damage.end());
  if (expectations != nullptr)
    std::ranges::move(impossible_speeds(runs, *expectations), std::back_inserter(trend.findings));
  trend.coverage.noticed_loss = trend.coverage.failing_loss;
  trend.coverage.gaps = gaps_around(pointers_to(curves));
  trend.coverage.gaps.emplace_back("a fault that was already there on the first date");
  if (trend.points.empty() && verdict_of(trend.findings) == Verdict::pass) {
    trend.findings.push_back({Verdict::inconclusive, "unmatched", "",
                              "no job has runs of two dates; add more, or name two sides to compare"});
  }
  return trend;
}

}  // namespace ringside
