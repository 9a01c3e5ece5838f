#pragma once

// Reads the user's template for the pods of an MPIJob.

#include <string>

namespace ringside {

/// Takes YAML or JSON: a Pod, a PodTemplate, or what stands under `template:` or `spec:` in one. Gives the JSON of a
/// template, whose `spec` has a list of containers.
[[nodiscard]] std::string read_pod_template(const std::string& file);

}  // namespace ringside
