#pragma once

// Every command of predict-cli as a function: fill in its request, and pass that to `run`. A member has the name of the
// command's option, and an empty one means that the option is not given. Files are named as on the command line.

#include <atomic>
#include <functional>
#include <iosfwd>
#include <ringside/model.hpp>
#include <utility>

#pragma GCC visibility push(default)

namespace ringside::api {

/// How a command deals with whoever runs it. The defaults are silent, and touch nothing of the process.
struct Caller {
  std::istream* input = nullptr;     ///< what the file "-" stands for
  std::ostream* progress = nullptr;  ///< for the lines that a long command writes while it works
  bool progress_is_terminal = false;
  /// Gets each warning when the command ends, even if that is with an Error.
  std::function<void(const std::string&)> warn;
  /// Set it from another thread to stop the command. `measure` then returns the runs so far; the others throw Stopped.
  const std::atomic<bool>* stop = nullptr;
  /// The words of the same command for predict-cli. An HTML page shows them, and a batch script repeats them.
  std::vector<std::string> command_line;
  /// Where predict-cli is, beside which the workers are sought before PATH. Empty for this program.
  std::string program;
  /// Lets `measure` handle SIGINT, SIGTERM and SIGHUP, and kill any child process that appears while it runs.
  bool owns_process = false;
};

class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error{"the command was asked to stop"} {}
};

/// A value for a key of the scenario, as in --set cluster.nodes=4.
struct Override {
  std::string key;
  std::string value;
};

struct Request {
  std::string report;  ///< a file to write the result to, in the format of its extension
};

struct ScenarioInput {
  std::string scenario;
  std::vector<Override> set;  ///< later ones win
  std::string gpus;
};

struct DataInput {
  std::vector<std::string> data;  ///< files and folders
  std::string collective;         ///< with `ranks` and `nodes`, for runs that do not say
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::string run_hosts;  ///< the hosts of runs that do not name theirs
};

/// What all results have. Copies are cheap, and threads may share one.
class Result {
 public:
  struct State;
  explicit Result(std::shared_ptr<State> state);

  /// As predict-cli's: 0 done or pass, 1 fail, 2 a launch was refused or not saved, 3 inconclusive.
  [[nodiscard]] int exit_status() const;
  [[nodiscard]] const std::vector<std::string>& warnings() const;
  /// All that the command found, as --format gives it: "text", "json", "csv", "html", ...
  [[nodiscard]] std::string render(std::string_view format = "text") const;
  /// The same row by row, so that a large sweep need not fit in memory as text.
  void write(std::ostream& out, std::string_view format = "text") const;

 private:
  std::shared_ptr<State> state_;
};

struct PredictRequest : Request, ScenarioInput {
  std::string calibration;
  // These stand for keys of [job], and are written as their values are.
  std::string collective;
  std::string minbytes;
  std::string maxbytes;
  std::string stepfactor;
  std::string stepbytes;
  std::string datatype;
  std::string op;
  std::string ngpus;
  std::string algorithm;
  std::string protocol;

  std::optional<std::string> explain;  ///< a size, or empty text for the sweep's largest
  bool all_algorithms = false;
  std::string engine;
  std::string trace;
  std::optional<double> max_events;
  std::optional<int> threads;
};

struct PredictResult : Result {
  std::vector<Prediction> predictions;
};

struct InitRequest : Request {
  std::vector<std::string> files;  ///< with none, this machine is inspected
  std::vector<Override> set;
  std::string gpus;
  std::string output;
  std::string sysfs;
};

struct InitResult : Result {
  std::string scenario;  ///< its text
  std::vector<std::string> assumptions;
};

struct TopologyRequest : Request, ScenarioInput {
  std::optional<std::pair<std::string, std::string>> route;
};

struct TopologyResult : Result {
  int nodes = 0;
  int gpus = 0;
  int nics = 0;
  int switches = 0;
};

struct MeasureRequest : Request, ScenarioInput {
  std::string backend;
  std::string output;
  std::string plan;
  std::string collective;
  std::string algorithm;
  std::optional<int> np;
  std::string hosts;
  std::optional<int> nodes;
  std::optional<int> per_node;
  std::optional<int> repeat;
  std::optional<int> rounds;
  std::optional<int> parallel;
  std::string timeout;
  std::vector<std::string> env;  ///< NAME=VALUE
  std::string launcher;
  std::vector<std::string> launcher_args;
  std::string worker;
  /// Options of nccl-tests by either of their names, such as {"-b", "1M"} or {"--iters", "50"}.
  std::vector<std::pair<std::string, std::string>> worker_options;
  bool dry_run = false;
  std::string sbatch;  ///< needs Caller::command_line
  std::string tool;
  std::string launcher_kind;
  std::string switches;
  std::string mpijob;  ///< the folder to write
  std::string image;
  std::string pod_template;
};

struct ReadRequest : Request, DataInput {};

/// Of `read` and `measure`.
struct RunsResult : Result {
  std::vector<Run> runs;
};

struct CalibrateRequest : Request, ScenarioInput, DataInput {
  std::string output;
  bool no_correction = false;
  std::string previous;
};

struct CalibrateResult : Result {
  int runs = 0;  ///< that were used
  int points = 0;
  double cross_validated_error_percent = 0;  ///< the median
};

struct JudgeRequest : Request, ScenarioInput, DataInput {
  std::string calibration;
  std::optional<double> threshold;  ///< in percent
  std::string since;                ///< a date; earlier runs are left out
};

