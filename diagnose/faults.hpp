#pragma once

// The common faults of a cluster, and what a run's variables and debug lines show of each.

#include "diagnose/finding.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// The faults that public reports name most, the commonest first. A failed search leads, since it brings others on.
enum class Fault : std::uint8_t {
  graph_search,
  gdr_off,
  acs,
  sockets,
  p2p_off,
  fewer_nics,
  few_channels,
  nvls_off,
  slow_link,
  narrow_pcie,
  far_nic,
  topology_file,
  cpu_binding,
  bad_choice
};
inline constexpr std::size_t fault_count = 14;

struct FaultWording {
  std::string_view name;
  /// The share of the healthy rate that is left at large sizes: in 30 public reports, or by the hardware's arithmetic.
  /// Both are 0 for a fault that is named only where a log shows it.
  double least_rate_left;
  double most_rate_left;
  std::string_view next;  ///< {} is the back end
};

[[nodiscard]] const FaultWording& wording_of(Fault fault);
[[nodiscard]] Cause cause_of(Fault fault, CauseEvidence basis, std::string evidence, Backend backend);

/// What a run's own log says about a fault.
struct LogEvidence {
  std::string seen;
  bool ruled_out = false;
};

/// `strays` are variables of the run that are known to limit it, whatever their values.
[[nodiscard]] LogEvidence evidence_in_log(const Observation& run, Fault fault,
                                          std::span<const std::string> strays = {});

/// Whether a transport's name starts so; with `with_gdr`, only one that has or lacks GPUDirect RDMA counts.
[[nodiscard]] bool has_transport(const Observation& run, std::string_view start,
                                 std::optional<bool> with_gdr = std::nullopt);

/// Empty if the run lacks it.
[[nodiscard]] std::string stack_entry(const Observation& run, const std::string& name);

/// The variables of a run that turn a transport off.
[[nodiscard]] std::vector<std::string> disabling_variables(const Observation& run);

}  // namespace ringside
