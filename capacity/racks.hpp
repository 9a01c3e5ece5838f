#pragma once

// Places a workload on NVLink domains that span hosts, as a scheduler does.

#include "capacity/step_plan.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// Gives each domain the same number of the cluster's nodes, such as 16 of an NVL72 rack's 18, unless the job says
/// where it runs or too much of each would stay idle. Returns the GPUs of a whole domain if it has done so.
std::optional<int> spread_over_domains(ScenarioDescription& asked, Warnings& warnings);

/// Of groups that would fit into one domain, but lie across two.
void warn_about_straddling(const StepPlan& plan, const Cluster& cluster, const Place& place, Warnings& warnings);

}  // namespace ringside
