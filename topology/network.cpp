#include "topology/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "topology/fabric/designs.hpp"

namespace ringside {
namespace {

constexpr int most_seeds = 1000;
constexpr double most_oversubscription = 1024;
constexpr Seconds longest_delay{10};

FabricKind read_fabric_kind(const Setting& table) {
  const Setting* setting = table.find("topology");
  if (setting == nullptr && table.find("tree") != nullptr) return FabricKind::tree;
  if (setting == nullptr) return table.find("links") != nullptr ? FabricKind::listed : FabricKind::rail_optimised;
  const std::string word = folded(setting->text());
  if (word == "railoptimized" || word == "rail") return FabricKind::rail_optimised;
  if (word == "fattree")
    setting->refuse(R"(does not say how NICs reach the leaves; use "rail-optimised" or "top-of-rack")");
  return word == "tor" ? FabricKind::top_of_rack : setting->choice(fabric_names);
}

void refuse_foreign_keys(const Setting& table, FabricKind kind) {
  using enum FabricKind;
  const auto only = [&](bool applies, std::string_view home, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
      if (const Setting* setting = table.find(key); setting != nullptr && !applies) {
        setting->refuse(
            fmt::format("describes {}, and topology is \"{}\"; change one of them", home, fabric_names[kind]));
      }
    }
  };
  only(kind <= rail_only, "a fat tree", {"nodes_per_leaf", "nodes_per_pod", "spines"});
  only(kind <= rail_only || kind == tree, "a fat tree", {"oversubscription"});
  only(kind == tree, "a tree of named switches", {"tree"});
  only(kind != tree, "single cables", {"link_rate"});
  only(kind == dragonfly, "a dragonfly", {"switches_per_group", "links_between_groups"});
  only(kind > rail_only && kind < listed, "a dragonfly, a torus or a hypercube", {"nodes_per_switch"});
  only(kind == torus, "a torus", {"dimensions"});
  only(kind == listed, "an explicit fabric", {"switches", "links"});
}

std::shared_ptr<const Fabric> read_fabric(const Setting& table, int nodes, const HostNames& names,
                                          const Network& network, Warnings& warnings) {
  const Setting* rate = table.find("link_rate");
  const FabricRequest request{table,
                              read_fabric_kind(table),
                              nodes,
                              network.nics_per_node,
                              network.nic_rate,
                              rate != nullptr ? rate->bandwidth() : network.nic_rate,
                              network.hashing.has_value(),
                              names};
  refuse_foreign_keys(table, request.kind);
  if (request.hashed && request.kind == FabricKind::tree)
    warnings.add(table.place, "a tree does not say how many cables it has, so hashed routes cannot collide on them");
  switch (request.kind) {
    case FabricKind::dragonfly: return read_dragonfly(request);
    case FabricKind::hypercube:
    case FabricKind::torus: return read_torus(request);
    case FabricKind::listed: return read_listed_fabric(request);
    case FabricKind::tree: return read_switch_tree(request);
    default: return read_fat_tree(request, warnings);
  }
}

std::optional<Hashing> read_hashing(const Setting& table, Warnings& warnings) {
  enum class Routing : std::uint8_t { adaptive, ecmp };
  constexpr Names<Routing, 2> routing_names{"routing", {"adaptive", "ecmp"}};
  const Setting* routing = table.find("routing");
  const bool hashed = routing != nullptr && routing->choice(routing_names) == Routing::ecmp;
  Hashing hashing;
  const auto read = [&](std::string_view key, int& value, int least, int most) {
    const Setting* setting = table.find(key);
    if (setting == nullptr) return;
    value = setting->integer(least, most);
    if (!hashed) warnings.add(setting->place, fmt::format(R"({} has no effect unless routing is "ecmp")", key));
  };
  read("seed", hashing.seed, 0, std::numeric_limits<int>::max() - most_seeds);
  read("seeds", hashing.seeds, 1, most_seeds);
  read("queue_pairs", hashing.queue_pairs, 1, most_queue_pairs);
  return hashed ? std::optional{hashing} : std::nullopt;
}

}  // namespace

void FabricRequest::check_cables(double cables) const {
  if (cables <= most_fabric_cables) return;
  table.refuse(
      fmt::format("needs over {} cables between switches; check its counts and link_rate", most_fabric_cables));
}

double read_ratio(const Setting& setting) {
  const auto sides = split(setting.text(), ":");
  const auto side = [&](std::string_view text) {
    Setting number = setting;
    number.spelling = text;
    return number.real(1 / most_oversubscription, most_oversubscription);
  };
  return sides.size() == 2 ? side(sides[0]) / side(sides[1]) : side(setting.text());
}

void check_switch_name(const std::string& name, const Setting& origin, const HostNames& hosts) {
  if (name.find_first_of("/#") != std::string::npos || hosts.find(name))
    origin.refuse(fmt::format("has '{}'; a switch's name must not be a node's, or hold '/' or '#'", name));
}

Seconds read_delay(const Setting& setting) {
  const Seconds delay = setting.duration();
  if (delay > longest_delay)
    setting.refuse(fmt::format("is '{}'; give up to {:g} s", setting.text(), longest_delay.value()));
  return delay;
}

Network read_network(const Setting& table, int nodes, const HostNames& names, Warnings& warnings) {
  table.allow_only(network_keys);
  Network network;
  const Setting& kind = table.require("kind", "\"ib\"");
  network.kind = folded(kind.text()) == "infiniband" ? NetworkKind::ib : kind.choice(network_names);
  network.nics_per_node = table.require("nics_per_node", "8").integer(1, most_nics_per_node);
  const Setting& rate = table.require("nic_rate", "\"400 Gb/s\"");
  network.nic_rate = rate.bandwidth();
  if (network.nic_rate > pcie_line_rate(newest_pcie_gen, full_pcie_width)) {
    warnings.add(rate.place,
                 fmt::format("'{}' is {:g} Gb/s, more than a PCIe slot carries; Gb/s is bits and GB/s is bytes",
                             rate.text(), 8 * in_gigabytes_per_second(network.nic_rate)));
  }
  network.sharp = network.kind == NetworkKind::ib;
  if (const Setting* sharp = table.find("sharp")) network.sharp = sharp->boolean();
  if (const Setting* ports = table.find("nic_names")) {
    for (const Setting& name : ports->items()) network.nic_names.push_back(name.text());
    const Setting* count = table.find("nics_per_node");
    const bool is_overridden = count != nullptr && count->place.source != ports->place.source && ports->place.line > 0;
    if (std::ssize(network.nic_names) != network.nics_per_node && is_overridden) {
      network.nic_names.clear();
    } else if (std::ssize(network.nic_names) != network.nics_per_node) {
      ports->refuse(fmt::format("has {}; give one for each of the {}", counted(std::ssize(network.nic_names), "name"),
                                counted(network.nics_per_node, "NIC")));
    }
  }
  network.hashing = read_hashing(table, warnings);
  network.fabric = read_fabric(table, nodes, names, network, warnings);
  return network;
}

}  // namespace ringside
