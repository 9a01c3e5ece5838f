#include "diagnose/trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/percent.hpp"
#include "core/statistics.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

std::string test_name_of(const HostRunScore& score) {
  const Observation& run = *score.run;
  if (run.is_rail_test()) return job_name(run);
  std::string name = run.collective ? std::string{collective_names[*run.collective]} : run.test;
  if (name.empty()) name = "an unknown test";
  name += score.hosts.size() == 1 ? " alone" : " on " + counted(std::ssize(score.hosts), "host");
  for (const auto& [option, value] : run.test_options) name += fmt::format(", {}={}", option, value);
  return score.rail.empty() ? name : fmt::format("{} over {}", name, score.rail);
}

class Grader {
 public:
  Grader(FleetTrials& fleet, std::span<const Floor> floors, bool has_model)
      : fleet_{fleet},
        floors_{floors},
        has_model_{has_model},
        is_slow_(fleet.scores.size()),
        parts_(fleet.scores.size()) {}

  /// `blame` pools a part's runs, and so sees a smaller loss than one launch can show.
  void compare_with_peers(const Leaves& leaves, const Strictness& strictness) {
    const std::vector<HostRunScore>& scores = fleet_.scores;
    const HostRunScore* noisiest = nullptr;
    for (std::size_t index = 0; index < scores.size(); ++index) {
      const HostRunScore& score = scores[index];
      if (!score.has_peers || score.curve == nullptr) continue;
      is_slow_[index] = is_slow_on_its_own(score, scores.size(), strictness);
      if (noisiest == nullptr || score.noise > noisiest->noise) noisiest = &score;
    }
    if (noisiest != nullptr)
      fleet_.noticed_loss = loss_of(least_slowness_on_its_own(*noisiest, scores.size(), strictness));
    for (Suspect& suspect : blame(scores, leaves, strictness)) {
      suspect.rivals.insert(suspect.rivals.begin(), suspect.part);
      const auto shared = std::ranges::find_if(suspect.rivals, [](const Part& part) {
        return part.kind == Part::Kind::leaf || part.kind == Part::Kind::rail;
      });
      for (const std::size_t index : suspect.explained) {
        is_slow_[index] = true;
        if (shared != suspect.rivals.end()) parts_[index] = *shared;
      }
    }
  }

  void sort_into_trials() {
    std::map<std::tuple<int, std::string, std::size_t>, std::size_t> test_of;
    std::map<std::pair<std::size_t, std::vector<std::string>>, std::size_t> trial_of;
    for (const HostRunScore& score : fleet_.scores) {
      const auto [test, is_new_test] =
          test_of.try_emplace({score.job, score.rail, score.hosts.size()}, fleet_.tests.size());
      if (is_new_test) add_test(score);
      const auto [trial, is_new] = trial_of.try_emplace({test->second, score.hosts}, fleet_.trials.size());
      if (is_new) fleet_.trials.push_back({test->second, score.hosts});
      fleet_.trials[trial->second].launches.push_back(&score);
    }
    for (Trial& trial : fleet_.trials) grade(trial);
  }

  /// The usual rate is that of the good trials, or if there are none, of those that do not stand out.
  void describe_tests() {
    std::map<std::pair<std::size_t, bool>, std::vector<double>> rates;
    for (const Trial& trial : fleet_.trials) {
      if (!trial.rate || trial.grade >= Grade::slow) continue;
      FleetTest& test = fleet_.tests[trial.test];
      rates[{trial.test, trial.is_bad()}].push_back(trial.rate->value());
      test.size = std::max(test.size, trial.typical->curve->sizes.back());
      if (const RunVerdict* verdict = by_model(*trial.typical)) test.by_model = *verdict;
    }
    for (auto& [key, each] : rates) {
      if (std::optional<Bandwidth>& usual = fleet_.tests[key.first].usual; !usual)
        usual = Bandwidth{median(std::move(each))};
    }
  }

