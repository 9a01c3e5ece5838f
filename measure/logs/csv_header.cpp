#include "measure/logs/csv_header.hpp"

#include <algorithm>
#include <cmath>

#include "measure/logs/line.hpp"

namespace ringside {
namespace {

/// A judgement: most of the five, so that a header that lacks one is still found, and its error can name the column.
constexpr int own_names_of_a_header = 3;
constexpr std::size_t most_prefix_words = 3;

struct Spelling {
  std::string_view text;
  CsvField field;
};

/// As normalised, and without a unit.
constexpr auto column_spellings = std::to_array<Spelling>({{"size", CsvField::size_bytes},
                                                           {"messagesize", CsvField::size_bytes},
                                                           {"msgsize", CsvField::size_bytes},
                                                           {"bytes", CsvField::size_bytes},
                                                           {"time", CsvField::time_us},
                                                           {"latency", CsvField::time_us},
                                                           {"busbw", CsvField::busbw},
                                                           {"busbandwidth", CsvField::busbw},
                                                           {"algbw", CsvField::algbw},
                                                           {"algobw", CsvField::algbw},
                                                           {"algorithmbandwidth", CsvField::algbw}});

/// `unit` is normalised, which loses the case that tells bits from bytes, so `title` decides that.
std::optional<double> unit_of(CsvField field, std::string_view unit, std::string_view title) {
  if (field == CsvField::size_bytes) {
    if (unit.empty() || unit == "b" || unit == "bytes") return 1;
    const std::size_t power = std::string_view{"kmg"}.find(unit.front());
    const bool is_size = power != std::string_view::npos && (unit.substr(1) == "b" || unit.substr(1) == "ib");
    return is_size ? std::optional{std::pow(1024.0, power + 1)} : std::nullopt;
  }
  if (field == CsvField::time_us) {
    if (unit == "us" || unit == "usec" || (unit == "s" && (contains(title, "µ") || contains(title, "μ")))) return 1;
    return unit == "ms" ? std::optional{1000.0} : std::nullopt;
  }
  const double per_byte = contains(title, "Gb") || contains(title, "Mb") ? 8 : 1;
  if (unit.empty() || unit == "gbs" || unit == "gbps") return 1 / per_byte;
  return unit == "mbs" || unit == "mbps" ? std::optional{1e-3 / per_byte} : std::nullopt;
}

std::optional<std::pair<CsvField, double>> field_titled(std::string_view title) {
  const std::string name = normalized_name(title);
  for (const auto& [text, field] : column_spellings) {
    const auto unit =
        name.starts_with(text) ? unit_of(field, std::string_view{name}.substr(text.size()), title) : std::nullopt;
    if (unit) return std::pair{field, *unit};
  }
  const auto field = csv_field_names.find(title);
  return field ? std::optional{std::pair{*field, 1.0}} : std::nullopt;
}

/// Words that end like a label or a time stamp, as "gpu01:" or "2026-03-01T14:05:00Z" do.
std::size_t prefix_words_of(std::string_view first_title) {
  const std::vector<std::string_view> words = split(first_title, " ");
  std::size_t count = 0;
  for (std::size_t index = 0; index < std::min(words.size(), most_prefix_words); ++index) {
    if (words[index].find_first_of(":]") != std::string_view::npos) count = index + 1;
  }
  return count;
}

}  // namespace

std::string_view without_prefix(std::string_view field, std::size_t words) {
  for (; words > 0; --words) field = trimmed(field.substr(std::min(field.find(' '), field.size())));
  return field;
}

std::optional<CsvHeader> csv_header_of(const Record& names, char separator) {
  using enum CsvField;
  if (names.empty()) return std::nullopt;
  CsvHeader header{separator, names.size(), prefix_words_of(names.front())};
  int own_names = 0;
  EnumArray<CsvField, bool, csv_field_names.words.size()> is_own{};
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string_view title = without_prefix(names[index], index == 0 ? header.prefix_words : 0);
    header.of_prediction = header.of_prediction || title == "time_us_low";
    header.of_nccl_tests = header.of_nccl_tests || title.starts_with("count");
    const auto titled = field_titled(title);
    if (!titled) continue;
    const auto [field, unit] = *titled;
    // Beside a column with Ringside's own name, one such as "size" is only for the eye.
    const bool has_own_name = csv_field_names.find(title).has_value();
    if (is_own[field] && !has_own_name) continue;
    const bool is_spare = (field == busbw || field == algbw) && header.has(time_us);
    if (header.has(field) && is_own[field] == has_own_name && !is_spare) header.repeated = field;
    // A spreadsheet's title case makes GBps into this.
    header.has_unclear_unit = header.has_unclear_unit || (field >= busbw && contains(title, "Gbps"));
    header.columns[field] = {index, unit};
    is_own[field] = has_own_name;
    own_names += field <= time_us && has_own_name ? 1 : 0;
  }
  header.has_own_names = own_names >= own_names_of_a_header;
  return header.has_own_names || (header.has(size_bytes) && header.has_speed()) ? std::optional{header} : std::nullopt;
}

std::optional<CsvHeader> csv_header_of(std::string_view line) {
  std::string plain;
  for (const char separator : {',', ';', '\t', '|'}) {
    if (line.find(separator) == std::string_view::npos) continue;
    copy_plain(line, plain);
    if (auto header = csv_header_of(split_record(plain, separator).value_or(Record{}), separator)) return header;
  }
  return std::nullopt;
}

}  // namespace ringside
