#pragma once

// A plan as manifests of Kubeflow's MPIJob, with a script that runs them round by round.

#include "measure/launch/launcher.hpp"

namespace ringside {

struct MpiJobOptions {
  std::string image;         ///< empty for that of the template
  std::string pod_template;  ///< as JSON; empty for a bare pod
  Place template_place;
  Launcher launcher;
  Seconds timeout;
  std::string plan_id;  ///< sets the jobs' names apart from those of other plans
};

/// The text of each file by its name: one manifest for each round, and run.sh. Each test must name its nodes.
[[nodiscard]] std::map<std::string, std::string> mpijob_files(std::span<const Round> rounds,
                                                              const MpiJobOptions& options);

}  // namespace ringside
