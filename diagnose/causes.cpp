#include "diagnose/causes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/percent.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/logs/debug_lines.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_causes = 4;

struct FaultWording {
  std::string_view name;
  /// The share of the healthy rate that is left at large sizes: in 30 public reports, or by the hardware's arithmetic.
  double least_rate_left;
  double most_rate_left;
  std::string_view next;  ///< {} is the back end
};

constexpr EnumArray<Fault, FaultWording, 7> fault_wordings{{{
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
    {"NVLS off", 0.65, 0.88,
     "look for 'NVLS multicast support' in NCCL_DEBUG=INFO; check the fabric manager and NCCL_NVLS_ENABLE"},
    {"one slow link or host", 0.1, 0.9,
     "predict-cli measure --backend {} --plan pairs --hosts @HOSTFILE -o pairs.json, then predict-cli locate "
     "pairs.json"},
}}};

struct OffSwitch {
  std::string_view variable;
  std::string_view off;  ///< the values that turn it off, each with a blank on both sides
  Fault fault;
};

constexpr auto off_switches = std::to_array<OffSwitch>({
    {"NCCL_NET_GDR_LEVEL", " 0 loc ", Fault::gdr_off},
    {"NCCL_IB_DISABLE", " 1 ", Fault::sockets},
    {"NCCL_NET", " socket ", Fault::sockets},
    {"NCCL_P2P_DISABLE", " 1 ", Fault::p2p_off},
    {"NCCL_P2P_LEVEL", " 0 loc ", Fault::p2p_off},
    {"NCCL_NVLS_ENABLE", " 0 ", Fault::nvls_off},
});

bool is_off(const Observation& run, const OffSwitch& each) {
  const auto setting = run.env.find(std::string{each.variable});
  return setting != run.env.end() && contains(each.off, " " + normalized_name(setting->second) + " ");
}

bool has_transport(const Observation& run, std::string_view start, std::optional<bool> with_gdr = std::nullopt) {
  return std::ranges::any_of(run.transports, [&](const std::string& name) {
    return name.starts_with(start) && with_gdr.value_or(contains(name, "GDRDMA")) == contains(name, "GDRDMA");
  });
}

std::string stack_entry(const Observation& run, const std::string& name) {
  const auto found = run.stack.find(name);
  return found == run.stack.end() ? "" : found->second;
}

/// What a run's own log says about a fault.
struct LogEvidence {
  std::string seen;
  bool ruled_out = false;
};

LogEvidence evidence_in_log(const Observation& run, Fault fault) {
  for (const OffSwitch& each : off_switches) {
    if (each.fault == fault && is_off(run, each))
      return {fmt::format("{}={} is set", each.variable, run.env.at(std::string{each.variable}))};
  }
  const bool has_network = has_transport(run, "NET/") || has_transport(run, "network ");
  switch (fault) {
    case Fault::sockets: return {shows_sockets(run) ? "NCCL's log shows NET/Socket between nodes" : "", has_network};
    case Fault::gdr_off:
      if (shows_sockets(run)) return {"", true};
      return {has_transport(run, "NET/", false) ? "NCCL's log has 'via NET' lines without /GDRDMA" : "",
              has_transport(run, "NET/")};
    case Fault::p2p_off:
      return {has_transport(run, "SHM") ? "NCCL's log has 'via SHM' lines" : "", has_transport(run, "P2P/")};
    case Fault::nvls_off:
      return {stack_entry(run, "nvls") == "not available" ? "NCCL's log says that NVLS is not available" : "",
              std::ranges::any_of(run.points, [](const Point& point) { return point.algorithm.starts_with("NVLS"); })};
    // ACS slows peer-to-peer PCIe traffic, and without GPUDirect RDMA there is none between GPU and NIC.
    case Fault::acs: return {"", run.nodes > 1 && has_transport(run, "NET/") && !has_transport(run, "NET/", true)};
    default: return {};
  }
}

