#include "capacity/step_plan.hpp"

#include <fmt/core.h>

#include <cmath>

namespace ringside {

void require_multiple(double count, std::string_view what, double divisor, std::string_view by, const Place& place) {
  if (std::fmod(count, divisor) == 0) return;
  throw Infeasible{place,
                   fmt::format("{:.0f} {} do not divide by {} = {:.0f}; change one of them", count, what, by, divisor)};
}

}  // namespace ringside
