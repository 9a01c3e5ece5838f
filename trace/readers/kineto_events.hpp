#pragma once

// Streams the JSON of the PyTorch profiler, and passes on only the fields that Ringside knows.

#include <map>

#include "trace/readers/recording.hpp"

namespace ringside {

/// The `args` in which newer traces describe a call.
struct CallFields {
  std::string collective;
  std::string dtype;
  std::string group_name;
  std::string group_ranks;  ///< a list written as text, cut if it is long
  bool has_splits = false;
  double elements = -1;  ///< the larger of input and output
  double elements_in = -1;
  int group_size = 0;
  int peer = no_index;
  std::int64_t sequence = no_index;
};

struct KinetoEvent {
  std::string category;
  std::string name;
  std::optional<double> start;  ///< in microseconds, as is the duration
  std::optional<double> duration;
  std::int64_t process = 0;
  std::int64_t thread = 0;
  std::int64_t correlation = no_index;
  int rank = no_index;  ///< in a merged file
  CallFields call;
  std::array<double, 2> input_elements{-1, -1};  ///< of its first two inputs
  std::string input_type;

  [[nodiscard]] bool is_kernel() const { return category == "kernel" || category == "Kernel"; }
};

struct KinetoHeader {
  std::optional<int> rank;
  int world_size = 0;
  std::string host;
  std::string gpu;
  std::string nccl;
  Seconds base_time;
  std::map<std::string, std::vector<int>> ranks_of_group;
  bool has_events = false;
  std::string damage;  ///< empty if the file is whole
};

/// Calls `take` for each event with a start and a duration.
[[nodiscard]] KinetoHeader stream_kineto(Input& input, const OnRead& on_read,
                                         const std::function<void(const KinetoEvent&)>& take);

}  // namespace ringside
