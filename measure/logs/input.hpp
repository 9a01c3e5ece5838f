#pragma once

// Reads a file or a pipe line by line, in one pass and with a buffer of fixed size.

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/units.hpp"

namespace ringside {

class Input {
 public:
  Input(std::istream& stream, std::string name);

  /// The first bytes, less a byte order mark. Valid until the first line is taken.
  [[nodiscard]] std::string_view head() const { return unread(); }
  /// Without its LF, CRLF or CR. A line longer than the buffer comes in pieces. Valid until the next call.
  [[nodiscard]] std::optional<std::string_view> next_line();
  /// The next bytes, as many as the buffer holds; none at the end. Valid until the next call.
  [[nodiscard]] std::string_view next_piece();
  /// All that is unread. Throws an InputError past the limit.
  [[nodiscard]] std::string rest(Bytes limit);

  /// Counts the lines that `counts` accepts, without consuming them, to refuse a huge file early. False for a pipe.
  [[nodiscard]] bool has_more_lines_than(std::size_t count, bool (*counts)(std::string_view line));

  /// Of the last line taken.
  [[nodiscard]] Place place() const { return {name_, line_}; }
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Whether the input stopped in the middle of the last line taken.
  [[nodiscard]] bool line_is_cut() const { return cut_; }

 private:
  [[nodiscard]] std::string_view unread() const { return std::string_view{buffer_}.substr(first_, last_ - first_); }
  /// Returns whether there was room, and more to read.
  bool refill();
  /// Of what is not yet in the buffer; 0 for a pipe.
  [[nodiscard]] std::size_t length_ahead();

  std::istream& stream_;
  std::string name_;
  std::string buffer_;
  std::size_t first_ = 0;
  std::size_t last_ = 0;
  int line_ = 0;
  bool cut_ = false;
  bool after_carriage_return_ = false;
};

}  // namespace ringside
