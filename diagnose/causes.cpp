#include "diagnose/causes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/percent.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_causes = 6;
constexpr std::size_t most_changes_shown = 4;

class CauseRanker {
 public:
  explicit CauseRanker(const Symptom& symptom)
      : symptom_{symptom}, run_{*symptom.runs.front()}, network_{symptom.crosses_network.value_or(run_.nodes != 1)} {}

  [[nodiscard]] std::vector<Cause> causes() && {
    for (std::size_t index = 0; index < fault_count; ++index) consider(static_cast<Fault>(index));
    std::ranges::move(causes_among(symptom_.changes), std::back_inserter(ranked_));
    if (!symptom_.at_large_sizes) add_small_size_causes();
    // One curve cannot tell apart the faults that fit it, so those stay in the order of how common they are.
    std::ranges::stable_sort(ranked_, {}, &Cause::basis);
    ranked_.resize(std::min(ranked_.size(), most_causes));
    if (ranked_.empty()) {
      ranked_.push_back(cause_of(
          network_ ? Fault::slow_link : Fault::cpu_binding, CauseEvidence::typical,
          "no common fault is known to cost this much here, so start with the easiest to rule out", run_.backend));
    }
    return std::move(ranked_);
  }

 private:
  [[nodiscard]] bool can_apply(Fault fault) const {
    if (fault == Fault::cpu_binding) return true;
    if (run_.backend == Backend::mpi)
      return network_ && (fault == Fault::slow_link || fault == Fault::fewer_nics || fault == Fault::narrow_pcie);
    if (fault == Fault::graph_search || fault == Fault::few_channels || fault == Fault::topology_file ||
        fault == Fault::bad_choice)
      return true;
    const bool shares_host = !run_.nodes || run_.ranks != run_.nodes;
    if (fault == Fault::p2p_off) return shares_host;
    if (fault == Fault::nvls_off) return shares_host && run_.collective == Collective::all_reduce;
    // Among GPUs that NVLink joins, PCIe does no harm.
    if ((fault == Fault::acs || fault == Fault::narrow_pcie) && !network_)
      return !contains(run_.gpu, "SXM") && !contains(run_.gpu, "HBM");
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

  /// For the NICs and the channels: what the log counts, against the baseline's log or else the scenario.
  [[nodiscard]] LogEvidence evidence_of_count(Fault fault) const {
    const bool of_nics = fault == Fault::fewer_nics;
    const char* const things = of_nics ? "NICs" : "channels";
    for (const Difference& change : symptom_.changes) {
      if (change.name == lower_case(things) &&
          to_integer(leading_digits(change.after)) < to_integer(leading_digits(change.before)))
        return {fmt::format("NCCL's log lists {} {}, where it listed {}", change.after, things, change.before)};
    }
    const std::optional<int> logged = of_nics ? to_count(stack_entry(run_, "nics"), most_ranks) : run_.channels;
    const std::optional<int> expected = of_nics ? symptom_.nics : symptom_.channels;
    if (!logged || !expected) return {"", logged && symptom_.baseline};
    if (of_nics && *logged < *expected)
      return {fmt::format("NCCL's log lists {} of the scenario's {} NICs", *logged, *expected)};
    if (of_nics || *logged > most_share_of_few_channels * *expected) return {"", true};
    return {fmt::format("NCCL's log lists {}, where the model expects {}", counted(*logged, "channel"), *expected)};
  }

  [[nodiscard]] LogEvidence log_evidence(Fault fault) const {
    if (!is_new(fault)) return {"", true};
    LogEvidence logged = evidence_in_log(run_, fault, symptom_.strays);
    const bool is_counted = fault == Fault::fewer_nics || fault == Fault::few_channels;
    return logged.seen.empty() && is_counted ? evidence_of_count(fault) : logged;
  }

  void consider(Fault fault) {
    if (!can_apply(fault)) return;
    const WhatIf* what_if = nearest(fault);
    const bool is_modelled = symptom_.what_ifs && fault != Fault::acs && fault < Fault::far_nic;
    const bool is_harmless = is_modelled && (what_if == nullptr || what_if->slowness < least_what_if_slowness);
    const LogEvidence logged = log_evidence(fault);
    // What a log shows counts whatever the model makes of it, except that most GPUs never had NVLS.
    if (is_harmless && (logged.seen.empty() || fault == Fault::nvls_off)) return;
    if (is_harmless) what_if = nullptr;
    const FaultWording& description = wording_of(fault);
    const double rate_left = std::exp(-symptom_.slowness);
    const auto add = [&](CauseEvidence basis, std::string evidence) {
      ranked_.push_back(cause_of(fault, basis, std::move(evidence), run_.backend));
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
  /// out fewer NICs and no NVLS, but not the faults whose cost depends on the CPU or on a link's state.
  [[nodiscard]] bool is_still_typical(Fault fault, const WhatIf* what_if) const {
    if (fault == Fault::acs) return symptom_.small_slowness.value_or(0) < most_small_size_slowness_of_acs;
    if (fault == Fault::p2p_off && what_if != nullptr) return symptom_.slowness > what_if->slowness;
    return what_if == nullptr || fault == Fault::gdr_off || fault == Fault::sockets || fault >= Fault::slow_link;
  }

  void add_small_size_causes() {
    ranked_.push_back(
        Cause{"another choice of protocol or algorithm", CauseEvidence::typical,
              "only some sizes are slower, as when the library changes protocol or algorithm at another size",
              run_.backend == Backend::nccl
                  ? "repeat with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=TUNING, and with NCCL_PROTO=LL, LL128 and Simple"
                  : "repeat with each --algorithm of 'predict-cli measure'"});
    if (std::ranges::count(ranked_, wording_of(Fault::cpu_binding).name, &Cause::name) > 0) return;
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
    if (!texts.empty()) causes.push_back({name, CauseEvidence::seen, abridged(texts, most_changes_shown), next});
  }
  return causes;
}

}  // namespace ringside
