#pragma once

// How a worker sends results to `predict-cli measure`: through standard output, so the two need no shared folder. A
// record is a JSON document with one run and its new points. It is cut into marked lines, which launchers pass on
// whole, whatever else the job prints.

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace ringside {

inline constexpr std::string_view record_marker = "@ringside";

// The text between a worker's name and its reason for not starting: a usage error, or a problem of the host.
inline constexpr std::string_view usage_refusal = ": error: ";
inline constexpr std::string_view host_refusal = ": cannot run on ";

[[nodiscard]] inline std::string record_lines(std::string json) {
  // srun cuts lines at 1,024 bytes, its label included.
  constexpr std::size_t longest_piece = 800;
  std::erase(json, '\n');
  std::string lines;
  for (std::size_t first = 0; first < json.size(); first += longest_piece) {
    const char sequel = first + longest_piece < json.size() ? '+' : '.';
    lines.append(record_marker).append(1, sequel).append(json, first, longest_piece).append("\n");
  }
  return lines;
}

class RecordAssembler {
 public:
  /// Takes a line that holds the marker. Returns the record that it completes.
  [[nodiscard]] std::optional<std::string> add(std::string_view line) {
    line.remove_prefix(line.find(record_marker) + record_marker.size());
    pieces_ += line.substr(std::min<std::size_t>(1, line.size()));
    if (!line.starts_with('.')) return std::nullopt;
    std::string record;
    record.swap(pieces_);
    return record;
  }

 private:
  std::string pieces_;
};

}  // namespace ringside
