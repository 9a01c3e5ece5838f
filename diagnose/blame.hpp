#pragma once

// Fault localisation: finds the hosts, pairs, rails or leaf switches that explain the slow and failed runs, by a
// greedy set cover.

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
  std::vector<std::size_t> explained;  ///< the slow or failed runs, as indices of their scores
  int healthy = 0;                     ///< its comparable runs that were not slow
  std::vector<Part> rivals;            ///< other parts that explain the same runs equally well
};

/// Picks the part that explains the most slow or failed runs, and repeats on the remaining runs for as long as some
/// part is significantly slow. The likeliest suspect comes first.
[[nodiscard]] std::vector<Suspect> blame(std::span<const HostRunScore> scores, const Leaves& leaves,
                                         const Strictness& strictness);

/// Whether one run is significantly slow without the support of others, given that `run_count` runs are tested.
[[nodiscard]] bool is_slow_on_its_own(const HostRunScore& score, std::size_t run_count, const Strictness& strictness);
/// The slowness from which it would be.
[[nodiscard]] double least_slowness_on_its_own(const HostRunScore& score, std::size_t run_count,
                                               const Strictness& strictness);

}  // namespace ringside
