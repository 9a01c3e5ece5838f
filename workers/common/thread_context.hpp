#pragma once

// What a measuring thread works with, and the two measurements that it can run.

#include "workers/common/recorder.hpp"
#include "workers/common/sweep_plan.hpp"
#include "workers/common/thread_collectives.hpp"

namespace ringside {

struct ThreadContext {
  const Benchmark& benchmark;
  const LaunchInfo& launch;
  const ProcessPlacement& placement;
  ThreadCollectives& all_threads;
  int thread = 0;
  Engine& engine;
  std::span<const std::unique_ptr<Memory>> memories;  ///< of its ranks
  Recorder* recorder = nullptr;                       ///< in thread 0 of process 0

  /// The rank in its communicator of the owner of `memories[slot]`.
  [[nodiscard]] int rank(std::size_t slot) const {
    return placement.in_group * launch.ranks_per_process + static_cast<int>(thread * memories.size() + slot);
  }

  /// A zeroed send and receive allocation for each of this thread's ranks. Every thread calls this.
  [[nodiscard]] std::vector<Buffers> allocate(std::int64_t bytes) const {
    std::vector<Buffers> areas;
    for (const auto& memory : memories) {
      const Buffers& pair = areas.emplace_back(Buffers{memory->allocate(bytes), memory->allocate(bytes)});
      for (std::byte* area : {pair.send, pair.receive}) memory->set(area, 0, bytes);
    }
    engine.register_areas(areas, bytes);
    // An allocation waits for the whole GPU, so it would never end beside another thread's call that waits for this
    // one.
    all_threads.barrier(thread);
    return areas;
  }
};

/// Times and validates every call of the plan. docs/measuring.md gives the method.
void sample_collective(const ThreadContext& context, const SweepPlan& plan);

void sample_overheads(const ThreadContext& context);

}  // namespace ringside
