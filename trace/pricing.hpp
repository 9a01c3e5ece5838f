#pragma once

// Puts a traced job's ranks on a scenario's GPUs, and predicts its calls on their own groups.

#include "diagnose/tolerance.hpp"
#include "trace/accounts.hpp"

namespace ringside {

struct TraceHardware {
  Scenario scenario;
  std::optional<Calibration> calibration;
};

/// What the model says of one kind of call.
struct ExpectedCall {
  Seconds time;  ///< with what the compute beside it adds
  Seconds low;
  Seconds high;
  Tolerance tolerance;
  std::string algorithm;
  std::string limit;  ///< a link's name, or what else bounds it
  int nodes = 1;
  int groups_at_once = 1;
  bool crosses_network = false;
  bool measures_links = false;
};

struct PricedJob {
  std::vector<GpuAddress> gpus;  ///< of each rank of the world
  int ranks_per_node = 1;
  bool follows_trace = false;                         ///< the traces name their hosts, which then decide who shares one
  std::vector<std::optional<ExpectedCall>> expected;  ///< of each kind
};

/// Throws an InputError if the cluster is too small. With `on_own_hosts`, the hosts that the traces name count.
[[nodiscard]] PricedJob price_calls(const TracedJob& job, std::span<const CallKind> kinds,
                                    const TraceHardware& hardware, bool on_own_hosts, Warnings& warnings);

/// The model of each kind that has a price, on all the nodes that have groups like its own. Null for the others.
[[nodiscard]] std::vector<std::shared_ptr<const JobModel>> models_of_kinds(const TracedJob& job,
                                                                           std::span<const CallKind> kinds,
                                                                           const TraceHardware& hardware,
                                                                           bool on_own_hosts);

}  // namespace ringside
