#include "core/date.hpp"

#include <fmt/chrono.h>

#include <ctime>

namespace ringside {

std::string date_now() { return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace ringside
