#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "core/collective.hpp"
#include "core/datatype.hpp"
#include "measure/variables.hpp"

namespace ringside {

inline constexpr int most_ranks = 1 << 24;
/// Beyond these a figure is no time of a call.
inline constexpr Seconds shortest_time = microseconds(1e-6);
inline constexpr Seconds longest_time = Seconds{1e6};

/// How a launch ended. Of several faults, the later in this list is reported.
enum class Status : std::uint8_t { ok, truncated, failed, timeout, crashed, wrong_results, no_mpi };
inline constexpr Names<Status, 7> status_names{
    "status", {"ok", "truncated", "failed", "timeout", "crashed", "wrong_results", "no_mpi"}};

/// How the timed calls follow each other. Batched calls (a window of sends, a CUDA graph, a group) share their latency.
enum class Pacing : std::uint8_t { back_to_back, one_by_one, batched };
inline constexpr Names<Pacing, 3> pacing_names{"pacing", {"back_to_back", "one_by_one", "batched"}};

/// The mean time of a call, with the size as nccl-tests means it.
struct Point {
  Bytes size;
  Seconds time;  ///< out of place
  std::optional<Seconds> in_place_time;
  std::optional<Datatype> datatype;
  std::optional<Reduction> reduction;
  std::string algorithm;  ///< with `protocol`, where the log shows NCCL's choice
  std::string protocol;
};

/// One launch of one benchmark. What its source does not say stays empty.
struct Observation {
  Place source;
  std::string name;  ///< what its source calls this launch
  std::string tool;
  std::string test;  ///< the tool's own name for the benchmark
  std::string date;
  Backend backend = Backend::nccl;
  bool backend_is_known = true;  ///< a CSV need not say

  std::optional<Collective> collective;
  std::vector<Collective> could_be;  ///< without a collective: those that fit. None fits a barrier, for example
  std::optional<int> nodes;          ///< with `ranks`, of one communicator
  std::optional<int> ranks;
  int groups = 1;               ///< communicators that ran at once
  bool evenly_spread = true;    ///< every host has as many ranks
  bool sizes_per_rank = false;  ///< the sizes still have to be multiplied by the unknown number of ranks
  std::vector<std::string> hosts;
  std::string gpu;
  std::optional<int> gpus_per_thread;
  bool device_buffers = false;  ///< an MPI test used a GPU's memory
  Pacing pacing = Pacing::back_to_back;

  std::string nccl;
  Variables env;
  std::set<std::string> transports;
  std::optional<int> channels;

  Status status = Status::ok;
  std::string problem;  ///< the cause of a status other than ok
  std::vector<std::string> notes;
  std::vector<Point> points;

  /// Keeps the worst status, with its first cause.
  void mark(Status fault, std::string_view cause);
  /// Takes a status as a person or a program wrote it. An unknown word counts as a failure.
  void mark(std::string_view word, std::string_view cause);
  /// Repeats are dropped.
  void note(std::string text);
  /// Also completes the sizes that depend on it.
  void set_ranks(int count);
  /// Takes `hosts` and `nodes` from the host of each rank.
  void place(const std::vector<std::string>& host_of_rank);
};

[[nodiscard]] constexpr bool is_plausible(Seconds time) { return time >= shortest_time && time <= longest_time; }

}  // namespace ringside
