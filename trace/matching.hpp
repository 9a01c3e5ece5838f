#pragma once

// Finds the kernels that are one call of a group, and with that how much of each was transfer and how much waiting.

#include "trace/traced_job.hpp"

namespace ringside {

/// One call, over the ranks whose traces have it.
struct MatchedCall {
  Seconds transfer;          ///< the shortest of their durations; only an upper bound unless it is complete
  Bytes size;                ///< the largest of theirs
  float beside_compute = 0;  ///< the share of the transfer, on the rank where it is largest
  float beside_traffic = 0;
  int group = 0;
  int present = 0;
  int last_rank = no_index;  ///< for which the others waited, if that can be told
  int step = no_index;
  std::optional<Collective> collective;
  CallLibrary library = CallLibrary::nccl;
  SizeKnown size_known = SizeKnown::no;
  bool is_complete = false;  ///< all ranks of the group are present
  bool is_start_up = false;  ///< the first of its group, which seems to wait for the profilers or the job to start
};

/// Two ranks whose calls on a group cannot be paired.
struct Mismatch {
  int group = 0;
  int rank = 0;
  int other_rank = 0;
  bool in_timing = false;  ///< their names and sizes agree, but they cannot have run together
};

struct Matching {
  std::vector<MatchedCall> calls;
  std::vector<Mismatch> mismatches;
  std::vector<std::vector<int>> ranks_of_group;  ///< that have calls on it, as indices of the job's ranks
};

/// Sets each call's `match`. A call that cannot be paired is a matched call of one rank.
[[nodiscard]] Matching match_calls(TracedJob& job);

/// How much of the last `transfer` of a call had nothing beside it.
[[nodiscard]] Seconds exposed_part(const TracedCall& call, Seconds transfer);

}  // namespace ringside
