#pragma once

// Keeps a command from writing over its own input: one slip of the fingers must not cost a scenario or a log.

#include <optional>
#include <span>
#include <string>

#include "measure/observation.hpp"

namespace ringside {

struct WrittenFile {
  std::string option;
  std::string file;
};

/// Refuses to write a file that is also named for something else.
void protect_named_files(std::span<const WrittenFile> written, std::vector<std::string> named);

/// The first of the files that some of the runs came from, perhaps as part of a folder.
[[nodiscard]] std::optional<WrittenFile> source_among(std::span<const WrittenFile> written,
                                                      std::span<const Observation> runs);

/// Copies a file, if it holds anything, to the first free one of `stem`.bak, `stem`.bak2 and so on.
void keep_copy(const std::string& file, const std::string& stem, Warnings& warnings);

}  // namespace ringside
