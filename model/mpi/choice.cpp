#include "model/mpi/choice.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ringside {
namespace {

using enum Algorithm;
using enum Collective;

struct TunedAlgorithm {
  Collective collective;
  std::string_view number;
  std::string_view name;
  Algorithm algorithm;
};

/// As Open MPI 4 numbers and names them.
constexpr auto tuned_algorithms = std::to_array<TunedAlgorithm>({
    {all_reduce, "3", "recursive_doubling", recursive_doubling},
    {all_reduce, "4", "ring", ring},
    {all_reduce, "5", "segmented_ring", ring},
    {all_reduce, "6", "rabenseifner", halving_doubling},
    {all_gather, "2", "bruck", recursive_doubling},
    {all_gather, "3", "recursive_doubling", recursive_doubling},
    {all_gather, "4", "ring", ring},
    {reduce_scatter, "2", "recursive_halving", halving_doubling},
    {reduce_scatter, "3", "ring", ring},
    {broadcast, "3", "pipeline", ring},
    {broadcast, "6", "binomial", binomial},
    {reduce, "3", "pipeline", ring},
    {reduce, "5", "binomial", binomial},
    {alltoall, "1", "linear", direct},
    {alltoall, "2", "pairwise", direct},
});

std::optional<Algorithm> forced_by_open_mpi(const Scenario& scenario, Collective collective, Warnings& warnings) {
  std::string operation = collective == broadcast ? "bcast" : folded(collective_names[collective]);
  if (collective == reduce_scatter) operation = "reduce_scatter";
  const Setting* choice = scenario.find(fmt::format("job.env.OMPI_MCA_coll_tuned_{}_algorithm", operation));
  if (choice == nullptr || choice->text() == "0") return std::nullopt;
  const Setting* rules = scenario.find("job.env.OMPI_MCA_coll_tuned_use_dynamic_rules");
  if (rules == nullptr || rules->text() == "0" || rules->text() == "false") {
    warnings.add(choice->place, choice->key + " has no effect without OMPI_MCA_coll_tuned_use_dynamic_rules=1");
    return std::nullopt;
  }
  for (const TunedAlgorithm& known : tuned_algorithms) {
    if (known.collective == collective && (known.number == choice->text() || known.name == choice->text()))
      return known.algorithm;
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
    if ((is_native(algorithm) && algorithm != ring) || !implements(algorithm, collective)) continue;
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
