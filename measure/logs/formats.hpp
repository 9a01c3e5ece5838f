#pragma once

// The reader of each file format, and the tests that detect a format from a file's first bytes.

#include <string>
#include <vector>

#include "measure/data.hpp"
#include "measure/logs/input.hpp"

namespace ringside {

/// What one file holds.
struct FileContents {
  std::vector<Observation> runs;
  std::string why_none;  ///< completes "skipped, because ..."
  bool may_be_lost_run = false;
  std::optional<Observation> debug_log;  ///< of a file with NCCL's debug lines and no table
  std::map<std::string, std::string> node_of_pod;
};

inline constexpr Bytes largest_json_file = mebibytes(256);

/// nccl-tests' JSON, or Ringside's.
[[nodiscard]] bool is_json_of_runs(std::string_view head);
[[nodiscard]] FileContents read_json(Input& input);

[[nodiscard]] bool is_csv_of_runs(std::string_view head);
[[nodiscard]] FileContents read_csv(Input& input, const Hints& hints, Warnings& warnings);

/// The tables of nccl-tests, rccl-tests, OSU, Intel MPI Benchmarks and perftest, among any other text.
[[nodiscard]] FileContents read_text_log(Input& input);

}  // namespace ringside
