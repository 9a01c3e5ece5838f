#include "model/nccl/link_assumptions.hpp"

#include <algorithm>
#include <array>

namespace ringside {
namespace {

// All rates in this file are NCCL's, in GB/s: the ladders are from src/graph/search.cc, and the link rates from its
// topology code. The lower rungs matter only on slow links.
constexpr auto older_local = std::to_array<double>({40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3});
constexpr auto older_network =
    std::to_array<double>({48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12});
constexpr auto hopper_local = std::to_array<double>({60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3});
constexpr auto hopper_network =
    std::to_array<double>({48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12});
constexpr auto blackwell_local = std::to_array<double>({90, 80, 70, 60, 50, 40, 30, 24, 20, 19, 18});
constexpr auto blackwell_network =
    std::to_array<double>({96, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12});

constexpr double pcie_share = gigabytes_per_second(12) / pcie_line_rate(oldest_pcie_gen, full_pcie_width);
/// RCCL's figure for one link, whatever its line rate.
constexpr Bandwidth xgmi_rate = gigabytes_per_second(48);
constexpr Bandwidth unlimited = gigabytes_per_second(5000);

}  // namespace

double LinkAssumptions::gpu_link_share() const {
  if (host_.generation == Generation::blackwell) return 40.1 / 50;
  return host_.generation == Generation::hopper && version_.since(19) ? 20.6 / 25 : 20.0 / 25;
}

Bandwidth LinkAssumptions::socket_rate() const {
  if (host_.cpu == CpuVendor::arm) return gigabytes_per_second(6);
  if (host_.cpu == CpuVendor::amd) return gigabytes_per_second(16);
  return gigabytes_per_second(host_.pcie_gen >= 5 && version_.since(26) ? 22 : 10);
}

Bandwidth LinkAssumptions::capacity(const Link& link) const {
  switch (link.link_class) {
    case LinkClass::pcie:
    case LinkClass::pcie_root: return link.line_rate * pcie_share;
    case LinkClass::xgmi: return xgmi_rate;
    case LinkClass::socket: return socket_rate();
    case LinkClass::memory: return unlimited;
    default: return link.line_rate * (joins_gpus(link.link_class) ? gpu_link_share() : 1);
  }
}

std::span<const double> LinkAssumptions::ladder(bool network) const {
  using Rates = std::span<const double>;
  if (host_.generation == Generation::blackwell) return network ? Rates{blackwell_network} : Rates{blackwell_local};
  if (host_.generation == Generation::hopper) return network ? Rates{hopper_network} : Rates{hopper_local};
  return network || host_.generation == Generation::cdna ? Rates{older_network} : Rates{older_local};
}

Bandwidth LinkAssumptions::round_down_to_ladder(Bandwidth limit, bool network) const {
  constexpr double slack = 1e-9;
  const auto rates = ladder(network);
  const auto rung =
      std::ranges::find_if(rates, [&](double rate) { return rate <= in_gigabytes_per_second(limit) + slack; });
  return gigabytes_per_second(rung != rates.end() ? *rung : rates.back());
}

}  // namespace ringside
