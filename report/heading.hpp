#pragma once

// The lines above a report's tables, which say what cluster, job and assumptions it is for.

#include <string>
#include <vector>

#include "model/job_model.hpp"

namespace ringside {

[[nodiscard]] std::string cluster_line(const Cluster& cluster);

/// The cluster and the job, then whatever else weighs on a prediction: what the scenario changes, and what was assumed.
[[nodiscard]] std::vector<std::string> describe_conditions(const JobModel& model);

}  // namespace ringside
