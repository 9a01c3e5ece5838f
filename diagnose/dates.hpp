#pragma once

// The timestamps of runs, by which a time series is ordered.

#include <chrono>
#include <map>
#include <string>

#include "measure/observation.hpp"

namespace ringside {

using Timestamp = std::chrono::sys_seconds;
using RunTimestamps = std::map<const Observation*, Timestamp>;

[[nodiscard]] inline Timestamp day_of(Timestamp timestamp) { return std::chrono::floor<std::chrono::days>(timestamp); }

/// When a run was made: by its own date, or else by one such as 2026-03-01 or 20260301 in the path of its file. Throws
/// an InputError where there is none, or it could mean two days.
[[nodiscard]] Timestamp timestamp_of(const Observation& run);

/// "2026-03-01", and " 14:05" unless it is midnight.
[[nodiscard]] std::string timestamp_text(Timestamp timestamp);

}  // namespace ringside
