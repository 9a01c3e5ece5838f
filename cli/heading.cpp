#include "cli/heading.hpp"

#include <fmt/format.h>

namespace ringside {
namespace {

using Lines = std::vector<std::string>;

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
      {"which chooses the algorithm", "with the fastest algorithm", "with a named algorithm"}};
  return fmt::format("Job: {} on {}, NCCL {}, {}", counted(scenario.job.ranks(), "rank"),
                     counted(scenario.job.nodes, "node"), scenario.nccl.version.text(),
                     chooser[scenario.selection.mode]);
}

void add_list(Lines& lines, std::string_view title, const Lines& items) {
  if (!items.empty()) lines.push_back(fmt::format("{}: {}", title, fmt::join(items, ", ")));
}

void add_changes(const Scenario& scenario, Lines& lines) {
  add_list(lines, "Settings", scenario.nccl.modelled);
  Lines faults;
  const Topology& topology = scenario.topology;
  for (const LinkId id : topology.faulty_links()) {
    faults.push_back(fmt::format("{} at {:g}%", topology.link_name(id), 100 * topology.link(id).health));
  }
  add_list(lines, "Faults", faults);
  Lines overrides;
  for (std::size_t index = 0; index < scenario.parameters.registry().size(); ++index) {
    const ParameterSpec& spec = scenario.parameters.registry()[index];
    const double value = scenario.parameters.at(index);
    if (value != spec.value) overrides.push_back(fmt::format("{} = {}", spec.name, format_parameter(spec.unit, value)));
  }
  add_list(lines, "Parameters", overrides);
}

void add_assumptions(const JobModel& model, Lines& lines) {
  const Scenario& scenario = model.scenario();
  const Cluster& cluster = scenario.cluster;
  const NcclGraphs& graphs = model.graphs();
  if (graphs.local_type > PathType::nvb || graphs.network_type > PathType::pxn) {
    lines.push_back(
        fmt::format("The host's layout matters here: pcie_gen = {}, pcie_switches = {}, p2p = {}, cpu = {}, {}.",
                    cluster.host.pcie_gen, cluster.pcie_switches, cluster.host.p2p, cpu_names[cluster.host.cpu],
                    counted(cluster.cpus_per_node(), "socket")));
  }
  if (graphs.through_shared_memory) {
    lines.emplace_back("Some GPUs talk through host memory, without P2P (see NCCL_P2P_LEVEL).");
  }
  if (graphs.staged && scenario.nccl.network == NetworkKind::tcp) {
    lines.push_back(fmt::format("Network traffic goes over TCP sockets, on {} a node (see NCCL_SOCKET_IFNAME).",
                                counted(std::ssize(scenario.nccl.transports.nics), "NIC")));
  } else if (graphs.staged) {
    lines.emplace_back("Network traffic passes through host memory, without GPUDirect RDMA (see NCCL_NET_GDR_LEVEL).");
  }
  if (!cluster.host.measured) {
    lines.emplace_back("No measurements back this GPU's preset, so the intervals are widened.");
  }
}

}  // namespace

std::vector<std::string> describe_conditions(const JobModel& model) {
  Lines lines{cluster_line(model.scenario().cluster), job_line(model.scenario())};
  add_changes(model.scenario(), lines);
  add_assumptions(model, lines);
  return lines;
}

}  // namespace ringside
