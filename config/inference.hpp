#pragma once

// Reads a [workload] that has a table [workload.inference].

#include "capacity/inference.hpp"
#include "config/setting.hpp"

namespace ringside {

[[nodiscard]] Inference read_inference(const Setting& root, Warnings& warnings);

}  // namespace ringside
