#include "measure/observation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace ringside {
namespace {

bool fills_hosts_in_turn(const std::vector<std::string>& host_of_rank, const std::vector<std::string>& hosts) {
  if (host_of_rank.size() % hosts.size() != 0) return false;
  const std::size_t per_host = host_of_rank.size() / hosts.size();
  for (std::size_t rank = 0; rank < host_of_rank.size(); ++rank) {
    if (host_of_rank[rank] != hosts[rank / per_host]) return false;
  }
  return true;
}

/// The distance between a group's ranks, if it is the same for all groups: 8 for "MOD 8", and 1 for "DIV 8".
std::optional<int> common_stride(const std::vector<int>& group_of_rank, int size, int groups) {
  if (size == 1 || std::ssize(group_of_rank) != std::int64_t{size} * groups) return std::nullopt;
  const auto first = group_of_rank.begin();
  const auto stride = static_cast<int>(std::find(first + 1, group_of_rank.end(), *first) - first);
  if (groups % stride != 0) return std::nullopt;
  for (int rank = 0; rank < std::ssize(group_of_rank); ++rank) {
    const int leader = rank - rank % (size * stride) + rank % stride;
    if (group_of_rank[rank] != group_of_rank[leader]) return std::nullopt;
  }
  return stride;
}

}  // namespace

void Observation::mark(Status fault, std::string_view cause) {
  if (fault <= status) return;
  status = fault;
  problem = cause;
}

void Observation::mark(std::string_view word, std::string_view cause) {
  constexpr auto good = std::to_array<std::string_view>({"ok", "pass", "passed", "success", "completed"});
  if (trimmed(word).empty() || std::ranges::count(good, normalized_name(word)) > 0) return;
  const Status fault =
      normalized_name(word) == "crash" ? Status::crashed : status_names.find(word).value_or(Status::failed);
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

void Observation::place(const std::vector<std::string>& host_of_rank, const std::vector<int>& group_of_rank) {
  std::vector<std::string> in_first_group;
  for (std::size_t rank = 0; rank < host_of_rank.size(); ++rank) {
    if (group_of_rank[rank] == group_of_rank.front()) in_first_group.push_back(host_of_rank[rank]);
  }
  place(host_of_rank);
  std::vector<std::string> all = std::move(hosts);
  place(in_first_group);
  hosts = std::move(all);
  const auto size = static_cast<int>(in_first_group.size());
  ranks = size;
  groups = static_cast<int>(std::set(group_of_rank.begin(), group_of_rank.end()).size());
  if (groups > 1 && fills_hosts_in_turn(host_of_rank, hosts)) group_stride = common_stride(group_of_rank, size, groups);
}

}  // namespace ringside
