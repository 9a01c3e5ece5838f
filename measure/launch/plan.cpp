#include "measure/launch/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "core/open_mpi.hpp"

namespace ringside {
namespace {

using CommandWords = std::vector<std::string>;

constexpr std::size_t most_launches = 100'000;
/// In seconds. The quick plan's three sweeps, with their start-up, should take under a minute.
constexpr std::string_view quick_sweep_time = "8";

/// A plan's default sizes and time limit. All are judgements that trade coverage against time; MPI's sizes are smaller
/// because its buffers are in host memory by default.
CommandWords default_arguments(Plan plan, Backend backend) {
  const bool mpi = backend == Backend::mpi;
  switch (plan) {
    case Plan::quick:
      return {"-b", "8", "-e", mpi ? "8M" : "512M", "-f", "4", "--time-limit", std::string{quick_sweep_time}};
    // Only sizes that are bound by bandwidth.
    case Plan::pairs: return {"-b", mpi ? "4M" : "256M", "-e", mpi ? "16M" : "1G", "-f", "2", "--time-limit", "20"};
    case Plan::calibration: return {"-b", "8", "-e", mpi ? "16M" : "8G", "-f", "2", "--time-limit", "60"};
    default: return {"-b", "8", "-e", mpi ? "16M" : "8G", "-f", "2"};
  }
}

/// The plan's arguments, less those that the user's replace or contradict, and then the user's.
CommandWords arguments_of(const Request& request) {
  const CommandWords& given = request.arguments;
  const auto size_given = [&](const char* option) -> std::optional<Bytes> {
    const auto at = std::ranges::find(given.rbegin(), given.rend(), option);
    return at == given.rend() || at == given.rbegin() ? std::nullopt : std::optional{parse_size(*(at - 1), {option})};
  };
  const auto has = [&](const std::string& option) { return std::ranges::count(given, option) > 0; };
  const CommandWords usual = default_arguments(request.plan, request.backend);
  CommandWords words;
  for (std::size_t index = 0; index < usual.size(); index += 2) {
    const std::string& option = usual[index];
    std::string value = usual[index + 1];
    const bool is_range = option.size() == 2;
    if (has(option) || (is_range && has("--sizes")) || (option == "-f" && has("-i"))) continue;
    const auto other_end = is_range && option != "-f" ? size_given(option == "-b" ? "-e" : "-b") : std::nullopt;
    if (other_end && (option == "-b") == (*other_end < parse_size(value, {})))
      value = std::to_string(whole_bytes(*other_end));
    words.insert(words.end(), {option, value});
  }
  words.insert(words.end(), given.begin(), given.end());
  return words;
}

class Planner {
 public:
  explicit Planner(const Request& request) : request_{request}, arguments_{arguments_of(request)} {}

  [[nodiscard]] std::vector<Round> rounds() && {
    switch (request_.plan) {
      case Plan::quick: add_each({"all_reduce", "all_gather", "alltoall"}, request_.placement); break;
      case Plan::calibration: add_calibration(); break;
      case Plan::pairs: add_pairs(); break;
      default: add_each({"all_reduce"}, request_.placement);
    }
    // No test has this algorithm: let the worker's parser throw the error that explains it.
    if (!request_.algorithm.empty() && !forced_any_)
      std::ignore = parsed({"--collective", rounds_.back().back().benchmark.test(), "--algorithm", request_.algorithm});
    return std::move(rounds_);
  }

 private:
  [[nodiscard]] Benchmark parsed(const CommandWords& arguments) const {
    std::ostringstream help;
    return parse_benchmark(request_.backend, arguments, help).value_or(Benchmark{});
  }

  [[nodiscard]] bool can_force(std::string_view test) const {
    return request_.backend == Backend::mpi && std::ranges::any_of(tuned_algorithms, [&](const TunedAlgorithm& each) {
             return collective_names[each.collective] == test &&
                    normalized_name(each.algorithm) == normalized_name(request_.algorithm);
           });
  }

  Test test_of(const std::string& name, Placement placement) {
    CommandWords arguments{"--collective", name};
    arguments.insert(arguments.end(), arguments_.begin(), arguments_.end());
    if (can_force(name)) {
      arguments.insert(arguments.end(), {"--algorithm", request_.algorithm});
      forced_any_ = true;
    }
    Benchmark benchmark = parsed(arguments);
    return {std::move(placement), std::move(arguments), std::move(benchmark), request_.env};
  }

