#pragma once

// The designs of `capacity`: each scenario under each combination of the values of --vary.

#include "capacity/study.hpp"
#include "config/setting.hpp"

namespace ringside {

/// From a text such as "cluster.nodes=8,16".
[[nodiscard]] Variation parse_variation(std::string_view text);

struct NamedScenario {
  std::string name;
  Setting root;
  std::optional<std::size_t> lender;  ///< the option whose workload it has taken
};

/// An option that has no [workload], or only its anchor, takes the first that another has, without that one's anchor.
void share_workload(std::span<NamedScenario> options);

/// A study of these options under the variations, on one thread and without a calibration.
[[nodiscard]] StudyRequest read_study(std::vector<NamedScenario> options, std::vector<Variation> variations);

}  // namespace ringside
