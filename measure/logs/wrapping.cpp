#include "measure/logs/wrapping.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "measure/logs/debug_lines.hpp"
#include "measure/logs/nccl_row.hpp"

namespace ringside {
namespace {

/// No terminal that is wider than this breaks the heading.
constexpr std::size_t widest_wrap = 160;
constexpr std::size_t longest_joined_line = 1 << 16;

}  // namespace

std::optional<std::size_t> wrapped_width(std::string_view head) {
  const std::size_t end = head.find_first_of("\r\n", head.find("  count  "));
  std::string_view next = head.substr(std::min(head.find_first_not_of("\r\n", end), head.size()));
  next = next.substr(0, next.find('\n'));
  if (next.empty() || next.find_first_of("0123456789(") != std::string_view::npos) return std::nullopt;
  std::size_t width = 0;
  for (std::size_t first = 0, last = 0; first < head.size(); first = last + 1) {
    last = std::min(head.find_first_of("\r\n", first), head.size());
    width = std::max(width, last - first);
  }
  return width <= widest_wrap ? std::optional{width} : std::nullopt;
}

bool continues_wrapped_line(std::string_view so_far, std::size_t last_piece, std::string_view next, std::size_t width) {
  // A line is broken only where its next word, with a blank after it, did not fit.
  const std::size_t first_word_end = std::min(next.find(' ', next.find_first_not_of(' ')), next.size());
  if (last_piece + first_word_end + 1 <= width || so_far.size() > longest_joined_line) return false;
  if (next.starts_with("# ") || next == "#" || contains(next, info_marker)) return false;
  Line line;
  line.assign(next, {}, false);
  return !RowAssembler::starts_row(line);
}

}  // namespace ringside
