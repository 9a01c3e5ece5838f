#include "model/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/idle_settings.hpp"
#include "model/parameters/catalog.hpp"
#include "topology/cluster_graph.hpp"
#include "topology/fault.hpp"

namespace ringside {
namespace {

constexpr int scenario_format = 1;
constexpr auto job_keys =
    std::to_array<std::string_view>({"collectives", "nodes", "ranks_per_node", "gpus_per_thread", "backend", "nccl",
                                     "sizes", "datatype", "op", "back_to_back", "algorithm", "protocol", "env"});

/// The table that a key at the top level was most likely meant for.
std::optional<std::string_view> home_of(std::string_view key) {
  if (key.starts_with("NCCL_")) return "job.env";
  if (std::ranges::count(cluster_keys, key) > 0) return "cluster";
  if (std::ranges::count(network_keys, key) > 0) return "cluster.network";
  if (std::ranges::count(job_keys, key) > 0) return "job";
  return std::nullopt;
}

Selection read_selection(const Setting& job) {
  Selection selection;
  if (const Setting* protocol = job.find("protocol")) selection.protocol = protocol->choice(protocol_names);
  const Setting* algorithm = job.find("algorithm");
  if (algorithm == nullptr) return selection;
  const std::string word = folded(algorithm->text());
  if (word == "nccl" || word == "auto") return selection;
  selection.mode = word == "best" ? Selection::Mode::best : Selection::Mode::named;
  if (word == "hypercube") selection.named = {Algorithm::recursive_doubling, Algorithm::halving_doubling};
  if (const auto named = algorithm_names.find(word)) selection.named = {*named};
  if (selection.mode == Selection::Mode::named && selection.named.empty()) {
    std::vector<std::string_view> known{"nccl", "best", "Hypercube"};
    known.insert(known.end(), algorithm_names.words.begin(), algorithm_names.words.end());
    throw InputError{algorithm->place,
                     fmt::format("unknown algorithm '{}'; {}", algorithm->text(), suggestion(word, known))};
  }
  return selection;
}

/// With "all" collectives, a named algorithm runs those that it has.
void keep_implemented(Job& job, const Selection& selection, const Place& place, Warnings& warnings) {
  if (!job.all_collectives || selection.named.empty()) return;
  std::vector<std::string_view> skipped;
  std::erase_if(job.collectives, [&](Collective collective) {
    const bool lacking =
        std::ranges::none_of(selection.named, [=](Algorithm named) { return implements(named, collective); });
    if (lacking) skipped.push_back(collective_names[collective]);
    return lacking;
  });
  warnings.add(place,
               fmt::format("the algorithm does not implement these, which are left out: {}", fmt::join(skipped, ", ")));
}

void check_top_level(const Setting& root) {
  if (const Setting* format = root.find("format");
      format != nullptr && format->text() != std::to_string(scenario_format)) {
    format->refuse(fmt::format("is {}, but this version reads format {}; use a newer predict-cli", format->text(),
                               scenario_format));
  }
  if (const Setting* workload = root.find("workload")) {
    workload->refuse("describes a training job, which this version cannot plan; remove the table");
  }
  for (const Setting& entry : root.entries()) {
    if (const auto table = home_of(entry.key)) {
      entry.refuse(fmt::format("belongs in [{0}]; its full key is {0}.{1}", *table, entry.key));
    }
  }
  root.allow_only({"format", "cluster", "job", "fault", "gpus", "parameters"});
  if (root.find("cluster") == nullptr) {
    throw InputError{root.place, "there is no [cluster] table; add one with at least nodes = 1 and gpu = \"H100\""};
  }
}

void check_job_keys(const Setting& job) {
  for (const Setting& entry : job.entries()) {
    if (entry.key.starts_with("NCCL_")) entry.refuse("is an environment variable; move it below a line [job.env]");
  }
  job.allow_only(job_keys);
}

/// MPI reaches every NIC from host memory, whatever NCCL is told.
NcclSettings mpi_settings(const Cluster& cluster) {
  NcclSettings settings{.transports = {.p2p_level = PathType::loc,
                                       .gdr_level = PathType::sys,
                                       .pxn = false,
                                       .nics = std::vector<int>(cluster.nics_per_node()),
                                       .on_cpus = true}};
  std::iota(settings.transports.nics.begin(), settings.transports.nics.end(), 0);
  if (cluster.network) settings.network = cluster.network->kind;
  return settings;
}

const Setting& table_or_empty(const Setting& parent, std::string_view name) {
  static const Setting empty;
  const Setting* table = parent.find(name);
  return table != nullptr ? *table : empty;
}

}  // namespace

const Setting* Scenario::find(std::string_view dotted_key) const {
  const Setting* setting = &source;
  for (const std::string_view name : split(dotted_key, ".")) {
    if (setting != nullptr) setting = setting->find(name);
  }
  return setting;
}

Place Scenario::place_of(std::string_view dotted_key) const {
  if (const Setting* setting = find(dotted_key)) return setting->place;
  const std::size_t dot = dotted_key.rfind('.');
  return place_of(dot == std::string_view::npos ? "cluster" : dotted_key.substr(0, dot));
}

GpuCatalog read_gpus(const Setting& root) {
  GpuCatalog gpus = GpuCatalog::built_in();
  gpus.extend(table_or_empty(root, "gpus"));
  return gpus;
}

Parameters read_parameters(const Setting& root) {
  Parameters parameters = default_parameters();
  parameters.apply(table_or_empty(root, "parameters"));
  return parameters;
}

Scenario read_scenario(Setting root, Warnings& warnings) {
  check_top_level(root);
  Cluster cluster = read_cluster(table_or_empty(root, "cluster"), read_gpus(root), warnings);

  const Setting& table = table_or_empty(root, "job");
  check_job_keys(table);
  Job job = read_job(table, {cluster.nodes, cluster.host.gpus_per_node}, warnings);
  const Setting* release = table.find("nccl");
  const NcclVersion version = release != nullptr ? read_nccl_version(*release, warnings) : newest_nccl;
  NcclSettings nccl = job.backend == Backend::mpi ? mpi_settings(cluster)
                                                  : read_nccl_settings(table_or_empty(table, "env"), version, cluster,
                                                                       job.ranks_per_node, warnings);
  Selection selection = read_selection(table);
  if (const Setting* named = table.find("algorithm")) keep_implemented(job, selection, named->place, warnings);
  Parameters parameters = read_parameters(root);

  Topology topology = build_topology(cluster);
  if (const Setting* faults = root.find("fault")) topology = with_faults(topology, *faults);
  Scenario scenario{std::move(cluster),   std::move(topology),   std::move(job), std::move(nccl),
                    std::move(selection), std::move(parameters), std::move(root)};
  warn_about_idle_settings(scenario, warnings);
  return scenario;
}

}  // namespace ringside
