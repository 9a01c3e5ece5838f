#include "workers/common/sweep_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace ringside {
namespace {

void limit_sizes(Bytes largest, std::string_view reason, SweepPlan& plan) {
  if (std::erase_if(plan.sizes, [=](Bytes size) { return size > largest; }) == 0) return;
  if (plan.sizes.empty()) {
    throw InputError{{}, fmt::format("no size can run, as {} at most {}; lower -b", reason, format_size(largest))};
  }
  plan.notes.push_back(fmt::format("sizes above {} are left out, as {} at most {}",
                                   format_size(std::ranges::max(plan.sizes)), reason, format_size(largest)));
}

void choose_datatypes(const Benchmark& benchmark, const Library& library, SweepPlan& plan) {
  for (const Datatype type : benchmark.datatypes) {
    const std::string obstacle = library.why_unsupported(type);
    if (obstacle.empty()) {
      plan.datatypes.push_back(type);
    } else if (benchmark.datatypes.size() == 1) {
      throw InputError{{fmt::format("-d {}", datatype_names[type])}, obstacle + "; use another type"};
    } else {
      plan.notes.push_back(fmt::format("{} is left out, as {}", datatype_names[type], obstacle));
    }
  }
}

std::vector<int> choose_roots(const Benchmark& benchmark, Collective collective, const LaunchInfo& launch) {
  int fewest = most_ranks;
  for (const RankInfo& info : launch.ranks) {
    const int ranks = launch.group_ranks(info.placement);
    fewest = std::min(fewest, ranks);
    if (collective != Collective::hypercube || std::has_single_bit(static_cast<unsigned>(ranks))) continue;
    throw InputError{{},
                     fmt::format("hypercube needs a power of two of ranks, and there are {}; change their number "
                                 "or use all_gather",
                                 ranks)};
  }
  if (!is_rooted(collective)) return {0};
  if (benchmark.root >= fewest)
    throw InputError{{"-r"}, fmt::format("is not a rank of this job; give one from 0 to {}", fewest - 1)};
  std::vector<int> roots(benchmark.root ? 1 : fewest);
  std::iota(roots.begin(), roots.end(), benchmark.root.value_or(0));
  return roots;
}

}  // namespace

SweepPlan plan_sweep(const Benchmark& benchmark, const LaunchInfo& launch, const Library& library) {
  if (!benchmark.collective) return {};
  SweepPlan plan{.sizes = benchmark.sweep.sizes, .roots = choose_roots(benchmark, *benchmark.collective, launch)};
  choose_datatypes(benchmark, library, plan);
  Bytes largest = launch.largest_buffer;
  std::string reason = "the memory holds buffers of";
  for (const Datatype type : plan.datatypes) {
    // MPI's counts are ints, and libraries also sum the ranks' counts in an int, so the whole size must fit.
    const Bytes countable = element_size(type) * std::numeric_limits<int>::max();
    if (benchmark.backend != Backend::mpi || countable >= largest) continue;
    largest = countable;
    reason = fmt::format("MPI's int counts of {} reach", datatype_names[type]);
  }
  limit_sizes(largest, reason, plan);
  return plan;
}

}  // namespace ringside
