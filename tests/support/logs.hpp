#pragma once

// A small nccl-tests log in parts, and helpers for tests of the log readers.

#include <string>
#include <string_view>

#include "measure/data.hpp"

namespace ringside {

/// Invented output of all_reduce_perf on two hosts of two GPUs: 1 MiB in 100 us and 64 MiB in 3200 us.
namespace invented {

inline constexpr std::string_view header =
    "# nThread 1 nGpus 1 minBytes 1048576 maxBytes 67108864 step: 64(factor) warmup iters: 5 iters: 20 agg iters: 1 "
    "validation: 1 graph: 0\n#\n# Using devices\n";
inline constexpr std::string_view devices =
    "#  Rank  0 Group  0 Pid     11 on       ash device  0 [0000:18:00] NVIDIA H100 80GB HBM3\n"
    "#  Rank  1 Group  0 Pid     12 on       ash device  1 [0000:2a:00] NVIDIA H100 80GB HBM3\n"
    "#  Rank  2 Group  0 Pid     21 on       elm device  0 [0000:18:00] NVIDIA H100 80GB HBM3\n"
    "#  Rank  3 Group  0 Pid     22 on       elm device  1 [0000:2a:00] NVIDIA H100 80GB HBM3\n";
inline constexpr std::string_view heading =
    "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n";
inline constexpr std::string_view rows =
    "  1048576  262144  float  sum  -1  100.00  10.49  15.73  0  101.00  10.38  15.57  0\n"
    "  67108864  16777216  float  sum  -1  3200.0  20.97  31.46  0  3210.0  20.91  31.36  0\n";
inline constexpr std::string_view footer = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 23.53\n";

[[nodiscard]] std::string nccl_log();

}  // namespace invented

/// Reads text as standard input.
[[nodiscard]] Data read_text(const std::string& text, const Hints& hints = {});
/// Requires that the text holds exactly one run.
[[nodiscard]] Observation only_run(const std::string& text, const Hints& hints = {});

/// "1048576:100 67108864:3200", in bytes and microseconds.
[[nodiscard]] std::string points_of(const Observation& run);
/// "all_reduce 2x4 ok", with '?' for what is unknown.
[[nodiscard]] std::string shape_of(const Observation& run);

[[nodiscard]] std::string replaced(std::string_view text, std::string_view from, std::string_view to);

}  // namespace ringside
