#pragma once

// The communicators that run a job's collective side by side, and their schedules.

#include <algorithm>
#include <memory>

#include "model/algorithms/algorithm.hpp"
#include "model/routing/router.hpp"

namespace ringside {

/// One of the communicators that run a job's collective side by side. All have as many ranks.
struct Group {
  Router router;
  std::shared_ptr<const Layout> layout;  ///< shared by groups of one shape
};

/// An algorithm's schedule for each group, made once for each shape.
class GroupSchedules {
 public:
  GroupSchedules(Algorithm algorithm, Collective collective, int channels, ExpertRouting routing)
      : algorithm_{algorithm}, collective_{collective}, channels_{channels}, routing_{routing} {}

  [[nodiscard]] const Schedule& of(const Group& group) {
    const auto [entry, is_new] = schedules_.try_emplace(group.layout.get());
    if (!is_new) return entry->second;
    return entry->second = make_schedule(algorithm_, collective_, *group.layout, channels_, routing_);
  }

 private:
  Algorithm algorithm_;
  Collective collective_;
  int channels_;
  ExpertRouting routing_;
  std::map<const Layout*, Schedule> schedules_;
};

/// How the connections of a schedule cross the fabric, under the hashing's seed plus `trial`.
[[nodiscard]] inline PathSpread spread_of(const std::optional<EcmpHashing>& hashing, int trial, Algorithm algorithm,
                                          int channels, int stripes) {
  if (!hashing) return {};
  // Where NCCL's channels share a transfer, each has a connection of its own.
  const int connections = has_nccl_kernel(algorithm) ? channels / stripes : 1;
  return {std::min(most_queue_pairs, hashing->queue_pairs * connections),
          static_cast<std::uint64_t>(hashing->seed + trial)};
}

}  // namespace ringside
