#include "diagnose/blame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/statistics.hpp"
#include "diagnose/noise.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

using Kind = Part::Kind;
using Indices = std::vector<std::size_t>;

/// Replaces a failed run's infinite slowness, between which a median could not interpolate.
constexpr double slowness_of_failed_run = 1e3;

/// A part, with the runs that a fault of it would slow.
struct Hypothesis {
  Part part;
  Indices covered;
};

/// The runs, not yet explained, that speak for a hypothesis and against it.
struct HypothesisEvidence {
  const Hypothesis* hypothesis = nullptr;
  Indices bad;
  int healthy = 0;
  double slowness = 0;
};

class HypothesisBuilder {
 public:
  HypothesisBuilder(std::span<const HostRunScore> scores, const Leaves& leaves) {
    for (const auto& [host, leaf] : leaves) hosts_of_leaf_[leaf].push_back(host);
    for (std::size_t index = 0; index < scores.size(); ++index) {
      if (scores[index].has_peers) add_run(scores[index], index, leaves);
    }
  }

  [[nodiscard]] std::vector<Hypothesis> hypotheses() && {
    std::vector<Hypothesis> all;
    for (auto& [key, variants] : covered_) {
      Part part = key;
      if (part.kind == Kind::leaf) part.hosts = hosts_of_leaf_[part.name];
      for (auto& [variant, covered] : variants) all.push_back({part, std::move(covered)});
    }
    return all;
  }

 private:
  static constexpr int all_jobs = -1;

  void add_run(const HostRunScore& score, std::size_t index, const Leaves& leaves) {
    // Each part is tried on all jobs and on each job alone: a bad NIC, say, does not slow a job inside the host.
    const auto add = [&](const Part& part, int variant = 0) {
      auto& variants = covered_[part];
      for (const int job : {all_jobs, score.job}) variants[{job, variant}].push_back(index);
    };
    const std::set<std::string> rails{"", score.rail};
    for (const std::string& rail : rails) {
      for (const std::string& host : score.hosts) add({Kind::host, {host}, rail});
      if (score.hosts.size() > 1) add({score.hosts.size() == 2 ? Kind::pair : Kind::host, score.hosts, rail});
    }
    if (score.hosts.size() == 1) return;
    if (!score.rail.empty()) add({Kind::rail, {}, score.rail});
    std::map<std::string, std::size_t> on_leaf;
    for (const std::string& host : score.hosts) {
      if (const auto leaf = leaves.find(host); leaf != leaves.end()) ++on_leaf[leaf->second];
    }
    for (const auto& [leaf, hosts] : on_leaf) {
      add({Kind::leaf, {}, leaf});
      // A second hypothesis for the leaf: bad uplinks, which slow only the runs that also have hosts elsewhere.
      if (hosts < score.hosts.size()) add({Kind::leaf, {}, leaf}, 1);
    }
  }

  std::map<std::string, std::vector<std::string>> hosts_of_leaf_;
  std::map<Part, std::map<std::pair<int, int>, Indices>> covered_;  ///< by part, then by job and variant
};

class SuspectSearch {
 public:
  SuspectSearch(std::span<const HostRunScore> scores, const Leaves& leaves, const Strictness& strictness)
      : scores_{scores},
        strictness_{strictness},
        hypotheses_{HypothesisBuilder{scores, leaves}.hypotheses()},
        explained_(scores.size()) {
    for (const HostRunScore& score : scores) critical_t_.try_emplace(score.degrees_of_freedom);
    for (auto& [degrees_of_freedom, value] : critical_t_)
      value = critical_t_for(degrees_of_freedom, scores.size(), strictness);
  }

  [[nodiscard]] std::vector<Suspect> suspects() && {
    std::vector<HypothesisEvidence> candidates;
    for (const Hypothesis& hypothesis : hypotheses_) {
      if (auto evidence = evidence_for(hypothesis)) candidates.push_back(*std::move(evidence));
    }
    std::vector<Suspect> suspects;
    while (!candidates.empty()) {
      const Suspect found = best_of(candidates);
      for (const std::size_t index : found.explained) explained_[index] = true;
      const auto same = std::ranges::find(suspects, found.part, &Suspect::part);
      if (same == suspects.end()) {
        suspects.push_back(found);
      } else {
        same->explained.insert(same->explained.end(), found.explained.begin(), found.explained.end());
      }
      std::vector<HypothesisEvidence> remaining;
      for (HypothesisEvidence& evidence : candidates) {
        const auto is_explained = [&](std::size_t index) { return explained_[index]; };
        auto now =
            std::ranges::any_of(evidence.bad, is_explained) ? evidence_for(*evidence.hypothesis) : std::move(evidence);
        if (now) remaining.push_back(*std::move(now));
      }
      candidates = std::move(remaining);
    }
    return suspects;
  }

  /// Bonferroni: each run adds about two tests, of a host and of a pair, so each gets false alarms / (2 x runs).
  static double critical_t_for(double degrees_of_freedom, std::size_t run_count, const Strictness& strictness) {
    return degrees_of_freedom > 0
               ? critical_t(degrees_of_freedom, strictness.false_alarms / 2 / static_cast<double>(run_count))
               : 0;
  }

