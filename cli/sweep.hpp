#pragma once

#include <iosfwd>

#include "cli/arguments.hpp"
#include "core/document.hpp"
#include "model/flow/engine.hpp"
#include "model/predictor.hpp"

namespace ringside {

/// One collective's points.
struct CollectiveSweep {
  Collective collective = Collective::all_reduce;
  Predictor predictor;
  std::vector<Bytes> sizes;
  std::vector<Prediction> predictions;
  std::vector<FlowResult> flows;  ///< by point, under the first seed; empty for the analytic engine
};

/// Fills in the predictions with the engine that was asked for, and writes the trace. Progress goes to `err`.
void run_sweeps(const JobModel& model, std::span<CollectiveSweep> sweeps, const EngineArguments& options,
                std::ostream& err);

/// The transfers of a traced run, by sending host and connection.
void write_trace(const JobModel& model, const CollectiveSweep& sweep, std::size_t point, const std::string& file);

/// The flow engine's busiest links: those of the largest size for text, and of all sizes for JSON.
[[nodiscard]] std::vector<Table> busiest_link_tables(const Topology& topology, const CollectiveSweep& sweep);

}  // namespace ringside
