#pragma once

// Finds the benchmark and the launcher that `measure` runs.

#include "api/context.hpp"
#include "measure/launch/launcher.hpp"

namespace ringside {

/// Sets the request's tools, and makes its plan. Unless the user names a tool, NCCL is measured with nccl-tests where
/// that is on PATH and can do what is asked, and otherwise with Ringside's worker.
[[nodiscard]] std::vector<Round> plan_with_tools(const api::MeasureRequest& given, Context& context, Request& request);

[[nodiscard]] Launcher launcher_of(const api::MeasureRequest& given, const Placement& placement);

/// Refuses a job on several nodes that the launcher cannot know of.
void check_reach(const Launcher& launcher, const Placement& placement, Warnings& warnings);

}  // namespace ringside
