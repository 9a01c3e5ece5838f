#include "diagnose/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/percent.hpp"
#include "diagnose/causes.hpp"
#include "diagnose/dates.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

class History {
 public:
  History(std::span<const Observation> runs, RunTimestamps days, const Strictness& strictness)
      : runs_{runs}, days_{std::move(days)}, curves_{run_curves(runs)}, scores_{score_host_runs(runs, curves_)} {
    for (const HostRunScore& score : scores_)
      (is_slow_on_its_own(score, scores_.size(), strictness) ? bad_ : good_).push_back(&score);
    for (const HostRunScore* score : good_) {
      raise(last_good_together_[{test_of(*score), score->hosts}], *score);
      for (const std::string& host : score->hosts) {
        raise(last_good_[{test_of(*score), host}], *score);
        for (const Test& failure : failures_answered_by(*score->run)) raise(last_good_[{failure, host}], *score);
      }
    }
    for (const HostRunScore* score : bad_) {
      raise(last_bad_together_[{test_of(*score), score->hosts}], *score);
      for (const std::string& host : score->hosts) bad_company_[host].insert(score->hosts);
    }
  }

  [[nodiscard]] PresentState present() && {
    std::vector<const HostRunScore*> lasting;
    for (const HostRunScore* score : bad_) {
      if (!set_aside_if_repaired(*score)) lasting.push_back(score);
    }
    set_aside_healthy_past(lasting);
    report_past_faults();
    report_fall_of_fleet(lasting);
    const Timestamp latest =
        std::ranges::max_element(days_, {}, [](const auto& entry) { return entry.second; })->second;
    for (const Observation& run : runs_) {
      const auto was_good_later = [&](const std::string& host) {
        return last_good_[{failure_of(run), host}] > days_.at(&run);
      };
      const bool is_old_damage =
          run.status != Status::ok && days_.at(&run) < latest && std::ranges::all_of(run.hosts, was_good_later);
      if (!outdated_.contains(&run) && !is_old_damage) state_.runs.push_back(run);
    }
    return std::move(state_);
  }

 private:
  /// A job and a rail.
  using Test = std::pair<int, std::string>;

  /// One host, a pair, or more.
  static int width_of(const Observation& run) { return std::min(3, static_cast<int>(hosts_of(run).size())); }
  static Test failure_test(std::optional<Collective> collective, int width) {
    return {-1 - width, std::string{collective ? collective_names[*collective] : ""}};
  }

  /// A failed run may not know its job, so a healthy run answers it that has its collective and is no narrower.
  static Test failure_of(const Observation& run) { return failure_test(run.collective, width_of(run)); }
  static std::vector<Test> failures_answered_by(const Observation& run) {
    std::vector<Test> tests;
    for (int width = 1; width <= width_of(run); ++width)
      tests.insert(tests.end(), {failure_test(run.collective, width), failure_test({}, width)});
    return tests;
  }

  static Test test_of(const HostRunScore& score) {
    return score.curve == nullptr ? failure_of(*score.run) : Test{score.job, score.rail};
  }
  [[nodiscard]] Timestamp day(const HostRunScore& score) const { return days_.at(score.run); }
  void raise(Timestamp& latest, const HostRunScore& score) const { latest = std::max(latest, day(score)); }

  bool set_aside_if_repaired(const HostRunScore& score) {
    const Timestamp together = last_good_together_[{test_of(score), score.hosts}];
    const bool was_retested = together > day(score) || score.curve == nullptr;
    // Hosts that are still slow together are not cleared by their runs with others in between.
    const Timestamp since = was_retested ? day(score) : last_bad_together_[{test_of(score), score.hosts}];
    const auto was_good_later = [&](const std::string& host) { return last_good_[{test_of(score), host}] > since; };
    if (!std::ranges::all_of(score.hosts, was_good_later)) return false;
    outdated_.insert(score.run);
    const auto company = [&](const std::string& host) { return bad_company_[host].size(); };
    const std::size_t most = company(std::ranges::max(score.hosts, {}, company));
    if (!was_retested && most == 1 && score.hosts.size() > 1) {
      not_retested_.push_back(fmt::format("({}) on {}", abridged(score.hosts, 2), timestamp_text(day(score))));
      return true;
    }
    for (const std::string& host : score.hosts) {
      if (company(host) == most) past_bad_days_[host].insert(day(score));
    }
    return true;
  }

  /// A healthy run says nothing of hosts that have had a slow one since.
  void set_aside_healthy_past(std::span<const HostRunScore* const> lasting) {
    std::map<std::pair<Test, std::string>, Timestamp> last_bad;
    std::map<std::string, Timestamp> first_bad;
    for (const HostRunScore* score : lasting) {
      for (const std::string& host : score->hosts) {
        raise(last_bad[{test_of(*score), host}], *score);
        Timestamp& first = first_bad.try_emplace(host, day(*score)).first->second;
        first = std::min(first, day(*score));
      }
    }
    for (const HostRunScore* score : good_) {
      for (const std::string& host : score->hosts) {
        Timestamp last = last_bad[{test_of(*score), host}];
        for (const Test& failure : failures_answered_by(*score->run)) last = std::max(last, last_bad[{failure, host}]);
        if (last <= day(*score)) continue;
        outdated_.insert(score->run);
        if (day(*score) < first_bad[host]) state_.slow_since[host] = timestamp_text(first_bad[host]);
      }
    }
  }