  /// A bad pair across two leaves may be the uplinks' fault, unless each leaf has a good such pair. That is no
  /// explanation where pairs on one leaf are all bad too.
  void suspect_uplinks(const Leaves& leaves) {
    std::map<std::string, std::vector<std::string>> hosts_of_leaf;
    for (const auto& [host, leaf] : leaves) hosts_of_leaf[leaf].push_back(host);
    std::set<std::pair<std::size_t, std::string>> cleared;  // by test
    std::vector<Trial*> crossing;
    bool has_good_neighbours = false;
    bool has_bad_neighbours = false;
    for (Trial& trial : fleet_.trials) {
      if (trial.hosts.size() != 2 || !leaves.contains(trial.hosts[0]) || !leaves.contains(trial.hosts[1])) continue;
      if (leaves.at(trial.hosts[0]) == leaves.at(trial.hosts[1])) {
        (trial.is_bad() ? has_bad_neighbours : has_good_neighbours) = true;
      } else if (trial.is_bad()) {
        crossing.push_back(&trial);
      } else {
        for (const std::string& host : trial.hosts) cleared.emplace(trial.test, leaves.at(host));
      }
    }
    if (has_bad_neighbours && !has_good_neighbours) return;
    for (Trial* trial : crossing) {
      for (const std::string& host : trial->hosts) {
        const std::string& leaf = leaves.at(host);
        if (!trial->shared_part && !cleared.contains({trial->test, leaf}) && hosts_of_leaf[leaf].size() > 1)
          trial->shared_part = Part{Part::Kind::leaf, hosts_of_leaf[leaf], leaf};
      }
    }
  }

 private:
  void add_test(const HostRunScore& score) {
    const Observation& run = *score.run;
    FleetTest& test =
        fleet_.tests.emplace_back(FleetTest{test_name_of(score), score.hosts.size(), score.rail, run.ranks != 1});
    // A contract's figure is for all of a host's NICs.
    if (test.measures_links && (score.rail.empty() || run.is_rail_test())) test.floor = floor_for(run, floors_);
  }

  [[nodiscard]] const RunVerdict* by_model(const HostRunScore& score) const {
    const auto verdict = fleet_.checked.of_run.find(score.run);
    return verdict == fleet_.checked.of_run.end() ? nullptr : &verdict->second;
  }

  [[nodiscard]] std::size_t index_of(const HostRunScore& score) const { return &score - fleet_.scores.data(); }

  [[nodiscard]] static bool misses_floor(const HostRunScore& score, const FleetTest& test) {
    return test.floor != nullptr && score.curve != nullptr && peak_busbw(*score.curve) < test.floor->busbw;
  }

  [[nodiscard]] Grade grade_of(const HostRunScore& score, const FleetTest& test) const {
    if (score.curve == nullptr) return Grade::failed;
    if (!test.measures_links) return Grade::good;
    if (is_slow_[index_of(score)]) return Grade::slow;
    const RunVerdict* const model = by_model(score);
    const Verdict verdict = model != nullptr ? model->own_verdict : Verdict::inconclusive;
    if (verdict == Verdict::fail || misses_floor(score, test)) return Grade::below_standard;
    // The contract says what is enough where the model cannot.
    const bool is_settled =
        test.floor != nullptr && model != nullptr && model->objection && model->objection->kind == "bandwidth";
    return verdict == Verdict::pass || !has_model_ || is_settled ? Grade::good : Grade::doubtful;
  }

  /// The majority of the launches decides, except that wrong data is never outvoted, and a crash never forgotten.
  void grade(Trial& trial) const {
    const FleetTest& test = fleet_.tests[trial.test];
    std::vector<std::pair<Grade, const HostRunScore*>> graded;
    for (const HostRunScore* launch : trial.launches) {
      graded.emplace_back(grade_of(*launch, test), launch);
      if (launch->curve == nullptr && (trial.crash == nullptr || launch->run->status > trial.crash->run->status))
        trial.crash = launch;
    }
    std::ranges::stable_sort(graded, {}, [](const auto& each) { return std::pair{each.first, each.second->slowness}; });
    const auto [lower, upper] = std::pair{graded[(graded.size() - 1) / 2], graded[graded.size() / 2]};
    std::tie(trial.grade, trial.typical) = lower;
    trial.is_unsteady = graded.front().first < Grade::below_standard && graded.back().first >= Grade::below_standard;
    if (!trial.is_bad() && (upper.first >= Grade::below_standard || trial.crash != nullptr))
      trial.grade = Grade::doubtful;
    if (trial.crash != nullptr && (trial.crash->run->status == Status::wrong_results || trial.grade == Grade::failed)) {
      trial.grade = Grade::failed;
      trial.typical = trial.crash;
    }
    if (trial.typical->curve != nullptr && test.measures_links) trial.rate = peak_busbw(*trial.typical->curve);
    trial.misses_floor = misses_floor(*trial.typical, test);
    trial.shared_part = parts_[index_of(*trial.typical)];
    if (const RunVerdict* verdict = by_model(*trial.typical);
        verdict != nullptr && verdict->own_verdict != Verdict::pass)
      trial.objection = verdict->objection;
  }

