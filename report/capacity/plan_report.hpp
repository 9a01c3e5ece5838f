#pragma once

// The report of `capacity` with a workload: its sentences, charts and tables.

#include "capacity/plan.hpp"
#include "core/document.hpp"
#include "render/page.hpp"

namespace ringside {

/// "data-parallel traffic", for a kind of traffic or another of StepTime's bottlenecks.
[[nodiscard]] std::string_view loss_name(std::string_view bottleneck);

/// The conclusion and its statements, in plain words.
[[nodiscard]] Page plan_words(const CapacityPlan& plan);
[[nodiscard]] std::vector<Gallery> plan_galleries(const CapacityPlan& plan);
[[nodiscard]] std::vector<Table> plan_tables(const CapacityPlan& plan);

}  // namespace ringside
