#pragma once

// The log of a launch that a cluster's own scheduler ran, such as an MPIJob. The launch prints what it was asked to do
// and how it ended, so that its log reads as `measure` would have recorded it: by node, whatever the pods are called.

#include "measure/launch/transcript.hpp"
#include "measure/logs/formats.hpp"

namespace ringside {

/// A shell script that runs the command between those lines, and ends it after the timeout.
[[nodiscard]] std::string logged_script(const Test& test, const CommandLine& command, Seconds timeout);

[[nodiscard]] bool is_job_log(std::string_view head);
[[nodiscard]] FileContents read_job_log(Input& input);

}  // namespace ringside
