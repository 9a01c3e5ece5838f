#include "core/file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

namespace ringside {

void replace_file(const std::filesystem::path& file, std::string_view text, const Place& place) {
  // Renaming would replace a device or a pipe, such as /dev/null, instead of writing to it.
  std::error_code failure;
  const bool in_place = std::filesystem::is_other(file, failure);
  const std::filesystem::path draft = in_place ? file.string() : fmt::format("{}.{}.partial", file.string(), getpid());
  std::ofstream stream{draft, std::ios::binary};
  stream << text;
  stream.close();
  failure = {stream ? 0 : errno, std::generic_category()};
  if (stream && !in_place) std::filesystem::rename(draft, file, failure);
  if (stream && !failure) return;
  const std::string reason = failure.message();
  if (!in_place) std::filesystem::remove(draft, failure);
  throw InputError{place,
                   fmt::format("cannot write '{}' ({}); check the folder and its free space", file.string(), reason)};
}

}  // namespace ringside
