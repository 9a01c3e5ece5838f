#pragma once

// The tables and charts of `capacity` without a workload.

#include "capacity/bandwidth_study.hpp"
#include "core/document.hpp"

namespace ringside {

[[nodiscard]] Document bandwidth_report(std::span<const Variation> variations,
                                        std::span<const BandwidthDesign> designs);

}  // namespace ringside
