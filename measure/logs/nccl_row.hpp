#pragma once

// Parses the heading and the rows of an nccl-tests table, in the layouts of all releases.

#include <optional>
#include <vector>

#include "core/datatype.hpp"
#include "measure/logs/line.hpp"

namespace ringside {

/// Which columns a table of nccl-tests has. The default is that of 2.13 and later.
struct NcclColumns {
  bool has_redop = true;
  bool has_root = true;
  bool counts_wrong = true;      ///< earlier releases print the largest deviation
  bool in_milliseconds = false;  ///< until 2019
  bool host_time = false;        ///< -C 1: the time column is the time to enqueue
  std::size_t half_width = 4;    ///< the columns of the out-of-place half

  [[nodiscard]] static std::optional<NcclColumns> of_heading(const Line& line);
};

/// A printed number, and its rounding error: 0.005 for "1.25".
struct PrintedNumber {
  double value = 0;
  double rounding = 0;

  [[nodiscard]] double relative_rounding() const { return rounding / value; }
};

/// The out-of-place or the in-place half of a row.
struct NcclRowHalf {
  PrintedNumber time;
  PrintedNumber algbw;
  PrintedNumber busbw;
  std::optional<bool> wrong;  ///< empty for N/A
};

struct NcclRow {
  Bytes size;
  std::int64_t count = 0;
  std::optional<Datatype> datatype;
  std::optional<Reduction> reduction;
  bool rooted = false;
  std::vector<NcclRowHalf> halves;
};

/// Collects rows. nccl-tests writes a row in three pieces, between which other text may land, even without a space.
class RowAssembler {
 public:
  /// Returns whether the line starts a row.
  [[nodiscard]] static bool starts_row(const Line& line);
  void start(const Line& line, const NcclColumns& columns);
  /// Returns whether the line was the rest of the last row.
  bool resume(const Line& line, const NcclColumns& columns);

  std::vector<NcclRow> rows;

 private:
  void join_wrapped(const std::vector<std::string>& start, Words rest, const NcclColumns& columns);
  void add_halves(Words words, const NcclColumns& columns);

  std::vector<std::string> unfinished_;  ///< the figures of a half that the last line broke off in
};

}  // namespace ringside
