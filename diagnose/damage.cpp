#include "diagnose/damage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "diagnose/causes.hpp"
#include "diagnose/changes.hpp"
#include "diagnose/noise.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

constexpr EnumArray<Status, std::string_view, status_names.words.size()> status_phrases{
    {{"had no size above 0", "ended before the end of the sweep", "failed", "timed out", "crashed",
      "returned wrong data", "ran without MPI"}}};

bool is_damaged(const Observation& run) {
  const auto has_bytes = [](const Point& point) { return point.size > Bytes{}; };
  const bool is_no_collective = !run.collective && run.possible_collectives.empty();
  return run.status != Status::ok || (!is_no_collective && std::ranges::none_of(run.points, has_bytes));
}

Finding finding_of(Status status, const Runs& damaged, std::size_t launches) {
  std::set<std::string> jobs;
  for (const Observation* run : damaged) jobs.insert(job_name(*run));
  const Observation& first = *damaged.front();
  std::string summary = fmt::format("{} of {} {}; {}", damaged.size(), counted(static_cast<long long>(launches), "run"),
                                    status_phrases[status], run_name(first));
  if (!first.hosts.empty()) summary += fmt::format(" on {}", abridged(first.hosts));
  summary += ": " + (status == Status::ok ? "measure larger sizes" : first.problem);
  return {is_failure(status) ? Verdict::fail : Verdict::inconclusive,
          status == Status::ok ? "empty" : std::string{status_names[status]}, jobs.size() == 1 ? *jobs.begin() : "",
          summary, is_failure(status) ? crash_causes(damaged) : std::vector<Cause>{}};
}

FailureCount failures_in(std::span<const Observation> runs) {
  return {static_cast<int>(std::ranges::count_if(runs, is_failure, &Observation::status)),
          static_cast<int>(runs.size())};
}

std::vector<Cause> causes_of_new_failures(std::span<const Observation> before, std::span<const Observation> after) {
  Runs failed = runs_of(after);
  std::erase_if(failed, [](const Observation* run) { return !is_failure(run->status); });
  std::vector<Cause> causes = crash_causes(failed);
  std::ranges::move(causes_among(changes_between(runs_of(before), runs_of(after))), std::back_inserter(causes));
  std::ranges::stable_sort(causes, {}, &Cause::basis);
  return causes;
}

}  // namespace

std::vector<Finding> damage_findings(std::span<const Observation> runs) {
  return damage_findings_among(runs, runs.size());
}

std::vector<Finding> damage_findings_among(std::span<const Observation> runs, std::size_t launches) {
  std::map<Status, Runs, std::greater<>> by_status;
  for (const Observation& run : runs) {
    if (is_damaged(run)) by_status[run.status].push_back(&run);
  }
  std::vector<Finding> findings;
  findings.reserve(by_status.size());
  for (const auto& [status, damaged] : by_status) findings.push_back(finding_of(status, damaged, launches));
  return findings;
}

std::vector<Finding> damage_findings(std::span<const Observation> before, std::span<const Observation> after) {
  std::vector<Finding> findings;
  const FailureCount earlier = failures_in(before);
  const FailureCount later = failures_in(after);
  if (earlier.failed + later.failed > 0 && !before.empty()) {
    const double worse = fisher_p_value(later, earlier);
    const double better = fisher_p_value(earlier, later);
    std::string conclusion = "too few launches to tell whether that changed";
    if (worse < failure_rate_significance) conclusion = fmt::format("reliability got worse (p = {:.1g})", worse);
    if (better < failure_rate_significance) conclusion = fmt::format("reliability got better (p = {:.1g})", better);
    findings.push_back({later.failed > 0 ? Verdict::fail : Verdict::pass, "reliability", "",
                        fmt::format("{} of {} launches failed before, and {} of {} after: {}", earlier.failed,
                                    earlier.launches, later.failed, later.launches, conclusion)});
    if (later.failed > 0) findings.back().causes = causes_of_new_failures(before, after);
  }
  for (Finding& finding : damage_findings(after)) {
    finding.summary.insert(0, "after: ");
    findings.push_back(std::move(finding));
  }
  for (Finding& finding : damage_findings(before)) {
    finding.verdict = Verdict::inconclusive;
    finding.summary.insert(0, "before: ");
    findings.push_back(std::move(finding));
  }
  return findings;
}

std::vector<Finding> damage_findings(std::span<const Observation> runs, const RunTimestamps& timestamps) {
  struct Tally {
    int runs = 0;
    int failed = 0;
    bool damaged = false;
  };
  std::map<Timestamp, Tally> days;
  Tally later;
  for (const Observation& run : runs) {
    for (Tally* tally : {&days[day_of(timestamps.at(&run))], &later}) {
      *tally = {tally->runs + 1, tally->failed + (is_failure(run.status) ? 1 : 0),
                tally->damaged || run.status != Status::ok};
    }
  }
  Timestamp since = days.rbegin()->first;
  double least_p_value = failure_rate_significance / static_cast<double>(days.size());
  Tally earlier;
  for (const auto& [day, tally] : days) {
    if (const double p_value = fisher_p_value({later.failed, later.runs}, {earlier.failed, earlier.runs});
        p_value < least_p_value) {
      least_p_value = p_value;
      since = day;
    }
    earlier = {earlier.runs + tally.runs, earlier.failed + tally.failed};
    later = {later.runs - tally.runs, later.failed - tally.failed};
  }
  std::vector<Observation> before;
  std::vector<Observation> after;
  for (const Observation& run : runs) (timestamps.at(&run) >= since ? after : before).push_back(run);

  const auto last_damage =
      std::ranges::find_if(days.rbegin(), days.rend(), [](const auto& day) { return day.second.damaged; });
  std::vector<bool> has_failed;
  has_failed.reserve(days.size());
  for (const auto& [day, tally] : days) has_failed.push_back(tally.failed > 0);
  const bool is_past = last_damage != days.rend() &&
                       std::distance(days.rbegin(), last_damage) >= clean_days_to_recover &&
                       !comes_and_goes(has_failed);
  std::vector<Finding> findings = damage_findings(before, after);
  for (Finding& finding : findings) {
    finding.summary = fmt::format("with the series split at {}, {}", timestamp_text(since), finding.summary);
    if (is_past) finding.verdict = Verdict::pass;
  }
  return findings;
}

}  // namespace ringside
