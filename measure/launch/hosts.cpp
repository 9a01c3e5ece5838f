#include "measure/launch/hosts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "core/job.hpp"
#include "core/name_ranges.hpp"
#include "measure/logs/input.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

void check_count(std::size_t hosts, const Place& place) {
  if (hosts > most_hosts)
    throw InputError{place, fmt::format("names over {} hosts; measure them in parts", most_hosts)};
}

class HostReader {
 public:
  void read(std::string_view line, const Place& place) {
    std::vector<std::string> last;
    for (const std::string& entry : list_entries(line.substr(0, line.find('#')))) {
      if (entry.starts_with("max_slots=") || entry.starts_with("max-slots=")) continue;
      if (entry.starts_with("slots=")) {
        // Naming a host has already given it one slot.
        for (const std::string& name : last) slots_[name] += slots_in(entry.substr(entry.find('=') + 1), place) - 1;
        counted_ = true;
        continue;
      }
      const std::size_t colon = entry.find(':');
      counted_ = counted_ || colon != std::string::npos;
      last = expand_ranges(std::string_view{entry}.substr(0, colon), most_hosts, place);
      for (const std::string& name : last)
        add(name, colon == std::string::npos ? 1 : slots_in(entry.substr(colon + 1), place), place);
    }
  }

  [[nodiscard]] HostList finish(const Place& place) && {
    if (names_.empty()) throw InputError{place, "names no host; write a list such as node1,node2 or node[1-8]"};
    const int slots = slots_[names_.front()];
    for (const std::string& name : names_) {
      if (slots_[name] == slots) continue;
      throw InputError{
          place, fmt::format("gives {} {} and {} {}; name each host once, or give every host the same number of slots",
                             names_.front(), counted(slots, "slot"), name, slots_[name])};
    }
    return {std::move(names_), counted_ || slots > 1 ? std::optional{slots} : std::nullopt};
  }

 private:
  static int slots_in(const std::string& text, const Place& place) {
    if (const auto slots = to_count(text, most_processes_per_node)) return *slots;
    throw InputError{
        place, fmt::format("'{}' is not a number of slots; give one from 1 to {}", text, most_processes_per_node)};
  }

  void add(const std::string& name, int slots, const Place& place) {
    // A launcher hands the name to ssh, and that to a shell.
    if (!is_plain_name(name) || name.starts_with('-')) {
      throw InputError{place, fmt::format("'{}' is not a host name; use letters, digits, '.', '-' and '_', and @FILE "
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
