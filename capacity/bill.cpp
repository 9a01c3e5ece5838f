#include "capacity/bill.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

namespace ringside {
namespace {

std::int64_t switches_for(std::int64_t ports, int ports_each) { return (ports + ports_each - 1) / ports_each; }

/// Counts the switches and cables below the top tier of a non-blocking fat tree with this many end ports.
void add_lower_tiers(std::int64_t ports, Bill& bill) {
  const int half = bill.switch_ports / 2;
  for (std::int64_t reach = bill.switch_ports; reach < ports; reach *= half) {
    bill.counts[PartKind::network_switch] += switches_for(ports, half);
    bill.counts[PartKind::cable] += ports;
  }
}

void add_clos(std::int64_t ports, Bill& bill) {
  add_lower_tiers(ports, bill);
  bill.counts[PartKind::network_switch] += switches_for(ports, bill.switch_ports);
}

void count_fabric(const Cluster& cluster, const Network& network, Bill& bill) {
  const Wiring& wiring = network.fabric->wiring();
  const std::int64_t nics = bill.counts[PartKind::nic];
  bill.counts[PartKind::cable] = nics;
  // A network that was left at its default has no wiring of its own to count.
  if (wiring.switches.front().kind == DeviceKind::rail_switch && !wiring.links.empty()) {
    add_clos(nics, bill);
    return;
  }
  std::vector<std::int64_t> ports(wiring.switches.size());
  for (int host = 0; host < cluster.nodes; ++host) {
    for (int nic = 0; nic < network.nics_per_node; ++nic) ++ports[network.fabric->socket(host, nic).edge];
  }
  for (const Link& link : wiring.links) {
    if (link.is_trunk) continue;
    // One link of a tree stands for many cables.
    const bool is_sum = network.fabric->is_searched() && !network.fabric->lists_cables();
    const std::int64_t cables = is_sum ? std::llround(link.line_rate / network.nic_rate) : 1;
    ports[link.from] += cables;
    if (link.from < link.to) bill.counts[PartKind::cable] += cables;
  }
  std::map<DeviceKind, std::int64_t> shared_ports;
  for (std::size_t id = 0; id < ports.size(); ++id) {
    const DeviceKind kind = wiring.switches[id].kind;
    if (kind == DeviceKind::spine_switch || kind == DeviceKind::core_switch) {
      add_lower_tiers(ports[id], bill);
      shared_ports[kind] += ports[id];
    } else {
      add_clos(ports[id], bill);
    }
  }
  for (const auto& [kind, count] : shared_ports)
    bill.counts[PartKind::network_switch] += switches_for(count, bill.switch_ports);
}

void set_price(const Price& price, PartKind part_kind, const Cluster& cluster, Bill& bill, Warnings& warnings) {
  const Bandwidth rate = cluster.network ? cluster.network->nic_rate : Bandwidth{};
  bill.prices[part_kind] = price.flat;
  for (const PriceTier& quote : price.quotes) {
    const bool is_this_gpu =
        quote.gpu == cluster.host.name && quote.memory.value_or(cluster.host.memory) == cluster.host.memory;
    if (is_priced_by_gpu(part_kind) ? is_this_gpu : quote.rate == rate) bill.prices[part_kind] = quote.amount;
  }
  if (bill.prices[part_kind] || bill.counts[part_kind] == 0) return;
  bill.lacks_a_price = true;
  warnings.add(price.origin.place,
               fmt::format("{} has no price for \"{}\", so such designs have no cost; add one", price.origin.name,
                           is_priced_by_gpu(part_kind) ? cluster.host.name
                                                       : fmt::format("{:g} Gb/s", 8 * in_gigabytes_per_second(rate))));
}

}  // namespace

std::optional<Money> Bill::cost() const {
  std::optional<Money> sum;
  for (const PartKind part_kind : part_kind_names.values()) {
    if (const auto price = prices[part_kind])
      sum = sum.value_or(Money{}) + *price * static_cast<double>(counts[part_kind]);
  }
  return lacks_a_price ? std::nullopt : sum;
}

Bill bill_of(const Cluster& cluster, const Prices& prices, Warnings& warnings) {
  const std::int64_t nodes = cluster.nodes;
  Bill bill{.counts = {{nodes * cluster.host.gpus_per_node, nodes, nodes * cluster.nics_per_node()}},
            .switch_ports = prices.switch_ports,
            .currency = prices.currency};
  if (cluster.network) count_fabric(cluster, *cluster.network, bill);
  for (const PartKind part_kind : part_kind_names.values()) {
    if (const std::optional<Price>& price = prices.parts[part_kind])
      set_price(*price, part_kind, cluster, bill, warnings);
  }
  return bill;
}

}  // namespace ringside
