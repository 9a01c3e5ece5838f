#include "diagnose/compare.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/bands.hpp"
#include "diagnose/damage.hpp"

namespace ringside {
namespace {

/// Of the false alarms, where jobs are also compared host by host.
constexpr double share_of_parts = 0.5;
/// Sweeps that end within this factor of each other cover the same.
constexpr double same_reach = 4;

void note_sizes_left_out(const Match& match, const Contrast& common, std::vector<Finding>& findings) {
  for (const auto& [side, name] : {std::pair{&match.before, "before"}, {&match.after, "after"}}) {
    const Bytes largest = std::ranges::max(*side, {}, [](const Trial* trial) { return trial->sizes.back(); })->sizes.back();
    if (common.sizes.empty() || largest <= common.sizes.back() * same_reach) continue;
    findings.push_back({Verdict::pass, "sizes", match.name,
                        fmt::format("sizes above {} were measured only {}, and are not compared", format_size(common.sizes.back()), name)});
  }
}

void add_job(const Match& match, double chance, const Strictness& strictness, Expectations* expectations, Comparison& result) {
  Contrast common = contrast(match, chance, strictness.threshold);
  std::vector<Finding> findings = findings_of(match, common, expectations);
  if (match.is_part) std::erase_if(findings, [](const Finding& finding) { return finding.verdict != Verdict::fail; });
  if (match.is_part && findings.empty()) return;
  if (!match.is_part) note_sizes_left_out(match, common, findings);
  std::erase_if(common.effects, [](const Effect& effect) { return effect.kind == Effect::Kind::notch; });
  result.jobs.push_back({match.name, static_cast<int>(match.before.size()), static_cast<int>(match.after.size()),
                         std::move(common.effects), verdict_of(findings)});
  std::ranges::move(findings, std::back_inserter(result.findings));
}

}  // namespace

Comparison compare(std::span<const Observation> before, std::span<const Observation> after, const Strictness& strictness,
                   Expectations* expectations) {
  const std::vector<Trial> earlier = trials_of(before);
  const std::vector<Trial> later = trials_of(after);
  const std::vector<Match> matches = match_jobs(pointers_to(earlier), pointers_to(later));
  const auto parts = static_cast<double>(std::ranges::count_if(matches, &Match::is_part));
  const auto wholes = static_cast<double>(std::ranges::count_if(matches, &Match::has_both_sides)) - parts;

  Comparison result{.changes = changes_between(runs_of(before), runs_of(after)), .findings = damage_findings(before, after)};
  for (const Match& match : matches) {
    if (match.has_both_sides()) {
      const double share = match.is_part ? share_of_parts / parts : (parts > 0 ? 1 - share_of_parts : 1) / wholes;
      add_job(match, strictness.false_alarms * share, strictness, expectations, result);
    } else {
      result.findings.push_back({Verdict::pass, "unmatched", match.name,
                                 fmt::format("has good runs only {}, and is not compared", match.after.empty() ? "before" : "after")});
    }
  }
  if (result.jobs.empty() && verdict_of(result.findings) == Verdict::pass) {
    result.findings.push_back({Verdict::inconclusive, "unmatched", "",
                               "the two sides have no job in common; measure the same collective on as many ranks, or say what a log "
                               "does not with --collective, --ranks and --nodes"});
  }
  return result;
}

}  // namespace ringside