  FleetTrials& fleet_;
  std::span<const Floor> floors_;
  bool has_model_;
  std::vector<bool> is_slow_;               ///< by score
  std::vector<std::optional<Part>> parts_;  ///< by score
};

}  // namespace

std::string FleetTrials::evidence(const Trial& trial) const {
  const FleetTest& test = tests[trial.test];
  const auto failures = std::ranges::count(trial.launches, nullptr, &HostRunScore::curve);
  if (trial.crash != nullptr && (trial.grade == Grade::failed || !trial.is_bad())) {
    const std::string share =
        trial.launches.size() == 1 ? "" : fmt::format(" in {} of {} launches", failures, trial.launches.size());
    const Observation& run = *trial.crash->run;
    return fmt::format("{} failed{}: {}{}", test.name, share, run.name.empty() ? "in " + run.source.source + ", " : "",
                       run.problem);
  }
  if (!trial.rate) return test.name + " ran";
  // A narrow miss must not read as equal to its floor.
  const int digits = trial.misses_floor && *trial.rate / test.floor->busbw > 0.999 ? 7 : 4;
  const auto shown = [=](Bandwidth rate) { return fmt::format("{:.{}g}", in_gigabytes_per_second(rate), digits); };
  std::string text = fmt::format("{} reaches {} GB/s", test.name, shown(*trial.rate));
  if (trial.grade == Grade::slow) {
    // The comparison rests on the last few sizes, and the rate is that of the very last.
    const double share = std::exp(-trial.typical->slowness);
    const bool last_size_shows_it = test.usual && *trial.rate / *test.usual < std::sqrt(share);
    text += last_size_shows_it
                ? fmt::format(", {} of the rate of other hosts ({})", percent(*trial.rate / *test.usual),
                              shown(*test.usual))
                : fmt::format(", but just below that size only {} of the rate of other hosts", percent(share));
  }
  if (trial.misses_floor) text += fmt::format(", below the floor of {}", shown(test.floor->busbw));
  if (trial.grade == Grade::slow || trial.misses_floor || trial.grade == Grade::good) return text;
  if (trial.is_unsteady && !trial.is_bad())
    return fmt::format("{} is slow in some of its {} launches, and not in others", test.name, trial.launches.size());
  if (!trial.objection) return test.name + ": the scenario cannot judge it";
  const Finding& objection = *trial.objection;
  if (objection.verdict == Verdict::fail || objection.kind != "bandwidth")
    return fmt::format("{}: {}", test.name, objection.summary);
  // Its own advice is to measure pairs.
  return fmt::format(
      "{}: {}. A healthy cluster can be this far from the model; --min-busbw or a calibration settles it", test.name,
      objection.summary.substr(0, objection.summary.find(". ")));
}

FleetTrials grade_trials(std::span<const Observation> runs, const Leaves& leaves, Expectations* expectations,
                         std::span<const Floor> floors, const Strictness& strictness) {
  FleetTrials fleet{.curves = run_curves(runs)};
  // A barrier, say.
  std::erase_if(fleet.curves, [](const RunCurve& curve) {
    return !curve.run->collective && curve.run->possible_collectives.empty();
  });
  fleet.scores = score_host_runs(runs, fleet.curves);
  // One rank only copies in its own memory.
  for (HostRunScore& score : fleet.scores) score.has_peers = score.has_peers && score.run->ranks != 1;
  if (expectations != nullptr) fleet.checked = check(runs, *expectations, strictness, intended_variables(fleet.scores));
  Grader grader{fleet, floors, expectations != nullptr};
  grader.compare_with_peers(leaves, strictness);
  grader.sort_into_trials();
  grader.describe_tests();
  grader.suspect_uplinks(leaves);
  return fleet;
}

}  // namespace ringside
