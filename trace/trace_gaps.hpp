#pragma once

// What keeps a trace from a pass, and what a pass does not cover.

#include "trace/analysis.hpp"

namespace ringside {

/// Adds the findings about the traces themselves, those that prevent a verdict first.
void add_trace_gaps(TraceAnalysis& analysis);

}  // namespace ringside
