#pragma once

// A FlowGraph in the form that the simulation reads: folded if it can be, with whole routes, and indexed both ways.

#include "model/flow/flow_graph.hpp"

namespace ringside {

/// It takes about 50 bytes for each stream that folding leaves.
struct FlowSet : FlowOutline {
  /// With 0 passes it is not folded, and the streams keep their ids.
  explicit FlowSet(FlowGraph graph, int most_folding_passes = 0);

  JaggedArray routes;  ///< indices into `uses`, by stream; of twins they have only the tightest
  JaggedArray users;   ///< by resource
  std::vector<std::uint32_t> kind_of;
  JaggedArray inputs;
  JaggedArray dependents;
  // What stands for each resource and job of the graph.
  std::vector<ResourceId> resource_for;
  std::vector<int> job_for;

  [[nodiscard]] std::size_t size() const { return kind_of.size(); }
  [[nodiscard]] const Kind& kind(StreamId id) const { return kinds[kind_of[id]]; }

 private:
  void join_legs(const FlowGraph& graph, std::span<const ResourceId> twins);
};

}  // namespace ringside
