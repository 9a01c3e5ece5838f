#include "measure/logs/csv_numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "core/units.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

/// Removes spaces, no-break spaces and apostrophes that separate thousands.
std::string without_spacing(std::string_view text) {
  std::string plain{text.substr(text.starts_with('+') ? 1 : 0)};
  for (const std::string_view mark : {" ", "'", "_", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99"}) {
    for (std::size_t at = plain.find(mark); at != std::string::npos; at = plain.find(mark, at + 1)) {
      if (leading_digits(std::string_view{plain}.substr(at + mark.size())).size() == 3) plain.erase(at, mark.size());
    }
  }
  return plain;
}

/// "1,234" and "12,345,678", but not "0,123" or "1,23".
bool is_grouped(std::string_view text, char mark) {
  const std::size_t lead = leading_digits(text).size();
  if (lead == 0 || lead > 3 || text.front() == '0' || lead == text.size()) return false;
  for (text.remove_prefix(lead); !text.empty(); text.remove_prefix(4)) {
    if (text.front() != mark || leading_digits(text.substr(1)).size() != 3) return false;
  }
  return true;
}

std::optional<double> with_decimal_mark(std::string text, char mark) {
  const char thousands = mark == '.' ? ',' : '.';
  if (contains(text, {&thousands, 1})) {
    if (text.rfind(thousands) > text.find(mark) || !is_grouped(text.substr(0, text.find(mark)), thousands))
      return std::nullopt;
    std::erase(text, thousands);
  }
  std::ranges::replace(text, mark, '.');
  return to_number(text);
}

}  // namespace

std::int64_t read_integer(std::string_view text, std::string_view column, const Place& place) {
  const std::string plain = without_spacing(text);
  std::optional<double> number;
  // "1.024" is an integer only as 1024. "2.000" could be 2 or 2000; the larger is the more likely.
  for (const char mark : {'.', ','}) {
    const auto reading = with_decimal_mark(plain, mark);
    if (reading && *reading == std::floor(*reading) && reading > number) number = reading;
  }
  if (!number || *number < 0 || *number > largest_size.value()) {
    throw InputError{place, fmt::format("{} is '{}'; give a whole number in digits, without a unit", column, text)};
  }
  const std::string_view mantissa = std::string_view{plain}.substr(0, plain.find_first_of("eE"));
  const auto digits = std::ranges::count_if(mantissa, is_digit);
  if (mantissa.size() < plain.size() && digits > 1 && static_cast<double>(digits) <= std::log10(*number)) {
    throw InputError{place, fmt::format("{} is '{}', which a spreadsheet has rounded; format the column as a number "
                                        "without decimals and save it again",
                                        column, text)};
  }
  return static_cast<std::int64_t>(*number);
}

void DecimalColumn::learn(std::string_view text) {
  const std::string plain = without_spacing(text);
  const bool point = with_decimal_mark(plain, '.').has_value();
  const bool comma = with_decimal_mark(plain, ',').has_value();
  has_decimal_points_ = has_decimal_points_ || (point && !comma);
  has_decimal_commas_ = has_decimal_commas_ || (comma && !point);
}

double DecimalColumn::read(std::string_view text, const Place& place) const {
  const std::string plain = without_spacing(text);
  const auto point = with_decimal_mark(plain, '.');
  const auto comma = with_decimal_mark(plain, ',');
  if (!point && !comma) throw InputError{place, fmt::format("{} is '{}'; give a number, without a unit", name_, text)};
  if (!point || !comma || point == comma) return point.value_or(comma.value_or(0));
  if (has_decimal_points_ != has_decimal_commas_) return has_decimal_points_ ? *point : *comma;
  if (field_separator_ != ';' && !contains(plain, ",")) return *point;
  throw InputError{place, fmt::format("{} is '{}', which could be {} or {}; save the column without thousands "
                                      "separators, or with a number of decimals other than three",
                                      name_, text, *point, *comma)};
}

}  // namespace ringside
