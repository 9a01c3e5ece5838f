#include "diagnose/floors.hpp"

#include <fmt/core.h>

#include "core/given.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

/// Far above any link, so that only a slip of the unit is refused.
constexpr double most_floor_in_gigabytes = 1e5;

void read_node_range(std::string_view range, const Place& place, Floor& floor) {
  const bool is_open = range.ends_with('+') || range.ends_with('-');
  const std::size_t dash = is_open ? range.size() - 1 : range.find('-');
  const auto least = to_count(trimmed(range.substr(0, dash)), most_ranks);
  auto most = dash == std::string_view::npos ? least : to_count(trimmed(range.substr(dash + 1)), most_ranks);
  if (is_open) most = floor.most_nodes;
  if (!least || !most || *least > *most)
    throw InputError{place, fmt::format("'{}' is no number of nodes; write one such as @2, @4-16 or @32+", range)};
  floor.least_nodes = *least;
  floor.most_nodes = *most;
}

Floor parse_floor(const std::string& text) {
  const Place place{"--min-busbw " + text};
  const std::size_t sign = text.find('=');
  if (sign == std::string::npos)
    throw InputError{place, "write COLLECTIVE=GBPS, as in all_reduce=350, or all_reduce@2=350 for two nodes only"};
  const std::string_view subject = trimmed(std::string_view{text}.substr(0, sign));
  const std::size_t at = subject.find('@');
  Floor floor{text};
  if (const std::string_view name = trimmed(subject.substr(0, at)); normalized_name(name) != "rail")
    floor.collective = parse_collective(name, place);
  if (at != std::string_view::npos) read_node_range(subject.substr(at + 1), place, floor);
  const std::string_view value = trimmed(std::string_view{text}.substr(sign + 1));
  const std::optional<double> number = to_number(value);
  floor.busbw = number ? gigabytes_per_second(*number) : parse_bandwidth(value, place);
  if (floor.busbw <= Bandwidth{} || floor.busbw > gigabytes_per_second(most_floor_in_gigabytes))
    throw InputError{place, "is no busbw of a link; give one in GB/s, as in all_reduce=350"};
  return floor;
}

bool lies_within(const Floor& narrow, const Floor& wide) {
  return narrow.least_nodes >= wide.least_nodes && narrow.most_nodes <= wide.most_nodes;
}

}  // namespace

std::vector<Floor> parse_floors(std::span<const std::string> texts) {
  std::vector<Floor> floors;
  for (const std::string& text : texts) {
    const Floor floor = parse_floor(text);
    for (const Floor& other : floors) {
      const bool overlap = floor.collective == other.collective && floor.least_nodes <= other.most_nodes &&
                           other.least_nodes <= floor.most_nodes;
      if (!overlap || lies_within(floor, other) != lies_within(other, floor)) continue;
      throw InputError{
          {"--min-busbw " + text},
          fmt::format("is for some of the same jobs as {}; give each its own numbers of nodes, as in all_reduce@2=350",
                      other.text)};
    }
    floors.push_back(floor);
  }
  return floors;
}

const Floor* floor_for(const Observation& run, std::span<const Floor> floors) {
  const int nodes = run.hosts.empty() ? run.nodes.value_or(1) : static_cast<int>(run.hosts.size());
  const Floor* narrowest = nullptr;
  for (const Floor& floor : floors) {
    const bool is_of_test =
        run.is_rail_test() ? !floor.collective : run.collective && floor.collective == run.collective;
    if (is_of_test && nodes >= floor.least_nodes && nodes <= floor.most_nodes &&
        (narrowest == nullptr || lies_within(floor, *narrowest)))
      narrowest = &floor;
  }
  return narrowest;
}

}  // namespace ringside
