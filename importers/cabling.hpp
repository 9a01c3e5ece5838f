#pragma once

// Turns an InfiniBand subnet into hosts with equal numbers of NICs, their switches, and the cables between switches.

#include <set>

#include "importers/ibnetdiscover.hpp"

namespace ringside {

struct Cabling {
  struct Nic {
    std::string name;  ///< as its host calls it
    std::string edge;  ///< its switch
    Bandwidth rate;
    bool is_down = false;
  };
  struct Host {
    std::string name;
    std::vector<Nic> nics;
  };

  std::string source;
  std::vector<Host> hosts;
  std::vector<std::string> switches;
  std::map<std::tuple<std::string, std::string, Bandwidth>, int> uplinks;  ///< how many such cables
  bool has_sharp = false;
};

/// Keeps only the `wanted` hosts, if it has any of them. Throws an InputError where it has no host at all.
[[nodiscard]] Cabling cabling_of(const Subnet& subnet, const std::set<std::string>& wanted, ImportNotes& notes);

}  // namespace ringside
