#pragma once

// Folds a FlowGraph along its symmetries, so that streams which must take the same times are simulated once.

#include <optional>

#include "model/flow/flow_graph.hpp"

namespace ringside {

/// A graph with one stream, resource and job for each class of those that are alike.
struct Folding {
  FlowGraph graph;
  // For those of the original, their class.
  std::vector<ResourceId> resources;
  std::vector<int> jobs;
};

/// Streams are alike if they send the same messages in alike jobs, over alike resources, and wait for alike streams.
/// Resources are alike if they have the same capacity and carry alike streams. Max-min fairness cannot tell them apart,
/// so the folded graph gives the times of the original.
/// Returns nothing if too little is alike, or if `most_passes` over the graph do not settle what is.
[[nodiscard]] std::optional<Folding> fold(const FlowGraph& graph, int most_passes);

}  // namespace ringside
