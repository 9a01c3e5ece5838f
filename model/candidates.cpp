#include "model/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/nccl/availability.hpp"

namespace ringside {
namespace {

using Mode = AlgorithmSelection::Mode;

class CandidateList {
 public:
  CandidateList(const JobModel& model, Collective collective, Warnings& warnings)
      : scenario_{model.scenario()},
        selection_{scenario_.selection},
        collective_{collective},
        availability_{model.graphs(), scenario_.nccl, scenario_.cluster(), scenario_.job, collective},
        warnings_{warnings} {}

  std::vector<Candidate> build(const NcclCostModel& tuning) && {
    for (const Algorithm algorithm : algorithm_names.values()) {
      if (availability_.impossible(algorithm)) continue;
      for (const Protocol protocol : protocol_names.values()) {
        const Option option{algorithm, protocol};
        if (!has_kernel(option)) continue;
        Candidate& candidate = candidates_.emplace_back(Candidate{option, in_nccl(option), eligible(option)});
        if (has_nccl_kernel(algorithm)) candidate.tuning = tuning.entry(option);
      }
    }
    const bool left_to_engine =
        scenario_.job.library != KernelLibrary::nccl && std::ranges::any_of(selection_.named, is_library_kernel);
    if (!left_to_engine && std::ranges::none_of(candidates_, &Candidate::eligible)) resolve_dead_end();
    return std::move(candidates_);
  }

 private:
  [[nodiscard]] bool listed(Algorithm algorithm) const {
    return scenario_.nccl.algorithms.allows(collective_, algorithm).value_or(true);
  }

  [[nodiscard]] bool nccl_has(Algorithm algorithm) const {
    if (!is_point_to_point(collective_)) return !availability_.excluded_by_nccl(algorithm) && listed(algorithm);
    return algorithm == (collective_ == Collective::hypercube ? Algorithm::recursive_doubling : Algorithm::direct);
  }

  [[nodiscard]] bool in_nccl(Option option) const {
    return nccl_has(option.algorithm) && (!has_nccl_kernel(option.algorithm) || availability_.allows(option.protocol));
  }

  [[nodiscard]] bool eligible(Option option) const {
    if (selection_.mode == Mode::nccl && !nccl_has(option.algorithm)) return false;
    if (selection_.mode == Mode::named && std::ranges::count(selection_.named, option.algorithm) == 0) return false;
    return !has_nccl_kernel(option.algorithm) || allows(option.protocol);
  }

  [[nodiscard]] bool allows(Protocol protocol) const {
    return selection_.protocol ? protocol == *selection_.protocol : availability_.allows(protocol);
  }

  [[nodiscard]] std::string why_not(Algorithm algorithm) const {
    auto obstacle = availability_.impossible(algorithm);
    if (!obstacle && selection_.mode == Mode::nccl) obstacle = availability_.excluded_by_nccl(algorithm);
    return fmt::format("{}: {}", algorithm_names[algorithm],
                       obstacle.value_or("it has no kernel for the protocols allowed"));
  }

  [[nodiscard]] std::string usable_algorithms() const {
    std::vector<std::string_view> names;
    for (const Candidate& candidate : candidates_) {
      const Algorithm algorithm = candidate.option.algorithm;
      const bool usable = selection_.mode != Mode::nccl || !availability_.excluded_by_nccl(algorithm);
      const bool has_protocol = !has_nccl_kernel(algorithm) || allows(candidate.option.protocol);
      const std::string_view name = algorithm_names[algorithm];
      if (usable && has_protocol && std::ranges::count(names, name) == 0) names.push_back(name);
    }
    return names.empty() ? "nothing, until a protocol is allowed" : fmt::format("{}", fmt::join(names, ", "));
  }

  /// Before 2.24, NCCL falls back to Ring where its lists leave nothing; all other dead ends are errors.
  void resolve_dead_end() {
    const bool named = selection_.mode == Mode::named;
    std::vector<std::string> reasons;
    for (const Algorithm algorithm : algorithm_names.values()) {
      const bool wanted =
          named ? std::ranges::count(selection_.named, algorithm) > 0 : has_nccl_kernel(algorithm) && listed(algorithm);
      if (wanted) reasons.push_back(why_not(algorithm));
    }
    const bool has_protocol =
        std::ranges::any_of(protocol_names.values(), [&](Protocol protocol) { return allows(protocol); });
    const bool lists_algorithms = scenario_.asked.job.env.find("NCCL_ALGO") != nullptr;
    std::string_view key = has_protocol && lists_algorithms ? "NCCL_ALGO" : "NCCL_PROTO";
    if (named && has_protocol) key = "algorithm";
    const Place& place =
        named && has_protocol ? scenario_.place_of(scenario_.asked.job.algorithm) : scenario_.place_of_variable(key);
    const std::string complaint =
        fmt::format("{} leaves nothing to run {} with ({})", key, collective_names[collective_],
                    reasons.empty() ? "it excludes all" : fmt::format("{}", fmt::join(reasons, "; ")));
    if (selection_.mode != Mode::nccl || scenario_.nccl.version.since(24)) {
      throw InputError{place, fmt::format("{}; what can run here: {}", complaint, usable_algorithms())};
    }
    warnings_.add(place, complaint + "; NCCL before 2.24 falls back to Ring");
    const Option fallback{Algorithm::ring, selection_.protocol.value_or(Protocol::simple)};
    for (Candidate& candidate : candidates_) candidate.in_nccl = candidate.eligible = candidate.option == fallback;
  }

  const Scenario& scenario_;
  const AlgorithmSelection& selection_;
  Collective collective_;
  Availability availability_;
  Warnings& warnings_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<Candidate> list_candidates(const JobModel& model, const NcclCostModel& tuning, Collective collective,
                                       Warnings& warnings) {
  return CandidateList{model, collective, warnings}.build(tuning);
}

}  // namespace ringside
