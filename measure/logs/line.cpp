#include "measure/logs/line.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace ringside {
namespace {

constexpr int largest_label = 1 << 24;

std::optional<int> to_index(std::string_view word, int most) {
  const auto number = to_whole(word);
  return number && *number <= most ? std::optional{static_cast<int>(*number)} : std::nullopt;
}

/// Colours go. Tabs, the no-break spaces of web pages and the NULs that a crash leaves on NFS become spaces.
void copy_plain(std::string_view raw, std::string& text) {
  text.clear();
  for (std::size_t index = 0; index < raw.size(); ++index) {
    const std::string_view rest = raw.substr(index);
    if (rest.starts_with("\x1b[")) {
      index += std::min(rest.find_first_not_of("0123456789;?", 2), rest.size());
    } else if (rest.starts_with("\xC2\xA0")) {
      text += ' ';
      ++index;
    } else {
      text += rest.front() == '\t' || rest.front() == '\0' ? ' ' : rest.front();
    }
  }
}

}  // namespace

void Line::assign(std::string_view raw, Place where, bool is_cut) {
  place = std::move(where);
  cut = is_cut;
  rank.reset();
  copy_plain(raw, text_);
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
  for (std::size_t end = text_.find("]<std"); end != std::string::npos; end = text_.find("]<std", end)) {
    const std::size_t start = text_.rfind('[', end);
    const std::size_t colon = text_.find(">:", end);
    if (start == std::string::npos || colon == std::string::npos) return;
    const std::string_view inside = text().substr(start, end - start);
    if (!rank) rank = to_index(inside.substr(inside.rfind(',') + 1), largest_label);
    text_.replace(start, colon + 2 - start, " ");
    end = start;
  }
}

/// "12: " from srun, "[12] " from MPICH and Intel MPI.
void Line::drop_label() {
  const std::size_t first = text_.find_first_not_of(' ');
  if (first == std::string::npos) return;
  const bool bracket = text_[first] == '[';
  const std::string_view digits = leading_digits(text().substr(first + (bracket ? 1 : 0)));
  const std::string_view rest = text().substr(first + (bracket ? 1 : 0) + digits.size());
  const bool ends = rest.starts_with(bracket ? ']' : ':') && (rest.size() == 1 || !is_digit(rest[1]));
  if (digits.empty() || !ends) return;
  rank = to_index(digits, largest_label);
  text_.erase(0, text_.size() - rest.size() + 1);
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

std::vector<double> Line::figures(std::size_t prefix_words) const {
  std::vector<double> numbers;
  for (std::size_t index = 0; index < words_.size(); ++index) {
    if (const auto number = to_number(words_[index])) {
      numbers.push_back(*number);
    } else if (index < prefix_words) {
      numbers.clear();
    } else {
      break;
    }
  }
  return numbers;
}

std::optional<double> to_number(std::string_view word) {
  double number = 0;
  const auto [end, failure] = std::from_chars(word.begin(), word.end(), number);
  return failure == std::errc{} && end == word.end() && std::isfinite(number) ? std::optional{number} : std::nullopt;
}

std::optional<std::int64_t> to_whole(std::string_view word) {
  std::int64_t number = 0;
  const auto [end, failure] = std::from_chars(word.begin(), word.end(), number);
  return failure == std::errc{} && end == word.end() && number >= 0 ? std::optional{number} : std::nullopt;
}

std::optional<int> to_count(std::string_view word, int most) {
  const auto count = to_index(word, most);
  return count == 0 ? std::nullopt : count;
}

std::string_view leading_digits(std::string_view word) {
  return {word.begin(), std::ranges::find_if_not(word, is_digit)};
}

}  // namespace ringside
