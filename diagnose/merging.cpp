#include "diagnose/merging.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "diagnose/faults.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

/// A host that is in enough of the findings' sets of hosts, and in over twice as many as its partners are.
std::optional<std::string> host_in_common(std::span<const Finding> findings) {
  std::set<std::vector<std::string>> sets;
  for (const Finding& finding : findings) sets.insert(finding.hosts);
  std::map<std::string, std::size_t> counts;
  for (const std::vector<std::string>& hosts : sets) {
    for (const std::string& host : hosts) ++counts[host];
  }
  const auto commonest = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  if (commonest == counts.end() || commonest->second < least_findings_to_merge) return std::nullopt;
  std::vector<std::size_t> of_partners;
  for (const std::vector<std::string>& hosts : sets) {
    if (!std::ranges::binary_search(hosts, commonest->first)) continue;
    for (const std::string& host : hosts) {
      if (host != commonest->first) of_partners.push_back(counts[host]);
    }
  }
  // The median, since a second bad host is a partner too.
  std::ranges::sort(of_partners);
  const bool stands_out = 2 * of_partners[of_partners.size() / 2] < commonest->second;
  return stands_out ? std::optional{commonest->first} : std::nullopt;
}

Finding as_one(std::vector<Finding> group, const std::optional<std::string>& host) {
  std::ranges::stable_sort(group, std::greater{}, &Finding::slowness);
  Finding worst = std::move(group.front());
  group.erase(group.begin());
  worst.summary += fmt::format(". It is the worst of {} such findings", group.size() + 1);
  worst.alike = std::move(group);
  if (!host) return worst;
  worst.summary += fmt::format(", and {} is in all of them", *host);
  std::erase_if(worst.causes, [](const Cause& cause) { return cause.name == wording_of(Fault::slow_link).name; });
  const auto after_logged =
      std::ranges::find_if(worst.causes, [](const Cause& cause) { return cause.basis != CauseEvidence::seen; });
  worst.causes.insert(
      after_logged,
      {"host " + *host, CauseEvidence::seen, fmt::format("it is in all {} findings", worst.alike.size() + 1),
       "predict-cli locate on the same runs confirms it; then check its ports with ibstat, and nvidia-smi -q"});
  return worst;
}

}  // namespace

void merge_alike(std::vector<Finding>& findings) {
  std::map<std::tuple<Verdict, std::string, std::string>, std::size_t> places;
  std::vector<std::vector<Finding>> groups;
  for (Finding& finding : findings) {
    const bool is_logged = !finding.causes.empty() && finding.causes.front().basis == CauseEvidence::seen;
    std::size_t place = groups.size();
    if (finding.verdict != Verdict::pass && !finding.job.empty()) {
      place = places.try_emplace({finding.verdict, finding.kind, is_logged ? finding.causes.front().name : ""}, place)
                  .first->second;
    }
    groups.resize(std::max(groups.size(), place + 1));
    groups[place].push_back(std::move(finding));
  }
  findings.clear();
  for (std::vector<Finding>& group : groups) {
    while (const std::optional<std::string> host = host_in_common(group)) {
      const auto own = std::ranges::stable_partition(
          group, [&](const Finding& each) { return !std::ranges::binary_search(each.hosts, *host); });
      findings.push_back(as_one({std::make_move_iterator(own.begin()), std::make_move_iterator(own.end())}, host));
      group.erase(own.begin(), own.end());
    }
    if (group.size() >= least_findings_to_merge) {
      findings.push_back(as_one(std::move(group), std::nullopt));
    } else {
      std::ranges::move(group, std::back_inserter(findings));
    }
  }
}

}  // namespace ringside
