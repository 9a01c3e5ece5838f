#include "diagnose/retest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/thresholds.hpp"
#include "measure/launch/command.hpp"

namespace ringside {
namespace {

using Kind = Part::Kind;
using Hosts = std::vector<std::string>;

/// Partners for a retest, from the fastest runs: first hosts under no suspicion, then those of other suspects, and
/// last placeholders.
Hosts good_hosts(std::span<const HostRunScore* const> healthy, const Hosts& avoided,
                 const std::set<std::string>& suspect_hosts, std::size_t count) {
  Hosts good;
  for (const bool is_suspect : {false, true}) {
    for (const HostRunScore* score : healthy) {
      for (const std::string& host : score->hosts) {
        if (good.size() == count) return good;
        if (suspect_hosts.contains(host) == is_suspect &&
            std::ranges::count(avoided, host) + std::ranges::count(good, host) == 0)
          good.push_back(host);
      }
    }
  }
  while (good.size() < count) good.push_back(fmt::format("GOOD_HOST_{}", good.size() + 1));
  return good;
}

}  // namespace

std::string retest_command(const Part& part, const HostRunScore& score, std::span<const HostRunScore* const> healthy,
                           const std::set<std::string>& suspect_hosts) {
  const Observation& run = *score.run;
  Hosts hosts = part.kind == Kind::rail ? score.hosts : part.hosts;
  if (part.kind == Kind::leaf) hosts.resize(std::min<std::size_t>(hosts.size(), 2));
  CommandLine command{{"predict-cli", "measure", "--backend", std::string{backend_names[run.backend]}}};
  const auto add_words = [&](const Hosts& words) {
    command.words.insert(command.words.end(), words.begin(), words.end());
  };
  if (score.hosts.size() == 1) {
    add_words({"--collective", std::string{collective_names[run.collective.value_or(Collective::all_reduce)]},
               "--repeat", "3"});
  } else {
    std::ranges::move(good_hosts(healthy, part.kind == Kind::rail ? hosts : part.hosts, suspect_hosts, 2),
                      std::back_inserter(hosts));
    add_words({"--plan", "pairs", "--rounds", std::to_string(std::min(hosts.size(), most_retest_rounds))});
    if (run.collective && run.collective != Collective::alltoall && score.hosts.size() == 2)
      add_words({"--collective", std::string{collective_names[*run.collective]}});
  }
  add_words({"--hosts", fmt::format("{}", fmt::join(hosts, ","))});
  if (run.ranks) {
    add_words(
        {"--per-node", std::to_string(std::max(1, *run.ranks * run.groups / static_cast<int>(score.hosts.size())))});
  }
  if (!score.rail.empty()) {
    add_words({"-x", (run.backend == Backend::nccl ? "NCCL_IB_HCA==" : "UCX_NET_DEVICES=") + score.rail +
                         (run.backend == Backend::nccl ? "" : ":1")});
  }
  add_words({"-o", "retest.json"});
  return command.text();
}

}  // namespace ringside
