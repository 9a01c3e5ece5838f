#pragma once

// Combines the options of `measure` with a scenario's job, into the benchmark launches to run.

#include "api/context.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {

/// What `measure` is to run: the scenario's job, if one is named, under the options.
[[nodiscard]] Request request_of(const api::MeasureRequest& given, Warnings& warnings);

}  // namespace ringside
