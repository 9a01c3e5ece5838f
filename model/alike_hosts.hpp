#pragma once

// Tells which lists of hosts look the same to a job, so that one model can serve thousands of runs on pairs of hosts.

#include <map>
#include <span>

#include "model/cluster_model.hpp"

namespace ringside {

/// Lists are alike if their hosts, and the routes between those, have the same links with the same rates and faults.
class AlikeHosts {
 public:
  explicit AlikeHosts(SharedCluster cluster) : cluster_{std::move(cluster)} {}

  /// The first list that was seen and gives the same predictions. A list stands for itself under hashed routing, with
  /// a dead or missing link, and where it spans so many switches that comparing costs more than modelling.
  [[nodiscard]] std::vector<int> first_like(std::vector<int> hosts);

 private:
  using Features = std::vector<double>;

  /// The same number for switches with the same cables to the same neighbours.
  [[nodiscard]] int cabling_of(DeviceId edge);
  /// The same number for sets of switches with like routes between them.
  [[nodiscard]] int routes_between(std::span<const DeviceId> edges);

  SharedCluster cluster_;
  std::map<DeviceId, int> cabling_by_switch_;
  std::map<Features, int> cablings_;
  std::map<std::vector<int>, int> routes_by_cablings_;
  std::map<Features, int> routes_;
  std::map<Features, std::vector<int>> first_;
};

}  // namespace ringside
