#pragma once

// The parts of the report of `trace`.

#include "core/document.hpp"
#include "render/page.hpp"
#include "trace/analysis.hpp"

namespace ringside {

/// The same kind of call on all groups of one shape that have one grade.
struct PooledKind {
  std::size_t shown = 0;  ///< the kind of the median group
  int groups = 0;
  Seconds weight;  ///< a rank's time in their transfers in a step, measured or else expected
};

/// The worst grade first, and then the longest.
[[nodiscard]] std::vector<PooledKind> pooled_kinds(const TraceAnalysis& analysis);

[[nodiscard]] Table traced_ranks_table(const TraceAnalysis& analysis);
[[nodiscard]] Table call_kinds_table(const TraceAnalysis& analysis);
[[nodiscard]] Table traced_calls_table(const TraceAnalysis& analysis, bool stamps_as_text);

/// The stragglers and evenly spaced others, as indices of the job's ranks.
[[nodiscard]] std::vector<int> ranks_to_show(const TraceAnalysis& analysis, std::size_t most);

void draw_trace(const TraceAnalysis& analysis, Page& page);

}  // namespace ringside
