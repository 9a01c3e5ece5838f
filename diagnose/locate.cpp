#include "diagnose/locate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/percent.hpp"
#include "core/statistics.hpp"
#include "diagnose/check.hpp"
#include "diagnose/damage.hpp"
#include "diagnose/history.hpp"
#include "diagnose/host_causes.hpp"
#include "diagnose/in_place.hpp"
#include "diagnose/retest.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

using Kind = Part::Kind;
using Hosts = std::vector<std::string>;

/// Corrects a score by the model's verdict. Where most runs are slow, a slow one looks normal among its peers, and a
/// healthy one looks fast.
void apply_model_verdict(const RunVerdict& checked, HostRunScore& score) {
  score.has_peers = score.has_peers || checked.verdict != Verdict::inconclusive;
  const double by_model = checked.verdict == Verdict::fail ? checked.slowness : 0;
  score.slowness = std::max({score.slowness, by_model, 0.0});
}

class Locator {
 public:
  Locator(std::span<const Observation> runs, std::vector<RunCurve> curves, const Fleet& fleet,
          const Strictness& strictness)
      : runs_{runs},
        fleet_{fleet},
        strictness_{strictness},
        curves_{std::move(curves)},
        scores_{score_host_runs(runs, curves_)} {}

  [[nodiscard]] Location locate() && {
    if (fleet_.expectations != nullptr) judge_by_model(*fleet_.expectations);
    std::vector<Suspect> suspects =
        fail_everywhere() ? std::vector<Suspect>{} : blame(scores_, fleet_.leaves, strictness_);
    std::vector<bool> explained(scores_.size());
    for (const Suspect& suspect : suspects) {
      for (const std::size_t index : suspect.explained) explained[index] = true;
    }
    for (std::size_t index = 0; index < scores_.size(); ++index) {
      if (scores_[index].has_peers && !explained[index] && std::isfinite(scores_[index].slowness))
        healthy_.push_back(&scores_[index]);
    }
    std::ranges::stable_sort(healthy_, {}, &HostRunScore::slowness);
    std::set<std::string> suspect_hosts;
    for (const Suspect& suspect : suspects) suspect_hosts.insert(suspect.part.hosts.begin(), suspect.part.hosts.end());
    for (const Suspect& suspect : suspects) add_suspect(suspect, suspect_hosts);
    note_common_hosts();
    note_fast_runs();
    note_unexplained();
    note_coverage();
    result_.coverage = {least_noticed_loss(), least_noticed_loss(), gaps_around(pointers_to(curves_))};
    std::ranges::move(damage_findings(runs_), std::back_inserter(result_.findings));
    return std::move(result_);
  }

 private:
  void add(Verdict verdict, const char* kind, std::string summary) {
    result_.findings.push_back({verdict, kind, "", std::move(summary)});
  }

  /// Of a host with only one run.
  [[nodiscard]] std::optional<double> least_noticed_loss() const {
    if (healthy_.empty()) return std::nullopt;
    const HostRunScore* noisiest = std::ranges::max(healthy_, {}, &HostRunScore::noise);
    return loss_of(least_slowness_on_its_own(*noisiest, scores_.size(), strictness_));
  }

  /// The model judges the runs that have no peers, and the fleet as a whole.
  void judge_by_model(Expectations& expectations) {
    const CheckResult checked = check(runs_, expectations, {}, intended_variables(scores_));
    const std::map<const Observation*, RunVerdict>& by_model = checked.of_run;
    for (const Finding& finding : checked.findings) {
      if (finding.kind == "impossible") result_.findings.push_back(finding);
      if (finding.kind == "not_judged")
        result_.findings.push_back({Verdict::pass, finding.kind, "", "by the scenario, " + finding.summary});
    }
    std::map<int, const HostRunScore*> fastest;
    for (const HostRunScore& score : scores_) {
      if (!score.has_peers || !by_model.contains(score.run)) continue;
      const HostRunScore*& best = fastest.try_emplace(score.job, &score).first->second;
      if (score.slowness < best->slowness) best = &score;
    }
    for (HostRunScore& score : scores_) {
      if (!by_model.contains(score.run)) continue;
      const bool all_are_slow = score.has_peers && by_model.at(fastest[score.job]->run).verdict == Verdict::fail;
      if (!all_are_slow) apply_model_verdict(by_model.at(score.run), score);
    }
    for (const auto& [job, best] : fastest) {
      const std::shared_ptr<const Finding>& objection = by_model.at(best->run).objection;
      if (objection == nullptr || objection->causes.empty()) continue;
      Finding& finding = result_.findings.emplace_back(*objection);
      finding.kind = "fleet";
      finding.summary.insert(0, finding.verdict == Verdict::fail
                                    ? "even the fastest hosts are slow, so the cause is common to all: "
                                    : "even the fastest hosts may be slow: ");
    }
  }

