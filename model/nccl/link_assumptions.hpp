#pragma once

// The link rates that NCCL's search assumes, and its ladder: the fixed list of per-channel rates that it tries. These
// are NCCL's constants, not measurements: they decide the channels and the algorithm, never the predicted time.

#include <vector>

#include "model/nccl/version.hpp"
#include "topology/gpu_catalog.hpp"
#include "topology/topology.hpp"

namespace ringside {

class LinkAssumptions {
 public:
  LinkAssumptions(const GpuPreset& host, NcclVersion version) : host_{host}, version_{version} {}

  /// NCCL does not see faults, so this follows the line rate.
  [[nodiscard]] Bandwidth capacity(const Link& link) const;
  /// In GB/s, from the highest down.
  [[nodiscard]] std::vector<double> ladder(bool network) const;
  /// The highest rate of the ladder that is at most `limit`, or else the lowest.
  [[nodiscard]] Bandwidth round_down_to_ladder(Bandwidth limit, bool network) const;
  /// Climbs the ladder from `rate` until it has doubled, as far as `limit` allows.
  [[nodiscard]] Bandwidth raise_to_twice(Bandwidth rate, Bandwidth limit, bool network) const;
  /// The capacity of a GPU's NVLinks together. The search ends with the first rings that carry as much.
  [[nodiscard]] Bandwidth all_gpu_links() const;
  [[nodiscard]] NcclVersion version() const { return version_; }

 private:
  [[nodiscard]] double gpu_link_share() const;
  [[nodiscard]] Bandwidth socket_rate() const;

  const GpuPreset& host_;
  NcclVersion version_;
};

}  // namespace ringside
