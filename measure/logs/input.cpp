#include "measure/logs/input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <istream>
#include <limits>
#include <utility>

#include "core/text.hpp"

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
  if (stream_.bad()) throw InputError{{name_}, "cannot be read to its end; it may be damaged, so copy it again"};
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

std::string_view Input::next_piece() {
  if (first_ == last_) refill();
  const std::string_view piece = unread();
  first_ = last_;
  return piece;
}

std::size_t Input::length_ahead() {
  std::streambuf& source = *stream_.rdbuf();
  const std::streamoff here = source.pubseekoff(0, std::ios::cur, std::ios::in);
  if (here < 0) return 0;
  const std::streamoff end = source.pubseekoff(0, std::ios::end, std::ios::in);
  source.pubseekpos(here, std::ios::in);
  return std::max(end, here) - here;
}

bool Input::has_more_lines_than(std::size_t count, bool (*counts)(std::string_view line)) {
  if (length_ahead() < count) return false;
  const std::streampos here = stream_.tellg();
  Input ahead{stream_, name_};
  // The buffer's last line may continue in the stream, where it is counted.
  std::size_t lines = std::max<std::size_t>(1, std::ranges::count_if(split(unread(), "\r\n"), counts)) - 1;
  for (auto line = ahead.next_line(); line && lines <= count; line = ahead.next_line()) lines += counts(*line) ? 1 : 0;
  stream_.clear();
  stream_.seekg(here);
  return lines > count;
}

std::string Input::rest(Bytes limit) {
  const auto allowed = [&](std::size_t length) {
    if (std::cmp_less_equal(length, whole_bytes(limit))) return length;
    throw InputError{{name_}, fmt::format("is larger than the limit of {}; split it", format_size(limit))};
  };
  std::string text;
  text.reserve(allowed(unread().size() + length_ahead()));
  do {
    allowed(text.size() + unread().size());
    text += unread();
    first_ = last_;
  } while (refill());
  return text;
}

}  // namespace ringside
