#include "model/nccl/availability.hpp"

namespace ringside {

using enum Algorithm;

Availability::Obstacle Availability::collnet_obstacle() const {
  if (!crosses_network()) return "it needs a job that crosses the network";
  if (!cluster_.network || !cluster_.network->sharp) return "it needs switches that reduce (cluster.network.sharp)";
  if (settings_.network == NetworkKind::tcp) return "it does not run over sockets";
  if (collective_ != Collective::all_reduce && !graphs_.layout.every_rank_is_a_head())
    return "it needs a NIC for each GPU";
  return std::nullopt;
}

Availability::Obstacle Availability::nvls_obstacle(Algorithm algorithm) const {
  if (!has_multicast(cluster_.host.generation)) return "it needs Hopper or Blackwell GPUs";
  if (graphs_.nvls.channels == 0) return "it needs at least two GPUs on each NVSwitch";
  if (reduces(collective_)) {
    const bool sum_only = job_.datatype == Datatype::float32 || job_.datatype == Datatype::float64;
    const bool orders = job_.reduction == Reduction::min || job_.reduction == Reduction::max;
    const bool supported = job_.reduction == Reduction::sum || (orders && !sum_only);
    if (!supported || element_size(job_.datatype) == bytes(1)) return "an NVSwitch cannot do this op on this datatype";
  }
  if (algorithm == nvls) return crosses_network() ? collnet_obstacle() : std::nullopt;
  return crosses_network() ? Obstacle{} : "it needs a job that crosses the network";
}

Availability::Obstacle Availability::impossible(Algorithm algorithm) const {
  if (is_library_kernel(algorithm)) return "it belongs to another library than NCCL (job.library)";
  if (!implements(algorithm, collective_, Backend::nccl)) return "it does not implement this collective";
  if (algorithm == nvls || algorithm == nvls_tree) return nvls_obstacle(algorithm);
  if (algorithm == collnet_direct && graphs_.nvls.channels == 0) return "it needs at least two GPUs on each NVSwitch";
  if (algorithm == collnet_direct || algorithm == collnet_chain) return collnet_obstacle();
  return std::nullopt;
}

NcclVersion Availability::first_release(Algorithm algorithm) const {
  const bool all_reduce = collective_ == Collective::all_reduce;
  const bool pairs = graphs_.layout.islands.front().size < 3;
  if (pairs && (algorithm == nvls || algorithm == nvls_tree)) return {28, 4};
  switch (algorithm) {
    case tree: return {4, 0};
    case collnet_chain: return {6, 0};
    case collnet_direct: return {all_reduce ? 14 : 20, 0};
    case nvls: return {all_reduce ? 17 : 19, 0};
    case nvls_tree: return {18, 0};
    case pat: return {23, 0};
    default: return {0, 0};
  }
}

Availability::Obstacle Availability::excluded_by_nccl(Algorithm algorithm) const {
  // NCCL's limits.
  constexpr int most_collnet_peers = 8;
  constexpr int most_nvls_gathering_peers = 32;
  const Layout& layout = graphs_.layout;
  const bool multicasts = algorithm == nvls || algorithm == nvls_tree;
  const bool in_network =
      algorithm == collnet_direct || algorithm == collnet_chain || (algorithm == nvls && crosses_network());
  if (!has_nccl_kernel(algorithm)) return "NCCL does not have it";
  if (settings_.version < first_release(algorithm)) return "this release of NCCL lacks it for such a job";
  if (in_network && !settings_.collnet) return "it needs NCCL_COLLNET_ENABLE=1";
  if (multicasts && !settings_.nvls) return "NCCL_NVLS_ENABLE is 0";
  const NcclVersion version = settings_.version;
  const int peers = layout.islands.front().size;
  if (multicasts && graphs_.nvls.channels < 2 && version.since(28)) return "NCCL runs it only with two NICs or more";
  if (multicasts && collective_ != Collective::all_reduce && peers > most_nvls_gathering_peers)
    return "NCCL runs it for this collective on at most 32 GPUs";
  if ((algorithm == collnet_direct || (algorithm == collnet_chain && version.since(28))) && peers > most_collnet_peers)
    return "NCCL runs it on at most 8 GPUs a node";
  if (algorithm == pat && layout.ranks() != layout.island_count()) return "NCCL runs it only with one GPU a node";
  if (algorithm == pat && reduces(collective_) && job_.reduction >= Reduction::avg) {
    return "NCCL does not run it with this op";
  }
  return std::nullopt;
}

bool Availability::allows(Protocol protocol) const {
  if (const auto listed = settings_.protocols.allows(collective_, protocol)) return *listed;
  const bool recent = cluster_.host.generation >= Generation::hopper;
  // The EFA of hosts before Hopper does not keep writes in order, so its plugin allows only Simple.
  if (crosses_network() && settings_.network == NetworkKind::efa && !recent) return protocol == Protocol::simple;
  // RCCL has LL128 on by default only for the MI200 series.
  if (cluster_.host.generation == Generation::cdna && !cluster_.host.name.starts_with("MI2"))
    return protocol != Protocol::ll128;
  // Before 2.27, the way through a Grace CPU counts as PHB.
  const bool through_grace = graphs_.network_type == PathType::p2c && !settings_.version.since(27);
  const PathType worst_to_nic = recent && !through_grace ? PathType::pxn : PathType::pxb;
  return protocol != Protocol::ll128 || (graphs_.local_type <= PathType::nvb && graphs_.network_type <= worst_to_nic);
}

}  // namespace ringside
