#pragma once

// Tells which lists of hosts look the same to a job, so that one model can serve thousands of runs on pairs of hosts.

#include <optional>
#include <span>

#include "model/cluster_model.hpp"

namespace ringside {

/// The links of the hosts and of the routes between them, with their rates and faults, but without their names.
using PlacementClass = std::vector<double>;

/// Lists of hosts of one class give the same predictions. Empty where a list has to stand for itself: under hashed
/// routing, with a dead or missing link, or where it spans so many switches that comparing costs more than modelling.
[[nodiscard]] std::optional<PlacementClass> placement_class(const ClusterModel& model, std::span<const int> hosts);

}  // namespace ringside
