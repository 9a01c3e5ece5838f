#pragma once

// Reads the shape of a model from its config.json, as Hugging Face's Transformers writes it.

#include <filesystem>

#include "config/setting.hpp"

namespace ringside {

/// As the keys of a [workload] table.
[[nodiscard]] Setting read_model_config(const std::filesystem::path& file);

}  // namespace ringside
