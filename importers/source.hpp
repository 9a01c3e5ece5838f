#pragma once

// An input file of `init`, as cleaned lines that know their place.

#include <iosfwd>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace ringside {

/// A line without terminal codes or a prefix that all lines have, and with those that a backslash continues it on.
struct SourceLine {
  std::string text;
  Place place;
};

/// One of the user's files, or what was pasted.
struct SourceText {
  std::string name;
  std::string text;
  std::vector<SourceLine> lines;
};

/// Refuses what is too large, empty, or not text.
[[nodiscard]] SourceText read_source(std::istream& stream, const std::string& name);
[[nodiscard]] SourceText read_source(const std::string& file);

/// What the scenario's reader should know, such as what was left out of it.
using ImportNotes = std::vector<std::string>;

}  // namespace ringside
