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

/// A figure that is given for other hardware only leaves the design without a cost.
template <class Amount>
std::optional<Amount> figure_for(const std::optional<ByHardware<Amount>>& figure, PartKind part_kind,
                                 const Cluster& cluster, Bill& bill, Warnings& warnings) {
  if (!figure) return std::nullopt;
  const std::optional<Amount> found = figure->on(cluster);
  if (found || bill.counts[part_kind] == 0) return found;
  bill.lacks_a_price = true;
  const Bandwidth rate = cluster.network ? cluster.network->nic_rate : Bandwidth{};
  warnings.add(figure->origin.place,
               fmt::format("{} has no figure for \"{}\", so such designs have no cost; add one", figure->origin.name,
                           is_priced_by_gpu(part_kind) ? cluster.host.name
                                                       : fmt::format("{:g} Gb/s", 8 * in_gigabytes_per_second(rate))));
  return std::nullopt;
}

void add_operation(const Operation& operation, const Cluster& cluster, Bill& bill, Warnings& warnings) {
  bill.lifetime = operation.lifetime;
  const auto of_node = figure_for(operation.node_power, PartKind::node, cluster, bill, warnings);
  const auto of_switch = figure_for(operation.switch_power, PartKind::network_switch, cluster, bill, warnings);
  if (!of_node) return;
  const auto count = [&](PartKind part_kind) { return static_cast<double>(bill.counts[part_kind]); };
  const Power power =
      (*of_node * count(PartKind::node) + of_switch.value_or(Power{}) * count(PartKind::network_switch)) *
      operation.pue;
  bill.power = power;
  bill.electricity = operation.kwh_price * (power / kilowatt) * (operation.lifetime.value_or(Seconds{}) / hour);
}

}  // namespace

std::optional<Money> Bill::purchase() const {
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
  for (const PartKind part_kind : part_kind_names.values())
    bill.prices[part_kind] = figure_for(prices.parts[part_kind], part_kind, cluster, bill, warnings);
  add_operation(prices.operation, cluster, bill, warnings);
  return bill;
}

}  // namespace ringside
