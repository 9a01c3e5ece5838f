#include "model/flow/flow_graph.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "core/hashing.hpp"

namespace ringside {
namespace {

/// Duplicate kinds and weights are looked for among the last few only. A judgement: a miss costs only memory.
constexpr int look_back = 8;

}  // namespace

void JaggedArray::end_row() {
  if (items.size() >= std::numeric_limits<std::uint32_t>::max())
    throw std::length_error{"the routes are too many for the flow engine"};
  starts.push_back(static_cast<std::uint32_t>(items.size()));
}

ResourceId FlowGraph::add_resource(Bandwidth capacity) {
  capacities.push_back(capacity);
  usages_.emplace_back();
  return static_cast<ResourceId>(usages_.size() - 1);
}

void FlowGraph::begin_job(int call) {
  const auto first_stage = static_cast<int>(stages.size());
  jobs.push_back({first_stage, first_stage, call});
}

void FlowGraph::begin_stage(Seconds startup) {
  const auto first = static_cast<StreamId>(streams.size());
  stages.push_back({static_cast<int>(jobs.size()) - 1, startup, first, first});
  ++jobs.back().end_stage;
}

std::uint32_t FlowGraph::kind_for(const Stream& stream) {
  const int stage = static_cast<int>(stages.size()) - 1;
  const auto count = static_cast<std::uint32_t>(kinds.size());
  for (std::uint32_t index = count; index > 0 && count - index < look_back; --index) {
    if (kinds[index - 1].stage == stage && kinds[index - 1].stream == stream) return index - 1;
  }
  kinds.push_back({stream, stage});
  return count;
}

std::uint32_t FlowGraph::use_for(ResourceId resource, double weight) {
  std::uint32_t& latest = usages_[resource].latest_use;
  std::uint32_t use = latest;
  for (int tried = 0; use != none && tried < look_back; ++tried, use = earlier_use_[use]) {
    if (uses[use].weight == weight) return use;
  }
  earlier_use_.push_back(latest);
  latest = static_cast<std::uint32_t>(uses.size());
  uses.push_back({resource, weight});
  return latest;
}

LegId FlowGraph::add_leg(std::span<const LinkShare> route) {
  if (route.empty()) return 0;
  for (const auto& [resource, weight] : route) usages_[resource].weight += weight;
  for (const LinkShare& share : route) {
    const double weight = std::exchange(usages_[share.link].weight, 0);
    if (weight != 0) legs.items.push_back(use_for(share.link, weight));
  }
  legs.end_row();
  return static_cast<LegId>(legs.rows() - 1);
}

StreamId FlowGraph::add_stream(const Stream& stream, Legs route) {
  const auto id = static_cast<StreamId>(streams.size());
  streams.push_back({kind_for(stream), route});
  stages.back().end = id + 1;
  if (stream.messages > 1) first_independent = id + 1;
  return id;
}

void FlowGraph::add_dependency(StreamId stream, StreamId input) {
  dependencies_.emplace_back(stream, input);
  first_independent = std::max({first_independent, stream + 1, input + 1});
}

JaggedArray FlowGraph::inputs() const {
  return JaggedArray::sorted_into_rows(first_independent, [&](const auto& put) {
    for (const auto& [stream, input] : dependencies_) put(stream, input);
  });
}

std::vector<std::uint64_t> FlowGraph::traffic_hashes(std::span<const std::uint64_t> by_leg) const {
  std::vector<std::uint64_t> by_use(uses.size());
  for (LegId leg = 0; leg < legs.rows(); ++leg) {
    for (const std::uint32_t use : legs[leg]) by_use[use] += by_leg[leg];
  }
  std::vector<std::uint64_t> hashes(capacities.size());
  for (std::size_t use = 0; use < uses.size(); ++use)
    hashes[uses[use].resource] += by_use[use] * (mixed(0, std::bit_cast<std::uint64_t>(uses[use].weight)) | 1U);
  return hashes;
}

std::vector<ResourceId> FlowGraph::tightest_twins() const {
  std::vector<std::uint64_t> by_leg(legs.rows());
  for (StreamId id = 0; id < streams.size(); ++id) {
    const std::uint64_t hash = mixed(0, id);
    for (const LegId leg : streams[id].legs) by_leg[leg] += hash;
  }
  const std::vector<std::uint64_t> hashes = traffic_hashes(by_leg);
  std::unordered_map<std::uint64_t, ResourceId> tightest(hashes.size());
  for (ResourceId id = 0; id < std::ssize(hashes); ++id) {
    ResourceId& best = tightest.try_emplace(hashes[id], id).first->second;
    if (capacities[id] < capacities[best]) best = id;
  }
  std::vector<ResourceId> twins;
  twins.reserve(hashes.size());
  for (const std::uint64_t hash : hashes) twins.push_back(tightest[hash]);
  return twins;
}

}  // namespace ringside