class CauseRanker {
 public:
  explicit CauseRanker(const Symptom& symptom)
      : symptom_{symptom}, run_{*symptom.runs.front()}, network_{symptom.crosses_network.value_or(run_.nodes != 1)} {}

  [[nodiscard]] std::vector<Cause> causes() && {
    for (std::size_t index = 0; index < fault_wordings.items.size(); ++index) consider(static_cast<Fault>(index));
    std::ranges::move(causes_among(symptom_.changes), std::back_inserter(ranked_));
    if (!symptom_.at_large_sizes) add_small_size_causes();
    // One curve cannot tell apart the faults that fit it, so those stay in the order of how common they are.
    std::ranges::stable_sort(ranked_, {}, &Cause::basis);
    ranked_.resize(std::min(ranked_.size(), most_causes));
    return std::move(ranked_);
  }

 private:
  [[nodiscard]] bool can_apply(Fault fault) const {
    if (run_.backend == Backend::mpi) return network_ && (fault == Fault::slow_link || fault == Fault::fewer_nics);
    const bool shares_host = !run_.nodes || run_.ranks != run_.nodes;
    if (fault == Fault::p2p_off) return shares_host;
    if (fault == Fault::nvls_off) return shares_host && run_.collective == Collective::all_reduce;
    // Among GPUs that NVLink joins, ACS does no harm.
    if (fault == Fault::acs && !network_) return !contains(run_.gpu, "SXM") && !contains(run_.gpu, "HBM");
    return network_;
  }

  /// The what-if that comes nearest, if the model has any for this fault.
  [[nodiscard]] const WhatIf* nearest(Fault fault) const {
    const WhatIf* best = nullptr;
    if (!symptom_.what_ifs) return best;
    for (const WhatIf& each : *symptom_.what_ifs) {
      if (each.fault == fault && (best == nullptr || misfit(each) < misfit(*best))) best = &each;
    }
    return best;
  }

  [[nodiscard]] double misfit(const WhatIf& what_if) const { return std::abs(what_if.slowness - symptom_.slowness); }

  /// A fault that the baseline's logs show too cannot explain the slowdown.
  [[nodiscard]] bool is_new(Fault fault) const {
    return !symptom_.baseline || std::ranges::none_of(*symptom_.baseline, [=](const Observation* run) {
      return !evidence_in_log(*run, fault).seen.empty();
    });
  }

  [[nodiscard]] LogEvidence log_evidence(Fault fault) const {
    for (const Difference& change : symptom_.changes) {
      if (fault == Fault::fewer_nics && change.name == "nics" &&
          to_integer(leading_digits(change.after)) < to_integer(leading_digits(change.before)))
        return {fmt::format("NCCL's log lists {} NICs, where it listed {}", change.after, change.before)};
    }
    const std::string nics = stack_entry(run_, "nics");
    if (fault == Fault::fewer_nics && !nics.empty() && !symptom_.nics) return {"", symptom_.baseline.has_value()};
    if (fault == Fault::fewer_nics && !nics.empty()) {
      const bool fewer = to_integer(nics) < symptom_.nics;
      return {
          fewer ? fmt::format("NCCL's log lists {} of the scenario's {} NICs", nics, symptom_.nics.value_or(0)) : "",
          true};
    }
    return is_new(fault) ? evidence_in_log(run_, fault) : LogEvidence{"", true};
  }

