#pragma once

// Places a job's ranks on hosts and GPUs, and splits them into communicators.

#include <string>

#include "model/job_description.hpp"
#include "model/routing/communicator.hpp"
#include "topology/cluster.hpp"

namespace ringside {

/// Where a job runs.
struct RankPlacement {
  std::vector<int> hosts;  ///< in order of rank
  int ranks_per_node = 1;
  int stride = 1;                           ///< between the ranks of a group
  std::vector<Communicator> groups;         ///< which run side by side
  std::vector<int> place_of_host;           ///< in `hosts`
  std::vector<std::vector<int>> slot_sets;  ///< the places on a host of the groups' ranks, which they take in turn
  std::string description;                  ///< empty for one packed group

  /// The number that a group's rank has among all of the job's.
  [[nodiscard]] Rank rank_in_job(std::size_t group, Rank rank) const {
    if (slot_sets.empty()) return rank;
    const Communicator& members = groups[group];
    return place_of_host[members.host_of(rank)] * ranks_per_node +
           slot_sets[group % slot_sets.size()][members.slot_of(rank)];
  }
};

struct PlacedJob {
  Job job;  ///< its nodes and ranks are those of one group
  RankPlacement placement;
};

/// Fills the gaps of a description, and places it. Unless it lists its hosts, it takes them from `free_hosts`.
[[nodiscard]] PlacedJob place_job(const JobDescription& asked, const Cluster& cluster, std::vector<int> free_hosts,
                                  Warnings& warnings);

/// "0-3,7", cut short if it is long.
[[nodiscard]] std::string number_ranges(std::span<const int> numbers);

}  // namespace ringside
