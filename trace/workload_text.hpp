#pragma once

// Writes a traced job's calls as the [workload] of a scenario.

#include "trace/analysis.hpp"

namespace ringside {

/// Those of the rank that moves the most. Warns of the calls that cannot be written.
[[nodiscard]] std::string workload_text(const TraceAnalysis& analysis, Warnings& warnings);

}  // namespace ringside
