#pragma once

// Recognises the header of a table of measurements: Ringside's own CSV, or one that a person made in CSV, TSV or
// Markdown.

#include <optional>
#include <string_view>

#include "core/names.hpp"
#include "measure/logs/csv_records.hpp"

namespace ringside {

enum class CsvField : std::uint8_t {
  collective,
  nodes,
  ranks,
  size_bytes,
  time_us,
  status,
  run,
  backend,
  date,
  gpus_per_thread,
  nccl,
  hosts,
  env,
  groups,
  pacing,
  sizes_per_rank,
  gpu,
  test_options,
  rail,
  in_place_time_us,
  type,
  redop,
  busbw,
  algbw
};
inline constexpr Names<CsvField, 24> csv_field_names{
    "column", {"collective",     "nodes", "ranks",        "size_bytes", "time_us",
               "status",         "run",   "backend",      "date",       "gpus_per_thread",
               "nccl",           "hosts", "env",          "groups",     "pacing",
               "sizes_per_rank", "gpu",   "test_options", "rail",       "in_place_time_us",
               "type",           "redop", "busbw_GBps",   "algbw_GBps"}};

struct CsvHeader {
  struct Column {
    std::size_t place = 0;
    double unit = 1;  ///< in bytes, microseconds or GB/s
  };

  char separator = ',';
  std::size_t width = 0;
  std::size_t prefix_words = 0;  ///< before each line's first field, such as a host's name or a time stamp
  EnumArray<CsvField, std::optional<Column>, csv_field_names.words.size()> columns;
  std::optional<CsvField> repeated;
  bool has_own_names = false;     ///< most of collective, nodes, ranks, size_bytes and time_us
  bool has_unclear_unit = false;  ///< a bandwidth in Gbps
  bool of_prediction = false;
  bool of_nccl_tests = false;

  [[nodiscard]] bool has(CsvField field) const { return columns[field].has_value(); }
  [[nodiscard]] bool has_speed() const {
    return has(CsvField::time_us) || has(CsvField::busbw) || has(CsvField::algbw);
  }
};

/// Nothing unless it has most of Ringside's own names, or else a size and a time or a bandwidth.
[[nodiscard]] std::optional<CsvHeader> csv_header_of(const Record& names, char separator);
[[nodiscard]] std::optional<CsvHeader> csv_header_of(std::string_view line);

/// A field without its first words.
[[nodiscard]] std::string_view without_prefix(std::string_view field, std::size_t words);

}  // namespace ringside
