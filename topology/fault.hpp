#pragma once

#include "core/setting.hpp"
#include "topology/topology.hpp"

namespace ringside {

/// Slows the links that a scenario's [[fault]] tables name.
[[nodiscard]] Topology with_faults(const Topology& healthy, const Setting& faults);

}  // namespace ringside
