#pragma once

#include <span>
#include <string>

#include "workers/common/census.hpp"
#include "workers/common/row.hpp"

namespace ringside {

// The text of nccl-tests 2.13 and later. What Ringside adds stands in comment lines, which its parsers skip.

[[nodiscard]] std::string table_head(const Benchmark& benchmark, const Census& census, const Observation& run);
[[nodiscard]] std::string table_row(const Row& row);

struct Totals {
  int failed_checks = 0;
  Bandwidth mean_busbw;
  std::optional<bool> fast_enough;  ///< where NCCL_TESTS_MIN_BW asks
};

[[nodiscard]] std::string table_foot(const Observation& run, const Totals& totals);
[[nodiscard]] std::string overheads_text(const Observation& run);

}  // namespace ringside
