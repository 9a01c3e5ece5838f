#include "diagnose/dates.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/regex.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

using namespace std::chrono;

/// The last date in a text that starts with its year, with the time and the zone that may follow it.
std::optional<Timestamp> year_first_in(const std::string& text) {
  static const Regex pattern{
      R"((?:^|\D)((?:19|20)\d\d)(?:[-/._](\d\d?)[-/._](\d\d?)|(\d\d)(\d\d)))"
      R"((?:[T _-](\d\d?)[:._-]?(\d\d)(?:[:._-]?(\d\d))?(?:\.\d+)?\s?(?:([AP])M|([+-]\d\d):?(\d\d))?)?(?!\d))"};
  constexpr std::size_t longest_text = 1024;
  std::optional<Timestamp> found;
  if (text.size() > longest_text || (!contains(text, "20") && !contains(text, "19"))) return found;
  for (const Regex::Match& match : pattern.matches_in(text)) {
    const auto number = [&](int group) { return match[group].empty() ? 0 : std::stoi(match[group]); };
    const year_month_day date = year{number(1)} / (number(2) + number(4)) / (number(3) + number(5));
    if (!date.ok()) continue;
    const int hour = match[9].empty() ? number(6) : number(6) % 12 + (match[9] == "P" ? 12 : 0);
    const minutes zone = hours{number(10)} + minutes{match[10].starts_with('-') ? -number(11) : number(11)};
    // Other digits after a date, such as a job's number, are no time.
    const bool has_time = hour < 24 && number(7) < 60;
    found = sys_days{date} + (has_time ? hours{hour} + minutes{number(7)} + seconds{number(8)} - zone : seconds{});
  }
  return found;
}

}  // namespace

std::optional<Timestamp> RunDates::find(const Observation& run) {
  const std::string& text = run.date.empty() ? run.source.source : run.date;
  const auto [entry, is_new] = known_.try_emplace(text);
  if (is_new) entry->second = year_first_in(text);
  return entry->second;
}

Timestamp RunDates::of(const Observation& run) {
  if (const auto timestamp = find(run)) return *timestamp;
  throw InputError{
      {run_name(run)},
      run.date.empty()
          ? "has no date; put one such as 2026-03-01 in the name of its file or folder, or in a column 'date', or "
            "name two sides to compare"
          : fmt::format("has the date '{}'; write the year first, as in 2026-03-01 or 2026-03-01 14:05", run.date)};
}

Timestamp parse_timestamp(const std::string& text, const Place& place) {
  if (const auto timestamp = year_first_in(text)) return *timestamp;
  throw InputError{place,
                   fmt::format("'{}' is no date; write the year first, as in 2026-03-01 or '2026-03-01 14:05'", text)};
}

bool comes_and_goes(const std::vector<bool>& is_bad) {
  std::ptrdiff_t longest_pause = 0;
  std::ptrdiff_t pause = 0;
  for (auto day = std::ranges::find(is_bad, true); day != is_bad.end(); ++day) {
    if (*day) longest_pause = std::max(longest_pause, pause);
    pause = *day ? 0 : pause + 1;
  }
  return longest_pause > 0 && pause <= std::max(pauses_to_recover * longest_pause, clean_days_to_recover);
}

std::string timestamp_text(Timestamp timestamp) {
  const sys_days day = floor<days>(timestamp);
  const year_month_day date{day};
  const hh_mm_ss time{timestamp - day};
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day())) +
         (timestamp == day ? "" : fmt::format(" {:02}:{:02}", time.hours().count(), time.minutes().count()));
}

}  // namespace ringside
