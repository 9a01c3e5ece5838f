#include "diagnose/fabric_verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "core/name_ranges.hpp"
#include "diagnose/host_causes.hpp"

namespace ringside {
namespace {

void keep_wider(const Trial*& widest, const Trial& trial) {
  if (widest == nullptr || trial.hosts.size() > widest->hosts.size()) widest = &trial;
}

class FabricJudge {
 public:
  FabricJudge(Acceptance& acceptance, const Fleet& fleet)
      : result_{acceptance}, fleet_{fleet}, trials_{acceptance.fleet} {
    for (const Trial& trial : trials_.trials) {
      if (trial.hosts.size() == 1 || trial.grade >= Grade::slow || trial.typical->curve == nullptr) continue;
      healthy_.push_back(trial.typical);
      for (const std::string& host : trial.hosts) {
        Grade& best = best_grade_.try_emplace(host, trial.grade).first->second;
        best = std::min(best, trial.grade);
      }
    }
  }

  void judge() {
    std::map<std::tuple<Grade, std::size_t, std::string>, std::vector<const Trial*>> problems;
    const Trial* widest_good = nullptr;
    const Trial* widest_spoilt = nullptr;
    for (const Trial& trial : trials_.trials) {
      if (trial.hosts.size() > 1 && trial.grade == Grade::good) keep_wider(widest_good, trial);
    }
    for (std::size_t index = 0; index < trials_.trials.size(); ++index) {
      const Trial& trial = trials_.trials[index];
      if (trial.hosts.size() == 1 || trial.grade == Grade::good) continue;
      if (trial.is_too_small() && widest_good != nullptr && widest_good->hosts.size() >= trial.hosts.size()) continue;
      if (!result_.attribution.explained_by[index].empty()) {
        keep_wider(widest_spoilt, trial);
      } else {
        problems[{trial.grade, trial.shared_part ? 0 : trial.test, trial.shared_part ? trial.shared_part->text() : ""}]
            .push_back(&trial);
      }
    }
    conclude_from_widest(widest_good, widest_spoilt);
    for (const auto& [key, trials] : problems | std::views::reverse) report(trials);
  }

 private:
  /// A spoilt test is one that a faulty host explains.
  void conclude_from_widest(const Trial* widest_good, const Trial* widest_spoilt) {
    if (widest_good != nullptr) {
      conclude(Verdict::pass,
               fmt::format("the widest test that passed had {}", counted(std::ssize(widest_good->hosts), "host")));
    }
    if (widest_spoilt != nullptr &&
        (widest_good == nullptr || (widest_good->hosts.size() == 2 && widest_spoilt->hosts.size() > 2))) {
      const std::string reason = fmt::format("{} had a faulty host in it; repeat it without the failed hosts",
                                             trials_.tests[widest_spoilt->test].name);
      conclude(Verdict::inconclusive, reason);
      result_.findings.push_back({Verdict::inconclusive, "fabric", "", "the fabric is not judged, since " + reason});
    }
  }

  /// The first of the worst stands.
  void conclude(Verdict verdict, std::string reason) {
    if (result_.fabric >= verdict) return;
    result_.fabric = verdict;
    result_.fabric_reason = std::move(reason);
  }

  /// "a and b", "the 16 hosts of switch s1", or "gpu[01-32]".
  [[nodiscard]] std::string hosts_text(const Trial& trial) const {
    if (trial.hosts.size() == 2) return fmt::format("{} and {}", trial.hosts.front(), trial.hosts.back());
    std::set<std::string> leaves;
    for (const std::string& host : trial.hosts)
      leaves.insert(fleet_.leaves.contains(host) ? fleet_.leaves.at(host) : "");
    std::vector<std::string> hosts = trial.hosts;
    std::ranges::sort(hosts, naturally_less);
    return brief_ranges(hosts) + (leaves.size() == 1 && !leaves.contains("") ? " of switch " + *leaves.begin() : "");
  }

