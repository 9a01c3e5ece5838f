#pragma once

#include <map>

#include "diagnose/finding.hpp"
#include "diagnose/host_scores.hpp"

namespace ringside {

/// The leaf switch of each host.
using Leaves = std::map<std::string, std::string>;

/// A part of the cluster.
struct Part {
  enum class Kind : std::uint8_t { host, leaf, rail, pair };

  Kind kind = Kind::host;
  std::vector<std::string> hosts;  ///< several for a host only where they always ran together
  std::string name;                ///< of a switch or a rail; for a host or a pair, the one rail on which it is slow

  /// "host a", "pair a and b", "switch s1".
  [[nodiscard]] std::string text() const;
  auto operator<=>(const Part&) const = default;
};

inline constexpr Names<Part::Kind, 4> part_names{"kind", {"host", "switch", "rail", "pair"}};

struct Suspect {
  Part part;
  std::vector<std::size_t> explained;  ///< the slow or failed outings, by index
  int healthy = 0;                     ///< like outings that it was in and that were not slow
  std::vector<Part> rivals;            ///< that explain the same as well
};

/// Takes the part that explains the most bad outings, then the next for the rest, for as long as one stands out from
/// the noise. The likeliest comes first.
[[nodiscard]] std::vector<Suspect> blame(std::span<const HostRunScore> scores, const Leaves& leaves,
                                         const Strictness& strictness);

/// Whether an outing is bad beyond doubt by itself, among so many.
[[nodiscard]] bool is_slow_on_its_own(const HostRunScore& score, std::size_t run_count, const Strictness& strictness);

}  // namespace ringside
