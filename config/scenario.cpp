#include "config/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/cluster.hpp"
#include "config/job.hpp"
#include "config/network.hpp"
#include "config/parameters.hpp"

namespace ringside {
namespace {

constexpr int scenario_format = 1;

/// The table that a key at the top level was most likely meant for.
std::optional<std::string_view> home_of(std::string_view key) {
  if (key.starts_with("NCCL_")) return "job.env";
  if (std::ranges::count(cluster_keys, key) > 0) return "cluster";
  if (std::ranges::count(network_keys, key) > 0) return "cluster.network";
  if (std::ranges::count(job_keys, key) > 0) return "job";
  return std::nullopt;
}

void check_top_level(const Setting& root) {
  check_scenario_format(root);
  for (const Setting& entry : root.entries()) {
    if (const auto table = home_of(entry.key)) {
      entry.refuse(fmt::format("belongs in [{0}]; its full key is {0}.{1}", *table, entry.key));
    }
  }
  root.allow_only(
      {"format", "cluster", "job", "other_job", "fault", "gpus", "parameters", "workload", "prices", "operation"});
  if (root.find("cluster") == nullptr) {
    throw InputError{root.place, "there is no [cluster] table; add one with at least nodes = 1 and gpu = \"H100\""};
  }
}

}  // namespace

void check_scenario_format(const Setting& root) {
  if (const Setting* kind = root.find("kind"); kind != nullptr && kind->spelling == "calibration")
    throw InputError{{root.place.source}, "is a calibration; name a scenario, and give this file to --calibration"};
  if (const Setting* format = root.find("format")) format->refuse_newer_than(scenario_format);
}

ScenarioDescription describe_scenario(const Setting& root, Warnings& warnings, SharedCluster built) {
  check_top_level(root);
  ScenarioDescription asked{built ? std::move(built) : model_cluster(read_cluster(root, warnings), warnings),
                            read_job(root.table_or_empty("job"), warnings)};
  if (root.find("job") == nullptr) asked.job.origin = {root.table_or_empty("cluster").place, "job"};
  if (const Setting* list = root.find("other_job")) asked.other_jobs = read_other_jobs(*list, warnings);
  asked.parameters = read_parameters(root);
  return asked;
}

}  // namespace ringside
