#include "diagnose/matching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace ringside {
namespace {

template <class Key>
std::map<Key, Match> grouped_by(const Match& whole, Key (*key_of)(const Observation&)) {
  std::map<Key, Match> parts;
  for (const RunCurve* curve : whole.before) parts[key_of(*curve->run)].before.push_back(curve);
  for (const RunCurve* curve : whole.after) parts[key_of(*curve->run)].after.push_back(curve);
  return parts;
}

/// ", NCCL_ALGO=Ring": the settings of one variant that not all variants share.
std::string variant_suffix(const Variables& own, const std::map<Variables, Match>& parts) {
  std::vector<std::string> words;
  for (const auto& setting : own) {
    const auto lacks_it = [&](const auto& part) { return std::ranges::count(part.first, setting) == 0; };
    if (std::ranges::any_of(parts, lacks_it)) words.push_back(setting.first + "=" + setting.second);
  }
  return words.empty() ? "" : ", " + abridged(words, 2);
}

std::vector<Match> by_settings(const Match& whole) {
  std::map<Variables, Match> parts = grouped_by(whole, settings_of);
  // Only settings that vary within a side define variants; one that an upgrade changed for all launches does not.
  std::set<std::string> varying = varying_settings(whole.before);
  varying.merge(varying_settings(whole.after));
  std::map<Variables, Match> variants;
  for (const auto& [settings, part] : parts) {
    Variables distinguishing = settings;
    std::erase_if(distinguishing, [&](const auto& setting) { return !varying.contains(setting.first); });
    Match& variant = variants[distinguishing];
    variant.before.insert(variant.before.end(), part.before.begin(), part.before.end());
    variant.after.insert(variant.after.end(), part.after.begin(), part.after.end());
  }
  std::vector<Match> matches;
  Match rest{whole.name};
  for (auto& [settings, variant] : variants) {
    variant.name = whole.name + variant_suffix(settings, variants);
    if (variant.has_both_sides()) {
      matches.push_back(variant);
      continue;
    }
    rest.before.insert(rest.before.end(), variant.before.begin(), variant.before.end());
    rest.after.insert(rest.after.end(), variant.after.begin(), variant.after.end());
  }
  if (!matches.empty()) rest.name += ", with other settings";
  if (!rest.before.empty() || !rest.after.empty()) matches.push_back(std::move(rest));
  return matches;
}

}  // namespace

std::vector<RunCurves> sort_into_jobs(const RunCurves& curves) {
  const bool all_know_backend =
      std::ranges::all_of(curves, [](const RunCurve* curve) { return curve->run->backend_is_known; });
  const auto key_of = [=](const RunCurve& curve) {
    const Observation& run = *curve.run;
    return std::tuple{run.collective,
                      run.collective ? "" : run.test,
                      run.ranks,
                      run.groups,
                      all_know_backend ? run.backend : Backend::nccl,
                      curve.datatype,
                      curve.reduction,
                      run.test_options};
  };
  std::map<decltype(key_of(RunCurve{})), RunCurves> by_key;
  for (const RunCurve* curve : curves) by_key[key_of(*curve)].push_back(curve);
  std::vector<RunCurves> jobs;
  for (auto& [key, job] : by_key) {
    // A run that does not say its nodes joins the others, if they agree.
    std::map<std::optional<int>, RunCurves> by_nodes;
    for (const RunCurve* curve : job) by_nodes[curve->run->nodes].push_back(curve);
    if (by_nodes.size() - by_nodes.count(std::nullopt) <= 1) by_nodes = {{std::nullopt, std::move(job)}};
    for (auto& [nodes, same] : by_nodes) jobs.push_back(std::move(same));
  }
  return jobs;
}

std::vector<Match> match_jobs(const RunCurves& before, const RunCurves& after) {
  RunCurves all = before;
  all.insert(all.end(), after.begin(), after.end());
  const std::set<const RunCurve*> earlier{before.begin(), before.end()};
  std::vector<Match> matches;
  for (const RunCurves& job : sort_into_jobs(all)) {
    Match whole{job_name(*job.front())};
    for (const RunCurve* curve : job) (earlier.contains(curve) ? whole.before : whole.after).push_back(curve);
    for (const Match& match : by_settings(whole)) {
      matches.push_back(match);
      // One host among many would vanish in their mean.
      std::ranges::copy_if(split_by_hosts(match), std::back_inserter(matches), &Match::has_both_sides);
    }
  }
  return matches;
}

std::vector<Match> split_by_hosts(const Match& match) {
  std::vector<Match> named;
  const auto parts = grouped_by(match, hosts_of);
  for (const auto& [hosts, part] : parts) {
    if (parts.size() > 1 && !hosts.empty())
      named.push_back({fmt::format("{} ({})", match.name, abridged(hosts, 2)), part.before, part.after, true});
  }
  return named;
}

std::set<std::string> varying_settings(const RunCurves& curves) {
  std::set<std::string> varying;
  const Variables first = curves.empty() ? Variables{} : settings_of(*curves.front()->run);
  for (const RunCurve* curve : curves) {
    std::vector<std::pair<std::string, std::string>> different;
    std::ranges::set_symmetric_difference(first, settings_of(*curve->run), std::back_inserter(different));
    for (const auto& [name, value] : different) varying.insert(name);
  }
  return varying;
}

RunCurves pointers_to(std::span<const RunCurve> curves) {
  RunCurves pointers;
  for (const RunCurve& curve : curves) pointers.push_back(&curve);
  return pointers;
}

Runs runs_of(const RunCurves& curves) {
  Runs runs;
  for (const RunCurve* curve : curves) runs.push_back(curve->run);
  return runs;
}

}  // namespace ringside
