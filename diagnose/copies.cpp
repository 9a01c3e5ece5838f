#include "diagnose/copies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "diagnose/dates.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

/// In nanoseconds, since a copy in another format may have lost the last digits.
std::int64_t rounded_time(const Point& point) { return std::llround(1000 * in_microseconds(point.time)); }

bool is_copy(const Observation& run, const Observation& other) {
  const auto job_of = [](const Observation& each) {
    return std::tie(each.collective, each.nodes, each.ranks, each.status, each.env, each.test_options, each.rail);
  };
  // perftest's one figure is often the same on healthy links, but its addresses are not.
  if (!run.local_address.empty() && !other.local_address.empty() && run.local_address != other.local_address)
    return false;
  return job_of(run) == job_of(other) && std::ranges::equal(run.points, other.points, {}, &Point::size, &Point::size) &&
         std::ranges::equal(run.points, other.points, {}, rounded_time, rounded_time);
}

}  // namespace

void drop_copies(std::vector<Observation>& runs, Warnings& warnings) {
  std::map<std::pair<std::int64_t, std::vector<std::string>>, std::vector<std::size_t>> by_last_time;
  std::vector<Observation> kept;
  std::vector<std::string> copies;
  RunDates dates;
  for (Observation& run : runs) {
    if (!run.points.empty()) {
      std::vector<std::size_t>& alike = by_last_time[{rounded_time(run.points.back()), run.hosts}];
      const auto original = std::ranges::find_if(alike, [&](std::size_t index) {
        return is_copy(run, kept[index]) && dates.find(run) == dates.find(kept[index]);
      });
      if (original != alike.end()) {
        copies.push_back(fmt::format("{} (of {})", run_name(run), run_name(kept[*original])));
        continue;
      }
      alike.push_back(kept.size());
    }
    kept.push_back(std::move(run));
  }
  runs = std::move(kept);
  if (!copies.empty())
    warnings.add({}, fmt::format("copies of a run count once, so these are left out: {}", abridged(copies)));
}

}  // namespace ringside
