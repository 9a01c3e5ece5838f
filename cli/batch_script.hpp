#pragma once

#include "cli/arguments.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {

/// A script for sbatch that asks for the request's nodes, and repeats the command line there without --sbatch.
[[nodiscard]] std::string batch_script(const Arguments& arguments, const Request& request,
                                       const std::vector<Round>& rounds, Seconds timeout);

}  // namespace ringside
