#include "diagnose/accept.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/name_ranges.hpp"
#include "diagnose/damage.hpp"
#include "diagnose/fabric_verdict.hpp"
#include "diagnose/history.hpp"
#include "diagnose/host_causes.hpp"
#include "diagnose/retest.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/launch/command.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

/// Completes "it has no good test ...".
std::string reach_of(const FleetTest& test) {
  if (test.hosts == 1) return "alone";
  return test.rail.empty() ? "over the network" : "on " + test.rail;
}

/// The same for a floor that every host must meet, since it is for one or two.
std::optional<std::string> floor_kind_of(const FleetTest& test) {
  if (test.floor == nullptr || test.hosts > 2) return std::nullopt;
  return fmt::format("of {}, for the floor {}", test.name, test.floor->text);
}

bool is_cut(const Observation& run) { return run.status != Status::ok && !is_failure(run.status); }

/// The rest of an unfinished plan has no collective, and may name any number of hosts.
bool is_cut_between_hosts(const Observation& run) {
  return is_cut(run) && !run.is_rail_test() && (run.hosts.size() > 1 || !run.collective);
}

class HostJudge {
 public:
  HostJudge(Acceptance& acceptance, const Fleet& fleet)
      : result_{acceptance}, fleet_{fleet}, trials_{acceptance.fleet}, blame_{acceptance.attribution} {
    std::map<std::string, std::set<std::string_view>> hosts_with;
    for (const Trial& trial : trials_.trials) {
      if (test_of(trial).measures_links)
        hosts_with[reach_of(test_of(trial))].insert(trial.hosts.begin(), trial.hosts.end());
      if (!trial.is_bad() && trial.typical->curve != nullptr) healthy_.push_back(trial.typical);
    }
    for (const auto& [reach, hosts] : hosts_with) {
      if (static_cast<double>(hosts.size()) >=
          share_of_hosts_with_required_test * static_cast<double>(blame_.trials_of.size()))
        required_.insert(reach);
    }
    for (const FleetTest& test : trials_.tests) {
      if (const auto floor = floor_kind_of(test)) required_.insert(*floor);
    }
    // A plan that was cut short was still going to test the network.
    if (std::ranges::any_of(result_.runs, is_cut_between_hosts)) required_.insert(reach_of({.hosts = 2}));
    std::ranges::stable_sort(healthy_, {}, &HostRunScore::slowness);
    for (const auto& [host, trials] : blame_.faults) failed_.insert(host);
  }

  void judge() {
    std::set<std::string> names{fleet_.hosts.begin(), fleet_.hosts.end()};
    for (const Observation& run : result_.runs) names.insert(run.hosts.begin(), run.hosts.end());
    std::vector<std::string> ordered{names.begin(), names.end()};
    std::ranges::sort(ordered, naturally_less);
    for (std::string& name : ordered) {
      AcceptedHost& host = result_.hosts.emplace_back(AcceptedHost{std::move(name)});
      if (failed_.contains(host.name)) {
        fail(host);
      } else if (blame_.trials_of.contains(host.name)) {
        weigh(host);
      } else {
        host.reason = "no whole run names it";
      }
    }
  }

 private:
  [[nodiscard]] const FleetTest& test_of(const Trial& trial) const { return trials_.tests[trial.test]; }

  [[nodiscard]] std::string partners_text(const std::string& host, std::span<const std::size_t> indices) const {
    const Trial& first = trials_.trials[indices.front()];
    if (first.hosts.size() != 2) return "";
    std::vector<std::string> partners;
    for (const std::size_t index : indices) {
      const Trial& trial = trials_.trials[index];
      if (trial.test == first.test) partners.push_back(trial.hosts[trial.hosts.front() == host ? 1 : 0]);
    }
    return fmt::format("with {}, ",
                       partners.size() == 1 ? partners.front() : fmt::format("each of {} partners", partners.size()));
  }

