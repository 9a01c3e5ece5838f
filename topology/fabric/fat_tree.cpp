#include "topology/fabric/fat_tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/hashing.hpp"
#include "topology/fabric/designs.hpp"

namespace ringside {

FatTree::FatTree(FatTreeShape shape, std::string description) : shape_{std::move(shape)} {
  description_ = std::move(description);
  int width = 1;
  DeviceId first = add_switches(0, width);
  for (std::size_t tier = 0; tier + 1 < shape_.tiers.size(); ++tier) {
    const int width_above = width * shape_.tiers[tier].parents;
    const DeviceId first_above = add_switches(tier + 1, width_above);
    wire_upward(tier, width, first, first_above);
    width = width_above;
    first = first_above;
  }
}

int FatTree::block_count(std::size_t tier) const {
  return divide_up(shape_.nodes, shape_.tiers[tier].nodes) * planes(tier);
}

DeviceId FatTree::add_switches(std::size_t tier, int width) {
  DeviceKind kind = tier == 1 ? DeviceKind::spine_switch : DeviceKind::core_switch;
  if (tier == 0) kind = shape_.merged ? DeviceKind::rail_switch : DeviceKind::leaf_switch;
  std::vector<Device>& switches = wiring_.switches;
  const auto first = static_cast<DeviceId>(switches.size());
  const auto earlier = static_cast<int>(std::ranges::count(switches, kind, &Device::kind));
  for (int index = 0; index < block_count(tier) * width; ++index) switches.push_back({kind, no_host, earlier + index});
  return first;
}

void FatTree::wire_upward(std::size_t tier, int width, DeviceId first, DeviceId first_above) {
  const auto& [nodes, parents, lanes, rate] = shape_.tiers[tier];
  int earlier_pods = 0;
  for (std::size_t below = 1; below < tier; ++below) earlier_pods += block_count(below);
  wiring_.links.reserve(wiring_.links.size() + 2UL * block_count(tier) * (width * parents * lanes + 1));
  std::vector<Block>& blocks = blocks_.emplace_back(block_count(tier));
  for (int index = 0; index < std::ssize(blocks); ++index) {
    Block& block = blocks[index];
    const int first_node = index / planes(tier) * nodes;
    block.parent = first_node / shape_.tiers[tier + 1].nodes * planes(tier + 1) + index % planes(tier + 1);
    block.first_cable = static_cast<LinkId>(wiring_.links.size());
    for (int port = 0; port < width * parents; ++port) {
      for (int lane = 0; lane < lanes; ++lane) {
        block.trunk = wiring_.connect(first + index * width + port / parents,
                                      first_above + block.parent * width * parents + port, rate, lanes > 1 ? lane : -1);
      }
    }
    if (shape_.merged) continue;
    block.trunk = wiring_.bundle(width * parents * lanes,
                                 fmt::format("{}{}/uplinks", tier == 0 ? "leaf" : "pod", earlier_pods + index));
  }
}

NicPort FatTree::socket(int host, int nic) const {
  return {host / shape_.tiers.front().nodes * shape_.rails + nic % shape_.rails};
}

void FatTree::route(DeviceId from, DeviceId to, PathHash hash, double weight, std::vector<LinkShare>& links) const {
  // The way down mirrors the way up: at each tier it passes the same switch of the other block.
  int port = 0;
  for (std::size_t tier = 0; from != to; ++tier) {
    const Block& up = blocks_.at(tier)[from];
    const Block& down = blocks_[tier][to];
    if (hash) {
      const FatTreeTier& cabling = shape_.tiers[tier];
      const auto choose = [&](int count) { return pick(*(hash = mixed(hash.value_or(0), tier)), count); };
      port = port * cabling.parents + choose(cabling.parents);
      links.emplace_back(up.first_cable + 2 * (port * cabling.lanes + choose(cabling.lanes)), weight);
      links.emplace_back(reversed(down.first_cable + 2 * (port * cabling.lanes + choose(cabling.lanes))), weight);
    } else {
      links.emplace_back(up.trunk, weight);
      links.emplace_back(reversed(down.trunk), weight);
    }
    from = up.parent;
    to = down.parent;
  }
}

void FatTree::load(const AllPairsDemand& demand, std::span<double> links) const {
  struct Traffic {
    double sent = 0;
    double received = 0;
  };
  Traffic all;
  std::vector<Traffic> inside(block_count(0));
  for (std::size_t leaf = 0; leaf < inside.size(); ++leaf) {
    inside[leaf] = {demand.sent[leaf], demand.received[leaf]};
    all = {all.sent + demand.sent[leaf], all.received + demand.received[leaf]};
  }
  for (std::size_t tier = 0; tier < blocks_.size(); ++tier) {
    std::vector<Traffic> above(block_count(tier + 1));
    for (std::size_t index = 0; index < inside.size(); ++index) {
      const Block& block = blocks_[tier][index];
      const auto [sent, received] = inside[index];
      links[block.trunk] += sent * (all.received - received);
      links[reversed(block.trunk)] += (all.sent - sent) * received;
      above[block.parent].sent += sent;
      above[block.parent].received += received;
    }
    inside = std::move(above);
  }
}

}  // namespace ringside
