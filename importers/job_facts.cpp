#include "importers/job_facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "config/toml.hpp"
#include "measure/data.hpp"
#include "measure/launch/hosts.hpp"
#include "measure/logs/debug_lines.hpp"
#include "measure/logs/shell.hpp"

namespace ringside {
namespace {

using Command = std::vector<std::string>;

template <class Value>
void offer(std::optional<Sourced<Value>>& fact, const std::optional<Value>& value, const std::string& source) {
  if (!fact && value) fact = {*value, source};
}

/// A scenario says what should be, so a setting that may be the fault stays out of it.
void add_variables(const Variables& variables, const std::string& source, JobFacts& job, ImportNotes& notes) {
  for (const auto& [name, value] : variables) {
    const bool only_reports = name.starts_with("NCCL_DEBUG") || name == "NCCL_VERSION" || name == "NCCL_TOPO_DUMP_FILE";
    if (can_limit_hardware(name) || (name == "NCCL_NVLS_ENABLE" && value == "0")) {
      const std::string note = fmt::format(
          "{}={} is left out, since it can take hardware away. If it is intended, add it to [job.env].", name, value);
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    } else if (name.starts_with("OMPI_MCA_coll") || (name.starts_with("NCCL_") && !only_reports)) {
      job.keys.push_back({"env." + name, {toml_string(value), source}});
    }
  }
}

/// A launcher's line, with what a batch script sets before it.
struct PastedLaunch {
  Command launcher;
  Command benchmark;
  Command batch_options{"srun"};
  Variables env;
  Place place;
};

void record_words(std::span<const std::string> words, Variables& env, ImportNotes& notes) {
  for (std::string_view word : words) {
    const bool is_list = word.starts_with("--export=") || word.starts_with("ALL,");
    if (word.starts_with("--export=")) word.remove_prefix(word.find('=') + 1);
    std::string list{word};
    for (std::size_t at = list.find(",NCCL_"); is_list && at != std::string::npos; at = list.find(",NCCL_", at))
      list[at] = ';';
    for (const auto& [name, value] : parse_variables(list)) {
      if (!contains(value, "$")) env[name] = value;
      if (contains(value, "$"))
        notes.push_back(fmt::format("{} is left out, since the shell had yet to expand its value.", name));
    }
  }
}

std::optional<PastedLaunch> find_launch(const SourceText& source, ImportNotes& notes) {
  PastedLaunch found;
  for (const auto& [text, place] : source.lines) {
    if (!contains(text, "run") && !contains(text, "mpiexec") && !contains(text, "export ") &&
        !contains(text, "#SBATCH") && !contains(text, "_perf"))
      continue;
    std::string spaced = text;
    std::ranges::replace(spaced, '\t', ' ');
    const Command words = shell_words(spaced);
    if (words.empty()) continue;
    if (words.front() == "#SBATCH")
      found.batch_options.insert(found.batch_options.end(), words.begin() + 1, words.end());
    if (words.front().starts_with('#')) continue;
    const auto program = std::ranges::find_if(words, is_benchmark);
    const auto launcher = std::find_if(words.begin(), program, is_launcher);
    const auto first = std::min(launcher, program);
    const bool launches = first != words.end() && first + 1 != words.end() &&
                          (first[1].starts_with('-') || (launcher != program && program != words.end()));
    if (launches || words.front() == "export") record_words({words.begin(), program}, found.env, notes);
    if (!launches) continue;
    found.launcher.assign(launcher, program);
    found.benchmark.assign(program, words.end());
    found.place = place;
    return found;
  }
  return std::nullopt;
}

/// Returns the ranks of one process.
int read_benchmark(const PastedLaunch& pasted, const std::string& source, JobFacts& job, ImportNotes& notes) {
  if (pasted.benchmark.empty()) return 1;
  const std::string program = pasted.benchmark.front().substr(pasted.benchmark.front().rfind('/') + 1);
  const auto add = [&](const std::string& key, const std::string& value) {
    job.keys.push_back({key, {value, source}});
  };
  if (!contains(program, "_perf")) {
    add("backend", "mpi");
    return 1;
  }
  add("collectives",
      "[" + toml_string(collective_names[parse_collective(program.substr(0, program.find("_perf")), pasted.place)]) +
          "]");
  const auto given = [&](std::initializer_list<std::string_view> names) {
    auto value = option_of(pasted.benchmark, names);
    if (!value || !contains(*value, "$")) return value;
    notes.push_back(
        fmt::format("{} {} is left at its default, since the shell had yet to expand it.", *names.begin(), *value));
    return std::optional<std::string>{};
  };
  // The defaults are those of nccl-tests.
  const std::string factor = given({"-f", "--stepfactor"}).value_or("1");
  add("sizes", fmt::format("{{min = {}, max = {}, {}}}", toml_string(given({"-b", "--minbytes"}).value_or("32M")),
                           toml_string(given({"-e", "--maxbytes"}).value_or("32M")),
                           factor == "1" ? "step = " + toml_string(given({"-i", "--stepbytes"}).value_or("1M"))
                                         : "factor = " + toml_string(factor)));
  for (const auto& [key, value] : {std::pair{"datatype", given({"-d", "--datatype"})}, {"op", given({"-o", "--op"})}}) {
    if (value && *value != "all") add(key, toml_string(*value));
  }
  const int gpus = to_count(given({"-g", "--ngpus"}).value_or("1"), most_ranks_in_process).value_or(1);
  if (gpus > 1) add("gpus_per_thread", std::to_string(gpus));
  return gpus * to_count(given({"-t", "--nthreads"}).value_or("1"), most_ranks_in_process).value_or(1);
}

HostList hosts_named(const Command& words, const Place& place, ImportNotes& notes) {
  if (const auto file = option_of(words, {"--hostfile", "-hostfile", "--machinefile", "-machinefile"})) {
    notes.push_back(
        fmt::format("The hosts in {} are not read; give their names with --set 'cluster.hosts=a[01-04]'.", *file));
  }
  const auto list = option_of(words, {"-H", "-host", "--host", "-hosts", "--hosts", "-w", "--nodelist"});
  return list && list->find_first_of("$@/") == std::string::npos ? parse_hosts(*list, place) : HostList{};
}

std::optional<NetworkKind> network_in(const Observation& run) {
  const std::string said = lower_case(fmt::format("{}", fmt::join(run.transports, " ")));
  if (contains(said, "network ib") || contains(said, "net/ib")) return NetworkKind::ib;
  if (!shows_sockets(run)) return std::nullopt;
  // Only a cluster that has RDMA needs it turned off.
  const bool has_rdma =
      run.stack.contains("nics") || run.env.contains("NCCL_IB_DISABLE") || run.env.contains("NCCL_NET");
  return has_rdma ? NetworkKind::ib : NetworkKind::tcp;
}

std::string sizes_of(const Observation& run) {
  std::set<std::int64_t> sizes;
  for (const Point& point : run.points) sizes.insert(whole_bytes(point.size));
  sizes.erase(0);
  const bool doubles = sizes.size() > 2 && std::ranges::adjacent_find(sizes, [](auto size, auto next) {
                                             return next != 2 * size;
                                           }) == sizes.end();
  if (doubles) return fmt::format("{{min = {}, max = {}, factor = 2}}", *sizes.begin(), *sizes.rbegin());
  return sizes.empty() ? "" : fmt::format("[{}]", fmt::join(sizes, ", "));
}

void read_run(const Observation& run, const std::string& source, JobFacts& job, ImportNotes& notes) {
  const auto add = [&](const std::string& key, const std::string& value) {
    if (!value.empty()) job.keys.push_back({key, {value, source}});
  };
  read_hardware(run, source, job);
  if (!job.hosts && std::ssize(run.hosts) >= run.nodes.value_or(most_ranks) &&
      std::ranges::all_of(run.hosts, is_plain_name))
    job.hosts = {run.hosts, source};
  if (run.collective) add("collectives", "[" + toml_string(collective_names[*run.collective]) + "]");
  if (run.gpus_per_thread > 1) add("gpus_per_thread", std::to_string(run.gpus_per_thread.value_or(1)));
  if (!run.sizes_per_rank) add("sizes", sizes_of(run));
  add("nccl", run.nccl);
  add_variables(run.env, source, job, notes);
}

}  // namespace

void read_hardware(const Observation& run, const std::string& source, JobFacts& job) {
  if (!job.gpu && !run.gpu.empty()) job.gpu = {run.gpu, source};
  offer(job.nodes, run.groups > 1 && !run.hosts.empty() ? static_cast<int>(run.hosts.size()) : run.nodes, source);
  offer(job.ranks, run.ranks ? std::optional{*run.ranks * run.groups} : std::nullopt, source);
  offer(job.network, network_in(run), source);
  // NCCL lists only the NICs that NCCL_IB_HCA leaves it.
  if (const auto nics = run.stack.find("nics"); nics != run.stack.end() && !run.env.contains("NCCL_IB_HCA"))
    offer(job.nics, to_count(nics->second, most_ranks), source);
  if (run.backend == Backend::mpi) job.keys.push_back({"backend", {"mpi", source}});
}

bool read_launch_command(const SourceText& source, JobFacts& job, ImportNotes& notes) {
  const std::optional<PastedLaunch> pasted = find_launch(source, notes);
  if (!pasted) return false;
  const bool is_srun = !pasted->launcher.empty() && pasted->launcher.front().ends_with("srun");
  Command words = is_srun ? pasted->batch_options : Command{};
  words.insert(words.end(), pasted->launcher.begin() + (is_srun ? 1 : 0), pasted->launcher.end());
  Launch launch{.env = pasted->env};
  Launch batch;
  if (!words.empty()) read_launcher(words, launch);
  read_launcher(pasted->batch_options, batch);
  const HostList hosts = hosts_named(words, pasted->place, notes);
  const int in_process = read_benchmark(*pasted, source.name, job, notes);

  if (!job.hosts && !hosts.names.empty()) job.hosts = {hosts.names, source.name};
  if (!hosts.names.empty())
    launch.nodes = std::min(static_cast<int>(hosts.names.size()), launch.processes.value_or(most_hosts));
  if (!launch.nodes) launch.nodes = words.empty() ? 1 : batch.nodes;
  if (!launch.processes && launch.nodes) {
    const auto each =
        to_count(option_of(words, {"--ntasks-per-node", "-ppn", "--ppn", "-npernode", "--npernode"}).value_or(""),
                 most_ranks_in_process);
    launch.processes = batch.processes.value_or(*launch.nodes * each.value_or(hosts.slots.value_or(1)));
  }
  offer(job.nodes, launch.nodes, source.name);
  if (!job.ranks && launch.processes && *launch.processes <= most_ranks / in_process)
    job.ranks = {*launch.processes * in_process, source.name};
  add_variables(launch.env, source.name, job, notes);
  return true;
}

bool read_log(const SourceText& source, JobFacts& job, ImportNotes& notes) {
  std::istringstream stream{source.text};
  Warnings unheard;
  Data data;
  try {
    data = read_data(std::array{std::string{"-"}}, {}, stream, unheard);
  } catch (const InputError&) {
    return false;
  }
  const Observation& largest = *std::ranges::max_element(
      data.runs, {}, [](const Observation& run) { return std::pair{run.ranks, run.status == Status::ok}; });
  if (data.runs.size() > 1) {
    notes.push_back(
        fmt::format("{}: the job is the first of the largest among its {} runs.", source.name, data.runs.size()));
  }
  read_run(largest, source.name, job, notes);
  return true;
}

}  // namespace ringside
