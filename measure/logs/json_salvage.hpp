#pragma once

// Parses JSON that may be cut short, as it is when nccl-tests crashes, and keeps the parts that are complete.

#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

#include "core/error.hpp"

namespace ringside {

/// A JSON object, as far as its text goes.
struct Salvage {
  /// Of a broken text: each top-level member that is whole, and each whole item of "results".
  nlohmann::json root;
  std::optional<std::size_t> broken_at;
  std::string_view rest;  ///< the next object, where files were joined
};

/// The text starts with '{'. Refuses one that is too deep.
[[nodiscard]] Salvage salvage_json(std::string_view text, const Place& place);

}  // namespace ringside
