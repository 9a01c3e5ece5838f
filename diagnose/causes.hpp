#pragma once

// Root-cause hints: ranks the common faults that could explain a slowdown, by NCCL's debug log, by the model's
// prediction for each fault, and by the loss that is typical of it.

#include <span>

#include "diagnose/changes.hpp"
#include "diagnose/faults.hpp"

namespace ringside {

/// What the model says that a fault would do to the sizes in question.
struct WhatIf {
  Fault fault = Fault::gdr_off;
  std::string condition;  ///< "4 of 8 NICs"
  double slowness = 0;
};

/// A slowdown to be explained, with all that is known about it.
struct Symptom {
  Runs runs;
  double slowness = 0;
  bool at_large_sizes = true;
  std::optional<double> small_slowness;  ///< where small sizes were measured too
  std::optional<bool> crosses_network;   ///< where a scenario knows better than the number of nodes
  /// With a scenario: every fault that the model can apply. Without one, causes are ranked by what is typical of them.
  std::optional<std::vector<WhatIf>> what_ifs;
  std::optional<int> nics;          ///< on each of the scenario's nodes
  std::optional<int> channels;      ///< that the model expects NCCL to use
  std::vector<std::string> strays;  ///< variables that limit the runs, and that the scenario lacks
  std::optional<Runs> baseline;     ///< the faster runs that they are compared with
  std::vector<Difference> changes;  ///< against the baseline
};

/// The few likeliest causes, in order, and at least one. What NCCL's debug lines rule out is left out.
[[nodiscard]] std::vector<Cause> rank_causes(const Symptom& symptom);

/// One cause for each kind of change that occurs: settings, versions, hardware.
[[nodiscard]] std::vector<Cause> causes_among(std::span<const Difference> changes);

/// For runs that crashed, hung or returned wrong data: what their last words point to, and at least one.
[[nodiscard]] std::vector<Cause> crash_causes(const Runs& failed);

}  // namespace ringside
