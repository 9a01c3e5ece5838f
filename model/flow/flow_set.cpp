#include "model/flow/flow_set.hpp"

#include <utility>

#include "model/flow/folding.hpp"
#include "model/routing/communicator.hpp"

namespace ringside {

FlowSet::FlowSet(FlowGraph graph, int most_folding_passes)
    : resource_for{indices_below(static_cast<int>(graph.capacities.size()))},
      job_for{indices_below(static_cast<int>(graph.jobs.size()))} {
  if (std::optional<Folding> folding = fold(graph, most_folding_passes)) {
    graph = std::move(folding->graph);
    resource_for = std::move(folding->resources);
    job_for = std::move(folding->jobs);
  }
  const std::vector<ResourceId> twins = graph.tightest_twins();
  for (ResourceId& resource : resource_for) resource = twins[resource];
  join_legs(graph, twins);
  inputs = graph.inputs();
  FlowOutline::operator=(std::exchange(graph, {}));
  users = JaggedArray::sorted_into_rows(capacities.size(), [&](const auto& put) {
    for (StreamId id = 0; id < size(); ++id) {
      for (const std::uint32_t use : routes[id]) put(uses[use].resource, id);
    }
  });
  dependents = JaggedArray::sorted_into_rows(first_independent, [&](const auto& put) {
    for (StreamId id = 0; id < first_independent; ++id) {
      for (const StreamId input : inputs[id]) put(input, id);
    }
  });
}

void FlowSet::join_legs(const FlowGraph& graph, std::span<const ResourceId> twins) {
  JaggedArray legs;
  for (LegId leg = 0; leg < graph.legs.rows(); ++leg) {
    for (const std::uint32_t use : graph.legs[leg]) {
      if (twins[graph.uses[use].resource] == graph.uses[use].resource) legs.items.push_back(use);
    }
    legs.end_row();
  }
  std::size_t items = 0;
  for (const FlowGraph::Entry& stream : graph.streams) {
    for (const LegId leg : stream.legs) items += legs[leg].size();
  }
  routes.items.reserve(items);
  routes.starts.reserve(graph.streams.size() + 1);
  kind_of.reserve(graph.streams.size());
  for (const FlowGraph::Entry& stream : graph.streams) {
    for (const LegId leg : stream.legs) {
      for (const std::uint32_t use : legs[leg]) routes.items.push_back(use);
    }
    routes.end_row();
    kind_of.push_back(stream.kind);
  }
}

}  // namespace ringside
