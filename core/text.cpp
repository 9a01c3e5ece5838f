#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace ringside {
namespace {

/// Edit distance, in which swapping two neighbouring letters counts as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& edits = table[i][j];
      edits = std::max(i, j);
      if (i == 0 || j == 0) continue;
      edits =
          std::min({table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        edits = std::min(edits, table[i - 2][j - 2] + 1);
      }
    }
  }
  return table.back().back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result{text};
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (const auto piece = trimmed(text.substr(start, end - start)); !piece.empty()) pieces.push_back(piece);
    start = end + 1;
  }
  return pieces;
}

std::string normalized_name(std::string_view text) {
  std::string result = lower_case(text);
  std::erase_if(result, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return result;
}

std::optional<std::string_view> closest(std::string_view word, std::span<const std::string_view> known) {
  constexpr std::size_t longest_word = 100;
  // A judgement: with more than one typo in three letters, a suggestion is more often wrong than right.
  constexpr std::size_t letters_per_typo = 3;
  const std::string wanted = normalized_name(word.substr(0, longest_word));
  const std::size_t allowed = std::max<std::size_t>(1, wanted.size() / letters_per_typo);
  std::optional<std::string_view> best;
  std::size_t fewest = allowed + 2;
  for (const std::string_view candidate : known) {
    const std::string text_value = normalized_name(candidate);
    std::size_t edits = edit_distance(wanted, text_value);
    if (edits > allowed) {
      const bool abbreviates = wanted.size() >= letters_per_typo && text_value.find(wanted) != std::string::npos;
      edits = abbreviates ? allowed + 1 : fewest;
    }
    if (edits < fewest) {
      fewest = edits;
      best = candidate;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  if (const auto match = closest(word, known)) return fmt::format("did you mean '{}'?", *match);
  return fmt::format("use one of: {}", fmt::join(known, ", "));
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  });
}

std::string abridged(std::span<const std::string> items, std::size_t most) {
  const std::string first = fmt::format("{}", fmt::join(items.first(std::min(most, items.size())), ", "));
  return items.size() > most ? fmt::format("{} and {} more", first, items.size() - most) : first;
}

std::string counted(long long count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace ringside
