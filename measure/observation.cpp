#include "measure/observation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace ringside {

void Observation::mark(Status fault, std::string_view cause) {
  if (fault <= status) return;
  status = fault;
  problem = cause;
}

void Observation::mark(std::string_view word, std::string_view cause) {
  constexpr auto good = std::to_array<std::string_view>({"ok", "pass", "passed", "success", "completed"});
  if (trimmed(word).empty() || std::ranges::count(good, folded(word)) > 0) return;
  const Status fault = folded(word) == "crash" ? Status::crashed : status_names.find(word).value_or(Status::failed);
  mark(fault, cause.empty() ? fmt::format("its status is '{}'", word) : std::string{cause});
}

void Observation::note(std::string text) {
  if (std::ranges::count(notes, text) == 0) notes.push_back(std::move(text));
}

void Observation::set_ranks(int count) {
  ranks = count;
  if (!sizes_per_rank) return;
  sizes_per_rank = false;
  for (Point& point : points) point.size = point.size * count;
  const auto too_large = [](const Point& point) { return point.size > largest_size; };
  if (std::erase_if(points, too_large) > 0) mark(Status::failed, "it has sizes beyond any memory");
}

void Observation::place(const std::vector<std::string>& host_of_rank) {
  if (host_of_rank.empty()) return;
  std::map<std::string_view, int> counts;
  hosts.clear();
  for (const std::string& host : host_of_rank) {
    if (++counts[host] == 1) hosts.push_back(host);
  }
  nodes = static_cast<int>(hosts.size());
  evenly_spread = std::ranges::all_of(counts, [&](const auto& each) { return each.second == counts.begin()->second; });
}

void Observation::place(const std::vector<std::string>& host_of_rank, const std::vector<std::string>& in_one_group) {
  place(host_of_rank);
  std::vector<std::string> all = std::move(hosts);
  place(in_one_group);
  hosts = std::move(all);
  ranks = static_cast<int>(in_one_group.size());
}

}  // namespace ringside
