#pragma once

// An extended generalised fat tree (Öhring et al., 1995). A route climbs to the lowest block that holds both ends.

#include "topology/fabric/fabric.hpp"

namespace ringside {

/// One tier of switches, from the leaves up. A block is a leaf or a pod: switches that serve the same nodes.
struct FatTreeTier {
  int nodes = 1;    ///< in a block
  int parents = 1;  ///< the switches above each of its switches
  int lanes = 1;    ///< parallel cables to each parent
  Bandwidth cable_rate;
};

struct FatTreeShape {
  int nodes = 1;
  int rails = 1;                   ///< leaves that share a node's NICs: all of its NICs, or 1 for top-of-rack
  bool rails_apart = false;        ///< each has a tree of its own
  bool merged = false;             ///< a rail's switches are one non-blocking vertex
  std::vector<FatTreeTier> tiers;  ///< the last one serves all nodes, and has no parents
};

class FatTree final : public Fabric {
 public:
  FatTree(FatTreeShape shape, std::string description);

  [[nodiscard]] NicPort socket(int host, int nic) const override;
  void route(DeviceId from, DeviceId to, PathHash hash, double weight, std::vector<LinkShare>& links) const override;
  void load(const AllPairsDemand& demand, std::span<double> links) const override;

 private:
  struct Block {
    int parent = 0;
    LinkId first_cable = 0;
    LinkId trunk = 0;
  };

  [[nodiscard]] int planes(std::size_t tier) const { return tier == 0 || shape_.rails_apart ? shape_.rails : 1; }
  [[nodiscard]] int block_count(std::size_t tier) const;
  DeviceId add_switches(std::size_t tier, int width);
  void wire_upward(std::size_t tier, int width, DeviceId first, DeviceId first_above);

  FatTreeShape shape_;
  std::vector<std::vector<Block>> blocks_;  ///< of each tier but the last
};

}  // namespace ringside