  void fail(AcceptedHost& host) {
    const std::vector<std::size_t>& faults = blame_.faults.at(host.name);
    const Trial& first = trials_.trials[faults.front()];
    host.verdict = Verdict::fail;
    host.reason = partners_text(host.name, faults) + trials_.evidence(first);
    std::map<std::size_t, std::string> by_test;
    for (const std::size_t index : faults) {
      const Trial& trial = trials_.trials[index];
      by_test.try_emplace(
          trial.test,
          test_of(trial).name + (trial.misses_floor ? fmt::format(" (below the floor of {:.4g})",
                                                                  in_gigabytes_per_second(test_of(trial).floor->busbw))
                                                    : ""));
    }
    by_test.erase(first.test);
    std::vector<std::string> other_tests;
    other_tests.reserve(by_test.size());
    for (auto& [test, name] : by_test) other_tests.push_back(std::move(name));
    if (!other_tests.empty()) host.reason += ". It also fails " + abridged(other_tests);
    const HostRunScore& shown = first.crash != nullptr && first.grade != Grade::slow ? *first.crash : *first.typical;
    // The launch itself has the site's tool and settings, and needs no Ringside.
    const Observation& run = *shown.run;
    host.next_test = run.launch.command.empty()
                         ? retest_command({Part::Kind::host, {host.name}}, shown, healthy_, failed_)
                         : std::string{trimmed(CommandLine{.env = run.env}.text() + " " + run.launch.command)};
    if (shown.curve == nullptr || first.grade == Grade::slow) {
      if (ranked_++ < most_suspects_with_causes)
        host.causes = host_causes(shown, shown.slowness, healthy_, fleet_.expectations);
    } else if (first.objection) {
      host.causes = first.objection->causes;
    }
  }

  /// For a host that is not at fault: whether its trials prove it good.
  void weigh(AcceptedHost& host) const {
    std::set<std::size_t> good_tests;
    std::set<std::string> good_reaches;
    bool is_measured = false;
    const std::vector<std::size_t>& own = blame_.trials_of.at(host.name);
    for (const std::size_t index : own) {
      const Trial& trial = trials_.trials[index];
      is_measured = is_measured || test_of(trial).measures_links || trial.crash != nullptr;
      if (trial.grade != Grade::good || !test_of(trial).measures_links) continue;
      good_tests.insert(trial.test);
      good_reaches.insert(reach_of(test_of(trial)));
      if (const auto floor = floor_kind_of(test_of(trial))) good_reaches.insert(*floor);
    }
    if (!is_measured) {
      host.reason = "it ran only one rank, which tests no link";
      return;
    }
    host.reason = doubt_in(host.name, good_tests, good_reaches);
    const auto lacking =
        std::ranges::find_if(required_, [&](const std::string& reach) { return !good_reaches.contains(reach); });
    if (host.reason.empty() && lacking != required_.end())
      host.reason = fmt::format("it has no good test {}", *lacking);
    host.verdict = host.reason.empty() ? Verdict::pass : Verdict::inconclusive;
  }

  /// The first of its trials that is not good, unless others make up for it.
  [[nodiscard]] std::string doubt_in(const std::string& host, const std::set<std::size_t>& good_tests,
                                     const std::set<std::string>& good_reaches) const {
    std::string through_partner;
    for (const std::size_t index : blame_.trials_of.at(host)) {
      const Trial& trial = trials_.trials[index];
      if (trial.grade == Grade::good) continue;
      const FleetTest& test = test_of(trial);
      const bool has_reach = good_reaches.contains(reach_of(test));
      const bool has_test = good_tests.contains(trial.test);
      if (const std::string& partner = blame_.explained_by[index]; !partner.empty()) {
        if (!has_reach || (floor_kind_of(test) && !has_test)) {
          through_partner =
              fmt::format("{} ran only beside faulty hosts, such as {}; test it with a good one", test.name, partner);
        }
        continue;
      }
      const bool is_fabrics = trial.shared_part || trial.hosts.size() > 2;
      if (is_fabrics || trial.is_too_small() ? has_reach : has_test && trial.crash == nullptr) continue;
      if (trial.shared_part)
        return fmt::format("{} may be what slows it: {}", trial.shared_part->text(), trials_.evidence(trial));
      return partners_text(host, {&index, 1}) + trials_.evidence(trial);
    }
    return through_partner;
  }

  Acceptance& result_;
  const Fleet& fleet_;
  const FleetTrials& trials_;
  const Attribution& blame_;
  std::vector<const HostRunScore*> healthy_;  ///< the fastest first
  std::set<std::string> failed_;
  std::set<std::string> required_;  ///< as `reach_of` and `floor_kind_of` name them
  std::size_t ranked_ = 0;
};