 private:
  [[nodiscard]] std::optional<HypothesisEvidence> evidence_for(const Hypothesis& hypothesis) const {
    Indices unexplained;
    std::ranges::copy_if(hypothesis.covered, std::back_inserter(unexplained),
                         [&](std::size_t index) { return !explained_[index]; });
    if (unexplained.empty()) return std::nullopt;
    std::vector<double> slowness;
    double noise_limit = 0;
    for (const std::size_t index : unexplained) {
      const HostRunScore& score = scores_[index];
      slowness.push_back(std::min(score.slowness, slowness_of_failed_run));
      noise_limit = std::max(noise_limit, score.noise * critical_t_.at(score.degrees_of_freedom));
    }
    const auto count = static_cast<double>(unexplained.size());
    const double single = strictness_.threshold.value_or(slowness_of(least_loss_of_one_launch));
    const double least =
        count == 1 ? single : strictness_.threshold.value_or(slowness_of(least_loss_of_several_launches));
    HypothesisEvidence evidence{.hypothesis = &hypothesis, .slowness = median(std::move(slowness))};
    if (evidence.slowness <
        std::max(least, noise_limit * std::min(1.0, median_standard_error_ratio / std::sqrt(count))))
      return std::nullopt;
    const double bad_from = std::min(evidence.slowness / 2, std::max(single, noise_limit));
    std::ranges::copy_if(unexplained, std::back_inserter(evidence.bad),
                         [&](std::size_t index) { return scores_[index].slowness >= bad_from; });
    evidence.healthy = static_cast<int>(unexplained.size() - evidence.bad.size());
    return static_cast<double>(evidence.bad.size()) >= least_bad_share_of_suspect * count ? std::optional{evidence}
                                                                                          : std::nullopt;
  }

  /// Takes the hypothesis with the most bad runs. A tie goes to the single host if there is just one, and otherwise
  /// to the pair or group that ran together. The other tied parts become its rivals.
  [[nodiscard]] static Suspect best_of(const std::vector<HypothesisEvidence>& candidates) {
    const HypothesisEvidence& strongest = *std::ranges::max_element(candidates, {}, [](const HypothesisEvidence& each) {
      return std::tuple{each.bad.size(), -each.healthy, each.slowness};
    });
    std::set<Part> tied;
    for (const HypothesisEvidence& each : candidates) {
      if (each.bad == strongest.bad && each.healthy == strongest.healthy) tied.insert(each.hypothesis->part);
    }
    // Drop "host a on rail r" where "host a" is tied with it.
    std::erase_if(
        tied, [all = tied](const Part& part) { return !part.name.empty() && all.contains({part.kind, part.hosts}); });
    std::vector<Part> parts{tied.begin(), tied.end()};
    const auto is_one_host = [](const Part& part) { return part.kind == Kind::host && part.hosts.size() == 1; };
    const auto is_group = [&](const Part& part) {
      return part.kind == Kind::pair || (part.kind == Kind::host && !is_one_host(part));
    };
    auto best = std::ranges::count_if(parts, is_one_host) == 1 ? std::ranges::find_if(parts, is_one_host)
                                                               : std::ranges::find_if(parts, is_group);
    if (best == parts.end()) best = parts.begin();
    Suspect suspect{*best, strongest.bad, strongest.healthy};
    if (best->kind == Kind::host && std::ranges::count_if(parts, is_one_host) > 1) {
      // Narrow the group to the hosts that no healthy run clears.
      suspect.part.hosts.clear();
      for (const Part& part : parts) {
        if (is_one_host(part)) suspect.part.hosts.push_back(part.hosts.front());
      }
      std::erase_if(parts, [](const Part& part) { return part.kind == Kind::host; });
    } else {
      parts.erase(best);
    }
    suspect.rivals = std::move(parts);
    return suspect;
  }

  std::span<const HostRunScore> scores_;
  const Strictness& strictness_;
  std::vector<Hypothesis> hypotheses_;
  std::vector<bool> explained_;
  std::map<double, double> critical_t_;  ///< by degrees of freedom
};

}  // namespace

std::string Part::text() const {
  if (kind == Kind::leaf || kind == Kind::rail) return fmt::format("{} {}", part_names[kind], name);
  const std::string on_rail = name.empty() ? "" : " on " + name;
  if (kind == Kind::pair) return fmt::format("pair {}{}", fmt::join(hosts, " and "), on_rail);
  return fmt::format("{} {}{}", hosts.size() == 1 ? "host" : "one of the hosts", abridged(hosts, 8), on_rail);
}

std::vector<Suspect> blame(std::span<const HostRunScore> scores, const Leaves& leaves, const Strictness& strictness) {
  return SuspectSearch{scores, leaves, strictness}.suspects();
}

double least_slowness_on_its_own(const HostRunScore& score, std::size_t run_count, const Strictness& strictness) {
  return std::max(strictness.threshold.value_or(slowness_of(least_loss_of_one_launch)),
                  score.noise * SuspectSearch::critical_t_for(score.degrees_of_freedom, run_count, strictness));
}

bool is_slow_on_its_own(const HostRunScore& score, std::size_t run_count, const Strictness& strictness) {
  // The first test spares most runs the critical value.
  return score.slowness >= strictness.threshold.value_or(slowness_of(least_loss_of_one_launch)) &&
         score.slowness >= least_slowness_on_its_own(score, run_count, strictness);
}

}  // namespace ringside
