#pragma once

// Reads the rules that `predict-cli tune` writes. docs/tuning.md has the format.

#include <array>
#include <cstddef>

namespace ringside::plugin {

inline constexpr int left_to_nccl = -1;

/// The numbers are NCCL's.
struct Rule {
  int collective;
  std::size_t from;
  std::size_t to;
  int algorithm;
  int protocol;
};

/// Those of one communicator.
struct Rules {
  /// A judgement: many times the sizes of a sweep of all five collectives.
  std::array<Rule, 1024> all;
  std::size_t count;
};

struct Flaw {
  const char* reason = nullptr;  ///< null for none
  int line = 0;
};

/// Keeps the rules for so many ranks and nodes. A flaw anywhere leaves none.
[[nodiscard]] Flaw read_rules(const char* file, std::size_t ranks, std::size_t nodes, Rules& rules);

}  // namespace ringside::plugin
