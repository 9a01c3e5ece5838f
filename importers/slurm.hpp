#pragma once

// Reads Slurm's topology.conf or topology.yaml, or the output of `scontrol show topology`.

#include <map>
#include <optional>

#include "importers/source.hpp"

namespace ringside {

struct SlurmTopology {
  struct Switch {
    std::string name;
    std::vector<std::string> hosts;
    std::vector<std::string> switches;
    Place place;
  };

  std::string source;
  std::vector<Switch> switches;
  bool has_blocks = false;  ///< which stand as switches
};

/// Nothing for a text of another format.
[[nodiscard]] std::optional<SlurmTopology> read_slurm(const SourceText& source);

/// The default topology of a topology.yaml, as lines of topology.conf. Nothing for a text of another format.
[[nodiscard]] std::optional<std::vector<SourceLine>> slurm_lines_of_yaml(const SourceText& source);

/// The first leaf switch or block of each host.
[[nodiscard]] std::map<std::string, std::string> read_leaves(const std::string& file);

}  // namespace ringside
