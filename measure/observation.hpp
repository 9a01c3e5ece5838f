#pragma once

// One benchmark run as Ringside holds it, whichever tool or log it came from: its job, its status and its times.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "core/collective.hpp"
#include "core/datatype.hpp"
#include "measure/overhead.hpp"
#include "measure/variables.hpp"

namespace ringside {

inline constexpr int most_ranks = 1 << 24;
inline constexpr int most_ranks_in_process = 1024;
/// Input limits: a number outside them cannot be the time of a call.
inline constexpr Seconds shortest_time = microseconds(1e-6);
inline constexpr Seconds longest_time = Seconds{1e6};

/// How a launch ended. Of several faults, the later in this list is reported.
enum class Status : std::uint8_t { ok, truncated, failed, timeout, crashed, wrong_results, no_mpi };
inline constexpr Names<Status, 7> status_names{
    "status", {"ok", "truncated", "failed", "timeout", "crashed", "wrong_results", "no_mpi"}};

/// How the timed calls follow each other. Batched calls (a window of sends, a CUDA graph, a group) share their latency.
enum class Pacing : std::uint8_t { back_to_back, one_by_one, batched };
inline constexpr Names<Pacing, 3> pacing_names{"pacing", {"back_to_back", "one_by_one", "batched"}};

/// What NCCL's debug lines can show of a fault, beyond their transports and settings.
enum class LogSign : std::uint8_t {
  gdr_disabled,
  graph_search_failed,
  topology_file,
  nvls_failure,
  far_nic,
  few_cores,
  uneven_pcie,
  nvlink,
  warning
};
inline constexpr Names<LogSign, 9> log_sign_names{
    "sign",
    {"gdr_disabled", "graph_search_failed", "topology_file", "nvls_failure", "far_nic", "few_cores", "uneven_pcie",
     "nvlink", "warning"}};

/// The repeated batches of calls behind a point of Ringside's workers. Times are those of one call, out of place.
struct Batches {
  int count = 1;
  int iterations = 1;
  Seconds median;
  Seconds fastest;
  Seconds slowest;
  int slowest_rank = 0;  ///< among all ranks of the launch; the first of its thread
  std::string slowest_host;
  Seconds slowest_rank_time;

  [[nodiscard]] double spread() const { return (slowest - fastest) / median; }
};

/// How `predict-cli measure` started a run, and how that ended.
struct LaunchReport {
  std::string command;
  std::optional<int> exit_status;
  std::optional<int> signal;
  std::string error_output;  ///< its last lines, if the launch failed
};

/// The mean time of a call, with the size as nccl-tests means it.
struct Point {
  Bytes size;
  Seconds time;  ///< out of place
  std::optional<Seconds> in_place_time;
  std::optional<Datatype> datatype;
  std::optional<Reduction> reduction;
  std::string algorithm;  ///< with `protocol`, where the log shows NCCL's choice
  std::string protocol;
  std::optional<int> root;
  std::optional<Batches> batches;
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
  std::vector<Collective>
      possible_collectives;  ///< if the log names none: those that fit its rows. Empty for a barrier, say
  std::optional<int> nodes;  ///< with `ranks`, of one communicator
  std::optional<int> ranks;
  int groups = 1;                   ///< communicators that ran at once
  std::optional<int> group_stride;  ///< between the ranks of a group, where several tile the hosts evenly
  bool evenly_spread = true;        ///< every host has as many ranks
  bool sizes_per_rank = false;      ///< the sizes still have to be multiplied by the unknown number of ranks
  std::vector<std::string> hosts;
  Variables leaves;  ///< the leaf switch of each host, where `measure` knew it
  std::string rail;  ///< the one NIC of a test of perftest
  std::string gpu;
  std::optional<int> gpus_per_thread;
  bool device_buffers = false;  ///< an MPI test used a GPU's memory
  Pacing pacing = Pacing::back_to_back;
  /// Options of the test that change what is timed, such as buffers=registered. Runs that differ in them are never
  /// mixed.
  Variables test_options;

  std::string nccl;
  Variables env;
  std::set<std::string> transports;
  std::optional<int> channels;
  std::map<LogSign, std::string> signs;  ///< each with the words of the log
  std::set<int> process_ids;             ///< by which its debug files are found; not stored
  std::string local_address;             ///< with the next, by which perftest's two ends are matched; not stored
  std::string remote_address;

  Status status = Status::ok;
  std::string problem;  ///< the cause of a status other than ok
  std::vector<std::string> notes;
  std::vector<Point> points;
  std::vector<Overhead> overheads;
  Variables stack;  ///< versions and the like, by names such as "kernel"
  LaunchReport launch;

  /// Whether it is a test of perftest: a stream of RDMA messages through one NIC, without NCCL or MPI.
  [[nodiscard]] bool is_rail_test() const { return test_options.contains("rdma"); }

  /// Keeps the worst status, with its first cause.
  void mark(Status fault, std::string_view cause);
  /// Takes a status as a person or a program wrote it. An unknown word counts as a failure.
  void mark(std::string_view word, std::string_view cause);
  /// Repeats are dropped.
  void note(std::string text);
  /// Also multiplies per-rank sizes by the count.
  void set_ranks(int count);
  /// Takes `hosts` and `nodes` from the host of each rank.
  void place(const std::vector<std::string>& host_of_rank);
  /// The same with each rank's group: `hosts` are those of all groups, and `nodes` and `ranks` those of the first.
  void place(const std::vector<std::string>& host_of_rank, const std::vector<int>& group_of_rank);
};

[[nodiscard]] constexpr bool is_plausible(Seconds time) { return time >= shortest_time && time <= longest_time; }

}  // namespace ringside
