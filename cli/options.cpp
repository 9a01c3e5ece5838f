#include "cli/options.hpp"

#include <fmt/core.h>

#include "api/job_options.hpp"
#include "config/designs.hpp"
#include "config/overrides.hpp"
#include "core/command_line.hpp"

namespace ringside {
namespace {

using Words = std::vector<std::string>;

/// Declares the options of one command. An empty value, as from a script's unset variable, counts as none.
class CommandOptions {
 public:
  explicit CommandOptions(CLI::App& command) : command_{command} {}

  /// An option with one value, or with an empty `type` an operand.
  CLI::Option* each(const std::string& names, const char* type, const std::string& help,
                    const std::function<void(const std::string&)>& take) const {
    return command_.add_option(names)->description(help)->type_name(type)->allow_extra_args(false)->each(take);
  }

  CLI::Option* text(const std::string& names, std::string& value, const char* type, const std::string& help) const {
    return each(names, type, help, [&value](const std::string& given) { value = given; });
  }

  /// An option that may be repeated, or operands.
  CLI::Option* list(const std::string& names, Words& values, const char* type, const char* help) const {
    return command_.add_option(names, values, help)->type_name(type)->allow_extra_args(*type == '\0');
  }

  void count(const std::string& name, std::optional<int>& value, const char* help) const {
    each(name, "N", help, [name, &value](const std::string& given) {
      if (!given.empty()) value = TextValue{given, {{name}, "the value"}}.integer(1, std::numeric_limits<int>::max());
    });
  }

  /// The request checks its range.
  void number(const std::string& name, std::optional<double>& value, const char* type, const char* help) const {
    each(name, type, help, [name, &value](const std::string& given) {
      if (!given.empty()) value = number_in(given, name);
    });
  }

  void flag(const char* name, bool& value, const char* help) const { command_.add_flag(name, value, help); }

  [[nodiscard]] static double number_in(const std::string& text, const std::string& option) {
    return TextValue{text, {{option}, "the value"}}.percentage(0, largest_number);
  }

 private:
  static constexpr double largest_number = 1e18;

