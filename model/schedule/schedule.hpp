#pragma once

// A schedule: one algorithm for one collective, written as phases of patterns. Both engines and the checker read it.

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "core/collective.hpp"
#include "model/schedule/pattern.hpp"

namespace ringside {

/// How a phase follows the one before it.
enum class Dependency : std::uint8_t {
  pipelined,  ///< slice by slice, so both load the links at once
  barrier,    ///< after all of it, in a launch of its own
};

/// Patterns that run side by side, on different blocks or different ranks.
struct Phase {
  std::vector<std::unique_ptr<const Pattern>> patterns;
  Dependency dependency = Dependency::pipelined;

  template <class Concrete>
  void add(Concrete pattern) {
    patterns.push_back(std::make_unique<Concrete>(std::move(pattern)));
  }
};

/// Rank 0 is the root. Where the collective splits its buffer by rank, share r belongs to rank r.
struct Schedule {
  Collective collective = Collective::all_reduce;
  int ranks = 1;
  int shares = 1;
  int stripes = 1;
  /// Bytes that the busiest GPU's kernel moves for each byte of the size; 0 where that is just what it sends.
  double kernel_passes = 0;
  bool reorders_at_end = false;  ///< each rank sorts its blocks into their shares by a local copy
  std::vector<Phase> phases;
  /// More than 1 in dispatch and combine, whose buffer holds the tokens of all ranks, one rank after another.
  double sizes_in_buffer = 1;
  std::vector<Blocks> tokens_for;  ///< there, for each rank, the part of every rank's shares that its experts take

  /// As fractions of the collective's size.
  [[nodiscard]] double share() const { return sizes_in_buffer / shares; }
  [[nodiscard]] double block() const { return share() / stripes; }

  /// The runs of phases that are pipelined into each other.
  [[nodiscard]] std::vector<std::span<const Phase>> stages() const {
    std::vector<std::span<const Phase>> runs;
    for (auto first = phases.begin(); first != phases.end(); first += std::ssize(runs.back()))
      runs.emplace_back(first, std::ranges::find(first + 1, phases.end(), Dependency::barrier, &Phase::dependency));
    return runs;
  }

  Phase& add_phase(Dependency dependency = Dependency::pipelined) {
    return phases.emplace_back(Phase{.dependency = dependency});
  }
};

}  // namespace ringside
