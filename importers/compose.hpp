#pragma once

// Writes the scenario of `init` from what the user's files say, with presets and stated assumptions for the rest.

#include "importers/cabling.hpp"
#include "importers/draft.hpp"
#include "importers/evidence.hpp"
#include "model/scenario.hpp"

namespace ringside {

struct ComposedScenario {
  std::string text;
  Cluster cluster;
  std::vector<std::string> assumptions;
  ImportNotes notes;
};

/// A scenario that is known to predict. `given` holds the keys of --set. Throws an InputError that names the keys which
/// neither the evidence nor a preset gives.
[[nodiscard]] ComposedScenario compose_scenario(ClusterEvidence evidence, Setting given, Warnings& warnings);

/// The state that the steps of `compose_scenario` share.
struct ScenarioComposer {
  ClusterEvidence evidence;
  Draft draft;
  std::optional<Cabling> cabling;
  std::vector<std::string> hosts;
  int nodes = 1;
  std::optional<GpuPreset> host;  ///< with the keys put so far; empty without a known GPU

  [[nodiscard]] std::string first_host() const { return hosts.empty() ? "node0" : hosts.front(); }

  /// In compose_node.cpp: the GPU, then its links and the PCIe tree.
  void choose_gpu();
  void wire_node();
  /// In compose_network.cpp. The first settles the NICs, so it comes before `wire_node`.
  void match_nics();
  void wire_network();
};

}  // namespace ringside
