#pragma once

// The kinds of GPU, GPU interconnect, network and CPU that the model tells apart, and PCIe's line rates.

#include <cstdint>

#include "core/names.hpp"
#include "core/units.hpp"

namespace ringside {

/// GPUs of a generation share their model parameters. As in NCCL's tuning, Turing counts as volta and Ada as ampere.
enum class Generation : std::uint8_t { volta, ampere, hopper, blackwell, cdna };
inline constexpr Names<Generation, 5> generation_names{"generation",
                                                       {"volta", "ampere", "hopper", "blackwell", "cdna"}};
template <class Item>
using PerGeneration = EnumArray<Generation, Item, generation_names.words.size()>;

/// Whether the NVSwitch that goes with a generation can reduce and multicast.
[[nodiscard]] constexpr bool has_multicast(Generation generation) {
  return generation == Generation::hopper || generation == Generation::blackwell;
}

/// Floating-point operations, and those of a second.
using Flops = Quantity<struct WorkDimension>;
using FlopRate = Quantity<struct WorkRateDimension>;
constexpr Seconds operator/(Flops work, FlopRate rate) { return Seconds{work.value() / rate.value()}; }
constexpr FlopRate teraflops(double count) { return FlopRate{count * 1e12}; }

/// How the GPUs of a host are joined.
enum class GpuInterconnect : std::uint8_t { nvswitch, nvlink_mesh, nvlink_bridge, pcie, xgmi };
inline constexpr Names<GpuInterconnect, 5> intra_names{"intra",
                                                       {"nvswitch", "nvlink-mesh", "nvlink-bridge", "pcie", "xgmi"}};

enum class NetworkKind : std::uint8_t { ib, roce, efa, slingshot, tcpx, tcp };
inline constexpr Names<NetworkKind, 6> network_names{"network kind", {"ib", "roce", "efa", "slingshot", "tcpx", "tcp"}};

/// Whether NCCL's own RDMA transport, which the NCCL_IB_ variables govern, drives a network.
[[nodiscard]] constexpr bool uses_verbs(NetworkKind kind) {
  return kind == NetworkKind::ib || kind == NetworkKind::roce;
}

enum class CpuVendor : std::uint8_t { intel, amd, arm };
inline constexpr Names<CpuVendor, 3> cpu_names{"cpu", {"intel", "amd", "arm"}};

inline constexpr int oldest_pcie_gen = 3;
inline constexpr int newest_pcie_gen = 6;
inline constexpr int full_pcie_width = 16;

/// Generation 3 is 8 GT/s a lane with 128b/130b coding, and each later one doubles it. The first two have 8b/10b.
[[nodiscard]] constexpr Bandwidth pcie_line_rate(int generation, int lanes) {
  if (generation < oldest_pcie_gen) return gigabytes_per_second(0.25) * generation * lanes;
  return gigabytes_per_second(128.0 / 130) * lanes * (1 << (generation - oldest_pcie_gen));
}

}  // namespace ringside
