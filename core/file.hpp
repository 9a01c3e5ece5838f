#pragma once

#include <filesystem>
#include <string_view>

#include "core/error.hpp"

namespace ringside {

/// Writes through a temporary file, so that a failure leaves an earlier version whole. `place` is what asked for it.
void replace_file(const std::filesystem::path& file, std::string_view text, const Place& place);

}  // namespace ringside
