#include "config/toml_limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/given.hpp"

namespace ringside {
namespace {

/// More than a calibration of the largest length holds. Each takes about 400 bytes of memory.
constexpr int most_values = 500'000;

/// The index of the last character of the string that opens at `first`.
std::size_t end_of_string(std::string_view text, std::size_t first) {
  const char quote = text[first];
  const std::string triple(3, quote);
  const bool spans_lines = text.substr(first).starts_with(triple);
  for (std::size_t index = first + (spans_lines ? triple.size() : 1); index < text.size(); ++index) {
    if (text[index] == '\\' && quote == '"') {
      ++index;
    } else if (spans_lines && text.substr(index).starts_with(triple)) {
      return std::min(text.find_first_not_of(quote, index), text.size()) - 1;
    } else if (!spans_lines && text[index] == quote) {
      return index;
    }
  }
  return text.size();
}

}  // namespace

void check_toml_limits(std::string_view text, const Place& place) {
  int values = 0;
  int dots = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    if (letter == '"' || letter == '\'') {
      index = end_of_string(text, index);
    } else if (letter == '#') {
      index = std::min(text.find('\n', index), text.size()) - 1;
    } else if (letter == '.' && ++dots > deepest_nesting) {
      const auto line = 1 + std::ranges::count(text.substr(0, index), '\n');
      throw InputError{{place.source, static_cast<int>(line)},
                       fmt::format("keys nest deeper than the limit of {}; is it the right file?", deepest_nesting)};
    } else if (letter == '\n') {
      dots = 0;
    } else if (letter == ',' || letter == '=' || letter == '[') {
      dots = 0;
      if (++values > most_values) {
        throw InputError{place, fmt::format("holds more values than the limit of {}; give ranges in the place of lists",
                                            most_values)};
      }
    }
  }
}

}  // namespace ringside
