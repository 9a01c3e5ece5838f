#pragma once

#include "cli/arguments.hpp"
#include "core/document.hpp"
#include "core/error.hpp"

namespace ringside {

[[nodiscard]] Document predict(const Arguments& arguments, Warnings& warnings);
[[nodiscard]] Document read(const Arguments& arguments, std::istream& in, Warnings& warnings);
[[nodiscard]] Document calibrate(const Arguments& arguments, std::istream& in, Warnings& warnings);
[[nodiscard]] Document list_presets(const Arguments& arguments);
[[nodiscard]] Document list_parameters(const Arguments& arguments);

}  // namespace ringside
