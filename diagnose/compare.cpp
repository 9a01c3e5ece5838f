#include "diagnose/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "diagnose/damage.hpp"
#include "diagnose/impossible.hpp"
#include "diagnose/in_place.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

void note_hosts_left_out(const Match& match, std::vector<Finding>& findings) {
  std::set<std::string> missing;
  for (const RunCurve* curve : match.before) missing.insert(curve->run->hosts.begin(), curve->run->hosts.end());
  const std::size_t earlier = missing.size();
  std::set<std::string> later;
  for (const RunCurve* curve : match.after) later.insert(curve->run->hosts.begin(), curve->run->hosts.end());
  std::erase_if(missing, [&](const std::string& host) { return later.contains(host); });
  // If no host ran on both sides, the user is comparing different hosts on purpose.
  if (missing.empty() || missing.size() == earlier) return;
  // Where others took their place, the scheduler chose.
  const bool has_shrunk = later.size() + missing.size() == earlier;
  findings.push_back({has_shrunk ? Verdict::inconclusive : Verdict::pass, "not_tested", match.name,
                      fmt::format("{} of its {} hosts have usable runs before the change, but none after: {}{}",
                                  missing.size(), earlier, abridged(std::vector(missing.begin(), missing.end())),
                                  has_shrunk ? "; measure them, or leave their earlier runs out" : "")});
}

/// Names a job that ran in its place, if one of that collective is new after the change.
std::string successor_of(const Match& gone, std::span<const Match> matches) {
  const auto is_successor = [&](const Match& other) {
    return other.before.empty() && other.after.front()->run->collective == gone.before.front()->run->collective;
  };
  const auto found = std::ranges::find_if(matches, is_successor);
  return found == matches.end() ? "" : fmt::format(" ({} ran in its place)", found->name);
}

Finding unmatched(const Match& match, std::span<const Match> matches) {
  if (match.after.empty()) {
    return {Verdict::inconclusive, "unmatched", match.name,
            fmt::format("has usable runs only before the change{}; measure it again, or leave its earlier runs out",
                        successor_of(match, matches))};
  }
  const auto disables = [](const RunCurve* curve) { return !disabling_variables(*curve->run).empty(); };
  if (std::ranges::any_of(match.after, disables)) {
    return {
        Verdict::inconclusive, "settings", match.name,
        "ran only after the change, and with a variable that turns a transport off; unset it, or leave these runs out"};
  }
  return {Verdict::pass, "unmatched", match.name, "has usable runs only after the change, and is not compared"};
}

/// Drops the notches that did not change enough, or that overlap a change already shown. The plateau goes last.
std::vector<Effect> effects_to_show(const std::vector<Effect>& effects) {
  std::vector<Effect> shown;
  for (const Effect& effect : effects) {
    const auto covers = [&](const Effect& other) {
      return (other.is_slower() || other.is_faster()) && other.first <= effect.last && effect.first <= other.last;
    };
    if (effect.kind != Effect::Kind::notch || (covers(effect) && std::ranges::none_of(shown, covers)))
      shown.push_back(effect);
  }
  std::ranges::stable_partition(shown, [](const Effect& effect) { return effect.kind != Effect::Kind::plateau; });
  return shown;
}

void add_job(const Match& match, double significance, const Strictness& strictness, Expectations* expectations,
             Comparison& result) {
  const BeforeAfterDiff diff = diff_before_after(match, significance, strictness.threshold);
  std::vector<Finding> findings = findings_of(match, diff, expectations);
  if (match.is_host_subset)
    std::erase_if(findings, [](const Finding& finding) { return finding.verdict != Verdict::fail; });
  if (match.is_host_subset && findings.empty()) return;
  if (!match.is_host_subset) note_hosts_left_out(match, findings);
  result.jobs.push_back({match.name, static_cast<int>(match.before.size()), static_cast<int>(match.after.size()),
                         effects_to_show(diff.effects), verdict_of(findings)});
  for (const RunCurve* curve : match.before) result.jobs.back().before.push_back(*curve);
  for (const RunCurve* curve : match.after) result.jobs.back().after.push_back(*curve);
  std::ranges::move(findings, std::back_inserter(result.findings));
}

Comparison compare_curves(std::span<const RunCurve> before, std::span<const RunCurve> after, double false_alarms,
                          const Strictness& strictness, Expectations* expectations) {
  const std::vector<Match> matches = match_jobs(pointers_to(before), pointers_to(after));
  const auto host_subsets = static_cast<double>(std::ranges::count_if(matches, &Match::is_host_subset));
  const auto whole_jobs = static_cast<double>(std::ranges::count_if(matches, &Match::has_both_sides)) - host_subsets;
  Comparison result;
  for (const Match& match : matches) {
    if (match.has_both_sides()) {
      const double share = match.is_host_subset
                               ? false_alarm_share_of_host_subsets / host_subsets
                               : (host_subsets > 0 ? 1 - false_alarm_share_of_host_subsets : 1) / whole_jobs;
      add_job(match, false_alarms * share, strictness, expectations, result);
    } else {
      result.findings.push_back(unmatched(match, matches));
    }
  }
  return result;
}

}  // namespace

Comparison compare(std::span<const Observation> before, std::span<const Observation> after,
                   const Strictness& strictness, Expectations* expectations) {
  const std::vector<RunCurve> earlier = run_curves(before);
  const std::vector<RunCurve> later = run_curves(after);
  const double in_place_alarms =
      differ_in_place(earlier) || differ_in_place(later) ? false_alarm_share_of_in_place * strictness.false_alarms : 0;
  Comparison result =
      compare_curves(earlier, later, strictness.false_alarms - in_place_alarms, strictness, expectations);
  if (in_place_alarms > 0) {
    add_in_place_findings(
        compare_curves(in_place_curves(earlier), in_place_curves(later), in_place_alarms, strictness, expectations)
            .findings,
        result.findings);
  }
  result.changes = changes_between(runs_of(before), runs_of(after));
  const std::vector<Finding> damage = damage_findings(before, after);
  result.findings.insert(result.findings.begin(), damage.begin(), damage.end());
  for (const auto side : {before, after}) {
    if (expectations != nullptr)
      std::ranges::move(impossible_speeds(side, *expectations), std::back_inserter(result.findings));
  }
  if (result.jobs.empty() && verdict_of(result.findings) == Verdict::pass) {
    result.findings.push_back(
        {Verdict::inconclusive, "unmatched", "",
         "the two sides have no job in common; measure the same collective on as many ranks, or say what a log "
         "does not with --collective, --ranks and --nodes"});
  }
  return result;
}

}  // namespace ringside
