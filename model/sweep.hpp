#pragma once

// Predicts many sizes at once, with either engine and on several threads.

#include <iosfwd>

#include "model/flow/engine.hpp"
#include "model/predictor.hpp"

namespace ringside {

enum class EngineKind : std::uint8_t { analytic, flow };
inline constexpr Names<EngineKind, 2> engine_names{"engine", {"analytic", "flow"}};

struct SweepOptions {
  EngineKind engine = EngineKind::analytic;
  double max_events = 0;  ///< the flow engine's budget
  bool traces = false;    ///< whether it keeps the transfers of the first collective's largest size
  int threads = 1;
};

/// One collective's points.
struct CollectiveSweep {
  Collective collective = Collective::all_reduce;
  Predictor& predictor;
  std::vector<Bytes> sizes;
  std::vector<Prediction> predictions;
  std::vector<FlowResult> flows;  ///< by point, under the first seed; empty for the analytic engine
};

/// Fills in the predictions. A long run writes lines to `progress`.
void run_sweeps(const JobModel& model, std::span<CollectiveSweep> sweeps, const SweepOptions& options,
                std::ostream& progress);

}  // namespace ringside
