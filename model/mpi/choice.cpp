#include "model/mpi/choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/open_mpi.hpp"

namespace ringside {
namespace {

std::optional<Algorithm> forced_by_open_mpi(const Scenario& scenario, Collective collective, Warnings& warnings) {
  const Setting* choice = scenario.find("job.env." + tuned_variable(collective));
  if (choice == nullptr || choice->text() == "0") return std::nullopt;
  const Setting* rules = scenario.find(fmt::format("job.env.{}", tuned_rules_variable));
  if (rules == nullptr || rules->text() == "0" || rules->text() == "false") {
    warnings.add(choice->place, fmt::format("{} has no effect without {}=1", choice->key, tuned_rules_variable));
    return std::nullopt;
  }
  for (const TunedAlgorithm& known : tuned_algorithms) {
    if (known.collective == collective && (known.number == choice->text() || known.name == choice->text()))
      return algorithm_names.find(known.algorithm);
  }
  warnings.add(choice->place, fmt::format("{}={} is not modelled, so the prediction is the same as without it",
                                          choice->key, choice->text()));
  return std::nullopt;
}

}  // namespace

std::vector<Candidate> list_mpi_candidates(const Scenario& scenario, Collective collective, Warnings& warnings) {
  std::vector<Algorithm> wanted = scenario.selection.named;
  const auto forced = forced_by_open_mpi(scenario, collective, warnings);
  if (forced && scenario.selection.mode == Selection::Mode::nccl) wanted = {*forced};
  std::vector<Candidate> candidates;
  std::vector<std::string_view> names;
  for (const Algorithm algorithm : algorithm_names.values()) {
    if ((is_native(algorithm) && algorithm != Algorithm::ring) || !implements(algorithm, collective)) continue;
    candidates.push_back(
        {.option = {algorithm}, .eligible = wanted.empty() || std::ranges::count(wanted, algorithm) > 0});
    names.push_back(algorithm_names[algorithm]);
  }
  if (std::ranges::any_of(candidates, &Candidate::eligible)) return candidates;
  throw InputError{scenario.place_of("job.algorithm"),
                   fmt::format("MPI has no such algorithm for {}; use one of: {}", collective_names[collective],
                               fmt::join(names, ", "))};
}

}  // namespace ringside
