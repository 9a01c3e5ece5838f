#pragma once

#include "cli/arguments.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {

/// What `measure` is to run: the scenario's job, if one is named, under the options.
[[nodiscard]] Request request_of(const Arguments& arguments, Warnings& warnings);

}  // namespace ringside
