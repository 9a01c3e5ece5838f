#include "core/name_ranges.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/digits.hpp"
#include "core/text.hpp"

namespace ringside {
namespace {

void check_count(std::size_t count, std::size_t most, const Place& place) {
  if (count > most) throw InputError{place, fmt::format("stands for over {} names; narrow its ranges", most)};
}

/// "01-03,7" is 01, 02, 03 and 7.
std::vector<std::string> numbers_in(std::string_view ranges, std::size_t most, const Place& place) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ",")) {
    const std::size_t dash = range.find('-');
    const std::string_view start = range.substr(0, dash);
    const auto first = number_after("", start);
    const auto last = dash == std::string_view::npos ? first : number_after("", range.substr(dash + 1));
    if (!first || !last || *first > *last)
      throw InputError{place, fmt::format("'{}' is no range; write one such as node[01-16]", range)};
    check_count(numbers.size() + (*last - *first), most, place);
    for (std::int64_t step = 0; step <= *last - *first; ++step)
      numbers.push_back(fmt::format("{:0{}}", *first + step, start.size()));
  }
  return numbers;
}

}  // namespace

std::vector<std::string> list_entries(std::string_view list) {
  std::vector<std::string> entries{""};
  bool in_range = false;
  for (const char letter : list) {
    in_range = letter == '[' || (in_range && letter != ']');
    if (!in_range && contains(", \t\n\r", {&letter, 1})) {
      entries.emplace_back();
    } else {
      entries.back() += letter;
    }
  }
  std::erase(entries, "");
  return entries;
}

std::vector<std::string> expand_ranges(std::string_view pattern, std::size_t most, const Place& place) {
  std::vector<std::string> names{""};
  while (!pattern.empty()) {
    const bool is_range = pattern.starts_with('[') && contains(pattern, "]");
    const std::size_t end = is_range ? pattern.find(']') + 1 : std::min(pattern.find('[', 1), pattern.size());
    const std::vector<std::string> pieces = is_range ? numbers_in(pattern.substr(1, end - 2), most, place)
                                                     : std::vector{std::string{pattern.substr(0, end)}};
    check_count(names.size() * pieces.size(), most, place);
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& piece : pieces) longer.push_back(name + piece);
    }
    names = std::move(longer);
    pattern.remove_prefix(end);
  }
  return names;
}

}  // namespace ringside
