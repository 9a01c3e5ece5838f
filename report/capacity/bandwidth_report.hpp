#pragma once

#include "capacity/bandwidth_study.hpp"
#include "core/document.hpp"

namespace ringside {

/// The tables and the page of a sweep without a workload.
[[nodiscard]] Document bandwidth_report(std::span<const Variation> variations,
                                        std::span<const BandwidthDesign> designs);

}  // namespace ringside
