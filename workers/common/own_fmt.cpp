// Debian has fmt only as a shared library, which a host that a worker is copied to may lack. This file is compiled with
// all of fmt in its headers and without inlining, so the code that the rest of the worker calls is emitted here.

#include <fmt/format.h>

#include <locale>

namespace ringside {

auto emit_fmt_locale() { return &fmt::detail::locale_ref::get<std::locale>; }

void emit_fmt_print(std::FILE* file, fmt::string_view format, fmt::format_args arguments) {
  fmt::vprint(file, format, arguments);
}

std::string emit_fmt(fmt::string_view format, fmt::format_args arguments) {
  fmt::memory_buffer buffer;
  fmt::vformat_to(fmt::appender{buffer}, format, arguments);
  return fmt::vformat(format, arguments);
}

}  // namespace ringside
