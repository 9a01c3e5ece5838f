#pragma once

// The command line of the benchmark workers, which follows that of nccl-tests.

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "core/collective.hpp"
#include "core/datatype.hpp"
#include "core/sweep.hpp"
#include "measure/variables.hpp"

namespace ringside {

inline constexpr std::string_view overhead_test = "overhead";
inline constexpr Names<Backend, 2> worker_names{"worker", {"ringside-nccl", "ringside-mpi"}};

/// How the times of all threads and processes become one, in the order of nccl-tests' -a.
enum class Average : std::uint8_t { rank_0, mean, least, most };
/// What follows each call, in the order of nccl-tests' -z.
enum class Blocking : std::uint8_t { nothing, wait_and_barrier, wait, wait_and_untimed_barrier };
/// How the buffers are made known to NCCL, in the order of nccl-tests' -R.
enum class Registration : std::uint8_t { none, local, symmetric };

/// What a worker is asked to measure. The defaults are those of nccl-tests, where it has the option.
struct Benchmark {
  Backend backend = Backend::nccl;
  std::optional<Collective> collective;  ///< none for the overheads
  Sweep sweep;
  std::optional<int> factor;  ///< between sizes; otherwise they are `step` apart, or a list
  Bytes step;
  std::vector<Datatype> datatypes;
  std::vector<Reduction> reductions;
  std::optional<int> root = 0;  ///< none for each rank in turn

  int threads = 1;
  std::optional<int> gpus_per_thread = 1;  ///< none for all that a process can have
  bool parallel_init = false;
  bool device_buffers = false;
  std::string algorithm;  ///< that MPI is forced to use
  Registration registration = Registration::none;
  std::optional<int> cta_policy;
  int unaligned_elements = 0;  ///< by which both buffers are shifted
  bool default_stream = false;
  int device_implementation = 0;  ///< a kernel of nccl-tests' own in the place of NCCL's
  int device_ctas = 16;

  int iterations = 20;
  int aggregated = 1;
  int warmups = 1;
  int batches = 5;
  int cycles = 1;
  int checks = 1;
  int graph_launches = 0;
  Average average = Average::mean;
  Blocking blocking = Blocking::nothing;
  std::optional<Seconds> timeout = Seconds{600};  ///< for one wait
  std::optional<Seconds> time_limit;              ///< for the whole sweep, which is thinned to fit

  bool shows_enqueue_time = false;
  bool shows_timestamps = false;
  bool shows_memory = false;
  bool times_iterations = false;
  int skipped_iterations = 0;  ///< at the start of a batch, for `times_iterations`

  std::string output;
  bool records = false;  ///< print records for `predict-cli measure` instead of the table

  /// "all_reduce" or "overhead".
  [[nodiscard]] std::string test() const;
  /// As an Observation has them.
  [[nodiscard]] Variables test_options() const;
};

/// Reads a worker's arguments. Returns nothing after printing help. Throws an InputError for bad usage, and for what
/// cannot apply to the back end.
[[nodiscard]] std::optional<Benchmark> parse_benchmark(Backend backend, std::vector<std::string> words,
                                                       std::ostream& out);

/// A time limit above zero: "30", "2.5 s", "10m", "1h". A bare number is seconds.
[[nodiscard]] Seconds parse_time_limit(std::string_view text, const Place& place);

}  // namespace ringside
