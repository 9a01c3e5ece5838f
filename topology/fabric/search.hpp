#pragma once

// Shortest paths over a fabric's live cables, for fabrics without a routing rule and for the ways round dead links.

#include <memory>
#include <mutex>

#include "topology/fabric/fabric.hpp"

namespace ringside {

/// At each switch, unhashed traffic divides among the next hops in proportion to their rates. Link ids are those of the
/// Topology. Safe to share among threads.
///
/// Switches with the same neighbours, such as the leaves of a pod, are twins: all other switches are as far from one as
/// from another. One search serves them all, which keeps a tree or a Clos about linear in its links.
class FabricSearch {
 public:
  explicit FabricSearch(const Topology& topology);
  FabricSearch(const FabricSearch&) = delete;
  FabricSearch& operator=(const FabricSearch&) = delete;
  ~FabricSearch();

  /// Appends the links between two switches that are joined.
  void route(DeviceId from, DeviceId to, PathHash hash, double weight, std::vector<LinkShare>& links) const;
  /// Takes time in proportion to sets of twins times links. `links` is indexed as in the Wiring.
  void load(const AllPairsDemand& demand, std::span<double> links) const;

 private:
  struct Graph;
  struct Distances {
    std::vector<int> hops;        ///< to any one of some twins, from each switch; the other twins have 2
    std::vector<DeviceId> order;  ///< the switches that reach it, nearest first
  };
  struct CachedHops {
    std::once_flag once;
    std::vector<int> hops;
  };

  [[nodiscard]] Distances search(std::span<const DeviceId> twins) const;
  /// The links that lead nearer to the target, with shares that add up to 1. Requires that it is 2 hops away or more.
  void next_hops(DeviceId from, std::span<const int> hops, std::vector<LinkShare>& next) const;
  /// The same for the cables to a neighbour.
  void last_hops(DeviceId from, DeviceId to, std::vector<LinkShare>& next) const;
  void load_twins(std::span<const DeviceId> twins, const AllPairsDemand& demand, std::span<double> links) const;

  std::unique_ptr<const Graph> graph_;
  std::vector<std::vector<DeviceId>> twins_;
  std::vector<std::size_t> twins_of_;  ///< for each switch
  mutable std::vector<CachedHops> cached_hops_;
};

}  // namespace ringside
