#include "tests/support/logs.hpp"

#include <fmt/format.h>

#include <sstream>
#include <stdexcept>

namespace ringside {

std::string invented::nccl_log() { return fmt::format("{}{}{}{}{}", header, devices, heading, rows, footer); }

Data read_text(const std::string& text, const Hints& hints) {
  std::istringstream in{text};
  Warnings warnings;
  return read_data(std::array<std::string, 1>{"-"}, hints, in, warnings);
}

Observation only_run(const std::string& text, const Hints& hints) {
  Data data = read_text(text, hints);
  if (data.runs.size() != 1) throw std::runtime_error{fmt::format("found {} runs", data.runs.size())};
  return std::move(data.runs.front());
}

std::string points_of(const Observation& run) {
  std::vector<std::string> points;
  points.reserve(run.points.size());
  for (const Point& point : run.points)
    points.push_back(fmt::format("{}:{:.7g}", whole_bytes(point.size), in_microseconds(point.time)));
  return fmt::format("{}", fmt::join(points, " "));
}

std::string shape_of(const Observation& run) {
  const auto count = [](std::optional<int> value) { return value ? std::to_string(*value) : "?"; };
  return fmt::format("{} {}x{} {}", run.collective ? collective_names[*run.collective] : "?", count(run.nodes),
                     count(run.ranks), status_names[run.status]);
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t start = text.find(from); start != std::string_view::npos; start = text.find(from)) {
    result.append(text.substr(0, start)).append(to);
    text.remove_prefix(start + from.size());
  }
  return result.append(text);
}

}  // namespace ringside