/// One finding stands for all hosts that are in doubt, and one for all that fail a test which no host passes.
void add_host_findings(Acceptance& result) {
  std::map<std::pair<PartVerdict, std::size_t>, std::vector<Finding>> merged;
  for (const AcceptedHost& host : result.hosts) {
    if (host.verdict == Verdict::pass) continue;
    Finding finding{host.verdict.value_or(Verdict::inconclusive),
                    host.verdict ? "host" : "not_tested",
                    host.name,
                    host.reason,
                    host.causes,
                    {host.name}};
    std::size_t test = 0;
    if (host.verdict == Verdict::fail) {
      test = result.fleet.trials[result.attribution.faults.at(host.name).front()].test;
      if (!result.attribution.is_bad_everywhere[test]) {
        finding.summary += ". To see it again: " + host.next_test;
        result.findings.push_back(std::move(finding));
        continue;
      }
    }
    merged[{host.verdict, test}].push_back(std::move(finding));
  }
  for (auto& [key, group] : merged) {
    std::vector<std::string> names;
    std::ranges::transform(group, std::back_inserter(names), &Finding::job);
    Finding& first = result.findings.emplace_back(group.front());
    first.alike.assign(group.begin() + 1, group.end());
    if (!key.first) first.summary.insert(0, "not tested, since ");
    if (key.first == Verdict::fail)
      first.summary += ". No host does better, so check the scenario and the settings first";
    if (names.size() > 1) {
      first.summary +=
          fmt::format(". {} have this verdict: {}", counted(std::ssize(names), "host"), brief_ranges(names));
    }
  }
}

/// Runs that are in no trial: those without hosts, those cut short, and those that ran without MPI.
void add_stray_findings(Acceptance& result) {
  std::set<std::tuple<std::optional<Collective>, std::vector<std::string>, std::string>> tried;
  for (const Trial& trial : result.fleet.trials)
    tried.emplace(trial.typical->run->collective, trial.hosts, trial.typical->run->rail);
  std::vector<Observation> strays;
  std::vector<std::string> nameless;
  std::set<const Finding*> objections;
  for (const Observation& run : result.runs) {
    // A whole run of the same test has taken its place.
    if (!run.hosts.empty() && (!is_cut(run) || tried.contains({run.collective, hosts_of(run), run.rail}))) continue;
    if (run.status != Status::ok) strays.push_back(run);
    if (run.hosts.empty() && !run.points.empty()) nameless.push_back(run_name(run));
    const auto verdict = result.fleet.checked.of_run.find(&run);
    if (verdict != result.fleet.checked.of_run.end() && verdict->second.verdict == Verdict::fail &&
        objections.insert(verdict->second.objection.get()).second)
      result.findings.push_back(*verdict->second.objection);
    if (is_cut_between_hosts(run) && result.fabric == Verdict::pass) {
      result.fabric = Verdict::inconclusive;
      result.fabric_reason = "some of its tests were cut short";
    }
  }
  std::ranges::move(damage_findings_among(strays, result.runs.size()), std::back_inserter(result.findings));
  if (!nameless.empty()) result.findings.push_back({Verdict::inconclusive, "no_hosts", "", nameless_text(nameless)});
}

void add_gap_findings(Acceptance& result, const Fleet& fleet) {
  const auto add = [&](const char* kind, std::string summary) {
    result.findings.push_back({Verdict::inconclusive, kind, "", std::move(summary)});
  };
  const std::vector<FleetTest>& tests = result.fleet.tests;
  for (const Floor& floor : result.floors) {
    if (std::ranges::count(tests, &floor, &FleetTest::floor) == 0) {
      add("floor",
          fmt::format("no run is a test of the floor {}; measure that collective on so many nodes", floor.text));
    }
  }
  for (const Finding& finding : result.fleet.checked.findings) {
    if ((finding.kind == "not_judged" && finding.verdict != Verdict::pass) || finding.kind == "baseline")
      result.findings.push_back(finding);
  }
  for (std::size_t test = 0; test < tests.size(); ++test) {
    if (tests[test].hosts > 1 || tests[test].usual || !result.attribution.is_bad_everywhere[test]) continue;
    const Trial& trial = *std::ranges::find(result.fleet.trials, test, &Trial::test);
    if (trial.grade != Grade::failed) continue;
    result.findings.push_back(
        {Verdict::fail, "fleet", "",
         "no host can run, which points to the software or the launch: " + result.fleet.evidence(trial),
         crash_causes({trial.crash->run})});
  }
  if (fleet.expectations == nullptr) return;
  const Cluster& cluster = fleet.expectations->scenario().cluster();
  const std::ptrdiff_t known = std::ssize(result.hosts);
  if (fleet.hosts.empty() && known < cluster.nodes) {
    add("not_tested",
        fmt::format("the runs name {} of the scenario's {} nodes. Give --hosts with all that are to be accepted", known,
                    cluster.nodes));
  }
  std::set<std::string> rails;
  for (const FleetTest& test : tests) {
    if (test.hosts > 1) rails.insert(test.rail);
  }
  if (!rails.empty() && !rails.contains("") && std::ssize(rails) < cluster.nics_per_node()) {
    add("not_tested",
        fmt::format("the runs test {} of each host's {} NICs; test the others too, or all at once with NCCL or MPI",
                    rails.size(), cluster.nics_per_node()));
  }
  if (!result.fabric && cluster.nodes > 1 && (cluster.network || cluster.hosts_per_domain() > 1)) {
    add("not_tested",
        "no run spans two named hosts, so the NICs and the fabric are not tested; run 'predict-cli measure --plan "
        "accept'");
  }
}

