#include "diagnose/audit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/causes.hpp"
#include "diagnose/damage.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

struct AuditedSign {
  Verdict verdict = Verdict::pass;
  std::string evidence;  ///< empty if there is nothing to report
};

bool crosses_nodes(const Observation& log) { return log.nodes.value_or(has_transport(log, "NET/") ? 2 : 1) > 1; }

bool has_nvlink(const Observation& log, const Scenario* scenario) {
  if (scenario == nullptr) return log.signs.contains(LogSign::nvlink) || stack_entry(log, "nvls") == "available";
  const GpuInterconnect intra = scenario->cluster().host.intra;
  return intra != GpuInterconnect::pcie && intra != GpuInterconnect::nvlink_bridge;
}

/// Whether the scenario says that this is how the cluster should run.
bool is_intended(Fault fault, const Scenario* scenario) {
  if (scenario == nullptr) return false;
  Observation intended;
  for (const EnvVariable& variable : scenario->asked.job.env.variables) intended.env[variable.name] = variable.value;
  const bool lacks_rdma =
      scenario->nccl.network == NetworkKind::tcp && (fault == Fault::sockets || fault == Fault::gdr_off);
  return lacks_rdma || (fault == Fault::p2p_off && !scenario->cluster().host.p2p && !has_nvlink(intended, scenario)) ||
         !evidence_in_log(intended, fault).seen.empty();
}

AuditedSign missing_nics(const Observation& log, const Scenario* scenario) {
  const std::optional<int> nics = to_count(stack_entry(log, "nics"), most_ranks);
  if (scenario == nullptr || !nics || *nics >= scenario->cluster().nics_per_node()) return {};
  return {scenario->asked.job.env.find("NCCL_IB_HCA") != nullptr ? Verdict::inconclusive : Verdict::fail,
          fmt::format("NCCL's log lists {} of the scenario's {} NICs", *nics, scenario->cluster().nics_per_node())};
}

AuditedSign audit_for(Fault fault, const Observation& log, const Scenario* scenario) {
  const bool needs_network =
      fault == Fault::gdr_off || fault == Fault::sockets || fault == Fault::fewer_nics || fault == Fault::far_nic;
  if ((needs_network && !crosses_nodes(log)) || is_intended(fault, scenario)) return {};
  std::string seen = evidence_in_log(log, fault).seen;
  const auto fails_if = [&](bool is_certain) {
    return AuditedSign{is_certain ? Verdict::fail : Verdict::inconclusive, seen};
  };
  switch (fault) {
    case Fault::graph_search:
    case Fault::sockets: return fails_if(true);
    // Some networks lack it, and cards without a PCIe switch beside their NIC go without it by default.
    case Fault::gdr_off:
      return fails_if((scenario == nullptr || has_nvlink(log, scenario)) &&
                      (has_transport(log, "NET/IB") || !has_transport(log, "NET/") || contains(seen, " is set")));
    case Fault::p2p_off:
      return fails_if(!has_transport(log, "P2P/") && (has_nvlink(log, scenario) || contains(seen, " is set")));
    case Fault::fewer_nics: return missing_nics(log, scenario);
    case Fault::few_channels:
      if (log.channels.value_or(most_ranks) > most_suspect_channels || !has_nvlink(log, scenario)) return {};
      return {Verdict::inconclusive,
              fmt::format("NCCL's log lists only {}", counted(log.channels.value_or(0), "channel"))};
    case Fault::nvls_off: return {};
    case Fault::topology_file: return {Verdict::pass, seen};
    default: return fails_if(false);
  }
}

}  // namespace

std::vector<Finding> audit(std::span<const Observation> logs, const Scenario* scenario) {
  std::vector<Finding> findings;
  const auto add = [&](Verdict verdict, const Runs& showing, std::vector<Cause> causes, std::string_view what) {
    std::vector<std::string> files;
    for (const Observation* log : showing) files.push_back(log->source.source);
    findings.push_back({verdict, "debug_log", "",
                        fmt::format("{} {} {}", abridged(files), files.size() == 1 ? "shows" : "show", what),
                        std::move(causes)});
  };
  Runs crashed = runs_of(logs);
  std::erase_if(crashed, [](const Observation* log) {
    return !is_failure(log->status) && !log->signs.contains(LogSign::nvls_failure);
  });
  if (!crashed.empty()) {
    add(Verdict::fail, crashed, crash_causes(crashed),
        crashed.front()->problem.empty() ? "a failure of NVLS" : "a job's end: " + crashed.front()->problem);
  }
  for (std::size_t index = 0; index < fault_count; ++index) {
    const auto fault = static_cast<Fault>(index);
    Runs showing;
    AuditedSign worst;
    for (const Observation& log : logs) {
      AuditedSign sign = audit_for(fault, log, scenario);
      if (sign.evidence.empty()) continue;
      if (showing.empty() || sign.verdict > worst.verdict) worst = std::move(sign);
      showing.push_back(&log);
    }
    if (showing.empty()) continue;
    add(worst.verdict, showing, {cause_of(fault, CauseEvidence::seen, worst.evidence, Backend::nccl)},
        fmt::format("{}{}", worst.verdict == Verdict::fail ? "a fault: " : "what may cost bandwidth: ",
                    wording_of(fault).name));
  }
  return findings;
}

}  // namespace ringside
