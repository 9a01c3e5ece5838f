#pragma once

// Expands a `--plan` into the launches to make: which collectives, at which sizes, on which hosts.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "measure/launch/tools.hpp"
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

/// One launch of a benchmark.
struct Test {
  Placement placement;
  Tool tool = Tool::worker;
  std::string program;
  std::vector<std::string> arguments;
  Benchmark benchmark;  ///< what the arguments ask for
  Variables env;

  /// "all_reduce, 2 processes on a and b".
  [[nodiscard]] std::string label() const;
};

/// Tests that run at once, on different hosts.
using Round = std::vector<Test>;

/// From `calibration` on, a plan is about all the hosts that it is given.
enum class Plan : std::uint8_t { sweep, quick, calibration, pairs, accept };
inline constexpr Names<Plan, 5> plan_names{"plan", {"sweep", "quick", "calibration", "pairs", "accept"}};

struct Request {
  Plan plan = Plan::sweep;
  Backend backend = Backend::nccl;
  Placement placement;
  Toolbox tools;
  std::map<std::string, std::string> leaves;  ///< the leaf switch of each host, where it is known
  std::vector<std::string> tests;             ///< collectives or "overhead"; empty for the plan's own
  std::vector<std::string> arguments;         ///< for the worker; they win over the plan's
  std::string algorithm;                      ///< of MPI, for the collectives that have it
  Variables env;
  int repeats = 1;
  /// A judgement: four partners each are enough to tell a slow host from a slow partner.
  int pair_rounds = 4;
  /// Concurrent launches. A judgement: each is a launcher process on this host.
  int max_parallel_launches = 64;
};

/// Throws an InputError where the request cannot be met, or a worker would refuse its arguments.
[[nodiscard]] std::vector<Round> make_plan(const Request& request);

/// The parts of the plan `accept`, in their order.
enum class AcceptanceStage : std::uint8_t { alone, pairs, groups };

/// The launches of one stage on these of the request's hosts. The groups are each leaf's hosts, and then all.
[[nodiscard]] std::vector<Round> plan_stage(const Request& request, AcceptanceStage stage,
                                            std::span<const std::string> hosts);

/// A test, by its name, on some hosts.
struct PlacedTest {
  std::string test;
  std::vector<std::string> hosts;
};

/// Packs further launches into few rounds.
[[nodiscard]] std::vector<Round> plan_tests(const Request& request, std::span<const PlacedTest> tests);

[[nodiscard]] std::size_t launches_in(std::span<const Round> rounds);

/// Hexadecimal digits that are the same for the same launches with the same `circumstances`.
[[nodiscard]] std::string plan_id(std::span<const Round> rounds, std::span<const std::string> circumstances);

/// Round `round` of a round-robin tournament, which has `hosts - 1` rounds, or with an odd number of hosts `hosts`.
[[nodiscard]] std::vector<std::pair<int, int>> pairs_of_round(int hosts, int round);

}  // namespace ringside