  [[nodiscard]] CommandWords tests_or(const CommandWords& usual) const {
    return request_.tests.empty() ? usual : request_.tests;
  }

  void add_each(const CommandWords& usual, const Placement& placement) {
    for (const std::string& name : tests_or(usual)) rounds_.push_back({test_of(name, placement)});
  }

  /// One node shows the host's costs, two the network's, and more how they grow.
  void add_calibration() {
    const Placement& all = request_.placement;
    const int nodes = all.nodes.value_or(1);
    const Test overhead = test_of(std::string{overhead_test}, all.first_nodes(1));
    const bool several_in_process = overhead.benchmark.gpus_per_thread != 1 || overhead.benchmark.threads > 1;
    if (all.processes == 1 && !several_in_process)
      throw InputError{{"--plan calibration"}, "one rank measures no link; give --np or --hosts"};
    rounds_.push_back({overhead});
    for (const int count : std::set{1, std::min(2, nodes), std::min(4, nodes), nodes}) {
      const Placement some = all.first_nodes(count);
      if (some.processes == 1 && !several_in_process) continue;
      CommandWords tests{"all_reduce", "all_gather", "alltoall"};
      if (count <= 2) tests.insert(tests.end(), {"reduce_scatter", "broadcast", "sendrecv"});
      add_each(tests, some);
    }
  }

  /// An all-reduce on two nodes would use a tree, which leaves the NICs half idle. All-to-all loads each both ways.
  void add_pairs() {
    const std::vector<std::string>& hosts = request_.placement.hosts;
    const int count = static_cast<int>(hosts.size());
    if (count < 2) throw InputError{{"--plan pairs"}, "needs two hosts or more; name them with --hosts"};
    const int rounds = std::min(request_.pair_rounds, count - 1 + count % 2);
    check_launches(static_cast<std::size_t>(rounds) * (count / 2));
    for (const std::string& name : tests_or({"alltoall"})) {
      Test test = test_of(name, request_.placement.first_nodes(2));
      // Hosts of one NVLink domain would not use the network at all.
      if (request_.backend == Backend::nccl) test.env.try_emplace("NCCL_MNNVL_ENABLE", "0");
      for (int round = 0; round < rounds; ++round) {
        rounds_.emplace_back();
        for (const auto& [first, second] : pairs_of_round(count, round)) {
          if (std::ssize(rounds_.back()) == request_.max_parallel_launches) rounds_.emplace_back();
          test.placement.hosts = {hosts[first], hosts[second]};
          rounds_.back().push_back(test);
        }
      }
    }
  }

  void check_launches(std::size_t launches) const {
    if (launches * request_.repeats > most_launches)
      throw InputError{{}, fmt::format("the plan has over {} launches; lower --rounds or --repeat", most_launches)};
  }

  const Request& request_;
  CommandWords arguments_;
  std::vector<Round> rounds_;
  bool forced_any_ = false;
};

}  // namespace

Placement Placement::first_nodes(int count) const {
  if (!nodes) return *this;
  Placement fewer{per_node() * count, count};
  if (!hosts.empty()) fewer.hosts.assign(hosts.begin(), hosts.begin() + count);
  return fewer;
}

std::string Test::label() const {
  std::string text =
      fmt::format("{}, {} process{}", benchmark.test(), placement.processes, placement.processes == 1 ? "" : "es");
  if (!placement.hosts.empty()) return text + " on " + abridged(placement.hosts, 2);
  return placement.nodes > 1 ? text + " on " + counted(placement.nodes.value_or(1), "node") : text;
}

std::vector<std::pair<int, int>> pairs_of_round(int hosts, int round) {
  // The circle method: one host stays fixed and the others rotate. With an odd number of hosts, one sits out.
  const int turning = hosts - 1 + hosts % 2;
  std::vector<std::pair<int, int>> pairs;
  if (turning < hosts) pairs.emplace_back(round, turning);
  for (int step = 1; 2 * step < turning; ++step)
    pairs.emplace_back(std::minmax({(round + step) % turning, (round + turning - step) % turning}));
  return pairs;
}

std::vector<Round> make_plan(const Request& request) {
  const std::vector<Round> once = Planner{request}.rounds();
  // Repeats of a test lie apart, so that a passing disturbance does not hit them all.
  std::vector<Round> rounds;
  for (int repeat = 0; repeat < request.repeats; ++repeat) rounds.insert(rounds.end(), once.begin(), once.end());
  return rounds;
}

}  // namespace ringside