  CLI::App& command_;
};

/// Its request becomes that of `arguments` if it is the command that was named.
template <class Request>
std::pair<CommandOptions, Request&> add_command(CLI::App& app, Arguments& arguments, const char* name,
                                                const char* summary, const std::string& footer) {
  const auto request = std::make_shared<Request>();
  CLI::App* command = app.add_subcommand(name, summary)->footer(footer);
  command->callback([request, &arguments] { arguments.request = std::move(*request); });
  return {CommandOptions{*command}, *request};
}

struct Formats {
  const char* names = "text, csv, json or html";
  const char* extensions = ".txt, .csv, .json or .html";
};

constexpr Formats verdict_formats{"text, csv, json, html, prometheus or junit",
                                  ".txt, .csv, .json, .html, .prom or .xml"};

void add_output(const CommandOptions& add, api::Request& request, Arguments& arguments, Formats formats = {}) {
  add.text("--format", arguments.format, "FORMAT", formats.names);
  add.text("--report", request.report, "FILE",
           std::string{"Also write the result to a "} + formats.extensions + " file");
}

void add_overrides(const CommandOptions& add, std::vector<api::Override>& set, std::string& gpus,
                   const char* help = "Override a key of the scenario, such as cluster.nodes=4; repeatable") {
  add.each("--set", "KEY=VALUE", help,
           [&set](const std::string& text) {
             const KeyOverride given = parse_override(text, {"--set " + text});
             set.push_back({given.key, given.value});
           })
      ->take_all();
  add.text("--gpus", gpus, "FILE", "A file of [gpus.NAME] tables that add or override presets");
}

void add_calibration(const CommandOptions& add, std::string& file) {
  add.text("--calibration", file, "FIT", "Use the file that 'calibrate' wrote");
}

void add_threads(const CommandOptions& add, std::optional<int>& threads) {
  add.count("--threads", threads, "Points to work on at once; the default is one for each core");
}

void add_data(const CommandOptions& add, api::DataInput& input,
              const char* help = "Logs, JSON or CSV: files, folders, or - for standard input") {
  add.list("DATA", input.data, "", help);
  add.text("--collective", input.collective, "NAME", "The collective of runs that do not say");
  add.count("--ranks", input.ranks, "The ranks of runs that do not say, as OSU's do not");
  add.count("--nodes", input.nodes, "The nodes of runs that do not say");
  add.text("--run-hosts", input.run_hosts, "LIST", "The hosts of runs that do not say, as perftest's do not");
}

void add_predict(CLI::App& app, Arguments& arguments) {
  const auto [add, request] = add_command<api::PredictRequest>(
      app, arguments, "predict", "Predict the collectives of a scenario (the default command)",
      "Example: predict-cli scenarios/dgx_h100.toml --collective all_gather -b 1M -e 1G --set job.nodes=2");
  add.text("SCENARIO", request.scenario, "", "A TOML file that describes a cluster and a job");
  add_overrides(add, request.set, request.gpus);
  add_output(add, request, arguments);
  add_calibration(add, request.calibration);
  for (const JobOption& option : job_options) {
    // Collectives add up; of any other repeated option, the last wins.
    const bool adds_up = option.value == &api::PredictRequest::collective;
    add.each(option.names, option.value_name, option.help,
             [adds_up, &option, &value = request.*option.value](const std::string& given) {
               if (given.empty()) throw InputError{{option.names}, "has no value; give one, or leave the option out"};
               value = adds_up && !value.empty() ? fmt::format("{},{}", value, given) : given;
             })
        ->take_all();
  }
  add.each("--explain", "[SIZE]", "Take one point apart; without a size, the sweep's largest",
           [](const std::string&) {})
      ->expected(0, 1);
  add.flag("--all-algorithms", request.all_algorithms, "Show every candidate and the crossover sizes");
  add.text("--engine", request.engine, "NAME", "analytic (the default), or flow, which times every transfer");
  add.text("--trace", request.trace, "FILE",
           "flow: write the largest size's transfers as a Chrome trace, for Perfetto");
  add.number("--max-events", request.max_events, "N", "flow: refuse a run of more events; the default is 1e8");
  add_threads(add, request.threads);
}

void add_init(CLI::App& app, Arguments& arguments) {
  const auto [add, request] = add_command<api::InitRequest>(
      app, arguments, "init", "Write a scenario from the files that a cluster already has",
      "Example: predict-cli init topo.xml topology.conf --set 'cluster.network.nic_rate=400 Gb/s' -o cluster.toml");
  add.list("FILE", request.files, "",
           "NCCL's topology XML, 'nvidia-smi topo -m', topology.conf, ibnetdiscover, an nccl-tests log, "
           "an mpirun or srun line in quotes, or -; with none, this machine is inspected");
  add.text("-o,--output", request.output, "SCENARIO", "The scenario to write; the default is standard output");
  add.text("--sysfs", request.sysfs, "FOLDER", "With no FILE: inspect this copy of /sys");
  add_overrides(add, request.set, request.gpus);
  add_output(add, request, arguments);
}

void add_topology(CLI::App& app, Arguments& arguments) {
  const auto [add, request] = add_command<api::TopologyRequest>(
      app, arguments, "topology", "Show a scenario's nodes and network, and what is odd about them",
      "Example: predict-cli topology scenarios/fat_tree.toml --route node0/gpu0 node9/gpu3");
  add.text("SCENARIO", request.scenario, "", "A TOML file that describes a cluster");
  add.each("--route", "DEVICE", "Show the route and the path type between two devices",
           [&route = request.route](const std::string& device) { route = {route ? route->first : device, device}; })
      ->expected(2);
  add_overrides(add, request.set, request.gpus);
  add_output(add, request, arguments,
             {"text, csv, json, html, or dot for Graphviz", ".txt, .csv, .json, .html or .dot"});
}

void add_launcher(const CommandOptions& add, api::MeasureRequest& request) {
  add.list("-x,--env", request.env, "NAME=VALUE", "A variable for the worker; repeatable");
  add.text("--launcher", request.launcher, "PROGRAM", "mpirun (the default), mpiexec, srun, or a path");
  add.text("--launcher-kind", request.launcher_kind, "NAME",
           "Whose options it takes, if not detected: openmpi, mpich, intel, pals or srun");
  add.list("--launcher-arg", request.launcher_args, "WORD", "One argument for the launcher, as are all after --");
  add.text(
      "--tool", request.tool, "NAME|PATH",
      "nccl-tests (the default where it is on PATH), rccl-tests, osu, imb, the folder of one of those, or ringside");
  add.text("--worker", request.worker, "PATH", "Ringside's own worker, if it is not beside predict-cli");
}

void add_worker_options(const CommandOptions& add, api::MeasureRequest& request) {
  for (const std::string_view names : worker_option_names) {
    add.each(std::string{names}, "VALUE", "",
             [names, &options = request.worker_options](const std::string& value) {
               options.emplace_back(split(names, ",").front(), value);
             })
        ->take_last()
        ->group("As in nccl-tests; see 'ringside-mpi --help'");
  }
}

void add_measure(CLI::App& app, Arguments& arguments) {
  const auto [add, request] = add_command<api::MeasureRequest>(
      app, arguments, "measure", "Measure NCCL or MPI collectives on this host or on others",
      "Example: predict-cli measure --backend mpi --np 2 -o run.json");
  add.text("SCENARIO", request.scenario, "", "Take the job from this TOML file");
  add.text("--backend", request.backend, "NAME", "nccl or mpi");
  add.text("-o,--output", request.output, "FILE", "The JSON file to write, point by point");
  add.text("--plan", request.plan, "NAME", "sweep (the default), quick, calibration, pairs or accept");
  add.text("--collective", request.collective, "NAMES", "Collectives, separated by commas; 'all'; 'overhead'");
  add.text("--algorithm", request.algorithm, "NAME", "Force one, such as ring, recursive_doubling, binomial or tree");
  add.count("--np", request.np, "Processes in all");
  add.text("--hosts", request.hosts, "LIST", "a,b or node[01-16] or a:8,b:8 or @FILE");
  add.count("--nodes", request.nodes, "Nodes, of the hosts or of those that the launcher has");
  add.count("--per-node", request.per_node, "Processes on each node");
  add.count("--repeat", request.repeat, "Launches of each test");
  add.count("--rounds", request.rounds, "pairs, accept: partners for each host");
  add.count("--parallel", request.parallel, "pairs, accept: launches at once");
  add.text("--switches", request.switches, "FILE", "accept: Slurm's topology.conf, for the leaf switch of each host");
  add.text("--timeout", request.timeout, "TIME",
           "End a launch after 90, 90s, 10m, ...; the default is 1h, and 10m for accept");
  add_launcher(add, request);
  add.flag("--dry-run", request.dry_run, "Print the commands instead");
  add.text("--sbatch", request.sbatch, "FILE", "Write a Slurm batch script instead");
  add.text("--mpijob", request.mpijob, "FOLDER", "Write MPIJobs for Kubernetes instead, and a script that runs them");
  add.text("--image", request.image, "NAME", "mpijob: the image with the benchmark, MPI and sshd");
  add.text("--pod-template", request.pod_template, "FILE",
           "mpijob: the YAML of a pod, with the site's networks and tolerations");
  add_overrides(add, request.set, request.gpus);
  add_output(add, request, arguments);
  add_worker_options(add, request);
}

void add_read(CLI::App& app, Arguments& arguments) {
  const auto [add, request] = add_command<api::ReadRequest>(
      app, arguments, "read", "Read the logs of nccl-tests, rccl-tests, OSU, Intel MPI Benchmarks and perftest",
      "Example: predict-cli read logs/ --format csv");
  add_data(add, request);
  add_output(add, request, arguments);
}

void add_calibrate(CLI::App& app, Arguments& arguments) {
  const auto [add, request] =
      add_command<api::CalibrateRequest>(app, arguments, "calibrate", "Fit the model to a cluster's measurements",
                                         "Example: predict-cli calibrate cluster.toml logs/ -o fit.toml");
  add.text("SCENARIO", request.scenario, "", "A TOML file that describes the cluster");
  add_data(add, request);
  add.text("-o,--output", request.output, "FIT", "The calibration to write");
  add.flag("--no-correction", request.no_correction, "Fit the physical parameters only");
  add.text("--previous", request.previous, "FIT", "Show which parameters moved since this calibration");
  add_overrides(add, request.set, request.gpus);
  add_output(add, request, arguments);
}

/// `false_alarms` is null for a command without that option.
void add_judging(const CommandOptions& add, api::JudgeRequest& request, std::optional<double>* false_alarms,
                 Arguments& arguments) {
  add_calibration(add, request.calibration);
  add.number("--threshold", request.threshold, "PERCENT", "The least loss of rate that fails");
  if (false_alarms != nullptr)
    add.number("--false-alarms", *false_alarms, "PERCENT", "How often noise alone may fail; the default is 1");
  add.text("--since", request.since, "DATE", "Leave out the runs before it, as in 2026-03-01");
  add_overrides(add, request.set, request.gpus);
  add_output(add, request, arguments, verdict_formats);
}

std::string verdict_footer(const char* example) {
  return std::string{"Exit status: 0 pass, 1 fail, 3 inconclusive, 2 bad usage or input\nExample: predict-cli "} +
         example;
}

void add_check(CLI::App& app, Arguments& arguments) {
  const auto [add, request] =
      add_command<api::CheckRequest>(app, arguments, "check", "Judge measurements by what the hardware should deliver",
                                     verdict_footer("check cluster.toml logs/ --calibration fit.toml"));
  add.text("SCENARIO", request.scenario, "", "A TOML file that describes the cluster; without it, the logs do");
  add_data(add, request);
  add_judging(add, request, nullptr, arguments);
}

void add_compare(CLI::App& app, Arguments& arguments) {
  const auto [add, request] = add_command<api::CompareRequest>(
      app, arguments, "compare", "Judge measurements by earlier ones", verdict_footer("compare before/ after/"));
  add.text("--scenario", request.scenario, "FILE", "A TOML file that describes the cluster");
  add_data(add, request, "BEFORE and AFTER, each a file or a folder; or one, which holds a dated series");
  add_judging(add, request, &request.false_alarms, arguments);
  add.text("--accept-level", request.accept_level, "DATE",
           "What a series changed until then is understood, and does not fail");
}

void add_fleet(const CommandOptions& add, api::LocateRequest& request, Arguments& arguments) {
  add_data(add, request);
  add_judging(add, request, &request.false_alarms, arguments);
  add.text("--hosts", request.hosts, "LIST", "All that should have been tested: a,b or node[01-16] or @FILE");
  add.text("--switches", request.switches, "FILE", "Slurm's topology.conf, for the leaf switch of each host");
}

void add_locate(CLI::App& app, Arguments& arguments) {
  const auto [add, request] =
      add_command<api::LocateRequest>(app, arguments, "locate", "Find the slow host, pair, rail or switch",
                                      verdict_footer("locate pairs.json --switches /etc/slurm/topology.conf"));
  add.text("--scenario", request.scenario, "FILE", "A TOML file that describes the cluster");
  add_fleet(add, request, arguments);
}

void add_accept(CLI::App& app, Arguments& arguments) {
  const auto [add, request] = add_command<api::AcceptRequest>(
      app, arguments, "accept", "Give each new host, and the fabric, a verdict",
      verdict_footer("accept cluster.toml runs.json --min-busbw all_reduce@2=350 --report acceptance.html"));
  add.text("SCENARIO", request.scenario, "", "A TOML file that describes what was bought");
  add_fleet(add, request, arguments);
  add.list(
      "--min-busbw", request.min_busbw, "COLLECTIVE=GBPS",
      "A contract's floor in GB/s; COLLECTIVE@2, @4-16 or @32+ for so many nodes, and 'rail' for perftest; repeatable");
}

void add_trace(CLI::App& app, Arguments& arguments) {
  const auto [add, request] =
      add_command<api::TraceRequest>(app, arguments, "trace", "Judge the communication of a real job from its traces",
                                     verdict_footer("trace traces/ --scenario cluster.toml --report job.html"));
  add.list("TRACE", request.traces, "",
           "Files or folders of the PyTorch profiler, of NCCL Inspector, or with NCCL's COLL lines");
  add.each("--scenario", "FILE", "The cluster that the job ran on; a second one is other hardware to price it on",
           [&own = request.scenario, &other = request.other_scenario](const std::string& file) {
             if (!other.empty())
               throw InputError{{"--scenario"}, "is given three times; give the job's own, and one other"};
             (own.empty() ? own : other) = file;
           })
      ->take_all();
  add_overrides(add, request.set, request.gpus, "Also price the job with this key of the scenario changed; repeatable");
  add_calibration(add, request.calibration);
  add.text("-o,--output", request.output, "FILE", "Write the scenario with the job's calls as its [workload]");
  add.count("--steps", request.steps, "The steps in traces that mark none");
  add.text("--engine", request.engine, "NAME", "flow also simulates a step, with its calls sharing the links");
  add.flag("--calls", request.calls, "Also list every call of every rank");
  add.count("--threads", request.threads, "Files to read at once; the default is one for each core");
  add_output(add, request, arguments, verdict_formats);
}

void add_tune(CLI::App& app, Arguments& arguments) {
  const auto [add, request] = add_command<api::TuneRequest>(
      app, arguments, "tune", "Propose faster settings, measure them, and export those that win",
      "Example: predict-cli tune cluster.toml --measure --hosts 'node[01-04]' --runs runs.json -o rules.conf");
  add.text("SCENARIO", request.scenario, "", "A TOML file with the cluster, and a job or a [workload]");
  add.list("DATA", request.data, "", "Runs with the default and with other settings; without them, it only proposes");
  add.text("-o,--output", request.output, "RULES",
           "The rules for Ringside's NCCL plugin or for Open MPI; in a file that ends in .env, plain variables");
  add.flag("--measure", request.measure, "Launch the proposals beside the default");
  add.text("--budget", request.budget, "TIME",
           "Start no launch that should end after 90, 10m, 2h, ...; the default is 30m");
  add.text("--runs", request.runs, "FILE", "The JSON file to keep the launches in");
  add.text("--backend", request.backend, "NAME", "nccl or mpi");
  add.text("--collective", request.collective, "NAMES", "Collectives, in place of the scenario's job or workload");
  add.text("--hosts", request.hosts, "LIST", "a,b or node[01-16] or @FILE");
  add.count("--nodes", request.nodes, "The nodes to tune for; with DATA, those of runs that do not say");
  add.count("--per-node", request.per_node, "Processes on each node");
  add.count("--np", request.np, "Processes in all; with DATA, the ranks of runs that do not say");
  add.text("--timeout", request.timeout, "TIME", "End a launch after so long; the default is 10m");
  add_launcher(add, request);
  add_overrides(add, request.set, request.gpus);
  add_calibration(add, request.calibration);
  add_output(add, request, arguments);
  add_worker_options(add, request);
}

void add_capacity(CLI::App& app, Arguments& arguments) {
  const auto [add, request] = add_command<api::CapacityRequest>(
      app, arguments, "capacity", "Plan a training job or a purchase",
      "Example: predict-cli capacity scenarios/llama3_70b_plan.toml --vary cluster.nodes=64,128,256 "
      "--vary cluster.network.nics_per_node=4,8 --report plan.html");
  add.text("SCENARIO", request.scenario, "", "A TOML file with a cluster, and a [workload] unless busbw is wanted");
  add.list("OTHER", request.other_scenarios, "", "Further scenarios, as options to choose between");
  add.text("--equal", request.equal, "WHAT[=AMOUNT]",
           "Size all designs to the same gpus, budget or power (in kW); by default those of the first scenario");
  add.text("--layout", request.layout, "auto", "Give each design the fastest parallel layout that fits in memory");
  add.text("--engine", request.engine, "NAME",
           "flow also simulates the advised design's step, with its calls sharing the links");
  add.each("--vary", "KEY=A,B", "Try each of these values of a key of the scenario; repeatable",
           [&vary = request.vary](const std::string& text) {
             const Variation given = parse_variation(text);
             vary.push_back({given.key, given.values});
           })
      ->take_all();
  add.text(
      "--goal", request.goal, "NAME",
      "fastest, cheapest, largest, value (speed for the money), or lean (least hardware for nearly the best speed)");
  add.each("--min-efficiency", "PERCENT", "Advise only a design that scales so well",
           [&least = request.min_efficiency](const std::string& text) {
             if (text.empty()) return;
             least = CommandOptions::number_in(text, "--min-efficiency");
             if (least <= 1 && !text.ends_with('%'))
               throw InputError{{"--min-efficiency"}, "the percentage is in percent; write 90 or 90%, and not 0.9"};
           });
  add.number("--max-days", request.max_days, "DAYS", "Advise only one that trains on workload.tokens so soon");
  add.number("--max-cost", request.max_cost, "AMOUNT",
             "Advise only one that costs no more, at the scenario's [prices]");
  add_overrides(add, request.set, request.gpus);
  add_output(add, request, arguments);
  add_calibration(add, request.calibration);
  add_threads(add, request.threads);
}

template <class Request>
void add_listing(CLI::App& app, const char* name, const char* summary, Arguments& arguments) {
  const auto [add, request] = add_command<Request>(app, arguments, name, summary,
                                                   std::string{"Example: predict-cli "} + name + " --format csv");
  add.text("SCENARIO", request.scenario, "", "Include this scenario's overrides");
  add_overrides(add, request.set, request.gpus);
  add_output(add, request, arguments);
  if constexpr (std::is_same_v<Request, api::ParametersRequest>) add_calibration(add, request.calibration);
}

}  // namespace

void declare_options(CLI::App& app, Arguments& arguments) {
  app.name("predict-cli");
  app.description(
      "Ringside predicts the time and bandwidth of NCCL and MPI collectives, measures them, and judges the "
      "measurements.");
  app.allow_extras()->require_subcommand(1);
  app.footer(
      "Example: predict-cli scenarios/8gpu_2node.toml\n'predict-cli COMMAND --help' lists the options of a command.");
  add_predict(app, arguments);
  add_init(app, arguments);
  add_topology(app, arguments);
  add_measure(app, arguments);
  add_read(app, arguments);
  add_calibrate(app, arguments);
  add_check(app, arguments);
  add_compare(app, arguments);
  add_locate(app, arguments);
  add_accept(app, arguments);
  add_trace(app, arguments);
  add_tune(app, arguments);
  add_capacity(app, arguments);
  add_listing<api::PresetsRequest>(app, "presets", "List the GPU presets", arguments);
  add_listing<api::ParametersRequest>(app, "parameters", "List the model's parameters", arguments);
  add_version_option(app, app.get_name());
}

}  // namespace ringside
