#pragma once

// The tables of `predict`: the sweep, and those of --explain, --all-algorithms and the flow engine.

#include <span>
#include <string>

#include "core/document.hpp"
#include "model/alternatives.hpp"
#include "model/sweep.hpp"

namespace ringside {

/// "none" where nothing moves between ranks; MPI has no protocols.
[[nodiscard]] std::string algorithm_of(const Prediction& prediction);
[[nodiscard]] std::string protocol_of(const Prediction& prediction, const Job& job);
/// The name of a link, or what else limits the call.
[[nodiscard]] std::string bottleneck_of(const Prediction& prediction, const Topology& topology);

/// The columns of nccl-tests, then the interval, the algorithm and the bottleneck.
[[nodiscard]] std::vector<Column> prediction_columns();
[[nodiscard]] std::vector<Cell> prediction_row(const JobModel& model, Collective collective,
                                               const Prediction& prediction);

/// --explain: the parts of one point's time, its limiting link, and how its busbw relates to the wires.
[[nodiscard]] Table explanation(const JobModel& model, Collective collective, Predictor& predictor,
                                const Prediction& prediction);

/// --all-algorithms: every candidate at every size.
[[nodiscard]] Table candidate_table(const JobModel& model, Collective collective,
                                    std::span<const RankedCandidate> candidates);
/// --all-algorithms: the sizes at which the choice, and the fastest candidate, change.
[[nodiscard]] Table crossover_table(const JobModel& model, Collective collective,
                                    std::span<const Crossover> crossovers);

/// The flow engine's busiest links: those of the largest size for text, and of all sizes for JSON.
[[nodiscard]] std::vector<Table> busiest_link_tables(const Topology& topology, const CollectiveSweep& sweep);

}  // namespace ringside