/// Why some trials are good although something speaks against them.
void add_notes(Acceptance& result) {
  std::set<std::string> settled;
  std::vector<std::string> outvoted;
  for (const Trial& trial : result.fleet.trials) {
    const FleetTest& test = result.fleet.tests[trial.test];
    if (trial.grade == Grade::good && trial.objection) settled.insert(test.name);
    if (trial.grade == Grade::good && trial.is_unsteady)
      outvoted.push_back(fmt::format("{} ({})", test.name, abridged(trial.hosts, 2)));
  }
  for (const std::string& name : settled) {
    result.findings.push_back(
        {Verdict::pass, "floor", name,
         "it meets its floor, and passes by that; without it, some runs would be too far below the model to pass"});
  }
  if (!outvoted.empty()) {
    result.findings.push_back(
        {Verdict::pass, "intermittent", "", "slow in one launch, and good in most: " + abridged(outvoted, 8)});
  }
}

void describe_coverage(Acceptance& result, const Fleet& fleet) {
  if (fleet.expectations == nullptr) return;
  const Scenario& scenario = fleet.expectations->scenario();
  result.coverage = coverage_of(result.fleet.checked, scenario);
  const std::vector<FleetTest>& tests = result.fleet.tests;
  const std::size_t widest = tests.empty() ? 0 : std::ranges::max(tests, {}, &FleetTest::hosts).hosts;
  // The scenario's own gaps say so only if it has all the hosts.
  if (widest < result.hosts.size() && std::cmp_greater_equal(widest, scenario.cluster().nodes)) {
    result.coverage.gaps.push_back(
        fmt::format("the fabric under a job of more than {} of the {} hosts", widest, result.hosts.size()));
  }
  if (std::ranges::none_of(tests, [](const FleetTest& test) { return test.hosts == 1 && test.measures_links; })) {
    result.coverage.gaps.emplace_back(
        "the links inside each host at their full rate, which needs each host alone with several ranks");
  }
}

}  // namespace

std::string Acceptance::host_list(PartVerdict verdict) const {
  std::vector<std::string> names;
  for (const AcceptedHost& host : hosts) {
    if (host.verdict == verdict) names.push_back(host.name);
  }
  return fmt::format("{}", fmt::join(as_ranges(names), ","));
}

Acceptance accept(std::span<const Observation> runs, const Fleet& fleet, std::vector<Floor> floors,
                  const Strictness& strictness) {
  Acceptance result{.floors = std::move(floors), .fabric_reason = "no run spans two hosts"};
  if (std::optional<PresentState> present = present_state(runs, strictness, Occasions::sittings)) {
    result.runs = std::move(present->runs);
    result.findings = std::move(present->findings);
  } else {
    result.runs.assign(runs.begin(), runs.end());
  }
  result.fleet = grade_trials(result.runs, fleet.leaves, fleet.expectations, result.floors, strictness);
  result.attribution = attribute(result.fleet);
  HostJudge{result, fleet}.judge();
  add_host_findings(result);
  judge_fabric(result, fleet);
  add_stray_findings(result);
  add_gap_findings(result, fleet);
  add_notes(result);
  describe_coverage(result, fleet);
  return result;
}

}  // namespace ringside
