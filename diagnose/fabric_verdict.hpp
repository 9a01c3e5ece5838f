#pragma once

// The verdict of `accept` on the fabric, from the trials between hosts that no faulty host explains.

#include "diagnose/accept.hpp"

namespace ringside {

/// Sets the verdict with its reason, and adds the findings behind it.
void judge_fabric(Acceptance& acceptance, const Fleet& fleet);

}  // namespace ringside
