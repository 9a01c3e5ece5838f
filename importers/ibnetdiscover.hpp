#pragma once

// Reads the output of ibnetdiscover: the switches, adapters and cables of an InfiniBand subnet.

#include <map>

#include "core/units.hpp"
#include "importers/source.hpp"

namespace ringside {

/// An InfiniBand subnet, as one or more runs of ibnetdiscover saw it.
struct Subnet {
  struct Member {
    bool is_switch = false;
    std::string description;
    bool has_own_entry = false;  ///< and is not just named as a peer
  };
  struct Port {
    std::string guid;
    int number = 0;

    auto operator<=>(const Port&) const = default;
  };

  std::string source;
  std::map<std::string, Member> members;              ///< by GUID
  std::map<std::pair<Port, Port>, Bandwidth> cables;  ///< each once; a rate of 0 is unknown
};

/// Adds the output of `ibnetdiscover` or `ibnetdiscover --ports`. Returns false for a text of another format.
bool read_ibnetdiscover(const SourceText& source, Subnet& subnet);

}  // namespace ringside
