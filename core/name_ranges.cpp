#include "core/name_ranges.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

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

constexpr std::string_view digits = "0123456789";

/// "gpu07" is "gpu" and "07".
std::pair<std::string_view, std::string_view> stem_and_number(std::string_view name) {
  constexpr std::size_t longest_number = 15;
  const std::size_t start = name.find_last_not_of(digits) + 1;
  if (name.size() - start > longest_number) return {name, ""};
  return {name.substr(0, start), name.substr(start)};
}

/// Takes from `names` those that follow the first one by one.
std::string take_range(std::span<const std::string>& names) {
  const auto [stem, first] = stem_and_number(names.front());
  const std::int64_t start = number_after("", first).value_or(0);
  std::size_t count = 1;
  while (count < names.size() && names[count] == fmt::format("{}{:0{}}", stem, start + count, first.size())) ++count;
  const std::string_view last = stem_and_number(names[count - 1]).second;
  names = names.subspan(count);
  return count == 1 ? std::string{first} : fmt::format("{}-{}", first, last);
}

}  // namespace

std::vector<std::string> as_ranges(std::span<const std::string> names) {
  std::vector<std::string> patterns;
  while (!names.empty()) {
    const std::string_view stem = stem_and_number(names.front()).first;
    std::vector<std::string> ranges;
    while (!names.empty() && names.front() != stem && stem_and_number(names.front()).first == stem)
      ranges.push_back(take_range(names));
    if (ranges.empty()) names = names.subspan(1);
    const std::string inside = fmt::format("{}", fmt::join(ranges, ","));
    patterns.push_back(std::string{stem} +
                       (inside.find_first_of("-,") == std::string::npos ? inside : "[" + inside + "]"));
  }
  return patterns;
}

std::string brief_ranges(std::span<const std::string> names) {
  constexpr std::size_t longest = 72;
  std::string text = fmt::format("{}", fmt::join(as_ranges(names), ","));
  const std::size_t cut = text.find(',', longest);
  if (cut == std::string::npos) return text;
  text.resize(cut);
  return text + (std::ranges::count(text, '[') > std::ranges::count(text, ']') ? ",...]" : ",...");
}

bool naturally_less(std::string_view first, std::string_view second) {
  return strverscmp(std::string{first}.c_str(), std::string{second}.c_str()) < 0;
}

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
