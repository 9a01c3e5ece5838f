#pragma once

// Opens a file for reading, and replaces one atomically.

#include <filesystem>
#include <iosfwd>
#include <string_view>

#include "core/error.hpp"

namespace ringside {

/// Throws an InputError with the system's reason.
[[nodiscard]] std::ifstream open_file(const std::filesystem::path& file);

/// Writes through a hidden file beside it, so that a failure or a signal leaves an earlier version whole. A link is
/// followed, and the permissions stay. `place` is what asked for it.
void replace_file(const std::filesystem::path& file, std::string_view text, const Place& place);

}  // namespace ringside
