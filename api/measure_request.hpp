#pragma once

// Combines the options of `measure` with a scenario's job, into the benchmark launches to run.

#include "api/context.hpp"
#include "diagnose/expectation.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {

/// What `measure` is to run: the scenario's job, if one is named, under the options.
struct MeasuringJob {
  Request request;                             ///< without its tools
  std::unique_ptr<Expectations> expectations;  ///< null without a scenario
};

[[nodiscard]] MeasuringJob job_of(const api::MeasureRequest& given, Warnings& warnings);

}  // namespace ringside
