#pragma once

// Names and table columns for the designs of `capacity`.

#include "capacity/variation.hpp"
#include "core/document.hpp"

namespace ringside {

/// "8 NICs a node" for what a buyer chooses, and otherwise "TP 4" or "micro batch 2".
[[nodiscard]] std::string choice_name(std::span<const Variation> variations, std::size_t index, std::size_t choice);

/// "64 nodes, 400 Gb/s links", without the variation `left_out`.
[[nodiscard]] std::string design_name(std::span<const Variation> variations, const Choices& choices,
                                      std::string_view left_out = "");

/// A design's number, from 1, then its value of each variation.
[[nodiscard]] std::vector<Column> choice_columns(std::span<const Variation> variations);
[[nodiscard]] std::vector<Cell> choice_cells(std::span<const Variation> variations, const Choices& choices,
                                             std::size_t design);

/// For text: the designs that have no result, with the reasons.
struct InfeasibleDesign {
  std::size_t design = 0;
  std::string name;
  std::string reason;
};
[[nodiscard]] Table infeasible_table(std::span<const InfeasibleDesign> infeasible);

/// Beyond so many rows, text and HTML show a selection.
inline constexpr std::size_t most_designs_shown = 64;

}  // namespace ringside
