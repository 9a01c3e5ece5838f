#pragma once

// Opens a user's file for reading, and unpacks gzip on the way.

#include <filesystem>
#include <istream>
#include <memory>

namespace ringside {

/// Unpacks a file whose name ends in .gz, and turns bad where that is damaged. Throws an InputError with the system's
/// reason.
[[nodiscard]] std::unique_ptr<std::istream> open_text(const std::filesystem::path& file);
/// Unpacks a file of any name, and ends where it is damaged. It cannot seek.
[[nodiscard]] std::unique_ptr<std::istream> open_as_far_as_whole(const std::filesystem::path& file);

}  // namespace ringside
