#pragma once

// One function for each command, from its public request to an outcome in the model's own types. An outcome owns all
// that it refers to, and report/ puts it into words.

#include <ringside/commands.hpp>

#include "api/context.hpp"
#include "calibrate/calibrator.hpp"
#include "capacity/bandwidth_study.hpp"
#include "capacity/plan.hpp"
#include "capacity/simulated_step.hpp"
#include "diagnose/accept.hpp"
#include "diagnose/check.hpp"
#include "diagnose/locate.hpp"
#include "diagnose/trend.hpp"
#include "importers/compose.hpp"
#include "measure/launch/launcher.hpp"
#include "model/alternatives.hpp"
#include "model/sweep.hpp"
#include "topology/survey/oddities.hpp"
#include "trace/replay.hpp"
#include "tune/exports.hpp"
#include "tune/proposals.hpp"

namespace ringside {

inline constexpr int exit_done = 0;
inline constexpr int exit_fail = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_inconclusive = 3;
inline constexpr EnumArray<Verdict, int, 3> exit_status_of{{exit_done, exit_inconclusive, exit_fail}};

struct PredictOutcome {
  std::unique_ptr<const JobModel> model;
  EngineKind engine = EngineKind::analytic;
  bool explains = false;
  std::vector<CollectiveSweep> sweeps;
  std::vector<Alternatives> alternatives;               ///< for each sweep, if they were asked for
  std::vector<std::optional<PoorChoice>> poor_choices;  ///< for each sweep
};

struct InitOutcome {
  ComposedScenario made;
  std::string file;  ///< empty if it was not written
};

struct RouteBetween {
  DeviceId from = 0;
  DeviceId to = 0;
  Path path;
  std::optional<PathType> gpu_to_nic;  ///< where two GPUs talk over the network
  bool has_gpudirect = false;
  bool through_host_memory = false;
};

/// It has a route, or else the bisections and the oddities.
struct TopologyOutcome {
  SharedCluster cluster;
  std::optional<RouteBetween> route;
  std::optional<Bandwidth> node_bisection;
  std::optional<Bandwidth> network_bisection;
  std::vector<Oddity> oddities;
};

struct PlannedLaunches {
  std::vector<Round> rounds;
  Launcher launcher;
  std::optional<Seconds> time;  ///< an estimate
};

/// It has a batch script, a folder of MPIJobs, the launches of a dry run, or runs.
struct MeasureOutcome {
  std::string batch_script;
  std::string mpijob_folder;
  std::optional<PlannedLaunches> planned;
  bool is_acceptance = false;
  std::string next_command;  ///< that judges the runs of an acceptance
  std::vector<Observation> runs;
  std::string file;  ///< empty if they were not saved
  int status = exit_done;
};

struct CalibrateOutcome {
  Scenario scenario;
  Data data;
  CalibrationResult fit;
  std::optional<Calibration> previous;
  std::string file;
};

// The findings of these four are sorted, the worst first.

struct CheckOutcome {
  Data data;
  std::unique_ptr<Expectations> expectations;  ///< null for debug logs alone, without a scenario
  CheckResult checked;
  bool has_scenario = true;
  std::vector<std::string>
      assumed;  ///< the keys that `init` guessed and nobody has settled, or without a scenario each guess
};

/// With one side it has a trend, and with two a comparison.
struct CompareOutcome {
  std::vector<std::string> paths;
  std::vector<Data> sides;
  Strictness strictness;
  Comparison comparison;
  Trend trend;

