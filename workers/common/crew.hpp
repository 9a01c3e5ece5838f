#pragma once

#include "workers/common/agenda.hpp"
#include "workers/common/recorder.hpp"
#include "workers/common/team.hpp"

namespace ringside {

/// What one thread measures with.
struct Crew {
  const Benchmark& benchmark;
  const Census& census;
  const Seat& seat;
  Team& team;
  int thread = 0;
  Engine& engine;
  std::span<const std::unique_ptr<Memory>> memories;  ///< of its ranks
  Recorder* recorder = nullptr;                       ///< in thread 0 of process 0

  /// In the communicator, of the rank that has `memories[slot]`.
  [[nodiscard]] int rank(std::size_t slot) const {
    return seat.in_group * census.ranks_per_process + static_cast<int>(thread * memories.size() + slot);
  }

  /// Two zeroed areas for each rank.
  [[nodiscard]] std::vector<Buffers> allocate(std::int64_t bytes) const {
    std::vector<Buffers> areas;
    for (const auto& memory : memories) {
      const Buffers& pair = areas.emplace_back(Buffers{memory->allocate(bytes), memory->allocate(bytes)});
      for (std::byte* area : {pair.send, pair.receive}) memory->set(area, 0, bytes);
    }
    return areas;
  }
};

/// Times and validates every call of the agenda. docs/measuring.md gives the method.
void sample_collective(const Crew& crew, const Agenda& agenda);

void sample_overheads(const Crew& crew);

}  // namespace ringside
