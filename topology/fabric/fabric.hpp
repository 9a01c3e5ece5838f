#pragma once

// The interface of a network topology: its switches and cables and, unless routes have to be searched, its routing rule
// while all links are healthy. Link ids are those of the Wiring.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "topology/topology.hpp"

namespace ringside {

/// Picks one of several equal paths. Without it, traffic is spread over all of them.
using PathHash = std::optional<std::uint64_t>;

/// Every switch s sends `sent[s] x received[t]` to every other switch t.
struct AllPairsDemand {
  std::vector<double> sent;
  std::vector<double> received;
};

class Fabric {
 public:
  virtual ~Fabric() = default;

  [[nodiscard]] const Wiring& wiring() const { return wiring_; }
  /// "2 tiers, rail-optimised, 32 nodes a leaf"; empty for a network that was left at its default.
  [[nodiscard]] const std::string& description() const { return description_; }
  [[nodiscard]] virtual NicPort socket(int host, int nic) const = 0;

  /// Whether each link between switches is one real cable, and not a sum or an assumption.
  [[nodiscard]] virtual bool lists_cables() const { return false; }

  [[nodiscard]] virtual bool is_searched() const { return false; }
  /// Appends the links between two different switches that are joined.
  virtual void route(DeviceId /*from*/, DeviceId /*to*/, PathHash /*hash*/, double /*weight*/,
                     std::vector<LinkShare>& /*links*/) const {}
  /// Adds what the unhashed routes of all pairs put on each link, in time about linear in links.
  virtual void load(const AllPairsDemand& /*demand*/, std::span<double> /*links*/) const {}

 protected:
  Wiring wiring_;
  std::string description_;
};

}  // namespace ringside
