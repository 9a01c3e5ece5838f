#pragma once

// An incremental solver for max-min fair rates, by progressive filling.

#include "model/flow/flow_set.hpp"

namespace ringside {

/// The rates of the streams that are sending, in bytes a second. They are max-min fair when each stream has a
/// bottleneck: a saturated resource on which no other stream is faster.
/// `solve` starts with the new streams and holds all others at their rates. It reopens only those that lose their
/// bottleneck, or that are faster than a stream whose bottleneck they cross.
class FairShare {
 public:
  /// The set must outlive it.
  explicit FairShare(const FlowSet& set);

  /// Requires a route. A stream may change once between two solutions.
  void start(StreamId stream);
  void stop(StreamId stream);
  /// Returns the streams whose rates may have changed. The list is valid until the next change.
  std::span<const StreamId> solve();
  [[nodiscard]] double rate(StreamId stream) const { return rates_[stream]; }

 private:
  enum class State : std::uint8_t {
    idle,
    held,    ///< at its rate of the last solution
    rising,  ///< part of this solution, and without a rate yet
    limited,
  };

  struct Resource {
    double free = 0;
    double rising_weight = 0;
    double fastest = 0;    ///< of the streams that this solution has limited
    double held_rate = 0;  ///< of the held streams whose bottleneck it is
    int rising = 0;
    int held = 0;
    bool touched = false;
  };

  void forget_last_solution();
  Resource& touch(ResourceId id);
  void reopen(StreamId stream);
  void reopen_held_by(ResourceId id);
  void raise_rates();
  void limit_users(ResourceId id, double level);
  [[nodiscard]] bool widen(bool all_the_way);

  const FlowSet& set_;
  std::vector<Resource> resources_;
  std::vector<State> states_;
  std::vector<double> rates_;
  std::vector<ResourceId> bottlenecks_;
  std::vector<StreamId> open_;  ///< the streams of this solution
  bool solved_ = false;
  std::vector<ResourceId> touched_;
  std::vector<StreamId> too_fast_;
  std::vector<std::pair<double, ResourceId>> levels_;
};

}  // namespace ringside