  bool fail_everywhere() {
    std::set<Hosts> groups;
    for (const HostRunScore& score : scores_) {
      if (score.curve != nullptr) return false;
      groups.insert(score.hosts);
    }
    if (groups.size() < least_host_sets_for_common_failure) return false;
    add(Verdict::fail, "fleet", "every run failed, which points to the software or the launch and not to a host");
    Runs failed;
    for (const HostRunScore& score : scores_) failed.push_back(score.run);
    result_.findings.back().causes = crash_causes(failed);
    return true;
  }

  [[nodiscard]] std::vector<Cause> causes_of(const Suspect& suspect, const LocatedSuspect& located) const {
    const HostRunScore& first = scores_[*std::ranges::min_element(
        suspect.explained, {}, [&](std::size_t index) { return scores_[index].slowness; })];
    return host_causes(first, located.slowness.value_or(0), healthy_, fleet_.expectations);
  }

  /// " (busbw 47 GB/s against 92)": the medians of the suspect's runs and of the healthy ones, at the largest size.
  /// Empty unless the slow runs are of one job that also has healthy runs and reaches large sizes.
  [[nodiscard]] std::string bandwidths_text(const Suspect& suspect) {
    std::vector<const HostRunScore*> slow;
    for (const std::size_t index : suspect.explained) {
      if (scores_[index].curve != nullptr) slow.push_back(&scores_[index]);
    }
    const HostRunScore& first = *slow.front();
    const Bytes size = first.curve->sizes.back();
    const auto rates_of = [&](const std::vector<const HostRunScore*>& scores) {
      std::vector<double> rates;
      for (const HostRunScore* score : scores) {
        if (const auto reading = score->job == first.job ? score->curve->at(size) : std::nullopt)
          rates.push_back(in_gigabytes_per_second(bus_bandwidth(*score->run, size, reading->time)));
      }
      return rates;
    };
    const std::vector<double> own = rates_of(slow);
    if (!tests_links_at(*first.run, size) || own.size() < slow.size()) return "";
    const auto [entry, is_new] = healthy_rates_.try_emplace({first.job, size.value()});
    std::optional<double>& healthy_rate = entry->second;
    if (is_new) {
      if (const std::vector<double> rates = rates_of(healthy_); !rates.empty()) healthy_rate = median(rates);
    }
    return healthy_rate
               ? fmt::format(" (busbw {:.4g} GB/s against {:.4g} at {})", median(own), *healthy_rate, format_size(size))
               : "";
  }

  /// "host a is slow: 3 of its 4 runs reach 51% of the healthy rate".
  [[nodiscard]] std::string evidence_text(const Suspect& suspect, const LocatedSuspect& located) {
    const int total = located.slow + located.failed + located.healthy;
    const auto runs_text = [=](int count) {
      if (total == 1) return std::string{"its run"};
      return count == total ? fmt::format("its {} runs", total) : fmt::format("{} of its {} runs", count, total);
    };
    const std::string name = located.part.text();
    if (!located.slowness) return fmt::format("{} is failing: {} failed", name, runs_text(located.failed));
    return fmt::format("{} is slow: {} {} {} of the healthy rate{}{}", name, runs_text(located.slow),
                       located.slow == 1 ? "reaches" : "reach", percent(std::exp(-*located.slowness)),
                       bandwidths_text(suspect),
                       located.failed > 0 ? fmt::format(", and {} failed", located.failed) : "");
  }

