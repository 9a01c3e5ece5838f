#pragma once

// Reads a job's hosts, ranks and settings from benchmark logs, and from mpirun or srun command lines.

#include <optional>

#include "config/setting.hpp"
#include "importers/source.hpp"
#include "measure/observation.hpp"
#include "topology/hardware.hpp"

namespace ringside {

/// A value, and the file that gave it.
template <class Value>
struct Sourced {
  Value value;
  std::string source;
};

/// The active ports of a host, of the sort that has the most bandwidth.
struct ActivePorts {
  NetworkKind network = NetworkKind::ib;
  int count = 1;
  Bandwidth rate;
  bool are_all = true;
};

/// What logs and command lines say of a job, and of the cluster that it ran on. The first source of a value wins.
struct JobFacts {
  std::optional<Sourced<std::vector<std::string>>> hosts;
  std::optional<Sourced<int>> nodes;
  std::optional<Sourced<int>> ranks;
  std::optional<Sourced<int>> nics;
  std::optional<Sourced<NetworkKind>> network;
  std::optional<Sourced<ActivePorts>> ports;
  std::optional<Sourced<std::string>> gpu;
  std::vector<std::pair<std::string, Sourced<std::string>>> keys;  ///< of [job], with values as --set takes them
};

/// These return false for a text that has no such thing.
bool read_launch_command(const SourceText& source, JobFacts& job, ImportNotes& notes);
bool read_log(const SourceText& source, JobFacts& job, ImportNotes& notes);
bool read_ibstatus(const SourceText& source, JobFacts& job, ImportNotes& notes);

/// What a run shows of the cluster: its GPU, its nodes and ranks, its NICs and its library.
void read_hardware(const Observation& run, const std::string& source, JobFacts& job);

}  // namespace ringside
