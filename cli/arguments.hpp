#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "core/names.hpp"

namespace ringside {

enum class Command : std::uint8_t {
  predict,
  presets,
  parameters,
  read,
  calibrate,
  measure,
  check,
  compare,
  locate,
  capacity,
  init,
  topology
};

inline constexpr Names<Command, 12> command_names{"command",
                                                  {"predict", "presets", "parameters", "read", "calibrate", "measure",
                                                   "check", "compare", "locate", "capacity", "init", "topology"}};

/// An option that stands for a key of the scenario.
struct Override {
  std::string key;
  std::string value;
  std::string spelling;  ///< as it was typed, for messages
};

struct MeasureArguments {
  std::string backend;
  std::string plan = "sweep";
  std::optional<int> processes;
  std::optional<int> nodes;
  std::optional<int> per_node;
  std::string hosts;
  int repeats = 1;
  std::optional<int> rounds;
  std::optional<int> parallel;
  std::string timeout;
  std::string algorithm;
  std::vector<std::string> env;
  std::string launcher;
  std::string worker;
  std::vector<std::string> for_launcher;
  std::vector<std::string> for_worker;  ///< options by the worker's first name for them, each with its value
  bool dry_run = false;
  std::string sbatch;
  std::vector<std::string> words;  ///< all that follows the command, as it was typed
};

enum class EngineKind : std::uint8_t { analytic, flow };
inline constexpr Names<EngineKind, 2> engine_names{"engine", {"analytic", "flow"}};

struct EngineArguments {
  EngineKind engine = EngineKind::analytic;
  /// A few minutes' work at most, and 2 GB.
  double max_events = 1e8;
  std::string trace;
  std::optional<int> threads;
};

struct CapacityArguments {
  std::vector<std::string> variations;  ///< KEY=A,B
  std::string goal;
  std::string least_efficiency;
  std::string most_days;
  std::string most_cost;
};

struct Arguments {
  Command command = Command::predict;
  std::string scenario;
  std::vector<Override> overrides;  ///< those of --set first; later ones win
  std::string gpus_file;
  std::string format = "text";
  std::string report;
  std::optional<std::string> explain;  ///< a size, or empty for the sweep's largest
  bool all_algorithms = false;
  EngineArguments engine;
  std::string calibration;

  std::vector<std::string> data;
  std::string collective;  ///< with `ranks` and `nodes`, for runs that do not say
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::string output;
  std::string previous;
  bool no_correction = false;
  MeasureArguments measure;

  std::string threshold;
  std::string false_alarms;
  std::string hosts;
  std::string switches;

  std::vector<std::string> route;  ///< two devices, or none
  std::string sysfs = "/sys";

  CapacityArguments capacity;
  std::vector<std::string> words;  ///< as they were typed
};

/// Returns nothing after printing the help or the version. Throws an InputError for bad usage.
[[nodiscard]] std::optional<Arguments> parse_arguments(std::vector<std::string> words, std::ostream& out);

}  // namespace ringside
