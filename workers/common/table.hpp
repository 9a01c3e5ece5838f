#pragma once

// Prints results in the text format of nccl-tests 2.13 and later. Ringside's additions are comment lines, which parsers
// of that format skip.

#include <span>
#include <string>

#include "workers/common/launch_info.hpp"
#include "workers/common/row.hpp"

namespace ringside {

[[nodiscard]] std::string table_head(const Benchmark& benchmark, const LaunchInfo& launch, const Observation& run);
[[nodiscard]] std::string table_row(const Benchmark& benchmark, const Row& row);

struct Totals {
  int failed_checks = 0;
  Bandwidth mean_busbw;
  std::optional<bool> fast_enough;  ///< where NCCL_TESTS_MIN_BW asks
};

[[nodiscard]] std::string table_foot(const Observation& run, const Totals& totals);
[[nodiscard]] std::string overheads_text(const Observation& run);

}  // namespace ringside
