#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/overrides.hpp"
#include "cli/prediction_table.hpp"

namespace ringside {
namespace {

std::string cluster_line(const Cluster& cluster) {
  const GpuPreset& host = cluster.host;
  std::string line = fmt::format("Cluster: {} of {} x {}, {}", counted(cluster.nodes, "node"), host.gpus_per_node,
                                 host.name, intra_names[host.intra]);
  if (cluster.hosts_per_domain() > 1) line += fmt::format(" in domains of {}", host.nvlink_domain);
  if (!cluster.network) return line;
  return line + fmt::format("; {} x {:g} Gb/s {} a node", cluster.network->nics_per_node,
                            8 * in_gigabytes_per_second(cluster.network->nic_rate),
                            network_names[cluster.network->kind]);
}

std::string job_line(const Scenario& scenario) {
  constexpr EnumArray<Selection::Mode, const char*, 3> chooser{
      {"NCCL's own choice of algorithm", "the fastest algorithm", "a named algorithm"}};
  return fmt::format("Job: {} on {}, NCCL {}, {}", counted(scenario.job.ranks(), "rank"),
                     counted(scenario.job.nodes, "node"), scenario.nccl.version.text(),
                     chooser[scenario.selection.mode]);
}

/// What the user did not say and would not expect, where it weighs on the result.
std::vector<std::string> assumptions(const JobModel& model) {
  std::vector<std::string> lines;
  const Scenario& scenario = model.scenario();
  const NcclGraphs& graphs = model.graphs();
  if (!scenario.cluster.host.measured)
    lines.emplace_back("No measurements back this GPU's preset, so the intervals are widened.");
  if (graphs.through_shared_memory)
    lines.emplace_back(
        "Some GPUs talk through host memory, without P2P (see cluster.p2p, cluster.pcie_switches, NCCL_P2P_LEVEL).");
  if (graphs.staged && scenario.nccl.network == NetworkKind::tcp) {
    lines.emplace_back(fmt::format("Network traffic goes over TCP sockets, on {} a node (see NCCL_SOCKET_IFNAME).",
                                   counted(std::ssize(scenario.nccl.transports.nics), "NIC")));
  } else if (graphs.staged) {
    lines.emplace_back(
        "Network traffic passes through host memory, without GPUDirect RDMA (see cluster.pcie_switches, "
        "NCCL_NET_GDR_LEVEL).");
  }
  return lines;
}

void note_unmeasured_algorithms(std::span<const Prediction> predictions, Table& results) {
  for (const Algorithm algorithm : algorithm_names.values()) {
    if (is_measured(algorithm) || std::ranges::count(predictions, algorithm, &Prediction::algorithm) == 0) continue;
    results.notes.push_back(
        fmt::format("Few or no measurements back {}, so its intervals are widened.", algorithm_names[algorithm]));
  }
}

std::vector<Bytes> sizes_to_show(const Job& job, Collective collective, const std::optional<std::string>& explain) {
  if (!explain) return job.sizes(collective);
  if (explain->empty()) return {std::ranges::max(job.sizes(collective))};
  return {rounded_size(collective, parse_size(*explain, {"--explain"}), element_size(job.datatype), job.ranks())};
}

}  // namespace

Document predict(const Arguments& arguments, Warnings& warnings) {
  const Scenario scenario = read_scenario(load_settings(arguments), warnings);
  const JobModel model{scenario};
  Document document{
      .heading = {"Ringside prediction (not a measurement); low and high bound a 90% interval of the time",
                  cluster_line(scenario.cluster), job_line(scenario)},
      .facts = {{"kind", "prediction"},
                {"gpu", scenario.cluster.host.name},
                {"gpu_measured", scenario.cluster.host.measured},
                {"nccl", scenario.nccl.version.text()}}};
  Table assumed{.key = "assumptions", .columns = {{"text"}}, .in_text = false};
  for (const std::string& line : assumptions(model)) {
    document.heading.push_back(line);
    assumed.rows.push_back({line});
  }

  for (const Collective collective : scenario.job.collectives) {
    Predictor predictor{model, collective, warnings};
    const std::vector<Bytes> sizes = sizes_to_show(scenario.job, collective, arguments.explain);
    if (arguments.all_algorithms) {
      document.tables.push_back(candidate_table(model, collective, predictor, sizes));
      document.tables.push_back(crossover_table(model, collective, predictor, sizes));
    }
    Table& results =
        document.tables.emplace_back(Table{.key = "results",
                                           .title = std::string{collective_names[collective]},
                                           .columns = prediction_columns(),
                                           .in_text = !arguments.all_algorithms || predictor.candidates().empty()});
    std::vector<Prediction> predictions;
    for (const Bytes size : sizes) {
      predictions.push_back(predictor.predict(size, scenario.parameters));
      results.rows.push_back(prediction_row(model, collective, predictions.back()));
    }
    note_unmeasured_algorithms(predictions, results);
    if (arguments.explain) {
      document.tables.push_back(explanation(model, collective, predictor, predictions.front()));
    }
  }
  document.tables.push_back(std::move(assumed));
  return document;
}

}  // namespace ringside
