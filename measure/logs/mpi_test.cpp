#include "measure/logs/mpi_test.hpp"

#include <array>
#include <cmath>

namespace ringside {
namespace {

using enum Collective;

/// Allgatherv and the like run with equal counts, and Ibcast and the like report their pure communication time, so both
/// count as the plain collective.
std::optional<Collective> collective_of(std::string name) {
  if (name.starts_with('i')) name.erase(0, 1);
  for (const std::string_view suffix : {"persist", "pure"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  if (name == "reducescatterblock") return reduce_scatter;
  if (name.ends_with("gatherv") || name.ends_with("scatterv") || name == "alltoallv" || name == "alltoallw")
    name.pop_back();
  return name == "bcast" ? broadcast : benchmark_names.find(name);
}

}  // namespace

Observation start_mpi_run(std::string tool, std::string test, std::string_view operation, const Place& place) {
  Observation run{.source = place, .tool = std::move(tool), .test = std::move(test), .backend = Backend::mpi};
  run.collective = collective_of(normalized_name(operation));
  run.sizes_per_rank = run.collective && splits_by_rank(*run.collective) && run.collective != reduce_scatter;
  run.pacing = Pacing::one_by_one;
  return run;
}

void finish_mpi_run(const Launch& launch, std::optional<int> ranks, Observation& run) {
  const std::optional<int> started =
      launch.host_of_rank.empty() ? launch.processes : static_cast<int>(launch.host_of_rank.size());
  if (!ranks) ranks = started;
  if (ranks) run.set_ranks(*ranks);
  run.env = launch.env;
  // Where only some of the ranks take part, the launch does not say which hosts they are on.
  if (ranks != started || run.groups > 1) return;
  run.nodes = launch.nodes;
  run.place(launch.host_of_rank);
}

void add_mpi_point(double size, Seconds time, Observation& run) {
  if (size >= 0 && size == std::floor(size) && Bytes{size} <= largest_size && is_plausible(time)) {
    run.points.push_back({Bytes{size}, time});
  } else {
    run.note("rows with a time of 0 or an impossible figure are left out");
  }
}

}  // namespace ringside
