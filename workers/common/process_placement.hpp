#pragma once

// Each process's local rank on its host, and its place in the groups that NCCL_TESTS_SPLIT makes.

#include <string>
#include <vector>

namespace ringside {

/// Each group has a communicator of its own, and all groups run at once.
struct ProcessPlacement {
  std::string host;
  int on_host = 0;  ///< its local rank: its number among the processes of its host
  int host_processes = 1;
  int group = 0;
  int in_group = 0;
  int group_processes = 1;
  int group_leader = 0;  ///< the group's first process
};

/// The group that NCCL_TESTS_SPLIT_MASK, or else NCCL_TESTS_SPLIT, gives a process. Either may be empty.
[[nodiscard]] int group_of(int process, const std::string& split, const std::string& mask);

/// Given the host and the group of each process.
[[nodiscard]] std::vector<ProcessPlacement> place_processes(const std::vector<std::string>& hosts,
                                                            const std::vector<int>& groups);

}  // namespace ringside
