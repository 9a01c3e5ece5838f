#include "model/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/idle_settings.hpp"
#include "model/parameters/catalog.hpp"
#include "topology/cluster_graph.hpp"

namespace ringside {
namespace {

constexpr int scenario_format = 1;
constexpr auto job_keys = std::to_array<std::string_view>(
    {"collectives", "nodes", "ranks_per_node", "gpus_per_thread", "backend", "nccl", "sizes", "datatype", "op",
     "back_to_back", "algorithm", "protocol", "env", "hosts", "placement", "group_size", "group_stride"});
constexpr std::size_t most_other_jobs = 256;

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
  check_scenario_format(root);
  for (const Setting& entry : root.entries()) {
    if (const auto table = home_of(entry.key)) {
      entry.refuse(fmt::format("belongs in [{0}]; its full key is {0}.{1}", *table, entry.key));
    }
  }
  root.allow_only({"format", "cluster", "job", "other_job", "fault", "gpus", "parameters", "workload", "prices"});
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
  if (cluster.network) {
    settings.network = cluster.network->kind;
    settings.transports.hashing = cluster.network->hashing;
  }
  return settings;
}

const Setting& table_or_empty(const Setting& parent, std::string_view name) {
  static const Setting empty;
  const Setting* table = parent.find(name);
  return table != nullptr ? *table : empty;
}

bool says_the_same(const Setting& first, const Setting& second) {
  return first.key == second.key && first.spelling == second.spelling &&
         std::ranges::equal(first.children, second.children, says_the_same);
}

/// The scenario of the [job] in `root`, on a cluster that is already built.
Scenario place_job(Setting root, const Cluster& cluster, const Topology& topology, std::vector<int> free_hosts,
                   Warnings& warnings) {
  const Setting& table = table_or_empty(root, "job");
  check_job_keys(table);
  auto [job, placement] = read_placed_job(table, cluster, std::move(free_hosts), warnings);
  const Setting* release = table.find("nccl");
  const NcclVersion version = release != nullptr ? read_nccl_version(*release, warnings) : newest_nccl;
  NcclSettings nccl = job.backend == Backend::mpi ? mpi_settings(cluster)
                                                  : read_nccl_settings(table_or_empty(table, "env"), version, cluster,
                                                                       job.ranks_per_node, warnings);
  Selection selection = read_selection(table);
  if (const Setting* named = table.find("algorithm")) keep_implemented(job, selection, named->place, warnings);
  Parameters parameters = read_parameters(root);
  return {cluster,
          topology,
          std::move(job),
          std::move(placement),
          std::move(nccl),
          std::move(selection),
          std::move(parameters),
          std::move(root)};
}

/// An [[other_job]] has one collective and one size, in place of a job's lists.
Setting as_job(Setting table) {
  for (const char* list : {"collectives", "sizes"}) {
    if (const Setting* setting = table.find(list)) {
      setting->refuse(
          R"(is a list, and another job repeats one call; write collective = "all_reduce" and size = "1G")");
    }
  }
  for (Setting& entry : table.children) {
    if (entry.key == "collective" || entry.key == "size") entry.key += 's';
  }
  if (table.find("sizes") == nullptr) table.assign("sizes", text_setting("1G", table.place));
  table.key = "job";
  return table;
}

void add_other_jobs(Scenario& scenario, const Setting& list, std::vector<int> free_hosts, Warnings& warnings) {
  if (list.items().size() > most_other_jobs)
    list.refuse(fmt::format("has over {} jobs; give like ones as groups of one job", most_other_jobs));
  for (const Setting& table : list.items()) {
    std::vector<int> taken = (scenario.others.empty() ? scenario : scenario.others.back()).placement.hosts;
    std::ranges::sort(taken);
    std::erase_if(free_hosts, [&](int host) { return std::ranges::binary_search(taken, host); });
    Setting root{.place = table.place, .children = {as_job(table), table_or_empty(scenario.source, "cluster")}};
    Scenario other = place_job(std::move(root), scenario.cluster, scenario.topology, free_hosts, warnings);
    const Job& job = other.job;
    if (job.collectives.size() > 1 || job.sweep.sizes.size() > 1 || job.ranks() == 1 ||
        job.sizes(job.collectives.front()).front() == Bytes{}) {
      table.refuse("must repeat one collective of one size above 0, on two ranks or more");
    }
    other.faults = scenario.faults;
    other.number = static_cast<int>(scenario.others.size()) + 1;
    scenario.others.push_back(std::move(other));
  }
}

}  // namespace

Place Scenario::place_of(std::string_view dotted_key) const {
  if (const Setting* setting = find(dotted_key)) return setting->place;
  const std::size_t dot = dotted_key.rfind('.');
  return place_of(dot == std::string_view::npos ? "cluster" : dotted_key.substr(0, dot));
}

void check_scenario_format(const Setting& root) {
  if (const Setting* kind = root.find("kind"); kind != nullptr && kind->spelling == "calibration")
    throw InputError{{root.place.source}, "is a calibration; name a scenario, and give this file to --calibration"};
  if (const Setting* format = root.find("format")) format->refuse_newer_than(scenario_format);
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

Scenario read_scenario(Setting root, Warnings& warnings, const Scenario* built) {
  check_top_level(root);
  const auto is_as_built = [&](const char* key) {
    return says_the_same(table_or_empty(root, key), table_or_empty(built->source, key));
  };
  const bool shares = built != nullptr && std::ranges::all_of(std::array{"cluster", "gpus", "fault"}, is_as_built);
  const Cluster cluster =
      shares ? built->cluster : read_cluster(table_or_empty(root, "cluster"), read_gpus(root), warnings);
  Topology topology = shares ? built->topology : build_topology(cluster);
  std::vector<LinkFault> faults = shares ? built->faults : std::vector<LinkFault>{};
  if (const Setting* list = root.find("fault"); list != nullptr && !shares) {
    faults = read_faults(topology, *list);
    topology = with_faults(std::move(topology), faults);
  }

  const std::vector<int> all_hosts = Communicator::packed(cluster.nodes, 0).hosts;
  Scenario scenario = place_job(std::move(root), cluster, topology, all_hosts, warnings);
  scenario.faults = std::move(faults);
  if (const Setting* list = scenario.find("other_job")) add_other_jobs(scenario, *list, all_hosts, warnings);
  warn_about_idle_settings(scenario, warnings);
  return scenario;
}

Scenario with_job(const Scenario& scenario, Setting job, Warnings& warnings) {
  Setting root = scenario.source;
  root.assign("job", std::move(job));
  Scenario changed = place_job(std::move(root), scenario.cluster, scenario.topology,
                               Communicator::packed(scenario.cluster.nodes, 0).hosts, warnings);
  changed.faults = scenario.faults;
  changed.others = scenario.others;
  return changed;
}

}  // namespace ringside
