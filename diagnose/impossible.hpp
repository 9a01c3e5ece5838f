#pragma once

// Measurements that are faster than the links can carry, which mean that the test or the scenario is wrong.

#include "diagnose/expectation.hpp"
#include "diagnose/finding.hpp"

namespace ringside {

[[nodiscard]] bool is_beyond_links(Expectation& model, Bytes size, Seconds time);
[[nodiscard]] std::string impossible_text(Expectation& model, Bytes size, Seconds time);

/// A finding for each job that has a launch faster than the scenario's links.
[[nodiscard]] std::vector<Finding> impossible_speeds(std::span<const Observation> runs, Expectations& expectations);
/// The same without a scenario, by the links of the GPU that each log names.
[[nodiscard]] std::vector<Finding> impossible_speeds(std::span<const Observation> runs, const GpuCatalog& presets);

}  // namespace ringside
