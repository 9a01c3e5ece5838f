#include "capacity/racks.hpp"

#include <fmt/core.h>

#include "capacity/plan_settings.hpp"

namespace ringside {

std::optional<int> spread_over_domains(ScenarioDescription& asked, Warnings& warnings) {
  const Cluster& cluster = asked.cluster->cluster();
  const int whole = cluster.hosts_per_domain();
  if (cluster.nodes <= whole || asked.job.hosts || asked.job.placement || !asked.other_jobs.empty())
    return std::nullopt;
  int used = whole;
  while (cluster.nodes % used != 0) --used;
  if (used == whole || used < whole * least_used_share_of_domain) return std::nullopt;
  const int gpus_of_whole = cluster.host.nvlink_domain;
  ClusterDescription spread = asked.cluster->description();
  spread.hardware.host.nvlink_domain = used * cluster.host.gpus_per_node;
  asked.cluster = model_cluster(std::move(spread), warnings);
  return gpus_of_whole;
}

void warn_about_straddling(const StepPlan& plan, const Cluster& cluster, const Place& place, Warnings& warnings) {
  const int domain = cluster.host.nvlink_domain;
  if (cluster.hosts_per_domain() == 1 || plan.gpus <= domain) return;
  for (const StepCall& call : plan.calls) {
    const int span = call.group.size * call.group.stride;
    if (call.kind == Parallelism::dp || call.kind == Parallelism::pp || span > domain || domain % span == 0) continue;
    warnings.add(
        place,
        fmt::format(
            "on {} GPUs, some {} groups straddle two NVLink domains of {} and so use the network, since each spans {} "
            "GPUs; choose a layout that divides the domain, or another number of nodes",
            plan.gpus, parallelism_names[call.kind], domain, span));
  }
}

}  // namespace ringside