  void add_suspect(const Suspect& suspect, const std::set<std::string>& suspect_hosts) {
    LocatedSuspect located{
        .part = suspect.part,
        .healthy = suspect.healthy,
        .rivals = suspect.rivals,
        .next_test = retest_command(suspect.part, scores_[suspect.explained.front()], healthy_, suspect_hosts)};
    std::vector<double> slowness;
    std::set<std::string> hosts;
    for (const std::size_t index : suspect.explained) {
      const HostRunScore& score = scores_[index];
      if (score.curve != nullptr) slowness.push_back(score.slowness);
      hosts.insert(score.hosts.begin(), score.hosts.end());
    }
    if (located.part.kind == Kind::rail) located.part.hosts = {hosts.begin(), hosts.end()};
    located.slow = static_cast<int>(slowness.size());
    located.failed = static_cast<int>(suspect.explained.size()) - located.slow;
    if (!slowness.empty()) located.slowness = median(std::move(slowness));

    std::string summary = evidence_text(suspect, located);
    std::vector<std::string> rivals;
    std::ranges::transform(located.rivals, std::back_inserter(rivals), &Part::text);
    if (!rivals.empty()) summary += fmt::format("; the data cannot tell it from {}", abridged(rivals));
    const bool is_open = !rivals.empty() || (located.part.kind == Kind::host && located.part.hosts.size() > 1);
    add(Verdict::fail, "suspect",
        fmt::format("{}. To {}: {}", summary, is_open ? "tell them apart" : "confirm", located.next_test));
    result_.findings.back().causes =
        result_.suspects.size() < most_suspects_with_causes
            ? causes_of(suspect, located)
            : std::vector<Cause>{{std::string{wording_of(Fault::slow_link).name}, CauseEvidence::typical,
                                  "there are too many suspects to rank the causes of each", located.next_test}};
    result_.suspects.push_back(std::move(located));
  }

  void note_common_hosts() {
    std::map<std::string, int> pairs_of;
    for (const LocatedSuspect& suspect : result_.suspects) {
      for (const std::string& host : suspect.part.kind == Kind::pair ? suspect.part.hosts : Hosts{}) ++pairs_of[host];
    }
    const auto commonest = std::ranges::max_element(pairs_of, {}, [](const auto& entry) { return entry.second; });
    if (commonest == pairs_of.end() || commonest->second < 2) return;
    const auto fine = std::ranges::count_if(
        healthy_, [&](const HostRunScore* score) { return std::ranges::count(score->hosts, commonest->first) > 0; });
    add(Verdict::pass, "pairs",
        fmt::format("no single host explains the slow pairs: {} is in {} of them, but also in {}. Look at the routes "
                    "between them{}",
                    commonest->first, commonest->second, counted(fine, "healthy run"),
                    fleet_.leaves.empty() ? ", and give --switches to test for a leaf switch" : ""));
  }

  void note_fast_runs() {
    std::vector<std::string> names;
    for (HostRunScore negated : scores_) {
      negated.slowness = -negated.slowness;
      if (is_slow_on_its_own(negated, scores_.size(), strictness_))
        names.push_back(fmt::format("({})", abridged(negated.hosts, 2)));
    }
    if (names.empty()) return;
    add(Verdict::inconclusive, "fleet",
        fmt::format("{} far faster than most: {}. Either most hosts are slow, or these have other hardware or "
                    "settings; give --scenario to tell which",
                    names.size() == 1 ? "1 run is" : fmt::format("{} runs are", names.size()), abridged(names)));
  }

  void note_unexplained() {
    const auto is_small = [](const RunCurve& curve) { return !tests_links_at(*curve.run, curve.sizes.back()); };
    if (!curves_.empty() && std::ranges::all_of(curves_, is_small))
      add(Verdict::inconclusive, "sizes", "no run reaches 1 MiB, so only latency is judged; measure larger sizes");
    std::vector<std::string> names;
    for (const HostRunScore* score : healthy_) {
      if (is_slow_on_its_own(*score, scores_.size(), strictness_))
        names.push_back(fmt::format("{} on {}", run_name(*score->run), abridged(score->hosts, 2)));
    }
    if (!names.empty()) {
      add(Verdict::inconclusive, "intermittent",
          fmt::format("these runs were slow, though others on the same hosts were not: {}; repeat them",
                      abridged(names)));
    }
  }

