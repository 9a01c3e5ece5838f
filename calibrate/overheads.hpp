#pragma once

// Parameters that `measure --collective overhead` measures directly: launch costs and reduction rates.

#include <span>
#include <vector>

#include "calibrate/estimation.hpp"
#include "measure/observation.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// Whether it is a good run of `--collective overhead`.
[[nodiscard]] inline bool measures_overheads(const Observation& run) {
  return run.status == Status::ok && !run.overheads.empty();
}

/// The costs of launching and of reducing, as the runs measured them apart from any collective: the median of each.
/// Those of the scenario's [parameters] are left out.
[[nodiscard]] std::vector<MeasuredParameter> measured_parameters(const Scenario& scenario,
                                                                 std::span<const Observation> runs, Warnings& warnings);

}  // namespace ringside
