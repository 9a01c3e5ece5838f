#pragma once

// Builds scenarios from pieces of TOML, and predicts with them.

#include <functional>
#include <string>
#include <string_view>

#include "model/flow/engine.hpp"
#include "model/predictor.hpp"

namespace ringside {

/// A [cluster] table; `more` holds further keys of it.
[[nodiscard]] std::string hosts(int nodes, std::string_view gpu, int gpus_per_node, std::string_view more = "");
/// A [cluster.network] table.
[[nodiscard]] std::string nics(int count, int gigabits, std::string_view kind = "ib");
/// A [job] table; `env` holds the lines of its environment.
[[nodiscard]] std::string job(std::string_view keys, std::string_view env = "");

/// Hosts of 8 H100 with a NIC of 400 Gb/s each; `keys` holds further keys of the network.
[[nodiscard]] std::string dgx(int nodes, const std::string& keys = "");
/// The same with one GPU a host.
[[nodiscard]] std::string singles(int nodes, const std::string& keys = "");

inline constexpr Bytes gigabyte{1e9};

/// The message of the InputError that `action` throws, or nothing.
[[nodiscard]] std::string error_of(const std::function<void()>& action);

/// A scenario that is ready to predict.
struct Case {
  explicit Case(const std::string& text);

  /// Removes all latencies and losses, so that a time is the bytes on the busiest link over its line rate.
  Case& ideal();
  Case& set(std::string_view parameter, double base_units);

  [[nodiscard]] Prediction predict(Bytes size, Collective collective = Collective::all_reduce);
  [[nodiscard]] FlowResult simulate(Bytes size, Collective collective = Collective::all_reduce);
  [[nodiscard]] double busbw(Bytes size, Collective collective = Collective::all_reduce);
  /// "Ring/LL".
  [[nodiscard]] std::string pick(Bytes size, Collective collective = Collective::all_reduce);

  Warnings warnings;
  Scenario scenario;
  JobModel model;  ///< it keeps the parameters as they were read

 private:
  /// Other jobs are timed when a model is made, so with them that must be done again.
  [[nodiscard]] const JobModel& current_model();

  std::optional<JobModel> remade_;
};

}  // namespace ringside
