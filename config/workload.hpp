#pragma once

// Reads the tables that only `capacity` uses: [workload] and [prices].

#include "capacity/bill.hpp"
#include "capacity/workload.hpp"
#include "config/setting.hpp"

namespace ringside {

[[nodiscard]] Workload read_workload(const Setting& table, Warnings& warnings);
[[nodiscard]] Prices read_prices(const Setting& root);

}  // namespace ringside
