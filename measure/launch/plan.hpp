#pragma once

// Expands a `--plan` into the launches to make: which collectives, at which sizes, on which hosts.

#include <optional>
#include <string>
#include <vector>

#include "measure/benchmark.hpp"
#include "measure/variables.hpp"

namespace ringside {

/// Where the processes of a launch go.
struct Placement {
  int processes = 1;
  std::optional<int> nodes;        ///< divides the processes; none leaves it to the launcher
  std::vector<std::string> hosts;  ///< one for each node, or none

  /// The same number of processes on each of the first `count` nodes.
  [[nodiscard]] Placement first_nodes(int count) const;
  [[nodiscard]] int per_node() const { return processes / nodes.value_or(1); }
};

/// One launch of a worker.
struct Test {
  Placement placement;
  std::vector<std::string> arguments;
  Benchmark benchmark;  ///< the arguments, parsed
  Variables env;

  /// "all_reduce, 2 processes on a and b".
  [[nodiscard]] std::string label() const;
};

/// Tests that run at once, on different hosts.
using Round = std::vector<Test>;

enum class Plan : std::uint8_t { sweep, quick, calibration, pairs };
inline constexpr Names<Plan, 4> plan_names{"plan", {"sweep", "quick", "calibration", "pairs"}};

struct Request {
  Plan plan = Plan::sweep;
  Backend backend = Backend::nccl;
  Placement placement;
  std::vector<std::string> tests;      ///< collectives or "overhead"; empty for the plan's own
  std::vector<std::string> arguments;  ///< for the worker; they win over the plan's
  std::string algorithm;               ///< of MPI, for the collectives that have it
  Variables env;
  int repeats = 1;
  /// A judgement: four partners each are enough to tell a slow host from a slow partner.
  int pair_rounds = 4;
  /// Concurrent launches. A judgement: each is a launcher process on this host.
  int max_parallel_launches = 64;
};

/// Throws an InputError where the request cannot be met, or a worker would refuse its arguments.
[[nodiscard]] std::vector<Round> make_plan(const Request& request);

/// Round `round` of a round-robin tournament, which has `hosts - 1` rounds, or with an odd number of hosts `hosts`.
[[nodiscard]] std::vector<std::pair<int, int>> pairs_of_round(int hosts, int round);

}  // namespace ringside
