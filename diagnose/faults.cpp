#include "diagnose/faults.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/logs/debug_lines.hpp"

namespace ringside {
namespace {

constexpr EnumArray<Fault, FaultWording, fault_count> fault_wordings{{{
    {"a failed graph search", 0, 0,
     "NCCL found no usable path between the GPUs and NICs; compare 'nvidia-smi topo -m' with a good host's, and "
     "repeat without NCCL_TOPO_FILE and NCCL_GRAPH_FILE"},
    {"GPUDirect RDMA off", 0.2, 0.65,
     "run with NCCL_DEBUG=INFO and look for /GDRDMA on the 'via NET' lines; check 'lsmod | grep peermem' and "
     "NCCL_NET_GDR_LEVEL"},
    {"PCIe ACS or IOMMU on", 0.45, 0.87,
     "lspci -vvv | grep ACSCtl (SrcValid+ is on); look for iommu=pt in /proc/cmdline"},
    {"socket fallback", 0, 0.35,
     "run with NCCL_DEBUG=INFO and look for 'Using network Socket'; check ibstat and the network plugin"},
    {"P2P off", 0, 0.6,
     "run with NCCL_DEBUG=INFO and look for 'via SHM'; check 'nvidia-smi topo -p2p r' and 'nvidia-smi nvlink -s'"},
    {"fewer NICs in use", 0.1, 0.8,
     "count the NICs on the 'NET/IB : Using' line of NCCL_DEBUG=INFO; check ibstat and NCCL_IB_HCA"},
    {"few channels", 0, 0,
     "'env | grep NCCL_MAX' and /etc/nccl.conf may limit them; repeat with NCCL_DEBUG=INFO "
     "NCCL_DEBUG_SUBSYS=INIT,GRAPH "
     "to see what NCCL's search found"},
    {"NVLS off", 0.65, 0.88,
     "look for 'NVLS multicast support' in NCCL_DEBUG=INFO; check the fabric manager and NCCL_NVLS_ENABLE"},
    {"one slow link or host", 0.1, 0.9,
     "predict-cli measure --backend {} --plan pairs --hosts @HOSTFILE -o pairs.json, then predict-cli locate "
     "pairs.json"},
    {"a narrowed PCIe link", 0.1, 0.7,
     "lspci -vv | grep -E 'LnkCap:|LnkSta:' marks such a link 'downgraded'; run it under load"},
    {"a NIC on the far socket", 0, 0,
     "in 'nvidia-smi topo -m', each GPU in use needs a NIC that is not SYS from it; check NCCL_IB_HCA and which "
     "devices the job was given"},
    {"a graph or topology file", 0, 0,
     "repeat without NCCL_TOPO_FILE and NCCL_GRAPH_FILE, or check that the file is the one for this kind of host"},
    {"CPU binding, power saving or a busy host", 0.1, 0.9,
     "repeat with 'mpirun --bind-to none' or 'srun --cpu-bind=none', and several cores a rank; check the CPU governor"},
    {"a bad algorithm or release", 0.1, 0.95,
     "repeat with NCCL_ALGO=Ring, then NCCL_ALGO=Tree, and with another release of NCCL; 'predict-cli SCENARIO "
     "--all-algorithms' says what each should give"},
}}};

struct Limiter {
  std::string_view variable;
  std::string_view off;  ///< the values that turn the thing off, each with a blank on both sides
  Fault fault;
};

constexpr auto limiters = std::to_array<Limiter>({
    {"NCCL_NET_GDR_LEVEL", " 0 loc ", Fault::gdr_off},
    {"NCCL_IB_DISABLE", " 1 ", Fault::sockets},
    {"NCCL_NET", " socket ", Fault::sockets},
    {"NCCL_P2P_DISABLE", " 1 ", Fault::p2p_off},
    {"NCCL_P2P_LEVEL", " 0 loc ", Fault::p2p_off},
    {"NCCL_NVLS_ENABLE", " 0 ", Fault::nvls_off},
    {"NCCL_NET_GDR_READ", "", Fault::gdr_off},
    {"NCCL_MNNVL_ENABLE", "", Fault::p2p_off},
    {"NCCL_IB_HCA", "", Fault::fewer_nics},
    {"NCCL_MAX_NCHANNELS", "", Fault::few_channels},
    {"NCCL_MAX_NRINGS", "", Fault::few_channels},
    {"NCCL_MAX_CTAS", "", Fault::few_channels},
    {"NCCL_MAX_P2P_NCHANNELS", "", Fault::few_channels},
    {"NCCL_NCHANNELS_PER_NET_PEER", "", Fault::few_channels},
    {"NCCL_NVLS_NCHANNELS", "", Fault::few_channels},
    {"NCCL_TOPO_FILE", "", Fault::topology_file},
    {"NCCL_GRAPH_FILE", "", Fault::topology_file},
});

bool is_off(const Observation& run, const Limiter& each) {
  const auto setting = run.env.find(std::string{each.variable});
  return setting != run.env.end() && contains(each.off, " " + normalized_name(setting->second) + " ");
}

std::string quoted_sign(const Observation& run, LogSign sign) {
  const auto found = run.signs.find(sign);
  return found == run.signs.end() ? "" : fmt::format("NCCL's log says \"{}\"", found->second);
}

LogEvidence evidence_of_gdr_off(const Observation& run) {
  // Older GPUs send without it and receive with it, so one route with it rules the fault out.
  if (shows_sockets(run) || has_transport(run, "NET/", true)) return {"", true};
  if (run.signs.contains(LogSign::gdr_disabled)) return {quoted_sign(run, LogSign::gdr_disabled)};
  return {has_transport(run, "NET/") ? "NCCL's log has 'via NET' lines without /GDRDMA" : ""};
}

}  // namespace

const FaultWording& wording_of(Fault fault) { return fault_wordings[fault]; }

Cause cause_of(Fault fault, CauseEvidence basis, std::string evidence, Backend backend) {
  const FaultWording& wording = wording_of(fault);
  return {std::string{wording.name}, basis, std::move(evidence),
          fmt::format(fmt::runtime(wording.next), backend_names[backend])};
}

bool has_transport(const Observation& run, std::string_view start, std::optional<bool> with_gdr) {
  return std::ranges::any_of(run.transports, [&](const std::string& name) {
    return name.starts_with(start) && with_gdr.value_or(contains(name, "GDRDMA")) == contains(name, "GDRDMA");
  });
}

std::string stack_entry(const Observation& run, const std::string& name) {
  const auto found = run.stack.find(name);
  return found == run.stack.end() ? "" : found->second;
}

LogEvidence evidence_in_log(const Observation& run, Fault fault, std::span<const std::string> strays) {
  for (const Limiter& each : limiters) {
    if (each.fault != fault) continue;
    const auto setting = run.env.find(std::string{each.variable});
    if (setting == run.env.end()) continue;
    if (is_off(run, each) || std::ranges::count(strays, each.variable) > 0 || fault == Fault::topology_file)
      return {fmt::format("{}={} is set", each.variable, setting->second)};
  }
  const bool has_network = has_transport(run, "NET/") || has_transport(run, "network ");
  switch (fault) {
    case Fault::sockets: return {shows_sockets(run) ? "NCCL's log shows NET/Socket between nodes" : "", has_network};
    case Fault::gdr_off: return evidence_of_gdr_off(run);
    case Fault::p2p_off:
      return {has_transport(run, "SHM") ? "NCCL's log has 'via SHM' lines, so GPUs talk through the host's memory" : "",
              has_transport(run, "P2P/")};
    case Fault::nvls_off:
      return {stack_entry(run, "nvls") == "not available" ? "NCCL's log says that NVLS is not available" : "",
              std::ranges::any_of(run.points, [](const Point& point) { return point.algorithm.starts_with("NVLS"); })};
    // ACS slows peer-to-peer PCIe traffic, and without GPUDirect RDMA there is none between GPU and NIC.
    case Fault::acs: return {"", run.nodes > 1 && has_transport(run, "NET/") && !has_transport(run, "NET/", true)};
    case Fault::graph_search: return {quoted_sign(run, LogSign::graph_search_failed)};
    case Fault::narrow_pcie:
      return {run.signs.contains(LogSign::uneven_pcie)
                  ? quoted_sign(run, LogSign::uneven_pcie) + ", and more for other GPUs"
                  : ""};
    case Fault::far_nic: return {quoted_sign(run, LogSign::far_nic)};
    case Fault::topology_file: return {quoted_sign(run, LogSign::topology_file)};
    case Fault::cpu_binding:
      return {run.signs.contains(LogSign::few_cores)
                  ? quoted_sign(run, LogSign::few_cores) + ", so a rank has one core, or none near its GPU"
                  : ""};
    default: return {};
  }
}

std::vector<std::string> disabling_variables(const Observation& run) {
  std::vector<std::string> names;
  for (const Limiter& each : limiters) {
    if (each.fault != Fault::nvls_off && is_off(run, each)) names.emplace_back(each.variable);
  }
  return names;
}

}  // namespace ringside
