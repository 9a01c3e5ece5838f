#include "diagnose/host_causes.hpp"

#include <algorithm>

#include "diagnose/rails.hpp"

namespace ringside {

std::vector<Cause> host_causes(const HostRunScore& bad, double slowness, std::span<const HostRunScore* const> healthy,
                               Expectations* expectations) {
  Symptom symptom{.runs = {bad.run}, .slowness = slowness, .baseline = Runs{}};
  for (const HostRunScore* score : healthy) {
    if (score->job == bad.job) symptom.baseline->push_back(score->run);
  }
  if (!symptom.baseline->empty()) symptom.changes = changes_between(*symptom.baseline, symptom.runs);
  // Hosts and rails differ by design, and a value that some healthy runs share is no cause.
  std::erase_if(symptom.changes, [](const Difference& change) {
    return change.name == "hosts" || change.name == "NCCL_IB_HCA" || change.name == "UCX_NET_DEVICES" ||
           contains(change.before, change.after);
  });
  if (bad.curve == nullptr && bad.run->is_rail_test()) return {rail_causes(*bad.run).front()};
  if (bad.curve == nullptr) {
    std::vector<Cause> causes = causes_among(symptom.changes);
    std::ranges::move(crash_causes(symptom.runs), std::back_inserter(causes));
    // The host is found.
    for (Cause& cause : causes) cause.next = cause.next.substr(0, cause.next.find("; to find the host"));
    return causes;
  }
  if (bad.run->is_rail_test()) return rail_causes(*bad.run);
  symptom.at_large_sizes = bad.curve->sizes.back() >= least_size_for_links;
  if (expectations != nullptr) expectations->add_model_evidence(symptom, *bad.curve, bad.curve->sizes.back());
  std::vector<Cause> causes = rank_causes(symptom);
  for (Cause& cause : causes) {
    if (contains(cause.next, "predict-cli locate")) {
      cause.next = "check the rate and the error counters of its ports and cables, as with ibstat, mlxlink or ethtool";
    }
  }
  return causes;
}

}  // namespace ringside
