#pragma once

// Configuration diff: the versions, settings, transports and hardware that differ between two sets of runs.

#include <span>
#include <string>
#include <vector>

#include "measure/observation.hpp"

namespace ringside {

using Runs = std::vector<const Observation*>;

[[nodiscard]] Runs runs_of(std::span<const Observation> runs);

/// One item of configuration that differs between two sets of runs.
struct Difference {
  enum class Kind : std::uint8_t { version, setting, transport, hardware };

  Kind kind = Kind::version;
  std::string name;
  std::string before;  ///< empty for a variable that was not set
  std::string after;

  /// "nccl 2.21.5 -> 2.27.3".
  [[nodiscard]] std::string text() const;
  bool operator==(const Difference&) const = default;
};

inline constexpr Names<Difference::Kind, 4> difference_names{"kind", {"version", "setting", "transport", "hardware"}};

/// A setting that only one side has counts as a difference. A version does not, since the other log may just omit it.
[[nodiscard]] std::vector<Difference> changes_between(const Runs& before, const Runs& after);

}  // namespace ringside
