#include "diagnose/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "diagnose/damage.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

void note_hosts_left_out(const Match& match, std::vector<Finding>& findings) {
  std::set<std::string> missing;
  for (const RunCurve* curve : match.before) missing.insert(curve->run->hosts.begin(), curve->run->hosts.end());
  const std::size_t earlier = missing.size();
  for (const RunCurve* curve : match.after) {
    for (const std::string& host : curve->run->hosts) missing.erase(host);
  }
  // If no host ran on both sides, the user is comparing different hosts on purpose.
  if (missing.empty() || missing.size() == earlier) return;
  findings.push_back({Verdict::pass, "not_tested", match.name,
                      fmt::format("{} of its {} hosts have usable runs before the change, but none after: {}",
                                  missing.size(), earlier, abridged(std::vector(missing.begin(), missing.end())))});
}

Finding unmatched(const Match& match) {
  const auto disables = [](const RunCurve* curve) { return !disabling_variables(*curve->run).empty(); };
  if (std::ranges::any_of(match.after, disables)) {
    return {
        Verdict::inconclusive, "settings", match.name,
        "ran only after the change, and with a variable that turns a transport off; unset it, or leave these runs out"};
  }
  return {
      Verdict::pass, "unmatched", match.name,
      fmt::format("has usable runs only {} the change, and is not compared", match.after.empty() ? "before" : "after")};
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

}  // namespace

Comparison compare(std::span<const Observation> before, std::span<const Observation> after,
                   const Strictness& strictness, Expectations* expectations) {
  const std::vector<RunCurve> earlier = run_curves(before);
  const std::vector<RunCurve> later = run_curves(after);
  const std::vector<Match> matches = match_jobs(pointers_to(earlier), pointers_to(later));
  const auto host_subsets = static_cast<double>(std::ranges::count_if(matches, &Match::is_host_subset));
  const auto whole_jobs = static_cast<double>(std::ranges::count_if(matches, &Match::has_both_sides)) - host_subsets;

  Comparison result{.changes = changes_between(runs_of(before), runs_of(after)),
                    .findings = damage_findings(before, after)};
  for (const Match& match : matches) {
    if (match.has_both_sides()) {
      const double share = match.is_host_subset
                               ? false_alarm_share_of_host_subsets / host_subsets
                               : (host_subsets > 0 ? 1 - false_alarm_share_of_host_subsets : 1) / whole_jobs;
      add_job(match, strictness.false_alarms * share, strictness, expectations, result);
    } else {
      result.findings.push_back(unmatched(match));
    }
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
