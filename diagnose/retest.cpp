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

AcceptanceStage stage_of(const FleetTest& test) {
  if (test.hosts == 1) return AcceptanceStage::alone;
  return test.hosts == 2 ? AcceptanceStage::pairs : AcceptanceStage::groups;
}

/// Two bad launches settle it, and where they disagree a third does.
bool needs_repeat(const Trial& trial) {
  return trial.is_unsteady ? trial.launches.size() < most_launches_of_trial
                           : trial.is_bad() && trial.launches.size() == 1;
}

/// Takes turns among the good hosts, so that the retests can run at once. Nothing if it has met them all.
std::optional<std::string> new_partner(const Hosts& good, const std::set<std::string>& met, std::size_t& turn) {
  for (std::size_t tried = 0; tried < good.size(); ++tried) {
    if (const std::string& host = good[turn++ % good.size()]; !met.contains(host)) return host;
  }
  return std::nullopt;
}

class TestRetests {
 public:
  TestRetests(const FleetTrials& fleet, const Attribution& attribution, std::size_t test)
      : fleet_{fleet}, attribution_{attribution} {
    for (std::size_t index = 0; index < fleet.trials.size(); ++index) {
      const Trial& trial = fleet.trials[index];
      if (trial.test != test) continue;
      if (!trial.is_bad()) cleared_.insert(trial.hosts.begin(), trial.hosts.end());
      if (trial.is_bad() || trial.is_unsteady) unsettled_.push_back(index);
      name_ = collective_names[trial.typical->run->collective.value_or(Collective::all_reduce)];
    }
  }

  void add_to(std::vector<PlacedTest>& retests) && {
    for (const std::size_t index : unsettled_) {
      const Trial& trial = fleet_.trials[index];
      const bool is_explained = trial.hosts.size() > 1 && !attribution_.explained_by[index].empty();
      if (!note_suspects(trial) && !is_explained && needs_repeat(trial))
        retests.push_back({name_, trial.typical->run->hosts});
    }
    Hosts good;
    std::ranges::copy_if(cleared_, std::back_inserter(good),
                         [&](const std::string& host) { return !attribution_.faults.contains(host); });
    std::size_t turn = 0;
    for (const auto& [host, suspect] : suspects_) {
      const auto partner = new_partner(suspect.neighbours.empty() ? good : suspect.neighbours, suspect.met, turn);
      if (!partner) continue;
      retests.push_back({name_, {host, *partner}});
      if (const auto other = suspects_.find(*partner); other != suspects_.end()) other->second.met.insert(host);
    }
  }

 private:
  struct SuspectHost {
    std::set<std::string> met;
    Hosts neighbours;  ///< on a suspect leaf, where a partner beside it tells the host from the uplinks
  };

  /// Returns whether it is a pair with a host that has no good trial.
  bool note_suspects(const Trial& trial) {
    bool has_suspect = false;
    for (const std::string& host : trial.hosts.size() == 2 ? trial.hosts : Hosts{}) {
      if (cleared_.contains(host)) continue;
      has_suspect = true;
      SuspectHost& suspect = suspects_[host];
      suspect.met.insert(trial.hosts.begin(), trial.hosts.end());
      if (!trial.shared_part || !suspect.neighbours.empty() || std::ranges::count(trial.shared_part->hosts, host) == 0)
        continue;
      std::ranges::copy_if(
          trial.shared_part->hosts, std::back_inserter(suspect.neighbours), [&](const std::string& other) {
            return other != host && attribution_.trials_of.contains(other) && !attribution_.faults.contains(other);
          });
    }
    return has_suspect;
  }

  const FleetTrials& fleet_;
  const Attribution& attribution_;
  std::string name_;
  std::set<std::string> cleared_;
  std::vector<std::size_t> unsettled_;
  std::map<std::string, SuspectHost> suspects_;
};

}  // namespace

std::vector<PlacedTest> retests_for(const FleetTrials& fleet, const Attribution& attribution, AcceptanceStage stage) {
  std::vector<PlacedTest> retests;
  for (std::size_t test = 0; test < fleet.tests.size(); ++test) {
    if (stage_of(fleet.tests[test]) == stage) TestRetests{fleet, attribution, test}.add_to(retests);
  }
  return retests;
}

std::string retest_command(const Part& part, const HostRunScore& score, std::span<const HostRunScore* const> healthy,
                           const std::set<std::string>& suspect_hosts) {
  const Observation& run = *score.run;
  Hosts hosts = part.kind == Kind::rail ? score.hosts : part.hosts;
  if (run.is_rail_test()) {
    const std::string good = good_hosts(healthy, hosts, suspect_hosts, 1).front();
    const std::string test =
        CommandLine{{"ib_" + run.test_options.at("rdma") + "_bw", "-d", run.rail.empty() ? "NIC" : run.rail}}.text();
    return fmt::format(R"(run "{0}" on {1}, and then "{0} {1}" on {2})", test, good, abridged(hosts, 2));
  }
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
