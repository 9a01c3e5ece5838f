#pragma once

// Shows findings that have one cause as one finding, and names the host that they have in common.

#include "diagnose/finding.hpp"

namespace ringside {

/// Of several findings with the same verdict, kind and logged cause, the worst stays and takes the others as `alike`.
/// Those that share a host, whose partners are not slow as often, form a group of their own. Notes stay as they are.
void merge_alike(std::vector<Finding>& findings);

}  // namespace ringside
