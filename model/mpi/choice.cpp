#include "model/mpi/choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/open_mpi.hpp"
#include "model/mpi/decision_tables.hpp"

namespace ringside {
namespace {

std::optional<Algorithm> forced_by_open_mpi(const Scenario& scenario, Collective collective, Warnings& warnings) {
  const EnvVariable* choice = scenario.asked.job.env.find(tuned_variable(collective));
  if (choice == nullptr || choice->value == "0") return std::nullopt;
  const EnvVariable* rules = scenario.asked.job.env.find(tuned_rules_variable);
  if (rules == nullptr || rules->value == "0" || rules->value == "false") {
    warnings.add(choice->origin.place,
                 fmt::format("{} has no effect without {}=1", choice->name, tuned_rules_variable));
    return std::nullopt;
  }
  if (han_takes(scenario.job, scenario.job.mpi, collective) &&
      scenario.asked.job.env.find(tuned_priority_variable) == nullptr) {
    warnings.add(choice->origin.place, fmt::format("{} has no effect across nodes in Open MPI 5 without {}=100",
                                                   choice->name, tuned_priority_variable));
    return std::nullopt;
  }
  for (const TunedAlgorithm& known : tuned_algorithms) {
    if (known.collective == collective && (known.number == choice->value || known.name == choice->value))
      return algorithm_names.find(known.algorithm);
  }
  warnings.add(choice->origin.place, fmt::format("{}={} is not modelled, so the prediction is the same as without it",
                                                 choice->name, choice->value));
  return std::nullopt;
}

}  // namespace

std::vector<Candidate> list_mpi_candidates(const Scenario& scenario, Collective collective, Warnings& warnings) {
  std::vector<Algorithm> wanted = scenario.selection.named;
  const auto forced = forced_by_open_mpi(scenario, collective, warnings);
  if (forced && scenario.selection.mode == AlgorithmSelection::Mode::nccl) wanted = {*forced};
  std::vector<Candidate> candidates;
  std::vector<std::string_view> names;
  for (const Algorithm algorithm : algorithm_names.values()) {
    const bool is_node_aware = algorithm == Algorithm::node_aware || algorithm == Algorithm::node_aware_halving;
    if (!implements(algorithm, collective, Backend::mpi) || (is_node_aware && !has_two_levels(scenario.job))) continue;
    candidates.push_back(
        {.option = {algorithm}, .eligible = wanted.empty() || std::ranges::count(wanted, algorithm) > 0});
    names.push_back(algorithm_names[algorithm]);
  }
  if (std::ranges::any_of(candidates, &Candidate::eligible)) return candidates;
  throw InputError{scenario.place_of(scenario.asked.job.algorithm),
                   fmt::format("MPI has no such algorithm for {}; use one of: {}", collective_names[collective],
                               fmt::join(names, ", "))};
}

}  // namespace ringside
