#include "model/nccl/tuning_constants.hpp"

#include <algorithm>
#include <bit>

// The figures are those of src/graph/tuning.cc in NCCL 2.28.9, with the changes known from 2.12 and from 2.18 to 2.30.
// Releases from 2.13 to 2.17 are treated as 2.18.

namespace ringside {
namespace {

/// For one, two, and more islands.
using ByIslands = std::array<double, 3>;

struct Caps {
  double ll;
  ByIslands ring_ll128;
  ByIslands tree_ll128;
  ByIslands tree;
  ByIslands nvls_tree;
};

constexpr Caps volta{39, {20, 20, 20}, {20, 20, 20}, {26.5, 18.5, 10}, {}};
constexpr Caps ampere{87.7, {20, 20, 20}, {20, 20, 20}, {24, 23.6, 17.8}, {}};
constexpr Caps hopper{141, {36.7, 36.7, 36.7}, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}};
constexpr Caps early_blackwell{282, {73.4, 73.4, 73.4}, {73.4, 73.4, 58}, {77.4, 82.8, 72}, {}};
constexpr Caps blackwell{282, {73.4, 34.6, 73.4}, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 43.8}};

Caps caps_of(NcclVersion version, Generation generation) {
  if (generation == Generation::volta) return volta;
  if (generation == Generation::ampere || !version.since(13)) return ampere;
  Caps caps = hopper;
  if (!version.since(19)) caps.ll = ampere.ll;
  if (generation == Generation::blackwell) caps = version.since(28) ? blackwell : early_blackwell;
  if (generation == Generation::blackwell && version.since(29)) caps.ring_ll128.fill(version.since(29, 7) ? 40 : 34.5);
  if (generation == Generation::blackwell && version.since(30)) caps.nvls_tree.back() = 80;
  return caps;
}

constexpr HopLatencies simple_only(double base, double local, double network) {
  return {{{0, 0, base}}, {{0, 0, local}}, {{0, 0, local}}, {{0, 0, network}}};
}

PerAlgorithm<HopLatencies> latencies_of(NcclVersion version) {
  using enum Algorithm;
  using enum Protocol;
  PerAlgorithm<HopLatencies> table;
  table[tree] = {{{6.8, 14, 8.4}}, {{0.6, 1.25, 4}}, {{1, 1.9, 4}}, {{5, 8.5, 14}}};
  table[ring] = {{{6.6, 14, 8.4}}, {{0.6, 1.9, 3.4}}, {{1, 2.5, 5.7}}, {{2.7, 4, 14}}};
  table[collnet_direct] = simple_only(0, 3.7, 31);
  table[collnet_chain] = simple_only(0, 2.8, 30);
  const double nvls_hop = version.since(21) ? 25 : 23;
  table[nvls] = simple_only(0, nvls_hop, 18);
  table[nvls_tree] = simple_only(0, nvls_hop, version.since(28) ? 20.9 : 14);
  table[pat] = simple_only(8, 4, 14);
  if (version.since(23)) return table;

  table[tree].base[simple] = 0;
  if (version.since(13) && !version.since(19)) {
    table[tree].pcie[simple] = 6;
    table[nvls] = simple_only(0, 23, 0);
    return table;
  }
  table[tree].nvlink[simple] = table[tree].pcie[simple] = table[tree].network[simple] = 28;
  if (version.since(13)) return table;

  table[tree].base = {{4.4, 4.4, 0}};
  table[ring].base = {{3.6, 10, 8.4}};
  table[tree].nvlink[ll] = 0.52;
  table[ring].nvlink[ll] = 0.47;
  table[ring].network[simple] = 28;
  return table;
}

}  // namespace

TuningConstants tuning_constants(NcclVersion version, Generation generation, CpuVendor cpu, int islands) {
  const Caps caps = caps_of(version, generation);
  const std::size_t column = std::min(islands, 3) - 1;
  // Across the network, LL's flags are polled by the CPU.
  const ByIslands ll_caps = cpu == CpuVendor::amd ? ByIslands{caps.ll, 22.5, 19} : ByIslands{caps.ll, 39, 20.4};
  return {.latencies = latencies_of(version),
          .ll_cap = ll_caps.at(column),
          .ring_ll128_cap = caps.ring_ll128.at(column),
          .tree_ll128_cap = caps.tree_ll128.at(column),
          .tree_cap = caps.tree.at(column),
          .nvls_tree_cap = caps.nvls_tree.at(column),
          .nvls_efficiency = generation == Generation::blackwell ? 0.74 : 0.85,
          .pat_efficiency = version.since(24) ? 0.75 : 0.85,
          .ring_plateau = generation == Generation::volta || !version.since(13) ? 1.9 : 1.4};
}

PerProtocol<double> network_tree_shares(Generation generation, int islands) {
  if (generation == Generation::cdna) return {{1, 1, 1}};
  const Caps caps = caps_of(newest_nccl, generation);
  const auto share = [&](const ByIslands& cap) {
    return std::min(1.0, cap.at(std::min(islands, 3) - 1) / cap.front());
  };
  // NCCL has no figures of its own for Volta's LL128.
  return {{1, share(generation == Generation::volta ? caps.tree : caps.tree_ll128), share(caps.tree)}};
}

double tree_correction(Protocol protocol, Bytes size) {
  constexpr int first_power = 6;
  // By the power of two at or below the size, from 64 B to 256 MiB.
  static constexpr PerProtocol<std::array<double, 23>> factors{{{
      {1, 1, 1, 1, .9, .8, .7, .7, .7, .7, .6, .5, .4, .4, .5, .6, .7, .8, .9, 1, 1, 1, 1},
      {1, 1, 1, 1, 1, .9, .8, .8, .8, .7, .6, .6, .6, .6, .6, .6, .8, .9, .9, .9, .9, 1, 1},
      {.9, .9, .9, .9, .9, .9, .9, .8, .7, .6, .6, .5, .5, .5, .5, .6, .7, .8, .7, .7, .8, .9, .9},
  }}};
  const int index = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(whole_bytes(size)))) - 1 - first_power;
  return index >= 0 && index < std::ssize(factors[protocol]) ? factors[protocol].at(index) : 1;
}

}  // namespace ringside
