#pragma once

// Numbers in CSV cells, as spreadsheets of any locale save them: with thousands separators and decimal commas.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace ringside {

/// A whole number as spreadsheets save it: "1024", "1,024", "1 024", "1024.0", "1.024E+03". Throws an InputError for
/// anything else, and for an exponent form that has lost digits.
[[nodiscard]] std::int64_t read_integer(std::string_view text, std::string_view column, const Place& place);

/// Reads a column of decimal numbers, whose decimal mark may be a point or a comma. "1,234" alone does not say which,
/// so every cell is shown to `learn` before any is read.
class DecimalColumn {
 public:
  DecimalColumn(std::string_view name, char field_separator) : name_{name}, field_separator_{field_separator} {}

  void learn(std::string_view text);
  /// Throws an InputError for what is not a number, or could be either of two.
  [[nodiscard]] double read(std::string_view text, const Place& place) const;

 private:
  std::string_view name_;
  char field_separator_;
  bool has_decimal_points_ = false;
  bool has_decimal_commas_ = false;
};

}  // namespace ringside
