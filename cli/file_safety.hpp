#pragma once

#include <span>
#include <string>

#include "cli/arguments.hpp"
#include "measure/observation.hpp"

// One slip of the fingers must not cost a scenario or a log.

namespace ringside {

/// Refuses to write a file that the command line also names for something else.
void protect_named_files(const Arguments& arguments);

/// The same for the files that runs came from, which may lie in a folder. `read` may gather runs into one of its
/// inputs, and keeps a copy of that.
void protect_measurements(const Arguments& arguments, std::span<const Observation> runs, Warnings& warnings);

/// Copies a file, if it holds anything, to the first free one of `stem`.bak, `stem`.bak2 and so on.
void keep_copy(const std::string& file, const std::string& stem, Warnings& warnings);

}  // namespace ringside
