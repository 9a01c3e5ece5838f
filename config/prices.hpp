#pragma once

// Reads the tables [prices] and [operation].

#include "capacity/bill.hpp"
#include "config/setting.hpp"

namespace ringside {

[[nodiscard]] Prices read_prices(const Setting& root);

}  // namespace ringside
