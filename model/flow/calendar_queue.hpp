#pragma once

// The flow engine's event queue, a calendar queue: time is cut into short slots, and the events of a slot come out as
// one batch, in the order that they went in.

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <vector>

namespace ringside {

class CalendarQueue {
 public:
  using Event = std::uint32_t;

  struct Batch {
    double time = 0;  ///< of its last event, in seconds
    std::vector<Event> events;
  };

  explicit CalendarQueue(double slot_seconds) : slots_per_second_{1 / slot_seconds} {}

  [[nodiscard]] std::int64_t slot_of(double time) const {
    return static_cast<std::int64_t>(std::min(time * slots_per_second_, last_slot));
  }
  [[nodiscard]] bool empty() const { return batches_.empty(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  void push(double time, Event event) {
    const std::int64_t slot = slot_of(time);
    Recent& recent = recent_[static_cast<std::size_t>(slot) % recent_.size()];
    if (recent.slot != slot) recent = {slot, &open(slot)};
    recent.batch->time = std::max(recent.batch->time, time);
    recent.batch->events.push_back(event);
    ++size_;
  }

  /// The batch is valid until the next `pop`.
  const Batch& pop() {
    if (current_ && current_.mapped().events.capacity() <= largest_spare) spares_.push_back(std::move(current_));
    current_ = batches_.extract(batches_.begin());
    recent_[static_cast<std::size_t>(current_.key()) % recent_.size()] = {};
    size_ -= current_.mapped().events.size();
    return current_.mapped();
  }

  /// `is_stale` takes a slot and an event.
  template <class IsStale>
  void drop(IsStale is_stale) {
    for (auto& entry : batches_) {
      size_ -= std::erase_if(entry.second.events, [&](Event event) { return is_stale(entry.first, event); });
      entry.second.events.shrink_to_fit();
    }
  }

 private:
  using Batches = std::map<std::int64_t, Batch>;

  struct Recent {
    std::int64_t slot = -1;
    Batch* batch = nullptr;
  };

  /// Just below the largest int64.
  static constexpr double last_slot = 9e18;
  /// Batches up to this capacity are reused, to save allocations. This and the size of `recent_`, a cache of lookups by
  /// slot, are judgements that affect only speed.
  static constexpr std::size_t largest_spare = 1 << 16;

  Batch& open(std::int64_t slot) {
    const auto place = batches_.lower_bound(slot);
    if (place != batches_.end() && place->first == slot) return place->second;
    if (spares_.empty()) return batches_.emplace_hint(place, slot, Batch{})->second;
    Batches::node_type node = std::move(spares_.back());
    spares_.pop_back();
    node.key() = slot;
    node.mapped().time = 0;
    node.mapped().events.clear();
    return batches_.insert(place, std::move(node))->second;
  }

  double slots_per_second_;
  Batches batches_;
  Batches::node_type current_;
  std::vector<Batches::node_type> spares_;
  std::array<Recent, 2048> recent_;
  std::size_t size_ = 0;
};

}  // namespace ringside
