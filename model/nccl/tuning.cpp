#include "model/nccl/tuning.hpp"

#include <algorithm>
#include <bit>

// A restatement of NCCL's src/graph/tuning.cc, in its units (us, GB/s). Every bare factor here is NCCL's. The tests
// compare the result with tables that NCCL printed.

namespace ringside {
namespace {

using enum Algorithm;
using enum Protocol;

constexpr double ll128_and_tree_efficiency = 0.92;

double gigabytes(Bandwidth rate) { return in_gigabytes_per_second(rate); }
int floor_log2(int count) { return static_cast<int>(std::bit_width(static_cast<unsigned>(count))) - 1; }

}  // namespace

NcclCostModel::NcclCostModel(const NcclGraphs& graphs, const NcclSettings& settings, const GpuPreset& host,
                             const Job& job, Collective collective)
    : ring_{graphs.ring},
      tree_{graphs.tree},
      nvls_{graphs.nvls},
      collective_{collective},
      version_{settings.version},
      generation_{host.generation},
      cpu_{host.cpu},
      ranks_{graphs.layout.ranks()},
      islands_{graphs.layout.island_count()},
      heads_{graphs.layout.head_count()},
      per_island_{static_cast<double>(ranks_) / islands_},
      all_nvlink_{graphs.local_type <= PathType::nvl},
      same_order_{graphs.same_order},
      tree_on_one_gpu_{graphs.tree_on_one_gpu},
      fp8_{job.datatype >= Datatype::f8e4m3 && reduces(collective)},
      nic_latency_{in_microseconds(settings.nic_latency)},
      constants_{tuning_constants(version_, generation_, cpu_, islands_)} {}

TuningEntry NcclCostModel::entry(Option option) const {
  const double base = constants_.latencies[option.algorithm].base[option.protocol];
  return {option, microseconds(base + latency(option)), gigabytes_per_second(bandwidth(option))};
}

Seconds NcclCostModel::cost(const TuningEntry& entry, Bytes size, int channels) const {
  const auto [algorithm, protocol] = entry.option;
  const bool corrected_like_tree =
      algorithm == nvls_tree && version_.since(29) && generation_ == Generation::blackwell && cpu_ != CpuVendor::arm;
  // For NVLSTree, the table's last factor holds for one more doubling.
  const Bytes looked_up = corrected_like_tree && size >= mebibytes(512) ? size / 2 : size;
  const double correction = algorithm == tree || corrected_like_tree ? tree_correction(protocol, looked_up) : 1;
  const bool on_plateau = algorithm == ring && protocol == simple && islands_ > 1 &&
                          collective_ == Collective::all_reduce && size >= bytes(64) * channels * ranks_;
  const Seconds time =
      entry.latency * (on_plateau ? constants_.ring_plateau : 1) + size / (entry.bandwidth * correction);
  // NCCL's penalty: a long ring would round an FP8 sum at every hop.
  return fp8_ && algorithm == ring && ranks_ > 8 ? time * 1024 : time;
}

NcclCostModel::Hops NcclCostModel::hops(Option option) const {
  const HopLatencies& table = constants_.latencies[option.algorithm];
  const HopLatencies& across =
      ranks_ == islands_ && option.algorithm == ring && version_.since(23) && !is_rooted(collective_)
          ? constants_.latencies[tree]
          : table;
  Hops result{(all_nvlink_ ? table.nvlink : table.pcie)[option.protocol], across.network[option.protocol]};
  result.network += nic_latency_ * (option.protocol == simple ? 2 : 1);
  if (!version_.since(13) && islands_ > 1 && option.protocol == ll) result.local *= 1.8;
  return result;
}

double NcclCostModel::ring_latency(Protocol protocol) const {
  auto [local, network] = hops({ring, protocol});
  if (is_rooted(collective_)) {
    if (same_order_) return islands_ > 1 ? network : local;
    const Hops each = protocol == simple ? hops({tree, simple}) : Hops{local, network};
    return ranks_ * (islands_ > 1 ? each.network : each.local);
  }
  if (islands_ > 1 && version_.since(13)) {
    local = std::max(local, (cpu_ == CpuVendor::amd ? 2.0 : 1.0) * (protocol == simple ? 3 : 1));
  }
  const int passes = collective_ == Collective::all_reduce ? 2 : 1;
  const bool counts_every_island = passes == 2 && islands_ > 1 && !version_.since(23);
  const int network_steps = passes * (counts_every_island ? islands_ : islands_ - 1);
  return (passes * (ranks_ - 1) - network_steps) * local + network_steps * network;
}

double NcclCostModel::latency(Option option) const {
  const auto [local, network] = hops(option);
  const double others = per_island_ - 1;
  const int depth = floor_log2(islands_);
  switch (option.algorithm) {
    case ring: return ring_latency(option.protocol);
    case tree: return 2 * (others * local + depth * network);
    case collnet_direct: return 2 * (std::min(1.0, others) * local + 0.4 * others) + network;
    case collnet_chain: return 2 * others * local + network;
    case nvls: return local + (islands_ > 1 ? network : 0);
    case nvls_tree: return version_.since(19) ? local + 2 * network * depth : 23 + 38 * (islands_ - 1);
    default: return network / 3.5 * depth + 2.8 * ranks_;
  }
}

double NcclCostModel::total_rate(const SearchedGraph& graph) const {
  return graph.channels * gigabytes(islands_ <= 2 ? graph.local : graph.network);
}

double NcclCostModel::ranks_per_step() const {
  if (is_rooted(collective_)) return 1;
  return ranks_ / ((collective_ == Collective::all_reduce ? 2.0 : 1.0) * (ranks_ - 1));
}

double NcclCostModel::ring_bandwidth(Protocol protocol) const {
  double rate = total_rate(ring_);
  if (!version_.since(13) && generation_ == Generation::ampere) rate = std::min(rate, 235.0);
  if (protocol == ll) {
    const bool busy = islands_ > 1 || collective_ == Collective::all_reduce || collective_ == Collective::reduce;
    const double old_divisor = busy ? 4 : 3;
    rate = std::min(rate / (version_.since(20) ? 2 : old_divisor), constants_.ll_cap);
  } else if (protocol == ll128) {
    const double efficiency = per_island_ < 2 && !version_.since(23) ? 0.7 : ll128_and_tree_efficiency;
    rate = std::min(rate * efficiency, ring_.channels * constants_.ring_ll128_cap);
  }
  return rate * ranks_per_step();
}

double NcclCostModel::tree_bandwidth(Protocol protocol) const {
  double rate = std::min(ll128_and_tree_efficiency * total_rate(tree_), tree_.channels * constants_.tree_cap);
  if (protocol == ll) rate = std::min(rate / 3.8, constants_.ll_cap);
  if (protocol == ll128)
    rate = std::min(rate * (islands_ == 1 ? 7.0 / 9 : 15.0 / 16), tree_.channels * constants_.tree_ll128_cap);
  // 2.25 to 2.27 leave the factor out.
  const bool is_charged = version_.since(28) || (version_.since(13) && !version_.since(25));
  return rate / 2 * (tree_on_one_gpu_ && is_charged ? 0.85 : 1);
}

double NcclCostModel::nvls_bandwidth(Algorithm algorithm) const {
  const int channels = nvls_.channels;
  const double local = gigabytes(nvls_.local);
  const double network = gigabytes(nvls_.network);
  const double each = constants_.nvls_efficiency * local * (channels - 1) / channels;
  if (collective_ != Collective::all_reduce && version_.since(28))
    return channels * std::min(each * (per_island_ - 1) / per_island_, network);
  if (!version_.since(19)) {
    return total_rate(nvls_) * (algorithm == nvls ? 5.0 / 6 : 0.7 * islands_ / (2.0 * (islands_ - 1)));
  }
  if (!version_.since(28)) {
    return 5.0 / 6 * channels * std::min(local, algorithm == nvls_tree && islands_ > 2 ? network / 2 : network);
  }
  if (algorithm == nvls) return ranks_per_step() * channels * std::min(2 * each, network);
  return ranks_per_step() * channels *
         std::min({2 * each, islands_ == 2 ? 2 * network : network, constants_.nvls_tree_cap});
}

double NcclCostModel::collnet_direct_bandwidth() const {
  const double per_head = ring_.channels * gigabytes(ring_.network) / heads_;
  if (collective_ != Collective::all_reduce) return per_island_ * 0.9 * per_head;
  return heads_ * per_head / (1 + per_island_ / heads_) * (generation_ >= Generation::hopper ? 0.85 : 1);
}

double NcclCostModel::bandwidth(Option option) const {
  switch (option.algorithm) {
    case ring: return ring_bandwidth(option.protocol);
    case tree: return tree_bandwidth(option.protocol);
    case collnet_direct: return collnet_direct_bandwidth();
    case collnet_chain: return tree_.channels * gigabytes(tree_.local) / 2;
    case pat: return constants_.pat_efficiency * total_rate(tree_);
    default: return nvls_bandwidth(option.algorithm);
  }
}

}  // namespace ringside
