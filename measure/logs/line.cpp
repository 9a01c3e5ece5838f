#include "measure/logs/line.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/digits.hpp"
#include "core/text.hpp"

namespace ringside {
namespace {

constexpr int largest_label = 1 << 24;

std::optional<int> to_index(std::string_view word, int most) {
  const auto number = to_integer(word);
  return number && *number <= most ? std::optional{static_cast<int>(*number)} : std::nullopt;
}

/// Of the terminal code that starts with this escape character, as ECMA-48 has them.
std::size_t length_of_terminal_code(std::string_view code) {
  // A window's title or a link runs to a bell or to the next escape.
  if (code.starts_with("\x1b]")) {
    const std::size_t end = std::min(code.find_first_of("\a\x1b", 1), code.size());
    return end + (code.substr(end).starts_with('\a') ? 1 : 0);
  }
  const bool is_sequence = code.starts_with("\x1b[");
  std::size_t length = is_sequence ? 2 : 1;
  while (length < code.size() && code[length] >= ' ' && code[length] < (is_sequence ? '@' : '0')) ++length;
  return length + 1;
}

}  // namespace

void copy_plain(std::string_view raw, std::string& text) {
  text.clear();
  for (std::size_t index = 0; index < raw.size(); ++index) {
    const std::string_view rest = raw.substr(index);
    if (rest.front() == '\x1b') {
      index += length_of_terminal_code(rest) - 1;
    } else if (rest.starts_with("\xC2\xA0")) {
      text += ' ';
      ++index;
    } else if (rest.front() != '\x0f') {
      text += rest.front() == '\0' ? ' ' : rest.front();
    }
  }
}

std::string without_line_prefixes(std::string_view text, std::size_t width) {
  std::string all;
  std::string line;
  for (std::size_t first = 0, end = 0; first < text.size(); first = end + 1) {
    end = std::min(text.find('\n', first), text.size());
    copy_plain(text.substr(first, end - first), line);
    all.append(line, std::min(width, line.size())).append("\n");
  }
  return all;
}

void Line::assign(std::string_view raw, Place where, bool is_cut) {
  place = std::move(where);
  cut = is_cut;
  rank.reset();
  copy_plain(raw, text_);
  std::ranges::replace(text_, '\t', ' ');
  // The row of a Markdown table.
  if (trimmed(text_).starts_with('|')) std::ranges::replace(text_, '|', ' ');
  drop_tags();
  drop_label();
  words_.clear();
  for (std::size_t first = text_.find_first_not_of(' '); first != std::string::npos;) {
    const std::size_t last = text_.find(' ', first);
    words_.push_back(text().substr(first, last - first));
    first = text_.find_first_not_of(' ', last);
  }
}

/// Open MPI writes "[job,rank]<stdout>:" before every piece that it forwards, so also inside a line.
void Line::drop_tags() {
  for (std::size_t tag = text_.find("<std"); tag != std::string::npos; tag = text_.find("<std", tag + 1)) {
    const std::size_t colon = text_.find(">:", tag);
    if (colon == std::string::npos) return;
    const std::size_t bracket = tag > 0 && text_[tag - 1] == ']' ? text_.rfind('[', tag) : std::string::npos;
    const std::size_t start = bracket == std::string::npos ? tag : bracket;
    const std::string_view inside = text().substr(start, tag - start);
    if (!rank) rank = to_index(leading_digits(inside.substr(inside.rfind(',') + 1)), largest_label);
    text_.replace(start, colon + 2 - start, " ");
    tag = start;
  }
}

/// "12: " from srun, "host 12: " from PALS, "[12] " from MPICH and Intel MPI, "[rank12]:" from torchrun.
void Line::drop_label() {
  const std::string_view line = trimmed(text());
  const bool bracket = line.starts_with('[');
  const std::size_t end = line.find(bracket ? ']' : ':');
  if (end == std::string_view::npos || (end + 1 < line.size() && is_digit(line[end + 1]) && !bracket)) return;
  const std::string_view label = line.substr(0, end);
  const std::size_t digits = label.find_last_not_of("0123456789") + 1;
  const std::string_view lead = label.substr(0, digits);
  const bool after_host = lead.ends_with(' ') && lead.find_first_of(" #") == lead.size() - 1;
  const bool labelled = bracket ? lead.find_first_not_of("[abcdefghijklmnopqrstuvwxyz") == std::string_view::npos
                                : lead.empty() || after_host;
  if (digits == end || !labelled) return;
  rank = to_index(label.substr(digits), largest_label);
  const std::size_t length = end + (line.substr(end).starts_with("]:") ? 2 : 1);
  text_.erase(0, static_cast<std::size_t>(line.data() - text_.data()) + length);
}

Words Line::after(std::string_view word) const {
  const auto match = std::ranges::find(words_, word);
  return match == words_.end() ? Words{} : Words{match + 1, words_.end()};
}

std::optional<std::string_view> Line::text_after(std::string_view marker) const {
  const std::size_t start = text_.find(marker);
  if (start == std::string::npos) return std::nullopt;
  return trimmed(text().substr(start + marker.size()));
}

std::optional<int> Line::count_after(std::string_view marker, int most) const {
  return to_index(leading_digits(text_after(marker).value_or("")), most);
}

bool Line::has(std::string_view word) const { return std::ranges::find(words_, word) != words_.end(); }

std::vector<double> Line::leading_numbers(std::size_t prefix_words,
                                          std::initializer_list<std::string_view> skipped) const {
  std::vector<double> numbers;
  for (const std::string_view word : words().subspan(std::min(prefix_words, words_.size()))) {
    const auto number = to_number(word);
    if (!number && std::ranges::count(skipped, word) == 0) break;
    if (number) numbers.push_back(*number);
  }
  return numbers;
}

std::optional<double> to_number(std::string_view word) {
  double number = 0;
  const auto [end, failure] = std::from_chars(word.begin(), word.end(), number);
  return failure == std::errc{} && end == word.end() && std::isfinite(number) ? std::optional{number} : std::nullopt;
}

std::optional<std::int64_t> to_integer(std::string_view word) { return number_after("", word); }

std::optional<int> to_count(std::string_view word, int most) {
  const auto count = to_index(word, most);
  return count == 0 ? std::nullopt : count;
}

std::string_view leading_digits(std::string_view word) {
  return {word.begin(), std::ranges::find_if_not(word, is_digit)};
}

}  // namespace ringside
