#include "model/nccl/link_assumptions.hpp"

#include <algorithm>
#include <array>
#include <span>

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
constexpr auto blackwell_local = std::to_array<double>({90, 80, 70, 60, 50, 45, 40, 30, 24, 20, 19, 18});
constexpr auto blackwell_network =
    std::to_array<double>({96, 86, 80, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12});

/// A rung that a later release added.
struct LateRung {
  Generation generation;
  bool network;
  double rate;
  NcclVersion release;
};
constexpr auto late_rungs = std::to_array<LateRung>({{Generation::hopper, false, 11, {21, 0}},
                                                     {Generation::hopper, true, 22, {21, 0}},
                                                     {Generation::blackwell, true, 96, {27, 6}},
                                                     {Generation::blackwell, true, 80, {29, 7}},
                                                     {Generation::blackwell, true, 86, {30, 0}},
                                                     {Generation::blackwell, false, 45, {29, 0}}});

std::span<const double> newest_ladder(Generation generation, bool network) {
  using Rates = std::span<const double>;
  if (generation == Generation::blackwell) return network ? Rates{blackwell_network} : Rates{blackwell_local};
  if (generation == Generation::hopper) return network ? Rates{hopper_network} : Rates{hopper_local};
  return network || generation == Generation::cdna ? Rates{older_network} : Rates{older_local};
}

constexpr double pcie_share = gigabytes_per_second(12) / pcie_line_rate(oldest_pcie_gen, full_pcie_width);
/// RCCL's figure for one link, whatever its line rate.
constexpr Bandwidth xgmi_rate = gigabytes_per_second(48);
constexpr Bandwidth unlimited = gigabytes_per_second(5000);

}  // namespace

double LinkAssumptions::gpu_link_share() const {
  if (host_.generation == Generation::blackwell) return 40.1 / 50;
  return host_.generation == Generation::hopper && version_.since(20) ? 20.6 / 25 : 20.0 / 25;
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
    case LinkClass::xgmi: return xgmi_rate * (link.line_rate / host_.link_rate);
    case LinkClass::socket: return socket_rate();
    case LinkClass::memory: return unlimited;
    default: return link.line_rate * (joins_gpus(link.link_class) ? gpu_link_share() : 1);
  }
}

std::vector<double> LinkAssumptions::ladder(bool network) const {
  const std::span<const double> newest = newest_ladder(host_.generation, network);
  std::vector rates(newest.begin(), newest.end());
  for (const LateRung& rung : late_rungs) {
    if (rung.generation == host_.generation && rung.network == network && version_ < rung.release)
      std::erase(rates, rung.rate);
  }
  return rates;
}

Bandwidth LinkAssumptions::raise_to_twice(Bandwidth rate, Bandwidth limit, bool network) const {
  const std::vector<double> rates = ladder(network);
  const auto enough = std::ranges::find_if(rates.rbegin(), rates.rend(),
                                           [&](double rung) { return gigabytes_per_second(rung) >= 2 * rate; });
  if (enough != rates.rend()) limit = std::min(limit, gigabytes_per_second(*enough));
  return std::max(rate, round_down_to_ladder(limit, network));
}

Bandwidth LinkAssumptions::all_gpu_links() const {
  if (host_.intra == GpuInterconnect::pcie || host_.intra == GpuInterconnect::xgmi) return unlimited;
  return host_.link_rate * host_.links * gpu_link_share();
}

Bandwidth LinkAssumptions::round_down_to_ladder(Bandwidth limit, bool network) const {
  constexpr double slack = 1e-9;
  const auto rates = ladder(network);
  const auto rung =
      std::ranges::find_if(rates, [&](double rate) { return rate <= in_gigabytes_per_second(limit) + slack; });
  return gigabytes_per_second(rung != rates.end() ? *rung : rates.back());
}

}  // namespace ringside
