#pragma once

// The message sizes of a job, from a list or from a range as nccl-tests takes it.

#include <vector>

#include "core/given.hpp"
#include "core/units.hpp"

namespace ringside {

inline constexpr int most_sweep_points = 100'000;
inline constexpr int largest_sweep_factor = 1 << 20;

/// As nccl-tests' -b, -e, -f and -i. The default is 8 B to 8 GiB by doubling.
struct SweepRange {
  Origin origin;
  Stated<Bytes> min;
  std::optional<Bytes> max;
  std::optional<int> factor;
  Stated<Bytes> step;
};

struct Sweep {
  std::vector<Bytes> sizes;
  /// A list is taken as it is; the sizes of a range are rounded for each collective as nccl-tests rounds them.
  std::optional<SweepRange> range;
};

[[nodiscard]] Sweep sweep_over(const SweepRange& range);
[[nodiscard]] Sweep sweep_of_list(const Given<std::vector<Bytes>>& list);

}  // namespace ringside
