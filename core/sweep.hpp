#pragma once

#include <vector>

#include "core/setting.hpp"
#include "core/units.hpp"

namespace ringside {

inline constexpr int most_sweep_points = 100'000;

/// The message sizes of a job.
struct Sweep {
  std::vector<Bytes> sizes;
  /// A list is taken as it is; the sizes of a range are rounded for each collective as nccl-tests rounds them.
  bool exact = false;
};

/// Reads a list of sizes, or a table of `min`, `max` and either `factor` or `step`. An empty table gives
/// 8 B to 8 GiB by doubling.
[[nodiscard]] Sweep read_sweep(const Setting& sizes);

}  // namespace ringside
