#pragma once

// A real job as its traces show it: its ranks, their groups, and each rank's calls.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/collective.hpp"

namespace ringside {

/// The richest first.
enum class TraceFormat : std::uint8_t { kineto, inspector, coll_lines };
inline constexpr Names<TraceFormat, 3> trace_format_names{"format", {"PyTorch profiler", "NCCL Inspector", "NCCL log"}};

enum class CallLibrary : std::uint8_t { nccl, vllm, deepep };
inline constexpr Names<CallLibrary, 3> call_library_names{"library", {"nccl", "vllm", "deepep"}};

/// In rising order of trust. A rough size is of one part of a coalesced call, say, or of one rank of an uneven one.
/// A share is one rank's, in a group whose size is not known.
enum class SizeKnown : std::uint8_t { no, share, roughly, exactly };

enum class SendRole : std::uint8_t { none, sender, receiver };

inline constexpr int no_index = -1;

/// One rank's part in one call. A job has millions, so it holds no text.
struct TracedCall {
  Seconds start;  ///< by the rank's own clock, from its origin
  Seconds duration;
  Seconds exposed;           ///< with no compute beside it, and no communication that began earlier
  Seconds after_compute;     ///< from the end of the last compute beside it to its own end
  Seconds compute_by_start;  ///< the rank's compute time so far
  Seconds compute_by_end;
  Seconds beside_traffic;            ///< in which another call of the rank ran
  Bytes size;                        ///< as nccl-tests means it
  std::int64_t sequence = no_index;  ///< the same on all ranks of the call, where the trace has one
  int group = no_index;              ///< of the job; of the recording while it is read
  int peer = no_index;               ///< of a send or receive: a rank of the job
  int step = no_index;               ///< its number, or none before and after the recorded steps
  int match = no_index;              ///< the call of the whole group that it is a part of
  std::optional<Collective> collective;
  CallLibrary library = CallLibrary::nccl;
  SizeKnown size_known = SizeKnown::no;
  SendRole role = SendRole::none;
  bool may_send = false;    ///< all that is known of it is that its kernel is named SendRecv
  bool is_barrier = false;  ///< no rank can end it before all have begun

  [[nodiscard]] Seconds end() const { return start + duration; }
};

struct TracedRank {
  int rank = 0;
  std::string host;               ///< empty if the trace does not say
  double origin = 0;              ///< the trace's own time stamp, in microseconds, from which the calls count
  std::vector<TracedCall> calls;  ///< in the order of their starts
  int first_step = 0;
  int steps = 0;             ///< 0 if none is marked, and then all calls have step 0
  Seconds on_cpu;            ///< the time of all steps together
  Seconds on_gpu;            ///< from the first kernel that they launched to the last
  Seconds compute;           ///< within that
  Seconds end_of_steps;      ///< on the GPU, by the rank's own clock
  Seconds nccl_alone;        ///< in the whole trace: the time in which NCCL's kernels ran and no other did
  Seconds logged_span;       ///< of the job's time that the Inspector's records stand for
  std::int64_t process = 0;  ///< its id, in NCCL's own records
  bool has_clock = true;     ///< false if only the order of the calls is known
  bool is_cut_off = false;

  [[nodiscard]] Seconds elapsed() const { return std::max(on_cpu, on_gpu); }
};

struct TracedGroup {
  enum class Members : std::uint8_t { unknown, assumed, known };

  int size = 0;            ///< 0 if it is not known
  std::vector<int> ranks;  ///< in rising order
  Members members = Members::unknown;
  bool sends = false;  ///< its calls are sends and receives, between two ranks or with peers that are not known
  bool is_pair = false;
  bool is_named = false;  ///< so its ranks can be matched even if they are not all known

  /// Between its ranks, if that is even.
  [[nodiscard]] std::optional<int> stride() const {
    if (ranks.size() < 2) return std::nullopt;
    const int step = ranks[1] - ranks[0];
    for (std::size_t index = 2; index < ranks.size(); ++index) {
      if (ranks[index] - ranks[index - 1] != step) return std::nullopt;
    }
    return step;
  }
};

struct TracedJob {
  TraceFormat format = TraceFormat::kineto;
  int world_size = 1;
  std::vector<TracedRank> ranks;  ///< those that have a trace, in rising order
  std::vector<TracedGroup> groups;
  int steps = 0;  ///< 0 if the traces mark none and the user gave none
  std::string gpu;
  std::string nccl;
  std::vector<std::string> files;  ///< that hold it; no report shows them
  int lost_files = 0;              ///< empty, or damaged before their first kernel
  bool has_own_numbers = false;    ///< the traces do not give the ranks, so they are numbered by host and process

  [[nodiscard]] bool has_times() const { return format != TraceFormat::coll_lines; }
  [[nodiscard]] bool has_all_ranks() const { return std::ssize(ranks) == world_size; }
  [[nodiscard]] bool has_compute() const { return !ranks.empty() && ranks.front().compute > Seconds{}; }
  /// What a rank's totals are divided by. Without steps, the whole trace counts as one.
  [[nodiscard]] double steps_of(const TracedRank& rank) const {
    return std::max(1, rank.steps > 0 ? rank.steps : steps);
  }
};

}  // namespace ringside