  void consider(Fault fault) {
    const WhatIf* what_if = nearest(fault);
    const bool is_modelled = symptom_.what_ifs && fault != Fault::acs;
    if (!can_apply(fault) || (is_modelled && (what_if == nullptr || what_if->slowness < least_what_if_slowness)))
      return;
    const FaultWording& description = fault_wordings[fault];
    const LogEvidence logged = log_evidence(fault);
    const double rate_left = std::exp(-symptom_.slowness);
    const auto add = [&](CauseEvidence basis, std::string evidence) {
      ranked_.push_back({std::string{description.name}, basis, std::move(evidence),
                         fmt::format(fmt::runtime(description.next), backend_names[run_.backend])});
    };
    const std::string modelled =
        what_if == nullptr ? ""
                           : fmt::format("with {} the model predicts {} of the healthy rate, and these runs reach {}",
                                         what_if->condition, percent(std::exp(-what_if->slowness)), percent(rate_left));
    if (!logged.seen.empty()) {
      add(CauseEvidence::seen, modelled.empty() ? logged.seen : logged.seen + "; " + modelled);
    } else if (logged.ruled_out || !symptom_.at_large_sizes) {
      return;
    } else if (what_if != nullptr &&
               misfit(*what_if) <= what_if_absolute_tolerance + what_if_relative_tolerance * symptom_.slowness) {
      add(CauseEvidence::fits_model, modelled);
    } else if (rate_left >= description.least_rate_left && rate_left <= description.most_rate_left &&
               is_still_typical(fault, what_if)) {
      const std::string least_loss = percent(1 - description.most_rate_left);
      const std::string usual_loss = description.least_rate_left > 0
                                         ? fmt::format("{} to {}", least_loss, percent(1 - description.least_rate_left))
                                         : "at least " + least_loss;
      add(CauseEvidence::typical, fmt::format("this fault usually costs {} of the bandwidth, and these runs lose {}",
                                              usual_loss, percent(1 - rate_left)));
    }
  }

  /// Whether a fault stays listed although its what-if, if any, misses the measurement. The model is trusted to rule
  /// out fewer NICs, no NVLS and no P2P, but not the faults whose cost depends on the CPU or on a link's state.
  [[nodiscard]] bool is_still_typical(Fault fault, const WhatIf* what_if) const {
    if (fault == Fault::acs) return symptom_.small_slowness.value_or(0) < most_small_size_slowness_of_acs;
    return what_if == nullptr || fault == Fault::gdr_off || fault == Fault::sockets || fault == Fault::slow_link;
  }

  void add_small_size_causes() {
    ranked_.push_back(
        Cause{"another choice of protocol or algorithm", CauseEvidence::typical,
              "only some sizes are slower, as when the library changes protocol or algorithm at another size",
              run_.backend == Backend::nccl
                  ? "repeat with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=TUNING, and with NCCL_PROTO=LL, LL128 and Simple"
                  : "repeat with each --algorithm of 'predict-cli measure'"});
    ranked_.push_back(Cause{
        "CPU binding, power saving or a busy host", CauseEvidence::typical,
        "a slow or busy CPU delays small and medium messages",
        fmt::format(
            "predict-cli measure --backend {} --collective overhead; check the launcher's binding and the CPU governor",
            backend_names[run_.backend])});
  }

  const Symptom& symptom_;
  const Observation& run_;
  bool network_;
  std::vector<Cause> ranked_;
};

}  // namespace

std::vector<Cause> rank_causes(const Symptom& symptom) { return CauseRanker{symptom}.causes(); }

std::vector<Cause> causes_among(std::span<const Difference> changes) {
  struct Wording {
    Difference::Kind kind;
    const char* name;
    const char* next;
  };
  constexpr auto wordings = std::to_array<Wording>({
      {Difference::Kind::setting, "a changed setting", "repeat with the earlier settings, putting back one at a time"},
      {Difference::Kind::version, "a changed version",
       "repeat on the same hosts with the earlier version, one component at a time"},
      {Difference::Kind::hardware, "other hardware", "repeat on the earlier hosts"},
  });
  std::vector<Cause> causes;
  for (const auto& [kind, name, next] : wordings) {
    std::vector<std::string> texts;
    for (const Difference& change : changes) {
      if (change.kind == kind) texts.push_back(change.text());
    }
    if (!texts.empty()) causes.push_back({name, CauseEvidence::seen, abridged(texts, most_causes), next});
  }
  return causes;
}

std::vector<std::string> disabling_variables(const Observation& run) {
  std::vector<std::string> names;
  for (const OffSwitch& each : off_switches) {
    if (each.fault != Fault::nvls_off && is_off(run, each)) names.emplace_back(each.variable);
  }
  return names;
}

}  // namespace ringside
