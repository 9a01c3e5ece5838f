#include "api/acceptance_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "core/name_ranges.hpp"
#include "diagnose/retest.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

class AcceptanceRun {
 public:
  AcceptanceRun(const Request& request, Expectations* expectations, Session& session, std::ostream& progress)
      : request_{request},
        expectations_{expectations},
        session_{session},
        progress_{progress},
        hosts_{request.placement.hosts} {}

  void run() {
    run_stage(AcceptanceStage::alone, "Each host alone", {AcceptanceStage::pairs, AcceptanceStage::groups});
    leave_out("as they cannot run even alone", [&](const std::string& host) {
      return std::ranges::all_of(trials_of(host),
                                 [&](std::size_t index) {
                                   return fleet_.trials[index].hosts.size() > 1 ||
                                          fleet_.trials[index].grade == Grade::failed;
                                 }) &&
             !trials_of(host).empty();
    });
    run_stage(AcceptanceStage::pairs, "Pairs of hosts", {AcceptanceStage::groups});
    // One slow host would set the pace of its leaf and of the whole, and so hide what the fabric can do.
    leave_out("as they have failed", [&](const std::string& host) {
      const auto faults = attribution_.faults.find(host);
      return faults != attribution_.faults.end() &&
             !attribution_.is_bad_everywhere[fleet_.trials[faults->second.front()].test];
    });
    run_stage(AcceptanceStage::groups, request_.leaves.empty() ? "The whole fabric" : "Each leaf, and the whole fabric",
              {});
  }

 private:
  [[nodiscard]] std::span<const std::size_t> trials_of(const std::string& host) const {
    const auto trials = attribution_.trials_of.find(host);
    return trials == attribution_.trials_of.end() ? std::span<const std::size_t>{} : trials->second;
  }

  void announce(const std::string& text) { progress_ << text << '\n' << std::flush; }

  void judge() {
    runs_ = session_.runs();
    fleet_ = grade_trials(runs_, request_.leaves, expectations_, {}, {});
    attribution_ = attribute(fleet_);
  }

  void run_stage(AcceptanceStage stage, const std::string& title, std::initializer_list<AcceptanceStage> following) {
    std::vector<Round> rounds = plan_stage(request_, stage, hosts_);
    if (rounds.empty() || session_.has_stopped()) return;
    std::vector<Round> later;
    for (const AcceptanceStage each : following)
      std::ranges::move(plan_stage(request_, each, hosts_), std::back_inserter(later));
    announce(title);
    session_.run(std::move(rounds), later);
    judge();
    for (std::size_t launch = 1; launch < most_launches_of_trial && !session_.has_stopped(); ++launch) {
      const std::vector<PlacedTest> retests = retests_for(fleet_, attribution_, stage);
      if (retests.empty()) break;
      announce(counted(std::ssize(retests), "retest") + " of what was slow or failed");
      session_.run(plan_tests(request_, retests), later, true);
      judge();
    }
  }

  template <class Predicate>
  void leave_out(std::string_view reason, Predicate is_out) {
    if (session_.has_stopped()) return;
    const auto out = std::ranges::stable_partition(hosts_, [&](const std::string& host) { return !is_out(host); });
    if (!out.empty()) announce(fmt::format("Left out from here on, {}: {}", reason, brief_ranges(out)));
    hosts_.erase(out.begin(), out.end());
  }

  const Request& request_;
  Expectations* expectations_;
  Session& session_;
  std::ostream& progress_;
  std::vector<std::string> hosts_;  ///< that are still in the plan
  std::vector<Observation> runs_;
  FleetTrials fleet_;
  Attribution attribution_;
};

}  // namespace

void run_acceptance(const Request& request, Expectations* expectations, Session& session, std::ostream& progress) {
  AcceptanceRun{request, expectations, session, progress}.run();
}

}  // namespace ringside