  void note_coverage() {
    std::set<std::string> tested;
    for (const HostRunScore& score : scores_) {
      if (score.has_peers) tested.insert(score.hosts.begin(), score.hosts.end());
    }
    std::set<std::string> known{fleet_.hosts.begin(), fleet_.hosts.end()};
    std::vector<std::string> nameless;
    for (const Observation& run : runs_) {
      known.insert(run.hosts.begin(), run.hosts.end());
      if (run.hosts.empty()) nameless.push_back(run_name(run));
    }
    const auto is_untested = [&](const std::string& host) { return !tested.contains(host); };
    const bool lacks_wanted = std::ranges::any_of(known, is_untested);
    // The switches' file also names login nodes and the like, so those hosts are only listed.
    for (const auto& [host, leaf] : fleet_.hosts.empty() ? fleet_.leaves : Leaves{}) known.insert(host);
    result_.tested = {tested.begin(), tested.end()};
    std::ranges::copy_if(known, std::back_inserter(result_.not_tested), is_untested);
    if (!result_.not_tested.empty()) {
      add(lacks_wanted ? Verdict::inconclusive : Verdict::pass, "not_tested",
          fmt::format("{} not tested, for lack of a usable run that can be compared with other hosts{}: {}",
                      counted(std::ssize(result_.not_tested), "host"),
                      fleet_.expectations == nullptr ? " or a --scenario" : "", abridged(result_.not_tested, 8)));
    }
    const int nodes = fleet_.expectations != nullptr ? fleet_.expectations->scenario().cluster().nodes : 0;
    if (nodes > std::ssize(known)) {
      add(Verdict::pass, "not_tested",
          fmt::format("the runs name {} of the scenario's {} nodes; give --hosts to list the others", known.size(),
                      nodes));
    }
    if (!nameless.empty()) {
      add(Verdict::inconclusive, "no_hosts", nameless_text(nameless));
    }
    if (!fleet_.leaves.empty() &&
        std::ranges::none_of(tested, [&](const std::string& host) { return fleet_.leaves.contains(host); })) {
      add(Verdict::inconclusive, "no_hosts",
          "--switches names none of the hosts of the runs; use the same names in both");
    }
  }

  std::span<const Observation> runs_;
  const Fleet& fleet_;
  const Strictness& strictness_;
  std::vector<RunCurve> curves_;
  std::vector<HostRunScore> scores_;
  std::vector<const HostRunScore*> healthy_;  ///< that no suspect explains, the fastest first
  /// The median busbw of the healthy runs in GB/s, by job and size; kept since there may be thousands of suspects.
  std::map<std::pair<int, double>, std::optional<double>> healthy_rates_;
  Location result_;
};

/// The in-place times decide only where they show a fault that the others do not.
Location locate_both_ways(std::span<const Observation> runs, const Fleet& fleet, const Strictness& strictness) {
  const std::vector<RunCurve> curves = run_curves(runs);
  if (!differ_in_place(curves)) return Locator{runs, curves, fleet, strictness}.locate();
  const auto with_share = [&](double share) {
    return Strictness{strictness.threshold, share * strictness.false_alarms};
  };
  Location location = Locator{runs, curves, fleet, with_share(1 - false_alarm_share_of_in_place)}.locate();
  if (!location.suspects.empty()) return location;
  Location in_place =
      Locator{runs, in_place_curves(curves), {fleet.hosts, fleet.leaves}, with_share(false_alarm_share_of_in_place)}
          .locate();
  std::erase_if(in_place.findings, [](const Finding& finding) { return finding.kind != "suspect"; });
  for (Finding& finding : in_place.findings)
    location.findings.emplace_back(std::move(finding)).summary.insert(0, "in place, ");
  location.suspects = std::move(in_place.suspects);
  return location;
}

}  // namespace

std::string nameless_text(std::span<const std::string> runs) {
  return fmt::format(
      "no hosts are named in {}; keep a log's list of devices, add a column 'hosts', name a log of perftest as in "
      "gpu01_gpu02.log, or give --run-hosts",
      abridged(runs));
}

Location locate(std::span<const Observation> runs, const Fleet& fleet, const Strictness& strictness) {
  std::optional<PresentState> present = present_state(runs, strictness);
  if (!present) return locate_both_ways(runs, fleet, strictness);
  Location location = locate_both_ways(present->runs, fleet, strictness);
  for (const LocatedSuspect& suspect : location.suspects) {
    const auto since = present->slow_since.find(suspect.part.hosts.front());
    if (suspect.part.kind == Kind::host && since != present->slow_since.end()) {
      location.findings.push_back(
          {Verdict::pass, "since", "", fmt::format("{} was healthy before {}", suspect.part.text(), since->second)});
    }
  }
  std::ranges::move(present->findings, std::back_inserter(location.findings));
  return location;
}

}  // namespace ringside
