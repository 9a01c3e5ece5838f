#include "measure/logs/input.hpp"

#include <fmt/core.h>

#include <cstring>
#include <istream>
#include <limits>
#include <utility>

namespace ringside {
namespace {

/// Holds a CSV row that lists ten thousand hosts.
constexpr Bytes buffer_size = kibibytes(256);

/// Searches in strides, so that a file with only one kind of line end is not scanned to the buffer's end for the other.
std::size_t find_line_end(std::string_view text) {
  constexpr std::size_t stride = 512;
  for (std::size_t first = 0; first < text.size(); first += stride) {
    const std::string_view part = text.substr(first, stride);
    const std::size_t feed = part.find('\n');
    const std::size_t end = std::min(feed, part.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return first + end;
  }
  return std::string_view::npos;
}

}  // namespace

Input::Input(std::istream& stream, std::string name)
    : stream_{stream}, name_{std::move(name)}, buffer_(whole_bytes(buffer_size), '\0') {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  refill();
  if (unread().starts_with(byte_order_mark)) first_ = byte_order_mark.size();
}

bool Input::refill() {
  std::memmove(buffer_.data(), buffer_.data() + first_, last_ - first_);
  last_ -= std::exchange(first_, 0);
  stream_.read(buffer_.data() + last_, static_cast<std::streamsize>(buffer_.size() - last_));
  if (stream_.bad()) throw InputError{{name_}, "cannot be read to its end; check the file and its disk"};
  last_ += stream_.gcount();
  return stream_.gcount() > 0;
}

std::optional<std::string_view> Input::next_line() {
  if (first_ == last_) refill();
  if (after_carriage_return_ && unread().starts_with('\n')) ++first_;
  std::size_t end = find_line_end(unread());
  if (end == std::string_view::npos && refill()) end = find_line_end(unread());
  if (first_ == last_) return std::nullopt;
  const std::string_view line = unread().substr(0, end);
  cut_ = end == std::string_view::npos;
  after_carriage_return_ = !cut_ && unread()[end] == '\r';
  first_ += line.size() + (cut_ ? 0 : 1);
  if (line_ < std::numeric_limits<int>::max()) ++line_;
  return line;
}

std::string Input::rest(Bytes limit) {
  std::string text;
  do {
    text += unread();
    first_ = last_;
    if (bytes(std::ssize(text)) > limit) {
      throw InputError{{name_}, fmt::format("is larger than the limit of {}; split it", format_size(limit))};
    }
  } while (refill());
  return text;
}

}  // namespace ringside
