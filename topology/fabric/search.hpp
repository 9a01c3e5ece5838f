#pragma once

#include <mutex>

#include "topology/fabric/fabric.hpp"

namespace ringside {

/// Shortest paths over a fabric's live cables. At each switch, unhashed traffic divides among the next hops in
/// proportion to their rates. Links count as in the topology, which must outlive it. Safe to share among threads.
class FabricSearch {
 public:
  explicit FabricSearch(const Topology& topology);

  /// Appends the links between two switches that are joined.
  void route(DeviceId from, DeviceId to, PathHash hash, double weight, std::vector<LinkShare>& links) const;
  /// Takes time in proportion to switches times links. `links` count as in the wiring.
  void load(const AllPairsDemand& demand, std::span<double> links) const;

 private:
  struct Distances {
    std::vector<int> hops;        ///< to the target, from each switch
    std::vector<DeviceId> order;  ///< the switches that reach it, nearest first
  };
  struct Remembered {
    std::once_flag once;
    std::vector<int> hops;
  };

  [[nodiscard]] Distances search(DeviceId target) const;
  /// The links that lead nearer to the target, with shares that add up to 1.
  void next_hops(DeviceId from, std::span<const int> hops, std::vector<LinkShare>& next) const;

  const Topology& topology_;
  std::vector<std::vector<LinkId>> live_links_;  ///< from each switch
  mutable std::vector<Remembered> remembered_;
};

}  // namespace ringside
