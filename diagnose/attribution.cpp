#include "diagnose/attribution.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

class Attributor {
 public:
  explicit Attributor(const FleetTrials& fleet) : fleet_{fleet} {
    result_.explained_by.resize(fleet.trials.size());
    for (std::size_t index = 0; index < fleet.trials.size(); ++index) {
      for (const std::string& host : fleet.trials[index].hosts) result_.trials_of[host].push_back(index);
    }
    find_tests_that_are_bad_everywhere();
  }

  /// The worst grades come first, so that a host that stands out is found even where all miss the standard.
  [[nodiscard]] Attribution attribute() && {
    for (const Grade least : {Grade::failed, Grade::slow, Grade::below_standard}) {
      least_bad_ = least;
      find_cleared();
      convict_in_turn();
    }
    convict_for_floors();
    return std::move(result_);
  }

 private:
  using TrialIndices = std::vector<std::size_t>;

  void find_tests_that_are_bad_everywhere() {
    std::vector<std::vector<const Trial*>> of_test(fleet_.tests.size());
    for (const Trial& trial : fleet_.trials) of_test[trial.test].push_back(&trial);
    for (const std::vector<const Trial*>& trials : of_test) {
      const auto is_in_all = [&](const std::string& host) {
        return std::ranges::all_of(trials,
                                   [&](const Trial* trial) { return std::ranges::binary_search(trial->hosts, host); });
      };
      result_.is_bad_everywhere.push_back(std::ranges::all_of(trials, &Trial::is_bad) &&
                                          std::ranges::none_of(trials.front()->hosts, is_in_all));
    }
  }

  [[nodiscard]] bool counts_as_bad(const Trial& trial) const {
    return least_bad_ == Grade::failed ? trial.crash != nullptr : trial.grade >= least_bad_;
  }

  void find_cleared() {
    cleared_.assign(fleet_.tests.size(), {});
    for (const Trial& trial : fleet_.trials) {
      if (!counts_as_bad(trial)) cleared_[trial.test].insert(trial.hosts.begin(), trial.hosts.end());
    }
    uncleared_.clear();
    for (const Trial& trial : fleet_.trials) {
      std::vector<std::string_view> open;
      for (const std::string& host : trial.hosts) {
        if (open.size() < 2 && !cleared_[trial.test].contains(host)) open.push_back(host);
      }
      uncleared_.push_back(std::move(open));
    }
  }

  [[nodiscard]] bool speaks_against(std::size_t index, const std::string& host) const {
    const Trial& trial = fleet_.trials[index];
    if (!counts_as_bad(trial) || !result_.explained_by[index].empty()) return false;
    // Where no host can run, it is the software or the launch.
    if (trial.hosts.size() == 1)
      return trial.grade != Grade::failed || !cleared_[trial.test].empty() || !result_.is_bad_everywhere[trial.test];
    const std::vector<std::string_view>& open = uncleared_[index];
    const bool is_only_suspect = open.size() == 1 && open.front() == host;
    return !trial.shared_part && (is_only_suspect || (open.empty() && trial.hosts.size() == 2));
  }

  /// A slow group may be the fabric's doing, so it does not outweigh a host's good trials in smaller ones.
  [[nodiscard]] bool did_well_in_smaller_group(const std::string& host, const Trial& group) const {
    return group.hosts.size() > 2 && std::ranges::any_of(result_.trials_of.at(host), [&](std::size_t index) {
             const Trial& other = fleet_.trials[index];
             return other.hosts.size() > 1 && other.hosts.size() < group.hosts.size() && !other.is_bad();
           });
  }

  /// Empty unless they are enough.
  [[nodiscard]] TrialIndices case_against(const std::string& host) const {
    std::map<std::size_t, TrialIndices> bad;
    std::map<std::size_t, double> fine;
    std::set<std::vector<std::string>> crashing_pairs;
    TrialIndices crashes;
    for (const std::size_t index : result_.trials_of.at(host)) {
      const Trial& trial = fleet_.trials[index];
      if (!counts_as_bad(trial)) ++fine[trial.test];
      if (!speaks_against(index, host) || did_well_in_smaller_group(host, trial)) continue;
      if (trial.grade >= least_bad_) bad[trial.test].push_back(index);
      if (trial.crash != nullptr && trial.hosts.size() == 2 && crashing_pairs.insert(trial.hosts).second)
        crashes.push_back(index);
    }
    TrialIndices all = std::ssize(crashes) >= least_crashing_partners ? crashes : TrialIndices{};
    for (const auto& [test, indices] : bad) {
      const auto count = static_cast<double>(indices.size());
      // With a single partner that did as well elsewhere, it could be either of them, or their route.
      const bool is_one_against_one = indices.size() == 1 && uncleared_[indices.front()].empty();
      if (count >= least_bad_share_of_suspect * (count + fine[test]) && !is_one_against_one)
        all.insert(all.end(), indices.begin(), indices.end());
    }
    return all;
  }

  /// The strongest case first, since it may explain the trials behind a weaker one.
  void convict_in_turn() {
    std::vector<std::pair<std::size_t, const std::string*>> cases;
    for (const auto& [host, trials] : result_.trials_of) {
      if (const std::size_t size = result_.faults.contains(host) ? 0 : case_against(host).size(); size > 0)
        cases.emplace_back(size, &host);
    }
    std::ranges::stable_sort(cases, std::greater{}, [](const auto& each) { return each.first; });
    for (const auto& [size, host] : cases) {
      if (TrialIndices shown = case_against(*host); !shown.empty()) convict(*host, std::move(shown));
    }
  }

  void convict(const std::string& host, TrialIndices shown) {
    for (const std::size_t index : result_.trials_of.at(host)) {
      const Trial& trial = fleet_.trials[index];
      if (trial.grade == Grade::good || !result_.explained_by[index].empty()) continue;
      result_.explained_by[index] = host;
      if (trial.is_bad() && trial.hosts.size() <= 2) shown.push_back(index);
    }
    std::set<std::size_t> seen;
    std::erase_if(shown, [&](std::size_t index) { return !seen.insert(index).second; });
    std::map<std::size_t, int> of_test;
    for (const std::size_t index : shown) ++of_test[fleet_.trials[index].test];
    std::ranges::stable_sort(shown, {}, [&](std::size_t index) {
      const Trial& trial = fleet_.trials[index];
      return std::tuple{trial.hosts.size(), -of_test[trial.test], trial.test};
    });
    result_.faults[host] = std::move(shown);
  }

  /// Where no pair of hosts meets a floor, none of them meets the contract, whatever part is to blame.
  void convict_for_floors() {
    std::vector<bool> is_met(fleet_.tests.size());
    for (const Trial& trial : fleet_.trials)
      is_met[trial.test] = is_met[trial.test] || (trial.rate && !trial.misses_floor);
    for (std::size_t index = 0; index < fleet_.trials.size(); ++index) {
      const Trial& trial = fleet_.trials[index];
      if (!trial.misses_floor || trial.hosts.size() != 2 || is_met[trial.test] ||
          !result_.is_bad_everywhere[trial.test] || !result_.explained_by[index].empty())
        continue;
      for (const std::string& host : trial.hosts) result_.faults[host].push_back(index);
    }
  }

  const FleetTrials& fleet_;
  Grade least_bad_ = Grade::failed;
  std::vector<std::set<std::string_view>> cleared_;       ///< by test
  std::vector<std::vector<std::string_view>> uncleared_;  ///< by trial: up to two hosts that are not cleared
  Attribution result_;
};

}  // namespace

Attribution attribute(const FleetTrials& fleet) { return Attributor{fleet}.attribute(); }

}  // namespace ringside
