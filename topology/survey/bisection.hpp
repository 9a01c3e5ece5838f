#pragma once

// Bisection bandwidth: the maximum flow one way between two fixed halves, at line rates reduced by any faults.

#include <optional>

#include "topology/topology.hpp"

namespace ringside {

/// Between the first half of the hosts and the second, over the network. Nothing without one, or for one host.
[[nodiscard]] std::optional<Bandwidth> network_bisection(const Topology& topology);
/// Between the first half of host 0's GPUs and the second: over their own links, or if those do not join them, PCIe.
[[nodiscard]] std::optional<Bandwidth> host_bisection(const Topology& topology);

}  // namespace ringside