  void report_past_faults() {
    std::map<std::string, std::set<Timestamp>> tested_days;
    for (const HostRunScore& score : scores_) {
      for (const std::string& host : score.hosts) tested_days[host].insert(day(score));
    }
    std::vector<std::string> repaired;
    std::vector<std::string> flapping;
    for (const auto& [host, bad_days] : past_bad_days_) {
      std::vector<bool> is_bad;
      for (const Timestamp each : tested_days[host]) is_bad.push_back(bad_days.contains(each));
      const std::string last = timestamp_text(*bad_days.rbegin());
      if (comes_and_goes(is_bad)) {
        flapping.push_back(
            fmt::format("{} (on {} of {} dates, last on {})", host, bad_days.size(), is_bad.size(), last));
      } else {
        repaired.push_back(fmt::format("{} (until {})", host, last));
      }
    }
    const auto add = [&](Verdict verdict, const char* kind, std::string_view words,
                         std::span<const std::string> items) {
      if (!items.empty())
        state_.findings.push_back({verdict, kind, "", fmt::format(fmt::runtime(words), abridged(items, 8))});
    };
    add(Verdict::inconclusive, "intermittent",
        "a fault comes and goes on {}; check their links' error counters, or give --since after a repair", flapping);
    add(Verdict::inconclusive, "not_tested",
        "these hosts were slow together, and have since run well, but only with others: {}; repeat those runs, or give "
        "--since",
        not_retested_);
    add(Verdict::pass, "recovered", "slow or failing earlier, but healthy since: {}", repaired);
  }

  /// Without their past, the slow runs would be their own yardstick.
  void report_fall_of_fleet(std::span<const HostRunScore* const> lasting) {
    std::map<int, Runs> earlier;
    std::set<int> still_healthy;
    for (const HostRunScore* score : good_) {
      earlier[score->job].push_back(score->run);
      if (!outdated_.contains(score->run)) still_healthy.insert(score->job);
    }
    for (const HostRunScore* score : lasting) {
      if (score->curve == nullptr || !earlier.contains(score->job) || !still_healthy.insert(score->job).second)
        continue;
      Symptom symptom{.runs = {score->run}, .slowness = score->slowness, .baseline = earlier[score->job]};
      symptom.changes = changes_between(earlier[score->job], symptom.runs);
      std::erase_if(symptom.changes, [](const Difference& change) { return change.name == "hosts"; });
      state_.findings.push_back(
          {Verdict::fail, "fleet", job_name(*score->curve),
           fmt::format("no run is as fast as the earlier ones; on {}, ({}) had {} of their busbw. If that is "
                       "understood, give --since",
                       timestamp_text(day(*score)), abridged(score->hosts, 2), percent(std::exp(-score->slowness))),
           rank_causes(symptom)});
    }
  }

  std::span<const Observation> runs_;
  RunTimestamps days_;
  std::vector<RunCurve> curves_;
  std::vector<HostRunScore> scores_;
  std::vector<const HostRunScore*> good_;
  std::vector<const HostRunScore*> bad_;
  std::map<std::pair<Test, std::string>, Timestamp> last_good_;
  std::map<std::pair<Test, std::vector<std::string>>, Timestamp> last_good_together_;
  std::map<std::pair<Test, std::vector<std::string>>, Timestamp> last_bad_together_;
  std::map<std::string, std::set<std::vector<std::string>>> bad_company_;  ///< the sets of hosts in which each was slow
  std::map<std::string, std::set<Timestamp>> past_bad_days_;
  std::vector<std::string> not_retested_;
  std::set<const Observation*> outdated_;
  PresentState state_;
};

}  // namespace

std::optional<PresentState> present_state(std::span<const Observation> runs, const Strictness& strictness,
                                          Occasions occasions) {
  RunDates dates;
  std::multimap<Timestamp, const Observation*> in_order;
  for (const Observation& run : runs) {
    const std::optional<Timestamp> timestamp = dates.find(run);
    if (!timestamp) return std::nullopt;
    in_order.emplace(*timestamp, &run);
  }
  RunTimestamps days;
  std::set<Timestamp> distinct;
  Timestamp previous;
  for (const auto& [timestamp, run] : in_order) {
    if (occasions == Occasions::days) {
      distinct.insert(day_of(timestamp));
    } else if (distinct.empty() || timestamp - previous >= least_pause_between_sittings) {
      distinct.insert(timestamp);
    }
    previous = timestamp;
    days[run] = *distinct.rbegin();
  }
  if (distinct.size() < 2) return std::nullopt;
  return History{runs, std::move(days), strictness}.present();
}

}  // namespace ringside
