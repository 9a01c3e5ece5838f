#pragma once

// Opens a user's file for reading, and unpacks it on the way if its name ends in .gz.

#include <filesystem>
#include <istream>
#include <memory>

namespace ringside {

/// Throws an InputError with the system's reason. A stream whose packed data is damaged turns bad.
[[nodiscard]] std::unique_ptr<std::istream> open_text(const std::filesystem::path& file);

}  // namespace ringside
