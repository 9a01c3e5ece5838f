#pragma once

// Writes the Slurm batch script of `measure --sbatch`.

#include "api/context.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {

/// A script for sbatch that asks for the request's nodes, and repeats the command line there without --sbatch.
[[nodiscard]] std::string batch_script(const api::MeasureRequest& given, const api::Caller& caller,
                                       const Request& request, const std::vector<Round>& rounds, Seconds timeout);

}  // namespace ringside
