#pragma once

// Reads the lines of NCCL_DEBUG=INFO: NCCL's version, ranks, channels, transports, settings and chosen algorithms,
// and the signs of a fault.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "measure/observation.hpp"

namespace ringside {

inline constexpr std::string_view info_marker = " NCCL INFO ";

/// The facts of one launch. Its size is bounded, however many lines there are.
class NcclDebugInfo {
 public:
  /// Takes the text after "NCCL INFO ".
  void read(std::string_view message);
  /// Takes a whole line with "NCCL WARN".
  void read_warning(std::string_view line);
  /// Takes the "host:pid:tid [device]" before a message. Only the first counts.
  void read_process(std::string_view prefix);
  /// The launch as far as these lines alone describe it.
  [[nodiscard]] Observation alone(const Place& place) const;
  /// Fills in what the run lacks; a setting that NCCL logged overrides the command line's. Call it after adding points.
  void describe(Observation& run) const;
  /// "NCCL 2.21.5 on 16 ranks over NET/IB"; empty if no line was read.
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::optional<int> ranks() const { return ranks_; }

 private:
  struct Choice {
    std::string algorithm;
    std::string protocol;
    bool per_rank = false;  ///< the size was a rank's share
  };

  void read_choice(std::string_view message, std::size_t arrow);
  void read_communicator(std::string_view message);
  void read_channel(std::string_view message);
  void read_setting(std::string_view message, std::size_t verb);
  void add_transport(std::string name);
  void read_sign(std::string_view message);
  void add_sign(LogSign sign, std::string_view message);

  bool seen_ = false;
  std::string version_;
  std::optional<int> ranks_;
  std::optional<int> nodes_;
  std::optional<int> channels_;
  std::optional<int> fewest_nics_;
  std::optional<bool> has_nvls_;  ///< on every GPU
  bool has_gdr_path_ = false;
  std::set<double> gpu_slot_rates_;  ///< in GB/s
  std::string host_;
  std::optional<int> process_id_;
  std::map<LogSign, std::string> signs_;
  Variables test_options_;
  Variables settings_;
  std::set<std::string> transports_;
  std::map<std::int64_t, Choice> choices_;
};

/// Adds what a debug file shows to the run that it belongs to.
void add_debug_facts(const Observation& debug_file, Observation& run);

/// Whether a run's debug lines show data crossing the network over TCP sockets. On one node, those only start the job.
[[nodiscard]] bool shows_sockets(const Observation& run);

}  // namespace ringside
