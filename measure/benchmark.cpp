#include "measure/benchmark.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/command_line.hpp"
#include "core/given.hpp"
#include "core/open_mpi.hpp"
#include "measure/logs/shell.hpp"
#include "measure/observation.hpp"

namespace ringside {
namespace {

constexpr int most_calls = 100'000'000;
constexpr int most_repeats = 10'000;
constexpr int most_shifted_elements = 1 << 20;

/// The options that mean something only together with others, as they were typed.
struct Spellings {
  std::string collective = "all_reduce";
  std::string min = "32M";
  std::string max = "32M";
  std::string step = "1M";
  int factor = 1;
  std::string sizes;
  std::string datatype = "float";
  std::string reduction = "sum";
  std::string root = "0";
  std::string gpus = "1";
  std::string buffers;
  std::string cta_policy;
  std::string timeout;
  std::string time_limit;
};

int whole_number(const std::string& text, const std::string& option, int least, int most) {
  return TextValue{text, {{option + " " + text}, "the value"}}.integer(least, most);
}

template <class Value>
void add_number(CLI::App& app, const std::string& names, Value& value, int least, int most, const std::string& help) {
  const std::string option{split(names, ",").front()};
  app.add_option(names)
      ->description(fmt::format("{} [{}]", help, static_cast<int>(value)))
      ->type_name("N")
      ->each([=, &value](const std::string& text) { value = Value(whole_number(text, option, least, most)); });
}

void add_text(CLI::App& app, const std::string& names, std::string& value, const char* type, const std::string& help) {
  app.add_option(names, value, value.empty() ? help : fmt::format("{} [{}]", help, value))->type_name(type);
}

void add_options(CLI::App& app, Benchmark& benchmark, Spellings& typed) {
  add_text(app, "--collective", typed.collective, "NAME", "A collective of nccl-tests, or 'overhead'");
  add_text(app, "--output,-J,--output_file", benchmark.output, "FILE",
           "Also save each point, as it is measured, in this JSON file");
  add_text(app, "-b,--minbytes", typed.min, "SIZE", "The first size");
  add_text(app, "-e,--maxbytes", typed.max, "SIZE", "The last size");
  add_text(app, "-i,--stepbytes", typed.step, "SIZE", "The step between sizes");
  add_number(app, "-f,--stepfactor", typed.factor, 1, largest_sweep_factor,
             "The factor between sizes; above 1 it replaces -i");
  add_text(app, "--sizes", typed.sizes, "SIZE,...", "A list of sizes instead of a range");
  add_text(app, "-d,--datatype", typed.datatype, "TYPE", "float, half, bfloat16, int8, ... or all");
  add_text(app, "-o,--op", typed.reduction, "OP", "sum, prod, max, min, avg, mulsum or all");
  add_text(app, "-r,--root", typed.root, "RANK", "The root; -1 or all for each in turn");
  add_number(app, "-n,--iters", benchmark.iterations, 1, most_calls, "Timed iterations in a batch");
  add_number(app, "-w,--warmup_iters", benchmark.warmups, 0, most_calls, "Untimed iterations before them");
  add_number(app, "--batches", benchmark.batches, 1, most_repeats, "Batches of each size");
  add_number(app, "-N,--run_cycles", benchmark.cycles, 1, most_repeats, "Repeats of the sweep");
  add_number(app, "-c,--check", benchmark.checks, 0, most_repeats, "Untimed runs that validate the result");
  add_number(app, "-a,--average", benchmark.average, 0, 3, "The time shown: 0 rank 0's, 1 mean, 2 least, 3 most");
  add_number(app, "-z,--blocking", benchmark.blocking, 0, 3,
             "After each call: 1 wait and barrier, 2 wait, 3 wait and an untimed barrier");
  add_text(app, "-T,--timeout", typed.timeout, "TIME",
           fmt::format("Give up after so long without progress; 0 never [{}]",
                       benchmark.timeout.value_or(Seconds{}).value()));
  add_text(app, "--time-limit", typed.time_limit, "TIME", "Cut iterations, then the largest sizes, to end in time");
  add_number(app, "-u,--unalign", benchmark.unaligned_elements, 0, most_shifted_elements,
             "Shift both buffers by so many elements");
  add_number(app, "-S,--report_timestamps", benchmark.shows_timestamps, 0, 1, "1 ends each row with the time of day");
  add_text(app, "--algorithm", benchmark.algorithm, "NAME",
           "MPI: force ring, recursive_doubling, binomial, halving_doubling or direct");
  add_text(app, "--buffers", typed.buffers, "WHERE", "MPI: host, or device if the library is CUDA-aware");
  app.add_flag("--records", benchmark.records, "Print records for 'predict-cli measure' instead of the table");
}

void add_nccl_options(CLI::App& app, Benchmark& benchmark, Spellings& typed) {
  add_number(app, "-t,--nthreads", benchmark.threads, 1, most_ranks_in_process, "NCCL: threads in a process");
  add_text(app, "-g,--ngpus", typed.gpus, "N", "NCCL: GPUs of a thread, or all");
  add_number(app, "-m,--agg_iters", benchmark.aggregated, 1, most_repeats, "NCCL: calls grouped in an iteration");
  add_number(app, "-p,--parallel_init", benchmark.parallel_init, 0, 1, "NCCL: 1 lets each thread join by itself");
  add_number(app, "-G,--cudagraph", benchmark.graph_launches, 0, most_repeats,
             "NCCL: capture a batch as a CUDA graph, and launch it so often");
  add_number(app, "-R,--local_register", benchmark.registration, 0, 2,
             "NCCL: 1 registers the buffers, 2 makes them symmetric windows");
  add_text(app, "-x,--cta_policy", typed.cta_policy, "N", "NCCL: 0 the default, 1 efficiency, 2 copy engines");
  add_number(app, "-y,--stream_null", benchmark.default_stream, 0, 1, "NCCL: 1 uses CUDA's default stream");
  add_number(app, "-C,--report_cputime", benchmark.shows_enqueue_time, 0, 1,
             "NCCL: 1 shows the time to queue a call as the table's time");
  add_number(app, "-M,--memory", benchmark.shows_memory, 0, 1, "NCCL: 1 notes the GPU memory in use");
  add_number(app, "-I,--per_iter_timing", benchmark.times_iterations, 0, 1,
             "NCCL: 1 adds statistics of single iterations to the table");
  add_number(app, "-K,--per_iter_skip", benchmark.skipped_iterations, 0, most_calls,
             "NCCL: the first iterations of a batch that -I leaves out");
  add_number(app, "-D,--device_implementation", benchmark.device_implementation, 0, most_repeats,
             "nccl-tests only: one of its own kernels");
  add_number(app, "-V,--device_cta_count", benchmark.device_ctas, 1, most_repeats,
             "nccl-tests only: the blocks of that kernel");
}

void read_sizes(const Spellings& typed, Benchmark& benchmark) {
  const Origin sweep{{}, "the sweep"};
  if (!typed.sizes.empty()) {
    std::vector<Bytes> sizes;
    for (const std::string_view size : split(typed.sizes, ",")) sizes.push_back(parse_size(size, {"--sizes"}));
    benchmark.sweep = sweep_of_list({sizes, sweep});
    return;
  }
  const auto size = [&](const std::string& option, const std::string& text) {
    const Place place{option + " " + text};
    return Given{parse_size(text, place), {place, sweep.name}};
  };
  SweepRange range{sweep, size("-b", typed.min), size("-e", typed.max).value};
  if (typed.factor > 1) {
    benchmark.factor = range.factor = typed.factor;
  } else {
    benchmark.step = range.step.emplace(size("-i", typed.step)).value;
  }
  benchmark.sweep = sweep_over(range);
}

bool mpi_reduces(Datatype type) {
  return element_size(type) >= bytes(4) || type == Datatype::int8 || type == Datatype::uint8;
}

void read_arithmetic(const Spellings& typed, Benchmark& benchmark) {
  const bool reducing = benchmark.collective && reduces(*benchmark.collective);
  const bool by_mpi = reducing && benchmark.backend == Backend::mpi;
  const auto all_types = datatype_names.values();
  benchmark.datatypes = typed.datatype == "all" ? std::vector(all_types.begin(), all_types.end())
                                                : std::vector{parse_datatype(typed.datatype, {"-d"})};
  std::erase_if(benchmark.datatypes, [=](Datatype type) { return by_mpi && !mpi_reduces(type); });
  if (benchmark.datatypes.empty())
    throw InputError{{"-d " + typed.datatype}, "MPI cannot reduce this type; use float, double or an integer type"};

  const auto all_ops = reduction_names.values();
  benchmark.reductions = typed.reduction == "all" ? std::vector(all_ops.begin(), all_ops.end())
                                                  : std::vector{reduction_names.parse(typed.reduction, {"-o"})};
  std::erase_if(benchmark.reductions, [=](Reduction op) { return by_mpi && op >= Reduction::avg; });
  if (benchmark.reductions.empty())
    throw InputError{{"-o " + typed.reduction}, "MPI has no such reduction; use sum, prod, max or min"};
  if (!reducing) benchmark.reductions = {Reduction::sum};
}

void settle_algorithm(Benchmark& benchmark) {
  std::vector<std::string_view> known;
  for (const TunedAlgorithm& tuned : tuned_algorithms) {
    if (tuned.collective != benchmark.collective || std::ranges::count(known, tuned.algorithm) > 0) continue;
    if (normalized_name(tuned.algorithm) == normalized_name(benchmark.algorithm)) {
      benchmark.algorithm = tuned.algorithm;
      return;
    }
    known.push_back(tuned.algorithm);
  }
  throw InputError{
      {"--algorithm " + benchmark.algorithm},
      known.empty() ? fmt::format("{} has no choice of algorithm; leave the option out", benchmark.test())
                    : fmt::format("cannot be forced for {}; use one of: {}", benchmark.test(), fmt::join(known, ", "))};
}

void check_for_mpi(Benchmark& benchmark) {
  const auto refuse_if = [](bool given, const char* option, std::string_view reason) {
    if (given) throw InputError{{option}, fmt::format("cannot apply to MPI, {}; leave it out", reason)};
  };
  refuse_if(benchmark.threads > 1, "-t", "where each process is one rank");
  refuse_if(benchmark.gpus_per_thread != 1, "-g", "where each process is one rank");
  refuse_if(benchmark.parallel_init, "-p", "which has no threads to start");
  refuse_if(benchmark.aggregated > 1, "-m", "which cannot group calls");
  refuse_if(benchmark.graph_launches > 0, "-G", "whose calls a CUDA graph cannot capture");
  refuse_if(benchmark.registration != Registration::none, "-R", "which registers buffers by itself");
  refuse_if(benchmark.cta_policy.has_value(), "-x", "which has no CTA policy");
  refuse_if(benchmark.default_stream, "-y", "which has no streams");
  refuse_if(benchmark.shows_enqueue_time, "-C", "which does not queue calls");
  refuse_if(benchmark.shows_memory, "-M", "which does not tell its memory");
  refuse_if(benchmark.times_iterations, "-I", "which has no CUDA events");
  refuse_if(benchmark.device_implementation > 0, "-D", "which runs no kernel");
  if (!benchmark.algorithm.empty()) settle_algorithm(benchmark);
}

void check_for_nccl(const Benchmark& benchmark) {
  if (!benchmark.algorithm.empty()) throw InputError{{"--algorithm"}, "is for MPI; set NCCL_ALGO instead"};
  if (!benchmark.device_buffers) throw InputError{{"--buffers host"}, "NCCL works on GPU memory; leave it out"};
  if (benchmark.graph_launches > 0 && benchmark.blocking != Blocking::nothing)
    throw InputError{{"-z"}, "a CUDA graph cannot wait between its calls; drop -z or -G"};
  if (benchmark.graph_launches > 0 && (benchmark.default_stream || benchmark.times_iterations)) {
    throw InputError{{"-G"},
                     "a CUDA graph cannot capture the default stream or time single iterations; drop -G, or -y and -I"};
  }
}

void finish(const Spellings& typed, Benchmark& benchmark) {
  if (normalized_name(typed.collective) != overhead_test)
    benchmark.collective = parse_collective(typed.collective, {"--collective"});
  read_sizes(typed, benchmark);
  read_arithmetic(typed, benchmark);
  benchmark.root = typed.root == "all" || typed.root == "-1"
                       ? std::nullopt
                       : std::optional{whole_number(typed.root, "-r", 0, most_ranks)};
  benchmark.gpus_per_thread =
      typed.gpus == "all" ? std::nullopt : std::optional{whole_number(typed.gpus, "-g", 1, most_ranks_in_process)};
  if (!typed.cta_policy.empty()) benchmark.cta_policy = whole_number(typed.cta_policy, "-x", 0, 2);
  constexpr Names<bool, 2> buffer_names{"place for buffers", {"host", "device"}};
  benchmark.device_buffers =
      typed.buffers.empty() ? benchmark.backend == Backend::nccl : buffer_names.parse(typed.buffers, {"--buffers"});
  if (!typed.timeout.empty())
    benchmark.timeout = typed.timeout == "0" ? std::nullopt : std::optional{parse_time_limit(typed.timeout, {"-T"})};
  if (!typed.time_limit.empty()) benchmark.time_limit = parse_time_limit(typed.time_limit, {"--time-limit"});
  if (benchmark.backend == Backend::mpi) {
    check_for_mpi(benchmark);
  } else {
    check_for_nccl(benchmark);
  }
}

}  // namespace

std::string Benchmark::test() const { return std::string{collective ? collective_names[*collective] : overhead_test}; }

Variables Benchmark::test_options() const {
  return test_options_of(static_cast<int>(registration), cta_policy.value_or(0), device_implementation,
                         unaligned_elements);
}

std::optional<Benchmark> parse_benchmark(Backend backend, std::vector<std::string> words, std::ostream& out) {
  const std::string program{worker_names[backend]};
  CLI::App app{fmt::format("Measures a collective of {} as nccl-tests does, and validates its result.",
                           backend == Backend::mpi ? "MPI" : "NCCL"),
               program};
  app.allow_extras()->option_defaults()->take_last();
  app.footer(
      fmt::format("Example: mpirun -np 8 {} --collective all_reduce -b 1M -e 1G -f 2 --output run.json", program));
  Benchmark benchmark{.backend = backend};
  Spellings typed;
  add_options(app, benchmark, typed);
  add_nccl_options(app, benchmark, typed);
  add_version_option(app, program);
  if (!parse_words(app, std::move(words), program, out)) return std::nullopt;
  if (!app.remaining().empty())
    throw InputError{{}, fmt::format("unexpected argument '{}'; see '{} --help'", app.remaining().front(), program)};
  finish(typed, benchmark);
  return benchmark;
}

Seconds parse_time_limit(std::string_view text, const Place& place) {
  constexpr auto units =
      std::to_array<std::pair<std::string_view, double>>({{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
  double number = 0;
  const char* const end = std::to_address(text.end());
  const std::string_view unit = trimmed({std::from_chars(std::to_address(text.begin()), end, number).ptr, end});
  for (const auto& [name, seconds] : units) {
    if (name == unit && is_plausible(Seconds{number * seconds})) return Seconds{number * seconds};
  }
  throw InputError{place, fmt::format("'{}' is no time limit; write one such as 90, 90s, 10m or 1h", text)};
}

}  // namespace ringside