  /// The trials are of one grade, and of one test or one switch or rail.
  void report(const std::vector<const Trial*>& trials) {
    const Trial& worst =
        **std::ranges::max_element(trials, {}, [](const Trial* trial) { return trial->typical->slowness; });
    const auto has_only_cleared_hosts = [&](const Trial* trial) {
      return std::ranges::all_of(trial->hosts, [&](const std::string& host) {
        const auto best = best_grade_.find(host);
        return best != best_grade_.end() && best->second < std::max(trial->grade, Grade::below_standard);
      });
    };
    const bool is_everywhere =
        result_.attribution.is_bad_everywhere[worst.test] && !worst.shared_part && worst.grade != Grade::slow;
    const bool hosts_are_cleared = std::ranges::any_of(trials, has_only_cleared_hosts);
    Finding finding{worst.is_bad() ? Verdict::fail : Verdict::inconclusive, "fabric", "",
                    fmt::format("on {}, {}", hosts_text(worst), trials_.evidence(worst))};
    if (trials.size() > 1) finding.summary += fmt::format(". It is the worst of {} such sets of hosts", trials.size());
    if (worst.shared_part) {
      finding.summary =
          fmt::format("{} is the part that these have in common: {}", worst.shared_part->text(), finding.summary);
    } else if (is_everywhere) {
      finding.summary +=
          ". No hosts do better, so the cause is common to all: the fabric, a setting, or a wrong scenario";
    } else if (worst.is_bad()) {
      finding.summary += hosts_are_cleared
                             ? ". These hosts do well in other tests, so look at the switches and cables between them"
                             : ". The runs cannot tell which host or link it is; test each with a good host";
    }
    for (const Trial* trial : trials) {
      if (trial != &worst)
        finding.alike.push_back({finding.verdict, "fabric", hosts_text(*trial), trials_.evidence(*trial)});
    }
    if (worst.grade >= Grade::slow || worst.crash != nullptr) {
      finding.causes = host_causes(worst.crash != nullptr ? *worst.crash : *worst.typical, worst.typical->slowness,
                                   healthy_, fleet_.expectations);
    } else if (worst.objection) {
      finding.causes = worst.objection->causes;
    }
    result_.findings.push_back(std::move(finding));
    conclude_from_problem(worst, is_everywhere, hosts_are_cleared);
  }

  void conclude_from_problem(const Trial& worst, bool is_everywhere, bool hosts_are_cleared) {
    // A single crash may as well be the software's, and crashes everywhere are.
    const bool is_lone_crash =
        worst.grade == Grade::failed && worst.launches.size() == 1 && worst.crash->run->status != Status::wrong_results;
    const bool is_fabrics =
        worst.is_bad() &&
        (worst.shared_part || (is_everywhere ? worst.grade != Grade::failed : hosts_are_cleared && !is_lone_crash));
    std::string reason = fmt::format("{} {} on {}", trials_.tests[worst.test].name,
                                     worst.is_bad() ? "fails" : "is in doubt", hosts_text(worst));
    if (worst.is_bad() && !is_fabrics) reason += ", and the runs cannot tell whether the fabric is why";
    conclude(is_fabrics ? Verdict::fail : Verdict::inconclusive,
             worst.shared_part ? worst.shared_part->text() + " is slow or failing" +
                                     (worst.shared_part->kind == Part::Kind::leaf ? ", or its uplinks are" : "")
                               : reason);
  }

  Acceptance& result_;
  const Fleet& fleet_;
  const FleetTrials& trials_;
  std::vector<const HostRunScore*> healthy_;
  std::map<std::string, Grade> best_grade_;  ///< of each host over the network, unless it is slow in all
};

}  // namespace

void judge_fabric(Acceptance& acceptance, const Fleet& fleet) { FabricJudge{acceptance, fleet}.judge(); }

}  // namespace ringside
