#include "measure/launch/hosts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "core/job.hpp"
#include "measure/logs/input.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

void check_count(std::size_t hosts, const Place& place) {
  if (hosts > most_hosts)
    throw InputError{place, fmt::format("names over {} hosts; measure them in parts", most_hosts)};
}

/// "01-03,7" is 01, 02, 03 and 7.
std::vector<std::string> numbers_in(std::string_view ranges, const Place& place) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ",")) {
    const std::size_t dash = range.find('-');
    const std::string_view start = range.substr(0, dash);
    const auto first = to_whole(start);
    const auto last = dash == std::string_view::npos ? first : to_whole(range.substr(dash + 1));
    if (!first || !last || *first > *last)
      throw InputError{place, fmt::format("'{}' is no range; write one such as node[01-16]", range)};
    check_count(numbers.size() + (*last - *first), place);
    for (std::int64_t step = 0; step <= *last - *first; ++step)
      numbers.push_back(fmt::format("{:0{}}", *first + step, start.size()));
  }
  return numbers;
}

std::vector<std::string> expanded(std::string_view pattern, const Place& place) {
  std::vector<std::string> names{""};
  while (!pattern.empty()) {
    const bool is_range = pattern.starts_with('[') && contains(pattern, "]");
    const std::size_t end = is_range ? pattern.find(']') + 1 : std::min(pattern.find('[', 1), pattern.size());
    const std::vector<std::string> pieces =
        is_range ? numbers_in(pattern.substr(1, end - 2), place) : std::vector{std::string{pattern.substr(0, end)}};
    check_count(names.size() * pieces.size(), place);
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& piece : pieces) longer.push_back(name + piece);
    }
    names = std::move(longer);
    pattern.remove_prefix(end);
  }
  return names;
}

/// Split at commas and blanks outside of brackets.
std::vector<std::string> entries_of(std::string_view line) {
  std::vector<std::string> entries{""};
  bool in_range = false;
  for (const char letter : line.substr(0, line.find('#'))) {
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

class HostReader {
 public:
  void read(std::string_view line, const Place& place) {
    std::vector<std::string> last;
    for (const std::string& entry : entries_of(line)) {
      if (entry.starts_with("max_slots=") || entry.starts_with("max-slots=")) continue;
      if (entry.starts_with("slots=")) {
        // Each already got one when it was named.
        for (const std::string& name : last) slots_[name] += slots_in(entry.substr(entry.find('=') + 1), place) - 1;
        counted_ = true;
        continue;
      }
      const std::size_t colon = entry.find(':');
      counted_ = counted_ || colon != std::string::npos;
      last = expanded(std::string_view{entry}.substr(0, colon), place);
      for (const std::string& name : last)
        add(name, colon == std::string::npos ? 1 : slots_in(entry.substr(colon + 1), place), place);
    }
  }

  [[nodiscard]] HostList finish(const Place& place) && {
    if (names_.empty()) throw InputError{place, "names no host; write a list such as node1,node2 or node[1-8]"};
    const int slots = slots_[names_.front()];
    for (const std::string& name : names_) {
      if (slots_[name] == slots) continue;
      throw InputError{place, fmt::format("gives {} {} and {} {}; name each host once, or give all as many",
                                          names_.front(), counted(slots, "slot"), name, slots_[name])};
    }
    return {std::move(names_), counted_ || slots > 1 ? std::optional{slots} : std::nullopt};
  }

 private:
  static int slots_in(const std::string& text, const Place& place) {
    if (const auto slots = to_count(text, most_processes_per_node)) return *slots;
    throw InputError{place,
                     fmt::format("'{}' is no number of slots; give one from 1 to {}", text, most_processes_per_node)};
  }

  void add(const std::string& name, int slots, const Place& place) {
    // A launcher hands the name to ssh, and that to a shell.
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
    };
    if (name.empty() || name.starts_with('-') || !std::ranges::all_of(name, is_plain)) {
      throw InputError{place, fmt::format("'{}' is no host's name; use letters, digits, '.', '-' and '_', and @FILE "
                                          "for a file of names in UTF-8",
                                          name)};
    }
    if (!slots_.contains(name)) names_.push_back(name);
    slots_[name] += slots;
    check_count(names_.size(), place);
  }

  std::vector<std::string> names_;
  std::map<std::string, int> slots_;
  bool counted_ = false;
};

}  // namespace

HostList parse_hosts(const std::string& text, const Place& place) {
  HostReader reader;
  if (!text.starts_with('@')) {
    reader.read(text, place);
    return std::move(reader).finish(place);
  }
  const std::string file = text.substr(1);
  std::ifstream stream{file, std::ios::binary};
  if (!stream) throw InputError{place, fmt::format("cannot read '{}'; check the path", file)};
  Input input{stream, file};
  if (contains(input.head(), {"\0", 1})) throw InputError{{file}, "is not UTF-8 text; save it as that"};
  while (const auto line = input.next_line()) reader.read(*line, input.place());
  return std::move(reader).finish({file});
}

}  // namespace ringside
