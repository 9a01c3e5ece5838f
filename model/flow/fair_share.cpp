#include "model/flow/fair_share.hpp"

#include <algorithm>
#include <functional>

namespace ringside {
namespace {

/// Rates that differ by less are equal. It is far above the rounding that builds up in a resource's free capacity.
constexpr double tolerance = 1e-9;
/// Resources fill up together at levels this close, which must leave their streams' rates equal.
constexpr double level_tolerance = tolerance / 100;
/// After this many widenings, all streams that the change can reach are reopened at once. A judgement that affects only
/// speed: most changes stay local.
constexpr int most_small_steps = 2;
/// Sweeps go on while each leaves less than this share of the resources. A judgement that affects only speed.
constexpr double most_left_by_sweep = 0.97;

}  // namespace

FairShare::FairShare(const FlowSet& set)
    : set_{set}, states_(set.size()), rates_(set.size()), bottlenecks_(set.size()) {
  resources_.reserve(set.capacities.size());
  for (const Bandwidth capacity : set.capacities) resources_.push_back({.free = capacity.value()});
  open_.reserve(set.size());
}

void FairShare::forget_last_solution() {
  if (solved_) open_.clear();
  solved_ = false;
}

FairShare::Resource& FairShare::touch(ResourceId id) {
  Resource& resource = resources_[id];
  if (!resource.touched) touched_.push_back(id);
  resource.touched = true;
  return resource;
}

void FairShare::start(StreamId stream) {
  forget_last_solution();
  states_[stream] = State::rising;
  rates_[stream] = 0;
  open_.push_back(stream);
}

void FairShare::stop(StreamId stream) {
  states_[stream] = State::idle;
  --resources_[bottlenecks_[stream]].held;
  for (const std::uint32_t use : set_.routes[stream])
    touch(set_.uses[use].resource).free += set_.uses[use].weight * rates_[stream];
}

void FairShare::reopen(StreamId stream) {
  if (states_[stream] != State::held) return;
  states_[stream] = State::rising;
  --resources_[bottlenecks_[stream]].held;
  open_.push_back(stream);
}

void FairShare::reopen_held_by(ResourceId id) {
  for (const StreamId stream : set_.users[id]) {
    if (resources_[id].held == 0) return;
    if (bottlenecks_[stream] == id) reopen(stream);
  }
}

void FairShare::limit_users(ResourceId id, double level) {
  for (const StreamId stream : set_.users[id]) {
    if (states_[stream] == State::held && rates_[stream] > level * (1 + tolerance)) too_fast_.push_back(stream);
    if (states_[stream] != State::rising) continue;
    states_[stream] = State::limited;
    rates_[stream] = level;
    bottlenecks_[stream] = id;
    for (const std::uint32_t use : set_.routes[stream]) {
      const auto [crossed, weight] = set_.uses[use];
      Resource& resource = resources_[crossed];
      resource.free -= weight * level;
      resource.rising_weight = --resource.rising > 0 ? resource.rising_weight - weight : 0;
      resource.fastest = level;
    }
  }
}

/// Progressive filling: all rates rise together, and each resource that fills up limits its users.
void FairShare::raise_rates() {
  for (const StreamId stream : open_) {
    states_[stream] = State::rising;
    for (const std::uint32_t use : set_.routes[stream]) {
      const auto [crossed, weight] = set_.uses[use];
      Resource& resource = touch(crossed);
      resource.free += weight * rates_[stream];
      resource.rising_weight += weight;
      ++resource.rising;
    }
  }
  const auto level_of = [&](ResourceId id) {
    return std::max(0.0, resources_[id].free / resources_[id].rising_weight);
  };
  for (const ResourceId id : touched_) {
    resources_[id].fastest = 0;
    if (resources_[id].rising > 0) levels_.emplace_back(level_of(id), id);
  }
  // Alike hosts give many resources the same level. While that lasts, a sweep is far quicker than a heap.
  for (std::size_t before = 2 * levels_.size();
       !levels_.empty() && static_cast<double>(levels_.size()) < static_cast<double>(before) * most_left_by_sweep;) {
    before = levels_.size();
    const double lowest = std::ranges::min(levels_).first * (1 + level_tolerance);
    for (const auto& [level, id] : levels_) {
      if (level <= lowest && resources_[id].rising > 0 && level_of(id) <= lowest) limit_users(id, level_of(id));
    }
    std::erase_if(levels_, [&](const auto& entry) { return resources_[entry.second].rising == 0; });
    for (auto& [level, id] : levels_) level = level_of(id);
  }
  std::ranges::make_heap(levels_, std::greater{});
  while (!levels_.empty()) {
    std::ranges::pop_heap(levels_, std::greater{});
    const auto [earlier, id] = levels_.back();
    levels_.pop_back();
    if (resources_[id].rising == 0) continue;
    // A level only rises as other resources limit its users, so an entry is brought up to date when it comes first.
    if (const double level = level_of(id); level <= earlier * (1 + level_tolerance)) {
      limit_users(id, level);
    } else {
      levels_.emplace_back(level, id);
      std::ranges::push_heap(levels_, std::greater{});
    }
  }
}

bool FairShare::widen(bool all_the_way) {
  const std::size_t before = open_.size();
  for (const StreamId stream : too_fast_) reopen(stream);
  too_fast_.clear();
  for (const ResourceId id : touched_) {
    const Resource& resource = resources_[id];
    if (resource.held > 0 && (resource.free > tolerance * set_.capacities[id].value() ||
                              resource.fastest > resource.held_rate * (1 + tolerance))) {
      reopen_held_by(id);
    }
  }
  for (std::size_t next = before; all_the_way && next < open_.size(); ++next) {
    for (const std::uint32_t use : set_.routes[open_[next]]) reopen_held_by(set_.uses[use].resource);
  }
  return open_.size() > before;
}

std::span<const StreamId> FairShare::solve() {
  forget_last_solution();
  raise_rates();
  for (int step = 0; widen(step >= most_small_steps); ++step) raise_rates();
  for (const StreamId stream : open_) {
    states_[stream] = State::held;
    Resource& bottleneck = resources_[bottlenecks_[stream]];
    ++bottleneck.held;
    bottleneck.held_rate = rates_[stream];
  }
  for (const ResourceId id : touched_) resources_[id].touched = false;
  touched_.clear();
  solved_ = true;
  return open_;
}

}  // namespace ringside