/// Without a scenario, the hardware is taken from the logs and from `set`. A `scenario` that names logs counts as data.
struct CheckRequest : JudgeRequest {};

/// The data are BEFORE and AFTER, or one dated series.
struct CompareRequest : JudgeRequest {
  std::optional<double> false_alarms;  ///< in percent
  std::string accept_level;            ///< a date; what a series did until then is only noted
};

struct LocateRequest : JudgeRequest {
  std::optional<double> false_alarms;  ///< in percent
  std::string hosts;
  std::string switches;
};

struct AcceptRequest : LocateRequest {
  std::vector<std::string> min_busbw;  ///< such as "all_reduce=350" or "alltoall@2=40"
};

struct JudgeResult : Result {
  Verdict verdict = Verdict::inconclusive;
  std::vector<Finding> findings;  ///< the worst first
};

struct Suspect {
  std::string kind;  ///< "host", "pair", "rail" or "switch"
  std::vector<std::string> hosts;
};

struct LocateResult : JudgeResult {
  std::vector<Suspect> suspects;  ///< the likeliest first
};

struct HostVerdict {
  std::string host;
  std::optional<Verdict> verdict;  ///< empty if it was not tested
  std::string cause;
};

struct AcceptResult : JudgeResult {
  std::vector<HostVerdict> hosts;
  std::optional<Verdict> fabric;  ///< empty if it was not tested
  std::string failed_hosts;       ///< as a host list of Slurm
};

/// The scenario is the hardware that the job ran on. `other_scenario` and `set` describe other hardware to price it on.
struct TraceRequest : Request, ScenarioInput {
  std::vector<std::string> traces;  ///< files and folders
  std::string other_scenario;
  std::string calibration;
  std::string output;  ///< for the job's calls as a [workload]
  std::optional<int> steps;
  bool calls = false;
  std::optional<int> threads;
  std::string engine;  ///< "flow" also simulates a step
};

/// Its findings are in the order of what they cost.
struct TraceResult : JudgeResult {
  std::vector<int> stragglers;  ///< the latest first
};

/// `output` is the file of rules. With `measure`, the members of a MeasureRequest say how to launch. With `data`,
/// `collective`, `np` and `nodes` describe runs that do not say.
struct TuneRequest : MeasureRequest {
  std::vector<std::string> data;
  std::string calibration;
  bool measure = false;
  std::string budget;  ///< of time, such as "30m"
  std::string runs;    ///< a file for the runs of `measure`
};

/// Both sizes are included. An empty algorithm or protocol is left to the library.
struct TunedSetting {
  std::string collective;
  int nodes = 0;
  int ranks = 0;
  std::int64_t from_bytes = 0;
  std::int64_t to_bytes = 0;
  std::string algorithm;
  std::string protocol;
  double gain_percent = 0;  ///< of the time
  std::vector<std::pair<std::string, std::string>> variables;
};

struct TuneResult : Result {
  std::vector<TunedSetting> rules;       ///< that measurements back
  std::vector<TunedSetting> candidates;  ///< worth measuring
};

/// A key of the scenario, and the values to try.
struct Variation {
  std::string key;
  std::vector<std::string> values;
};

struct CapacityRequest : Request, ScenarioInput {
  std::string calibration;
  std::vector<Variation> vary;
  std::string goal;
  std::optional<double> min_efficiency;  ///< in percent
  std::optional<double> max_days;
  std::optional<double> max_cost;
  std::optional<int> threads;
  std::vector<std::string> other_scenarios;  ///< further options to choose between
  std::string equal;                         ///< "gpus", "budget" or "power", perhaps with "=AMOUNT"
  std::string layout;                        ///< "auto" searches for the best
  std::string engine;                        ///< "flow" also simulates the step of the advised design
};

struct Design {
  std::vector<std::string> values;    ///< one for each variation
  std::optional<Duration> step_time;  ///< empty where the workload cannot run
  int gpus = 0;
  bool fits_memory = false;
};

struct CapacityResult : Result {
  std::vector<Design> designs;  ///< empty without a workload
  std::optional<std::size_t> advised;
};

struct PresetsRequest : Request, ScenarioInput {};

struct ParametersRequest : Request, ScenarioInput {
  std::string calibration;
};

// Each throws an Error for bad input. A verdict of failure, or a damaged run, is a result.

PredictResult run(const PredictRequest& request, const Caller& caller = {});
InitResult run(const InitRequest& request, const Caller& caller = {});
TopologyResult run(const TopologyRequest& request, const Caller& caller = {});
RunsResult run(const MeasureRequest& request, const Caller& caller = {});
RunsResult run(const ReadRequest& request, const Caller& caller = {});
CalibrateResult run(const CalibrateRequest& request, const Caller& caller = {});
JudgeResult run(const CheckRequest& request, const Caller& caller = {});
JudgeResult run(const CompareRequest& request, const Caller& caller = {});
LocateResult run(const LocateRequest& request, const Caller& caller = {});
AcceptResult run(const AcceptRequest& request, const Caller& caller = {});
TraceResult run(const TraceRequest& request, const Caller& caller = {});
TuneResult run(const TuneRequest& request, const Caller& caller = {});
CapacityResult run(const CapacityRequest& request, const Caller& caller = {});
Result run(const PresetsRequest& request, const Caller& caller = {});
Result run(const ParametersRequest& request, const Caller& caller = {});

}  // namespace ringside::api

#pragma GCC visibility pop
