#include "report/heading.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/calibration/use.hpp"
#include "model/parameters/catalog.hpp"

namespace ringside {
namespace {

using Lines = std::vector<std::string>;

std::string library_words(const Scenario& scenario) {
  constexpr EnumArray<MpiLibrary, const char*, 4> libraries{{"MPI", "Open MPI 4", "Open MPI 5", "MPICH"}};
  const Job& job = scenario.job;
  if (job.library != KernelLibrary::nccl)
    return fmt::format("{} under a CUDA graph", kernel_library_titles[job.library]);
  if (job.backend == Backend::nccl) return "NCCL " + scenario.nccl.version.text();
  return fmt::format("{} on {} buffers", libraries[job.mpi], job.device_buffers ? "GPU" : "host");
}

std::string job_line(const Scenario& scenario) {
  constexpr EnumArray<AlgorithmSelection::Mode, const char*, 3> chooser{
      {"which chooses the algorithm", "with the fastest algorithm", "with a named algorithm"}};
  return fmt::format("Job: {} on {}, {}, {}", counted(scenario.job.ranks(), "rank"),
                     counted(scenario.job.nodes, "node"), library_words(scenario), chooser[scenario.selection.mode]);
}

std::string experts_line(const Job& job, const ExpertLayer& layer) {
  const ExpertRouting& routing = layer.routing;
  std::string line =
      fmt::format("Experts: a token of {} values goes to {} of {}, {}", layer.hidden, routing.top_k, routing.experts,
                  routing.choice == ExpertChoice::random ? "at random" : "on as many GPUs as it can");
  if (routing.max_nodes > 0) line += ", on at most " + counted(routing.max_nodes, "node");
  if (job.library != KernelLibrary::nccl) line += fmt::format("; {} mode", expert_mode_names[layer.mode]);
  if (layer.mode == ExpertMode::normal) line += fmt::format(" on {} SMs", layer.sms);
  if (routing.imbalance == 1) return line + "; no expert is hot";
  return line + fmt::format("; rank 0 has {:g} times the mean load, which no measurement backs", routing.imbalance);
}

void add_list(Lines& lines, std::string_view title, const Lines& items) {
  if (!items.empty()) lines.push_back(fmt::format("{}: {}", title, fmt::join(items, ", ")));
}

void add_calibration(const Scenario& scenario, const Calibration& calibration, Lines& lines) {
  const Provenance& made = calibration.provenance;
  lines.push_back(fmt::format("Calibration: {}, made {} from {} in {}; cross-validated error {:.1f}%", calibration.file,
                              made.date, counted(made.points, "point"), counted(made.runs, "run"),
                              100 * std::expm1(made.cross_validated_error)));
  Lines adopted;
  const JobDescription& job = scenario.asked.job;
  if (job.nccl && job.nccl->origin.place.source == calibration.file)
    adopted.push_back("job.nccl = " + job.nccl->value.text());
  if (job.mpi && job.mpi->origin.place.source == calibration.file)
    adopted.push_back(fmt::format("job.mpi = {}", mpi_library_names[job.mpi->value]));
  for (const EnvVariable& variable : job.env.variables) {
    if (variable.origin.place.source == calibration.file)
      adopted.push_back(variable.origin.name + " = " + variable.value);
  }
  add_list(lines, "From the calibration, since the scenario does not say", adopted);
}

void add_sharing(const Scenario& scenario, Lines& lines) {
  if (const auto& network = scenario.cluster().network; network && !network->fabric->description().empty())
    lines.push_back("Fabric: " + network->fabric->description());
  if (const auto& hashing = scenario.nccl.transports.hashing) {
    lines.push_back(fmt::format("Routing: ECMP with {} a connection; {} from {}",
                                counted(hashing->queue_pairs, "queue pair"), counted(hashing->seeds, "seed"),
                                hashing->seed));
  }
  if (!scenario.placement.description.empty()) lines.push_back("Placement: " + scenario.placement.description);
  for (const Scenario& other : scenario.others) {
    const Job& job = other.job;
    const std::size_t groups = other.placement.groups.size();
    lines.push_back(fmt::format(
        "Other job, running throughout: {} of {}, {}{} on {}", collective_names[job.collectives.front()],
        format_size(job.sizes(job.collectives.front()).front()), groups > 1 ? fmt::format("{} groups of ", groups) : "",
        counted(job.ranks(), "rank"), scenario.cluster().names.ranges(other.placement.hosts)));
  }
}

void add_changes(const Scenario& scenario, Lines& lines) {
  add_list(lines, "Settings", scenario.nccl.modelled);
  Lines faults;
  for (const LinkFault& fault : scenario.faults()) faults.push_back(fault.text());
  add_list(lines, "Faults", faults);
  Lines overrides;
  const Parameters beneath = scenario.calibration ? parameters_under(*scenario.calibration, {}) : default_parameters();
  for (std::size_t index = 0; index < scenario.parameters.registry().size(); ++index) {
    const ParameterSpec& spec = scenario.parameters.registry()[index];
    const double value = scenario.parameters.at(index);
    if (value != beneath.at(index))
      overrides.push_back(fmt::format("{} = {}", spec.name, format_parameter(spec.unit, value)));
  }
  add_list(lines, "Parameters", overrides);
}

void add_assumptions(const JobModel& model, Lines& lines) {
  const Scenario& scenario = model.scenario();
  const Cluster& cluster = scenario.cluster();
  if (scenario.job.backend == Backend::mpi) {
    if (!scenario.calibration)
      lines.emplace_back("MPI's times differ widely between libraries and CPUs; calibrate before relying on this.");
    if (scenario.job.device_buffers)
      lines.emplace_back("No measurements back MPI on GPU buffers, so the intervals are widened.");
    return;
  }
  const NcclGraphs& graphs = model.graphs();
  if (!cluster.pcie && (graphs.local_type > PathType::nvb || graphs.network_type > PathType::pxn)) {
    lines.push_back(
        fmt::format("The host's layout matters here: pcie_gen = {}, pcie_switches = {}, p2p = {}, cpu = {}, {}.",
                    cluster.host.pcie_gen, cluster.pcie_switches, cluster.host.p2p, cpu_names[cluster.host.cpu],
                    counted(cluster.cpus_per_node(), "socket")));
  }
  if (const std::size_t others = model.on_other_layouts().size(); others > 0) {
    lines.push_back(
        fmt::format("The PCIe layout is a guess, so the intervals also span {}. To narrow them, save the output of "
                    "'nvidia-smi topo -m' and give it to 'predict-cli init'.",
                    others == 1 ? "another usual one" : fmt::format("{} other usual ones", others)));
  }
  if (scenario.nccl.aws_tuner && scenario.job.nodes > 2)
    lines.emplace_back("AWS's tuner plugin is taken to be on, and may choose for NCCL (see OFI_NCCL_TUNER_TYPE).");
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

std::string cluster_line(const Cluster& cluster) {
  const GpuPreset& host = cluster.host;
  std::string line = "Cluster: " + counted(cluster.nodes, "node");
  line += cluster.has_gpus() ? fmt::format(" of {} x {}, {}", host.gpus_per_node, host.name, intra_names[host.intra])
                             : " without GPUs";
  if (cluster.hosts_per_domain() > 1) line += fmt::format(" in domains of {}", host.nvlink_domain);
  if (!cluster.network) return line;
  return line + fmt::format("; {} x {:g} Gb/s {} a node", cluster.network->nics_per_node,
                            8 * in_gigabytes_per_second(cluster.network->nic_rate),
                            network_names[cluster.network->kind]);
}

std::vector<std::string> describe_conditions(const JobModel& model) {
  Lines lines{cluster_line(model.scenario().cluster()), job_line(model.scenario())};
  if (const Job& job = model.scenario().job; job.experts) lines.push_back(experts_line(job, *job.experts));
  if (const auto& calibration = model.scenario().calibration) add_calibration(model.scenario(), *calibration, lines);
  add_sharing(model.scenario(), lines);
  add_changes(model.scenario(), lines);
  add_assumptions(model, lines);
  return lines;
}

}  // namespace ringside
