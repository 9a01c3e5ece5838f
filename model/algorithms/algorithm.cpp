#include "model/algorithms/algorithm.hpp"

#include <cassert>

#include "model/algorithms/builders.hpp"

namespace ringside {
namespace {

using enum Collective;

struct Description {
  void (*build)(Schedule&, const Layout&) = nullptr;
  unsigned collectives = 0;
  /// How many different schedules each distinct channel of the layout has: 2 for the double binary tree, and 0 if all
  /// channels use the same transfers.
  int variants = 0;
  unsigned only_in_mpi = 0;  ///< further collectives
};

template <class... Collectives>
constexpr unsigned set_of(Collectives... collectives) {
  return ((1U << static_cast<unsigned>(collectives)) | ...);
}

constexpr PerAlgorithm<Description> descriptions{{{
    {build_tree, set_of(all_reduce), 2},
    {build_ring, set_of(all_reduce, all_gather, reduce_scatter, broadcast, reduce), 1},
    {build_collnet_direct, set_of(all_reduce, all_gather, reduce_scatter)},
    {build_collnet_chain, set_of(all_reduce), 1},
    {build_nvls, set_of(all_reduce, all_gather, reduce_scatter)},
    {build_nvls_tree, set_of(all_reduce)},
    {build_pat, set_of(all_gather, reduce_scatter)},
    {build_direct, set_of(alltoall, scatter, gather, sendrecv, dispatch, combine), 0, set_of(broadcast, reduce)},
    {build_recursive_doubling, set_of(all_reduce, all_gather, hypercube)},
    {build_halving_doubling, set_of(all_reduce, reduce_scatter), 0, set_of(broadcast, reduce)},
    {build_binomial, set_of(all_reduce, broadcast, reduce, scatter, gather)},
    {.build = build_bruck, .only_in_mpi = set_of(alltoall)},
    {.build = build_node_aware, .only_in_mpi = set_of(all_reduce, all_gather, broadcast, reduce)},
    {.build = build_node_aware_halving, .only_in_mpi = set_of(all_reduce, broadcast, reduce)},
    {build_one_shot},
    {build_two_shot},
    {build_two_shot},
    {build_multimem},
}}};

}  // namespace

std::string option_name(Option option, Backend backend) {
  std::string name{algorithm_names[option.algorithm]};
  if (backend == Backend::nccl && has_nccl_kernel(option.algorithm))
    name.append("/").append(protocol_names[option.protocol]);
  return name;
}

bool implements(Algorithm algorithm, Collective collective, Backend backend) {
  const Description& description = descriptions[algorithm];
  if (backend == Backend::nccl) return (description.collectives & set_of(collective)) != 0;
  if (has_nccl_kernel(algorithm) && algorithm != Algorithm::ring) return false;
  return ((description.collectives | description.only_in_mpi) & set_of(collective)) != 0;
}

int representative_channels(Algorithm algorithm, const Layout& layout, int channels) {
  const int period = descriptions[algorithm].variants * layout.distinct_channels();
  if (period == 0) return 1;
  return channels % period == 0 ? period : channels;
}

int stripes_of(Algorithm algorithm, int channels) { return descriptions[algorithm].variants > 0 ? channels : 1; }

Schedule make_schedule(Algorithm algorithm, Collective collective, const Layout& layout, int channels,
                       const ExpertRouting& routing) {
  if (moves_tokens(collective)) return expert_schedule(algorithm, collective, layout, routing);
  assert(is_library_kernel(algorithm) || implements(algorithm, collective, Backend::nccl) ||
         implements(algorithm, collective, Backend::mpi));
  const Description& description = descriptions[algorithm];
  Schedule schedule{.collective = collective,
                    .ranks = layout.ranks(),
                    .shares = splits_by_rank(collective) ? layout.ranks() : 1,
                    .stripes = stripes_of(algorithm, channels)};
  description.build(schedule, layout);
  return schedule;
}

std::vector<int> doubling_distances(int ranks) {
  std::vector<int> distances;
  for (int distance = 1; distance < ranks; distance *= 2) distances.push_back(distance);
  return distances;
}

}  // namespace ringside
