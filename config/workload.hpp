#pragma once

// Reads a scenario's [workload].

#include "capacity/workload.hpp"
#include "config/setting.hpp"

namespace ringside {

[[nodiscard]] Workload read_workload(const Setting& root, Warnings& warnings);

}  // namespace ringside
