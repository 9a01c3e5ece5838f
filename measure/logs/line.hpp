#pragma once

// One line of a log, cleaned and split into words, and the parsing of numbers in it.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace ringside {

using Words = std::span<const std::string_view>;

/// A line of a log as its program wrote it, without terminal codes and the rank labels of mpirun and srun. Other
/// prefixes, such as time stamps, stay: readers look for what they know anywhere in the line.
class Line {
 public:
  /// Reuses the memory of the line before.
  void assign(std::string_view raw, Place where, bool is_cut);

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] Words words() const { return words_; }
  /// The words after the first that equals `word`; none if there is no such word.
  [[nodiscard]] Words after(std::string_view word) const;
  /// The text after `marker`, trimmed.
  [[nodiscard]] std::optional<std::string_view> text_after(std::string_view marker) const;
  /// The whole number that follows `marker`, from 0 to `most`.
  [[nodiscard]] std::optional<int> count_after(std::string_view marker, int most) const;
  [[nodiscard]] bool has(std::string_view word) const;
  /// The run of numbers that starts the line, after `prefix_words` other words. `skipped` may stand among them.
  [[nodiscard]] std::vector<double> leading_numbers(std::size_t prefix_words,
                                                    std::initializer_list<std::string_view> skipped = {}) const;

  Place place;
  std::optional<int> rank;  ///< from the launcher's label
  bool cut = false;         ///< the input ends inside this line

 private:
  void drop_tags();
  void drop_label();

  std::string text_;
  std::vector<std::string_view> words_;
};

/// Drops terminal codes. No-break spaces, and the NULs that a crash leaves on NFS, become spaces.
void copy_plain(std::string_view raw, std::string& text);

/// For JSON and YAML: the text without terminal codes, and without the first so many characters of each line.
[[nodiscard]] std::string without_line_prefixes(std::string_view text, std::size_t width);

/// Finite, and the whole of the word.
[[nodiscard]] std::optional<double> to_number(std::string_view word);
/// Digits only.
[[nodiscard]] std::optional<std::int64_t> to_integer(std::string_view word);
/// From 1 to `most`.
[[nodiscard]] std::optional<int> to_count(std::string_view word, int most);

[[nodiscard]] constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
/// The digits that start a word.
[[nodiscard]] std::string_view leading_digits(std::string_view word);

}  // namespace ringside
