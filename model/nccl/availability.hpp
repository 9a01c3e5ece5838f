#pragma once

// Which algorithms and protocols NCCL considers for a job, given the hardware, its release and its settings.

#include <optional>
#include <string_view>

#include "core/job.hpp"
#include "model/nccl/graphs.hpp"

namespace ringside {

/// An Obstacle is the reason why an algorithm is ruled out, if it is. The arguments must outlive this object.
class Availability {
 public:
  using Obstacle = std::optional<std::string_view>;

  Availability(const NcclGraphs& graphs, const NcclSettings& settings, const Cluster& cluster, const Job& job,
               Collective collective)
      : graphs_{graphs}, settings_{settings}, cluster_{cluster}, job_{job}, collective_{collective} {}

  /// What the hardware or the collective rules out.
  [[nodiscard]] Obstacle impossible(Algorithm algorithm) const;
  /// What NCCL rules out besides, by its release or its settings other than NCCL_ALGO.
  [[nodiscard]] Obstacle excluded_by_nccl(Algorithm algorithm) const;
  /// Whether NCCL_PROTO, or else NCCL's own caution about LL128, allows a protocol.
  [[nodiscard]] bool allows(Protocol protocol) const;

 private:
  [[nodiscard]] NcclVersion first_release(Algorithm algorithm) const;
  [[nodiscard]] Obstacle nvls_obstacle(Algorithm algorithm) const;
  [[nodiscard]] Obstacle collnet_obstacle() const;
  [[nodiscard]] bool crosses_network() const { return graphs_.layout.island_count() > 1; }

  const NcclGraphs& graphs_;
  const NcclSettings& settings_;
  const Cluster& cluster_;
  const Job& job_;
  Collective collective_;
};

/// Only Ring and Tree have kernels for LL and LL128.
[[nodiscard]] constexpr bool has_kernel(Option option) {
  return option.protocol == Protocol::simple || option.algorithm == Algorithm::ring ||
         option.algorithm == Algorithm::tree;
}

}  // namespace ringside
