#include "config/network.hpp"

#include <fmt/core.h>

#include <limits>

#include "topology/cluster.hpp"

namespace ringside {
namespace {

constexpr int most_seeds = 1000;
constexpr double most_oversubscription = 1024;
constexpr Seconds longest_delay{10};

FabricKind read_fabric_kind(const Setting& table) {
  const Setting* setting = table.find("topology");
  if (setting == nullptr && table.find("tree") != nullptr) return FabricKind::tree;
  if (setting == nullptr) return table.find("links") != nullptr ? FabricKind::listed : FabricKind::rail_optimised;
  const std::string word = normalized_name(setting->text());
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

std::optional<EcmpHashing> read_hashing(const Setting& table, Warnings& warnings) {
  enum class Routing : std::uint8_t { adaptive, ecmp };
  constexpr Names<Routing, 2> routing_names{"routing", {"adaptive", "ecmp"}};
  const Setting* routing = table.find("routing");
  const bool hashed = routing != nullptr && routing->choice(routing_names) == Routing::ecmp;
  EcmpHashing hashing;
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

/// An oversubscription: 2, or "2:1".
double read_ratio(const Setting& setting) {
  const auto sides = split(setting.text(), ":");
  const auto side = [&](std::string_view text) {
    return TextValue{std::string{text}, setting.origin()}.real(1 / most_oversubscription, most_oversubscription);
  };
  return sides.size() == 2 ? side(sides[0]) / side(sides[1]) : side(setting.text());
}

template <class Read>
auto read_each(const Setting& list, Read read) {
  std::vector<decltype(read(list))> values;
  for (const Setting& item : list.items()) values.push_back(read(item));
  return list.given(std::move(values));
}

CableList read_cables(const Setting& entry) {
  entry.allow_only({"from", "to", "rate", "count", "latency"});
  CableList cables{entry.origin(), entry.require("from", "\"node[0-3]/nic0\"").names(),
                   entry.require("to", "\"leaf0\"").names()};
  if (const Setting* rate = entry.find("rate")) cables.rate = rate->bandwidth();
  if (const Setting* latency = entry.find("latency")) cables.delay = read_delay(*latency);
  if (const Setting* count = entry.find("count")) cables.count = count->integer(1, most_fabric_cables);
  return cables;
}

void read_required_keys(const Setting& table, FabricDescription& design) {
  if (design.kind == FabricKind::dragonfly) {
    design.nodes_per_switch = table.require("nodes_per_switch", "4").integer(1, most_gpus);
    design.switches_per_group = table.require("switches_per_group", "32").integer(1, most_gpus);
    design.links_between_groups = table.require("links_between_groups", "2").integer(1, most_fabric_cables);
  } else if (design.kind == FabricKind::torus) {
    design.dimensions = read_each(table.require("dimensions", "[4, 4, 4]"),
                                  [](const Setting& side) { return side.integer(2, most_gpus); });
  } else if (design.kind == FabricKind::listed) {
    design.links = read_each(table.require("links", R"([{ from = "node[0-3]/nic0", to = "leaf0" }])"), read_cables);
  } else if (design.kind == FabricKind::tree) {
    const Setting& tree = table.require("tree", R"({ leaf0 = "node[0-3]", leaf1 = "node[4-7]", top = "leaf[0-1]" })");
    design.tree.origin = tree.origin();
    for (const Setting& entry : tree.entries()) design.tree.value.push_back({entry.key, entry.names()});
  }
}

}  // namespace

Seconds read_delay(const Setting& setting) {
  const Seconds delay = setting.duration();
  if (delay > longest_delay)
    setting.refuse(fmt::format("is '{}'; give up to {:g} s", setting.text(), longest_delay.value()));
  return delay;
}

Network read_network(const Setting& table, Warnings& warnings) {
  table.allow_only(network_keys);
  Network network;
  const Setting& kind = table.require("kind", "\"ib\"");
  network.kind = normalized_name(kind.text()) == "infiniband" ? NetworkKind::ib : kind.choice(network_names);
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
  return network;
}

FabricDescription read_fabric(const Setting& table) {
  FabricDescription design{table.origin(), read_fabric_kind(table)};
  refuse_foreign_keys(table, design.kind);
  const auto count = [](const Setting& item) { return item.given(item.integer(1, most_gpus)); };
  if (const Setting* key = table.find("link_rate")) design.link_rate = key->bandwidth();
  if (const Setting* key = table.find("nodes_per_leaf")) design.nodes_per_leaf = count(*key).value;
  if (const Setting* key = table.find("nodes_per_pod")) design.nodes_per_pod = read_each(*key, count);
  if (const Setting* key = table.find("oversubscription")) design.oversubscription = read_each(*key, read_ratio);
  if (const Setting* key = table.find("spines")) design.spines = read_each(*key, count);
  if (const Setting* key = table.find("nodes_per_switch")) design.nodes_per_switch = count(*key).value;
  if (const Setting* key = table.find("switches"))
    design.switches = read_each(*key, [](const Setting& item) { return item.names(); }).value;
  read_required_keys(table, design);
  return design;
}

}  // namespace ringside
