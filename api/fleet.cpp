#include "api/fleet.hpp"

#include "importers/slurm.hpp"

namespace ringside {
namespace {

/// Empty for an address, whose first number names nothing.
std::string bare_name(const std::string& host) {
  return host.find_first_not_of("0123456789.") == std::string::npos ? "" : lower_case(host.substr(0, host.find('.')));
}

/// Finds a name among the listed ones, if just one is the same apart from a domain and letter case.
class HostSpellings {
 public:
  void add(const std::string& name) {
    if (const auto [entry, is_new] = by_bare_name_.try_emplace(bare_name(name), name); !is_new && entry->second != name)
      entry->second.clear();
  }

  [[nodiscard]] const std::string& of(const std::string& host) const {
    const auto listed = by_bare_name_.find(bare_name(host));
    return listed == by_bare_name_.end() || listed->first.empty() || listed->second.empty() ? host : listed->second;
  }

 private:
  std::map<std::string, std::string> by_bare_name_;
};

}  // namespace

std::vector<std::string> named_hosts(const Scenario& scenario) {
  const Cluster& cluster = scenario.cluster();
  std::vector<std::string> hosts(std::min(cluster.names.given(), cluster.nodes));
  for (int host = 0; host < std::ssize(hosts); ++host) hosts[host] = cluster.names.name(host);
  return hosts;
}

Leaves leaves_of(std::span<const std::string> hosts, const std::string& switches, const Scenario* scenario) {
  Leaves leaves;
  if (!switches.empty()) {
    HostSpellings spellings;
    for (const std::string& host : hosts) spellings.add(host);
    for (const auto& [host, leaf] : read_leaves(switches)) leaves[spellings.of(host)] = leaf;
    return leaves;
  }
  if (scenario == nullptr) return leaves;
  const Cluster& cluster = scenario->cluster();
  if (cluster.names.given() == 0 || !cluster.network || cluster.network->fabric->description().empty()) return leaves;
  for (const std::string& name : hosts) {
    const int host = cluster.names.find(name).value_or(cluster.nodes);
    if (host < cluster.nodes)
      leaves[name] = scenario->topology().device_name(cluster.network->fabric->socket(host, 0).edge);
  }
  return leaves;
}

void spell_as_listed(std::span<const std::string> listed, std::span<Observation> runs) {
  HostSpellings spellings;
  for (const std::string& host : listed) spellings.add(host);
  for (Observation& run : runs) {
    for (std::string& host : run.hosts) host = std::string{spellings.of(host)};
    Leaves leaves;
    for (const auto& [host, leaf] : run.leaves) leaves[spellings.of(host)] = leaf;
    run.leaves = std::move(leaves);
  }
}

}  // namespace ringside
