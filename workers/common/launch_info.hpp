#pragma once

// What the processes tell each other at start-up: their hosts, GPUs, free memory and software versions.

#include <string>
#include <vector>

#include "measure/observation.hpp"
#include "workers/common/library.hpp"

namespace ringside {

/// One rank, as nccl-tests lists it.
struct RankInfo {
  ProcessPlacement placement;  ///< of its process
  int process_id = 0;
  Hardware hardware;
  std::string host_id;  ///< NCCL_HOSTID, by which NCCL takes processes of one host for those of several
};

/// What every process knows of the whole launch.
struct LaunchInfo {
  std::vector<RankInfo> ranks;  ///< by process, then by rank
  int ranks_per_process = 1;
  Bytes largest_buffer;  ///< that every rank can hold
  /// Software and hardware versions. Where hosts disagree, each value is followed by the hosts that have it.
  Variables stack;
  Variables settings;  ///< those of process 0
  std::vector<std::string> notes;

  /// The size of the communicator that a process is in.
  [[nodiscard]] int group_ranks(const ProcessPlacement& placement) const {
    return placement.group_processes * ranks_per_process;
  }
};

/// Collective: every process calls it. Throws the same InputError in all of them if two NCCL ranks share a GPU and
/// NCCL would refuse that, or if the processes have different numbers of GPUs.
[[nodiscard]] LaunchInfo gather_launch_info(const std::vector<ProcessPlacement>& placements, const Library& library,
                                            const Variables& settings);

/// The run as it stands before its first point.
[[nodiscard]] Observation describe_run(const Benchmark& benchmark, const LaunchInfo& launch);

}  // namespace ringside
