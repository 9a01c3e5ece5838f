#pragma once

// A scenario as an object that answers many questions, and the types that results share.

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace ringside::api {

using Duration = std::chrono::duration<double>;
using Paths = std::vector<std::filesystem::path>;

/// Of the library that is loaded, such as "0.1.0".
[[nodiscard]] std::string_view version();

/// Bad input. The message names the place, the cause and a remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One call of a collective. Sizes and bandwidths are meant as nccl-tests means them.
struct Prediction {
  std::string collective;
  std::int64_t size_bytes = 0;
  Duration time{};
  Duration low{};  ///< with `high`, a 90% interval of the time
  Duration high{};
  double algbw_bytes_per_second = 0;
  double busbw_bytes_per_second = 0;
  std::string algorithm;
  std::string protocol;
  std::string bottleneck;  ///< a link such as "node0/nic0", or "latency" and the like
};

/// What --set, --calibration and --gpus are to predict-cli.
struct ScenarioOptions {
  std::vector<std::string> overrides;  ///< such as "cluster.nodes=4"
  std::filesystem::path calibration;
  std::filesystem::path gpus;
};

enum class Verdict : std::uint8_t { pass, inconclusive, fail };

struct Finding {
  Verdict verdict = Verdict::pass;  ///< pass for what is only noted
  std::string kind;
  std::string job;
  std::string summary;
};

struct Judgement {
  Verdict verdict = Verdict::inconclusive;  ///< the worst of the findings
  std::vector<Finding> findings;            ///< the worst first
  std::vector<std::string> warnings;
};

/// A cluster and a job. Copies are cheap, and threads may share one.
class Scenario {
 public:
  [[nodiscard]] static Scenario load(const std::filesystem::path& file, const ScenarioOptions& options = {});
  [[nodiscard]] static Scenario parse(std::string_view toml, const ScenarioOptions& options = {});

  /// Of the job.
  [[nodiscard]] int nodes() const;
  [[nodiscard]] int ranks() const;

  /// The collective has its name of nccl-tests, and need not be one of the job's. The size is taken exactly.
  [[nodiscard]] Prediction predict(std::string_view collective, std::int64_t size_bytes) const;
  /// All of the job's collectives and sizes.
  [[nodiscard]] std::vector<Prediction> sweep() const;

  /// Judges the measurements in files and folders by what this cluster should deliver.
  [[nodiscard]] Judgement check(const Paths& data) const;

  /// What was accepted but may not do what is expected, in reading and in the predictions so far.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct State;
  explicit Scenario(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

/// Judges measurements by earlier ones.
[[nodiscard]] Judgement compare(const Paths& before, const Paths& after);

struct Point {
  std::int64_t size_bytes = 0;
  Duration time{};
};

/// One launch of a benchmark. What its log does not say is empty.
struct Run {
  std::string name;
  std::string tool;
  std::optional<std::string> collective;
  std::optional<int> nodes;
  std::optional<int> ranks;
  std::vector<std::string> hosts;
  std::string status;   ///< only the points of an "ok" run are measurements
  std::string problem;  ///< the cause of any other status
  std::vector<Point> points;
};

/// Reads the files and folders that predict-cli does. Finding no run at all is an Error.
[[nodiscard]] std::vector<Run> read_runs(const Paths& data);

}  // namespace ringside::api

#pragma GCC visibility pop
