#pragma once

// Collects all that the files given to `init` say of a cluster.

#include "importers/ibnetdiscover.hpp"
#include "importers/job_facts.hpp"
#include "importers/node_facts.hpp"
#include "importers/slurm.hpp"

namespace ringside {

struct ClusterEvidence {
  std::vector<std::string> sources;
  std::optional<NodeFacts> node;
  std::optional<SlurmTopology> slurm;
  Subnet subnet;
  JobFacts job;
  ImportNotes notes;

  /// Tells formats apart by their content, and refuses a text of none.
  void add(const SourceText& source);
};

}  // namespace ringside
