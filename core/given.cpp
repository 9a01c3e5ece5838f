#include "core/given.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/name_ranges.hpp"
#include "core/text.hpp"

namespace ringside {
namespace {

/// Parses all of `text`; quoted numbers are as good as bare ones.
bool parse_real(std::string_view text, double& number) {
  text = trimmed(text);
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc{} && end == text.data() + text.size();
}

}  // namespace

void Origin::refuse(std::string_view complaint) const {
  throw InputError{place, fmt::format("{} {}", name, complaint)};
}

int at_most(const Given<int>& number, int most) {
  return TextValue{std::to_string(number.value), number.origin}.integer(1, most);
}

int TextValue::integer(int least, int most) const {
  double number = 0;
  const bool in_range = parse_real(text, number) && number >= least && number <= most;
  if (!in_range || number != static_cast<int>(number)) {
    origin.refuse(fmt::format("is '{}'; give a whole number from {} to {}", text, least, most));
  }
  return static_cast<int>(number);
}

double TextValue::real(double least, double most) const {
  double number = 0;
  const bool in_range = parse_real(text, number) && number >= least && number <= most;
  if (!in_range) origin.refuse(fmt::format("is '{}'; give a number from {} to {}", text, least, most));
  return number;
}

double TextValue::percentage(double least, double most) const {
  const std::string_view number = std::string_view{text}.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
  return TextValue{std::string{trimmed(number)}, origin}.real(least, most);
}

std::vector<std::string> names_in(const NameList& list, std::size_t most) {
  std::vector<std::string> names;
  for (const auto& [text, origin] : list.value) {
    for (const std::string& pattern : list_entries(text))
      std::ranges::move(expand_ranges(pattern, most - names.size(), origin.place), std::back_inserter(names));
  }
  if (names.empty()) list.origin.refuse(R"(is empty; give a name, or a range such as "a[0-3]")");
  return names;
}

}  // namespace ringside
