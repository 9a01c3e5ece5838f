#pragma once

#include "cli/arguments.hpp"
#include "core/setting.hpp"

namespace ringside {

/// The scenario's file, if one is named, under the overrides of the command line.
[[nodiscard]] Setting load_settings(const Arguments& arguments);

}  // namespace ringside
