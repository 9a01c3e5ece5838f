#pragma once

#include <iosfwd>

#include "cli/arguments.hpp"
#include "core/document.hpp"
#include "measure/data.hpp"

namespace ringside {

/// The DATA of the command line, under its --collective, --ranks and --nodes.
[[nodiscard]] Data load_data(const Arguments& arguments, std::istream& in, Warnings& warnings);

[[nodiscard]] Table skipped_table(const Data& data);

}  // namespace ringside
