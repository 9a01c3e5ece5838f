#include "cli/options.hpp"

#include <array>

#include "cli/overrides.hpp"
#include "core/command_line.hpp"
#include "core/job.hpp"
#include "measure/launch/hosts.hpp"
#include "measure/observation.hpp"

namespace ringside {
namespace {

constexpr int most_repeats = 1000;
constexpr int most_threads = 1024;
constexpr double largest_budget = 1e12;

struct Shorthand {
  const char* names;
  const char* key;
  const char* value;
  const char* help;
};

constexpr auto shorthands = std::to_array<Shorthand>({
    {"--collective", "job.collectives", "NAMES", "Collectives, separated by commas, or 'all'"},
    {"-b,--minbytes", "job.sizes.min", "SIZE", "The first size, such as 8, 64K or 1G"},
    {"-e,--maxbytes", "job.sizes.max", "SIZE", "The last size"},
    {"-f,--stepfactor", "job.sizes.factor", "N", "The factor between sizes"},
    {"-i,--stepbytes", "job.sizes.step", "SIZE", "The step between sizes"},
    {"-d,--datatype", "job.datatype", "TYPE", "float, half, bfloat16, int8, ..."},
    {"--op", "job.op", "OP", "sum, prod, max, min, avg or mulsum"},
    {"-g,--ngpus", "job.gpus_per_thread", "N", "GPUs that each thread drives"},
    {"--algorithm", "job.algorithm", "NAME", "nccl (its own choice), best, or one such as ring, tree, nvls, hypercube"},
    {"--protocol", "job.protocol", "NAME", "LL, LL128 or Simple"},
});

void add_output_options(CLI::App& command, Arguments& arguments) {
  command.add_option("--format", arguments.format, "text, csv, json or html")->type_name("FORMAT");
  command.add_option("--report", arguments.report, "Also write the result to a .txt, .csv, .json or .html file")
      ->type_name("FILE");
}

void add_calibration_option(CLI::App& command, Arguments& arguments) {
  command.add_option("--calibration", arguments.calibration, "Use the file that 'calibrate' wrote")->type_name("FIT");
}

void add_common_options(CLI::App& command, Arguments& arguments) {
  command.add_option("--set")
      ->description("Override a key of the scenario, such as cluster.nodes=4; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->take_all()
      ->each(
          [&arguments](const std::string& text) { arguments.overrides.push_back(override_of(text, "--set " + text)); });
  command.add_option("--gpus", arguments.gpus_file, "A file of [gpus.NAME] tables that add or override presets")
      ->type_name("FILE");
  add_output_options(command, arguments);
}

void add_shorthand(CLI::App& command, const Shorthand& shorthand, Arguments& arguments) {
  const auto record = [&arguments, &shorthand](const std::vector<std::string>& values) {
    // Collectives add up; of any other repeated option, the last wins.
    const std::string value = shorthand.key == shorthands.front().key ? CLI::detail::join(values) : values.back();
    arguments.overrides.push_back(
        {shorthand.key, value, std::string{split(shorthand.names, ",").front()} + " " + value});
  };
  command.add_option_function<std::vector<std::string>>(shorthand.names, record, shorthand.help)
      ->type_name(shorthand.value)
      ->expected(1)
      ->allow_extra_args(false)
      ->take_all();
}

void add_threads_option(CLI::App& command, EngineArguments& given) {
  command.add_option("--threads", given.threads, "Points to work on at once; the default is one for each core")
      ->type_name("N")
      ->check(CLI::Range(1, most_threads).description(""));
}

void add_engine_options(CLI::App& command, EngineArguments& given) {
  command.add_option("--engine")
      ->description("analytic (the default), or flow, which times every transfer")
      ->type_name("NAME")
      ->each([&given](const std::string& name) { given.engine = engine_names.parse(name, {"--engine"}); });
  command
      .add_option("--trace", given.trace, "flow: write the largest size's transfers as a Chrome trace, for Perfetto")
      ->type_name("FILE");
  command.add_option("--max-events")
      ->description("flow: refuse a run of more events; the default is 1e8")
      ->type_name("N")
      ->each([&given](const std::string& text) {
        Setting number = text_setting(text, {"--max-events"});
        number.path = "the budget";
        given.max_events = number.real(1, largest_budget);
      });
  add_threads_option(command, given);
}

void add_predict(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("predict", "Predict the collectives of a scenario (the default command)");
  command.add_option("SCENARIO", arguments.scenario, "A TOML file that describes a cluster and a job")->type_name("");
  add_common_options(command, arguments);
  add_calibration_option(command, arguments);
  for (const Shorthand& shorthand : shorthands) add_shorthand(command, shorthand, arguments);
  command.add_option("--explain")
      ->description("Take one point apart; without a size, the sweep's largest")
      ->type_name("[SIZE]")
      ->expected(0, 1);
  command.add_flag("--all-algorithms", arguments.all_algorithms, "Show every candidate and the crossover sizes");
  add_engine_options(command, arguments.engine);
  command.footer("Example: predict-cli scenarios/dgx_h100.toml --collective all_gather -b 1M -e 1G --set job.nodes=2");
}

void add_capacity(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("capacity", "Plan a training job or a purchase");
  CapacityArguments& given = arguments.capacity;
  command
      .add_option("SCENARIO", arguments.scenario, "A TOML file with a cluster, and a [workload] unless busbw is wanted")
      ->type_name("");
  command.add_option("--vary", given.variations, "Try each of these values of a key of the scenario; repeatable")
      ->type_name("KEY=A,B")
      ->allow_extra_args(false);
  command
      .add_option(
          "--goal", given.goal,
          "fastest, cheapest, largest, value (speed for the money), or lean (least hardware for nearly the best speed)")
      ->type_name("NAME");
  command.add_option("--min-efficiency", given.least_efficiency, "Advise only a design that scales so well")
      ->type_name("PERCENT");
  command.add_option("--max-days", given.most_days, "Advise only one that trains on workload.tokens so soon")
      ->type_name("DAYS");
  command.add_option("--max-cost", given.most_cost, "Advise only one that costs no more, at the scenario's [prices]")
      ->type_name("AMOUNT");
  add_common_options(command, arguments);
  add_calibration_option(command, arguments);
  add_threads_option(command, arguments.engine);
  command.footer(
      "Example: predict-cli capacity scenarios/llama3_70b_plan.toml --vary cluster.nodes=64,128,256 "
      "--vary cluster.network.nics_per_node=4,8 --report plan.html");
  command.callback([&arguments] { arguments.command = Command::capacity; });
}

void add_init(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("init", "Write a scenario from the files that a cluster already has");
  command
      .add_option("FILE", arguments.data,
                  "NCCL's topology XML, 'nvidia-smi topo -m', topology.conf, ibnetdiscover, an nccl-tests log, "
                  "an mpirun or srun line in quotes, or -; with none, this machine is inspected")
      ->type_name("");
  command.add_option("-o,--output", arguments.output, "The scenario to write; the default is standard output")
      ->type_name("SCENARIO");
  command.add_option("--sysfs", arguments.sysfs, "With no FILE: inspect this copy of /sys")->type_name("FOLDER");
  add_common_options(command, arguments);
  command.footer(
      "Example: predict-cli init topo.xml topology.conf --set 'cluster.network.nic_rate=400 Gb/s' -o cluster.toml");
  command.callback([&arguments] { arguments.command = Command::init; });
}

void add_topology(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("topology", "Show a scenario's nodes and network, and what is odd about them");
  command.add_option("SCENARIO", arguments.scenario, "A TOML file that describes a cluster")->type_name("");
  command.add_option("--route", arguments.route, "Show the route and the path type between two devices")
      ->type_name("DEVICE")
      ->expected(2)
      ->allow_extra_args(false);
  add_common_options(command, arguments);
  command.get_option("--format")->description("text, csv, json, html, or dot for Graphviz");
  command.get_option("--report")->description("Also write the result to a .txt, .csv, .json, .html or .dot file");
  command.footer("Example: predict-cli topology scenarios/fat_tree.toml --route node0/gpu0 node9/gpu3");
  command.callback([&arguments] { arguments.command = Command::topology; });
}

void add_listing(CLI::App& app, Command id, const std::string& summary, Arguments& arguments) {
  const std::string name{command_names[id]};
  CLI::App& command = *app.add_subcommand(name, summary);
  command.add_option("SCENARIO", arguments.scenario, "Include this scenario's overrides")->type_name("");
  add_common_options(command, arguments);
  if (id == Command::parameters) add_calibration_option(command, arguments);
  command.footer("Example: predict-cli " + name + " --format csv");
  command.callback([&arguments, id] { arguments.command = id; });
}

void add_data_options(CLI::App& command, Arguments& arguments) {
  command.add_option("DATA", arguments.data, "Logs, JSON or CSV: files, folders, or - for standard input")
      ->type_name("");
  command.add_option("--collective", arguments.collective, "The collective of runs that do not say")->type_name("NAME");
  const CLI::Validator count = CLI::Range(1, most_ranks).description("");
  command.add_option("--ranks", arguments.ranks, "The ranks of runs that do not say, as OSU's do not")
      ->type_name("N")
      ->check(count);
  command.add_option("--nodes", arguments.nodes, "The nodes of runs that do not say")->type_name("N")->check(count);
}

void add_read(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("read", "Read the logs of nccl-tests, rccl-tests, OSU and Intel MPI Benchmarks");
  add_data_options(command, arguments);
  add_output_options(command, arguments);
  command.footer("Example: predict-cli read logs/ --format csv");
  command.callback([&arguments] { arguments.command = Command::read; });
}

void add_calibrate(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("calibrate", "Fit the model to a cluster's measurements");
  command.add_option("SCENARIO", arguments.scenario, "A TOML file that describes the cluster")->type_name("");
  add_data_options(command, arguments);
  command.add_option("-o,--output", arguments.output, "The calibration to write")->type_name("FIT");
  command.add_flag("--no-correction", arguments.no_correction, "Fit the physical parameters only");
  command.add_option("--previous", arguments.previous, "Show which parameters moved since this calibration")
      ->type_name("FIT");
  add_common_options(command, arguments);
  command.footer("Example: predict-cli calibrate cluster.toml logs/ -o fit.toml");
  command.callback([&arguments] { arguments.command = Command::calibrate; });
}

void add_verdicts(CLI::App& app, Arguments& arguments) {
  const auto add = [&](Command id, const char* summary, const std::string& example) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(std::string{command_names[id]}, summary);
    command
        .add_option(id == Command::check ? "SCENARIO" : "--scenario", arguments.scenario,
                    "A TOML file that describes the cluster")
        ->type_name(id == Command::check ? "" : "FILE");
    add_data_options(command, arguments);
    add_calibration_option(command, arguments);
    command.add_option("--threshold", arguments.threshold, "The least loss of rate that fails")->type_name("PERCENT");
    if (id != Command::check) {
      command.add_option("--false-alarms", arguments.false_alarms, "How often noise alone may fail; the default is 1")
          ->type_name("PERCENT");
    }
    add_common_options(command, arguments);
    command.get_option("--format")->description("text, csv, json, html, prometheus or junit");
    command.get_option("--report")
        ->description("Also write the result to a .txt, .csv, .json, .html, .prom or .xml file");
    command.footer("Exit status: 0 pass, 1 fail, 3 inconclusive, 2 bad usage or input\nExample: predict-cli " +
                   example);
    command.callback([&arguments, id] { arguments.command = id; });
    return command;
  };
  add(Command::check, "Judge measurements by what the hardware should deliver",
      "check cluster.toml logs/ --calibration fit.toml");
  add(Command::compare, "Judge measurements by earlier ones", "compare before/ after/")
      .get_option("DATA")
      ->description("BEFORE and AFTER, each a file or a folder; or one, which holds a dated series");
  CLI::App& locate = add(Command::locate, "Find the slow host, pair, rail or switch",
                         "locate pairs.json --switches /etc/slurm/topology.conf");
  locate.add_option("--hosts", arguments.hosts, "All that should have been tested: a,b or node[01-16] or @FILE")
      ->type_name("LIST");
  locate.add_option("--switches", arguments.switches, "Slurm's topology.conf, for the leaf switch of each host")
      ->type_name("FILE");
}

void add_worker_options(CLI::App& command, MeasureArguments& given) {
  for (const std::string_view names :
       {"-b,--minbytes", "-e,--maxbytes", "-f,--stepfactor", "-i,--stepbytes",     "--sizes",
        "-d,--datatype", "--op",          "-r,--root",       "-n,--iters",         "-w,--warmup_iters",
        "--batches",     "-c,--check",    "-a,--average",    "-z,--blocking",      "--time-limit",
        "-t,--nthreads", "-g,--ngpus",    "-m,--agg_iters",  "-p,--parallel_init", "-G,--cudagraph",
        "--buffers"}) {
    const std::string first{names == "--op" ? "-o" : split(names, ",").front()};
    const auto pass_on = [&given, first](const std::string& value) {
      given.for_worker.insert(given.for_worker.end(), {first, value});
    };
    command.add_option(std::string{names})
        ->each(pass_on)
        ->type_name("VALUE")
        ->take_last()
        ->group("As in nccl-tests; see 'ringside-mpi --help'");
  }
}

void add_measure(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("measure", "Measure NCCL or MPI collectives on this host or on others");
  MeasureArguments& given = arguments.measure;
  const auto add_text = [&](const char* names, auto& value, const char* type, const char* help) {
    return command.add_option(names, value, help)->type_name(type)->allow_extra_args(false);
  };
  const auto add_count = [&](const char* names, auto& value, int most, const char* help) {
    add_text(names, value, "N", help)->check(CLI::Range(1, most).description(""));
  };
  add_text("SCENARIO", arguments.scenario, "", "Take the job from this TOML file");
  add_text("--backend", given.backend, "NAME", "nccl or mpi");
  add_text("-o,--output", arguments.output, "FILE", "The JSON file to write, point by point");
  add_text("--plan", given.plan, "NAME", "sweep (the default), quick, calibration or pairs");
  add_text("--collective", arguments.collective, "NAMES", "Collectives, separated by commas; 'all'; 'overhead'");
  add_text("--algorithm", given.algorithm, "NAME", "Force one, such as ring, recursive_doubling, binomial or tree");
  add_count("--np", given.processes, most_ranks, "Processes in all");
  add_text("--hosts", given.hosts, "LIST", "a,b or node[01-16] or a:8,b:8 or @FILE");
  add_count("--nodes", given.nodes, most_hosts, "Nodes, of the hosts or of those that the launcher has");
  add_count("--per-node", given.per_node, most_processes_per_node, "Processes on each node");
  add_count("--repeat", given.repeats, most_repeats, "Launches of each test");
  add_count("--rounds", given.rounds, most_hosts, "pairs: partners for each host");
  add_count("--parallel", given.parallel, most_hosts, "pairs: launches at once");
  add_text("--timeout", given.timeout, "TIME", "End a launch after 90, 90s, 10m, ...; the default is 1h");
  add_text("-x,--env", given.env, "NAME=VALUE", "A variable for the worker; repeatable");
  add_text("--launcher", given.launcher, "PROGRAM", "mpirun (the default), mpiexec, srun, or a path");
  add_text("--launcher-arg", given.for_launcher, "WORD", "One argument for the launcher, as are all after --");
  add_text("--worker", given.worker, "PATH", "The worker, if it is not beside predict-cli");
  command.add_flag("--dry-run", given.dry_run, "Print the commands instead");
  add_text("--sbatch", given.sbatch, "FILE", "Write a Slurm batch script instead");
  add_common_options(command, arguments);
  add_worker_options(command, given);
  command.footer("Example: predict-cli measure --backend mpi --np 2 -o run.json");
  command.callback([&arguments] { arguments.command = Command::measure; });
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
  add_verdicts(app, arguments);
  add_capacity(app, arguments);
  add_listing(app, Command::presets, "List the GPU presets", arguments);
  add_listing(app, Command::parameters, "List the model's parameters", arguments);
  add_version_option(app, app.get_name());
}

}  // namespace ringside