  [[nodiscard]] const std::vector<Finding>& findings() const {
    return sides.size() == 1 ? trend.findings : comparison.findings;
  }
};

struct LocateOutcome {
  Data data;
  bool has_scenario = false;
  Location location;
};

struct AcceptOutcome {
  Data data;
  std::unique_ptr<Expectations> expectations;
  std::vector<std::string> assumed;  ///< as for `check`
  Leaves leaves;
  Acceptance acceptance;
};

struct TraceOutcome {
  TraceAnalysis analysis;
  bool lists_calls = false;
  std::optional<ReplayedStep> replayed;
  std::string workload_file;
};

/// A setting that is worth measuring, or measuring again.
struct TuningCandidate {
  TuningRule rule;
  std::optional<double> expected_saving;  ///< where the model proposes it; otherwise its gain is a measured one
};

/// How the launches of `tune --measure` ended.
struct RaceSummary {
  std::size_t launches = 0;
  std::size_t launches_of_grid = 0;  ///< if every setting that was considered had as many as a close call
  Seconds time;
  bool is_cut_short = false;  ///< by the budget or a signal
  int interruption = 0;
};

struct TuneOutcome {
  Scenario scenario;
  bool has_workload = false;
  std::vector<Observation> runs;
  Contests contests;
  Tuning tuning;
  std::vector<TuningCandidate> candidates;
  std::optional<RaceSummary> race;
  std::string file;  ///< of the rules; empty if none was asked for
  RulesFormat format = RulesFormat::plugin;
  int status = exit_done;

  /// No rule, and no ground to say that the default is right.
  [[nodiscard]] bool is_inconclusive() const {
    const auto of_default = [](const FailedSetting& each) { return each.setting.empty(); };
    return tuning.rules.empty() && (tuning.compared == 0 || tuning.is_too_noisy() || (race && race->is_cut_short) ||
                                    std::ranges::any_of(contests.failed, of_default));
  }
};

/// With a workload it has a plan, and without one the bandwidths.
struct CapacityOutcome {
  std::vector<Variation> variations;
  std::string calibration;
  std::optional<CapacityPlan> plan;
  std::vector<BandwidthDesign> bandwidths;
  std::optional<SimulatedStep> simulated;  ///< of the plan's focus
};

struct ParametersOutcome {
  Parameters calibrated;  ///< the defaults under the calibration
  Parameters in_use;      ///< those under the scenario
};

[[nodiscard]] PredictOutcome execute(const api::PredictRequest& request, Context& context);
[[nodiscard]] InitOutcome execute(const api::InitRequest& request, Context& context);
[[nodiscard]] TopologyOutcome execute(const api::TopologyRequest& request, Context& context);
[[nodiscard]] MeasureOutcome execute(const api::MeasureRequest& request, Context& context);
[[nodiscard]] Data execute(const api::ReadRequest& request, Context& context);
[[nodiscard]] CalibrateOutcome execute(const api::CalibrateRequest& request, Context& context);
[[nodiscard]] CheckOutcome execute(const api::CheckRequest& request, Context& context);
[[nodiscard]] CompareOutcome execute(const api::CompareRequest& request, Context& context);
[[nodiscard]] LocateOutcome execute(const api::LocateRequest& request, Context& context);
[[nodiscard]] AcceptOutcome execute(const api::AcceptRequest& request, Context& context);
[[nodiscard]] TraceOutcome execute(const api::TraceRequest& request, Context& context);
[[nodiscard]] TuneOutcome execute(const api::TuneRequest& request, Context& context);
[[nodiscard]] CapacityOutcome execute(const api::CapacityRequest& request, Context& context);
[[nodiscard]] GpuCatalog execute(const api::PresetsRequest& request, Context& context);
[[nodiscard]] ParametersOutcome execute(const api::ParametersRequest& request, Context& context);

/// Moves a first operand that is no scenario to the data.
[[nodiscard]] api::CheckRequest with_operands_sorted(api::CheckRequest request);
/// `check` with the hardware taken from the runs.
void check_without_scenario(const api::CheckRequest& request, const Strictness& strictness, Context& context,
                            CheckOutcome& outcome);

// What `check` and `compare` do once their input is read.
[[nodiscard]] CheckResult check_data(const Data& data, Expectations& expectations, const Strictness& strictness);
[[nodiscard]] Comparison compare_data(const Data& before, const Data& after, const Strictness& strictness,
                                      Expectations* expectations);

}  // namespace ringside
