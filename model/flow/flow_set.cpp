#include "model/flow/flow_set.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "core/hashing.hpp"

namespace ringside {
namespace {

/// Duplicate kinds and weights are looked for among the last few only. A judgement: a miss costs only memory.
constexpr int look_back = 8;
/// The resources of a typical route, to reserve memory: the sending GPU, NVLink and PCIe on both hosts, and two cables.
constexpr std::size_t usual_route = 10;

/// Counting sort of the (row, item) pairs that `for_each` gives to its argument.
template <class ForEach>
JaggedArray<StreamId> sorted_into_rows(std::size_t count, ForEach for_each) {
  JaggedArray<StreamId> rows{std::vector<std::uint32_t>(count + 1)};
  for_each([&](std::size_t row, StreamId /*item*/) { ++rows.starts[row + 1]; });
  std::partial_sum(rows.starts.begin(), rows.starts.end(), rows.starts.begin());
  rows.items.resize(rows.starts.back());
  std::vector<std::uint32_t> next = rows.starts;
  for_each([&](std::size_t row, StreamId item) { rows.items[next[row]++] = item; });
  return rows;
}

}  // namespace

void FlowSet::Builder::reserve(std::size_t streams) {
  set_.kind_of.reserve(streams);
  set_.routes.starts.reserve(streams + 1);
  set_.routes.items.reserve(streams * usual_route);
}

ResourceId FlowSet::Builder::add_resource(Bandwidth capacity) {
  set_.capacities.push_back(capacity);
  usages_.emplace_back();
  return static_cast<ResourceId>(usages_.size() - 1);
}

void FlowSet::Builder::begin_job(bool repeats) {
  const auto first_stage = static_cast<int>(set_.stages.size());
  set_.jobs.push_back({first_stage, first_stage, repeats});
}

void FlowSet::Builder::begin_stage(Seconds startup) {
  const auto streams = static_cast<StreamId>(set_.size());
  set_.stages.push_back({static_cast<int>(set_.jobs.size()) - 1, startup, streams, streams});
  ++set_.jobs.back().end_stage;
}

std::uint32_t FlowSet::Builder::kind_for(const Stream& stream) {
  const int stage = static_cast<int>(set_.stages.size()) - 1;
  const auto count = static_cast<std::uint32_t>(set_.kinds.size());
  for (std::uint32_t index = count; index > 0 && count - index < look_back; --index) {
    if (set_.kinds[index - 1].stage == stage && set_.kinds[index - 1].stream == stream) return index - 1;
  }
  set_.kinds.push_back({stream, stage});
  return count;
}

std::uint32_t FlowSet::Builder::use_for(ResourceId resource, double weight) {
  std::uint32_t& latest = usages_[resource].latest_use;
  std::uint32_t use = latest;
  for (int tried = 0; use != none && tried < look_back; ++tried, use = earlier_use_[use]) {
    if (set_.uses[use].weight == weight) return use;
  }
  earlier_use_.push_back(latest);
  latest = static_cast<std::uint32_t>(set_.uses.size());
  set_.uses.push_back({resource, weight});
  return latest;
}

StreamId FlowSet::Builder::add_stream(const Stream& stream, std::span<const LinkShare> route) {
  const auto id = static_cast<StreamId>(set_.size());
  const std::uint64_t hash = mixed(0, id);
  for (const auto& [resource, weight] : route) usages_[resource].weight += weight;
  for (const LinkShare& share : route) {
    Usage& usage = usages_[share.link];
    const double weight = std::exchange(usage.weight, 0);
    if (weight == 0) continue;
    usage.signature += mixed(hash, std::bit_cast<std::uint64_t>(weight));
    set_.routes.items.push_back(use_for(share.link, weight));
  }
  if (set_.routes.items.size() >= none) throw std::length_error{"the routes are too many for the flow engine"};
  set_.routes.starts.push_back(static_cast<std::uint32_t>(set_.routes.items.size()));
  set_.kind_of.push_back(kind_for(stream));
  set_.stages.back().end = id + 1;
  if (stream.messages > 1) set_.first_independent = id + 1;
  return id;
}

void FlowSet::Builder::add_dependency(StreamId stream, StreamId input) {
  dependencies_.emplace_back(stream, input);
  set_.first_independent = std::max({set_.first_independent, stream + 1, input + 1});
}

void FlowSet::Builder::drop_twins() {
  std::unordered_map<std::uint64_t, ResourceId> tightest;
  for (ResourceId id = 0; id < std::ssize(usages_); ++id) {
    ResourceId& best = tightest.try_emplace(usages_[id].signature, id).first->second;
    if (set_.capacities[id] < set_.capacities[best]) best = id;
  }
  for (const Usage& usage : usages_) set_.tightest_twin.push_back(tightest[usage.signature]);

  std::vector<std::uint8_t> needed;
  needed.reserve(set_.uses.size());
  for (const Use& use : set_.uses) needed.push_back(set_.tightest_twin[use.resource] == use.resource ? 1 : 0);
  auto& [starts, items] = set_.routes;
  std::uint32_t kept = 0;
  std::uint32_t read = 0;
  for (std::uint32_t& end : std::span{starts}.subspan(1)) {
    for (; read < end; ++read) {
      items[kept] = items[read];
      kept += needed[items[kept]];
    }
    end = kept;
  }
  items.resize(kept);
  items.shrink_to_fit();
}

void FlowSet::Builder::list_users() {
  set_.users = sorted_into_rows(usages_.size(), [&](const auto& put) {
    for (StreamId id = 0; id < set_.size(); ++id) {
      for (const std::uint32_t use : set_.routes[id]) put(set_.uses[use].resource, id);
    }
  });
}

FlowSet FlowSet::Builder::finish() && {
  drop_twins();
  list_users();
  set_.inputs = sorted_into_rows(set_.first_independent, [&](const auto& put) {
    for (const auto& [stream, input] : dependencies_) put(stream, input);
  });
  set_.dependents = sorted_into_rows(set_.first_independent, [&](const auto& put) {
    for (const auto& [stream, input] : dependencies_) put(input, stream);
  });
  return std::move(set_);
}

}  // namespace ringside
