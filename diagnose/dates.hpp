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

/// Says when runs were made: by their own date, or else by one such as 2026-03-01 or 20260301 in the path of their
/// file.
class RunDates {
 public:
  [[nodiscard]] std::optional<Timestamp> find(const Observation& run);
  /// Throws an InputError where there is none, or it could mean two days.
  [[nodiscard]] Timestamp of(const Observation& run);

 private:
  std::map<std::string, std::optional<Timestamp>> known_;  ///< since thousands of runs share a few dates
};

/// A date that the user typed, with or without a time.
[[nodiscard]] Timestamp parse_timestamp(const std::string& text, const Place& place);

/// Whether a fault came, went and came again, and has not yet stayed away for long. One flag for each day with runs.
[[nodiscard]] bool comes_and_goes(const std::vector<bool>& is_bad);

/// "2026-03-01", and " 14:05" unless it is midnight.
[[nodiscard]] std::string timestamp_text(Timestamp timestamp);

}  // namespace ringside
