#include "measure/launch/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "core/hashing.hpp"
#include "core/name_ranges.hpp"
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
    // Contracts name the peak. Calls of this size are long, so a few are enough.
    case Plan::accept:
      return {"-b", mpi ? "4M" : "1G", "-e", mpi ? "16M" : "4G", "-f", "2", "-n", "5", "--time-limit", "30"};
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
    const bool is_range = option == "-b" || option == "-e" || option == "-f";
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
      case Plan::accept: add_acceptance(); break;
      default: add_each({"all_reduce"}, request_.placement);
    }
    // No test has this algorithm: let the worker's parser throw the error that explains it.
    if (!request_.algorithm.empty() && !forced_any_)
      std::ignore = parsed({"--collective", rounds_.back().back().benchmark.test(), "--algorithm", request_.algorithm});
    return std::move(*this).repeated();
  }

  [[nodiscard]] std::vector<Round> stage(AcceptanceStage stage, std::span<const std::string> hosts) && {
    add_stage(stage, hosts);
    return std::move(*this).repeated();
  }

  [[nodiscard]] std::vector<Round> packed(std::span<const PlacedTest> tests) && {
    add_packed(tests);
    return std::move(rounds_);
  }

 private:
  /// Repeats of a test lie apart, so that a passing disturbance does not hit them all.
  [[nodiscard]] std::vector<Round> repeated() && {
    check_launches(launches_in(rounds_));
    std::vector<Round> rounds;
    for (int repeat = 0; repeat < request_.repeats; ++repeat)
      rounds.insert(rounds.end(), rounds_.begin(), rounds_.end());
    return rounds;
  }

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
    const Benchmark benchmark = parsed(arguments);
    const Tool tool = benchmark.collective ? request_.tools.tool : Tool::worker;
    if (tool != Tool::worker)
      arguments = arguments_for(tool, benchmark, placement.processes, arguments, request_.arguments);
    return {std::move(placement), tool,      request_.tools.program_for(name),
            std::move(arguments), benchmark, request_.env};
  }

  /// Parsing a test's arguments takes far longer than copying them, and a fleet has thousands of tests.
  Test test_on(const PlacedTest& wanted) {
    const int nodes = static_cast<int>(wanted.hosts.size());
    // OSU refuses to run one process.
    const int processes = std::max(request_.placement.per_node() * nodes, request_.tools.tool == Tool::osu ? 2 : 1);
    const auto [entry, is_new] = patterns_.try_emplace({wanted.test, nodes});
    if (is_new) entry->second = test_of(wanted.test, {processes, nodes});
    Test test = entry->second;
    test.placement.hosts = wanted.hosts;
    // Hosts of one NVLink domain would not use the network at all.
    if (request_.backend == Backend::nccl && nodes == 2) test.env.try_emplace("NCCL_MNNVL_ENABLE", "0");
    return test;
  }

  /// Each goes into the first of the new rounds in which its hosts have no test yet, and that has room.
  void add_packed(std::span<const PlacedTest> tests) {
    std::size_t first_with_room = rounds_.size();
    std::map<std::string_view, std::size_t> free_from;
    for (const PlacedTest& wanted : tests) {
      const auto is_full = [&](std::size_t round) {
        return round < rounds_.size() && std::ssize(rounds_[round]) == request_.max_parallel_launches;
      };
      while (is_full(first_with_room)) ++first_with_room;
      std::size_t round = first_with_room;
      for (const std::string& host : wanted.hosts) round = std::max(round, free_from[host]);
      while (is_full(round)) ++round;
      for (const std::string& host : wanted.hosts) free_from[host] = round + 1;
      rounds_.resize(std::max(rounds_.size(), round + 1));
      rounds_[round].push_back(test_on(wanted));
    }
  }

  /// Of a plan's own tests, those that the tool lacks are left out, unless it lacks them all.
  [[nodiscard]] CommandWords tests_or(const CommandWords& usual) const {
    if (!request_.tests.empty()) return request_.tests;
    CommandWords tests;
    std::ranges::copy_if(usual, std::back_inserter(tests),
                         [&](const std::string& name) { return request_.tools.has(name); });
    return tests.empty() ? usual : tests;
  }

  void add_each(const CommandWords& usual, const Placement& placement) {
    for (const std::string& name : tests_or(usual)) rounds_.push_back({test_of(name, placement)});
  }

  /// One node shows the host's costs, two the network's, and more how they grow.
  void add_calibration() {
    const Placement& all = request_.placement;
    const int nodes = all.nodes.value_or(1);
    const Benchmark asked = parsed(arguments_);
    const bool several_in_process = asked.gpus_per_thread != 1 || asked.threads > 1;
    if (all.processes == 1 && !several_in_process)
      throw InputError{{"--plan calibration"}, "one rank measures no link; give --np or --hosts"};
    if (request_.tools.has(overhead_test)) rounds_.push_back({test_of(std::string{overhead_test}, all.first_nodes(1))});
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
    if (hosts.size() < 2) throw InputError{{"--plan pairs"}, "needs two hosts or more; name them with --hosts"};
    for (const std::string& name : tests_or({"alltoall"})) add_pair_rounds(name, hosts, request_.pair_rounds);
  }

  void add_pair_rounds(const std::string& name, std::span<const std::string> hosts, int wanted_rounds) {
    const int count = static_cast<int>(hosts.size());
    const int rounds = std::min(wanted_rounds, count - 1 + count % 2);
    check_launches(static_cast<std::size_t>(rounds) * (count / 2));
    for (int round = 0; round < rounds; ++round) {
      std::vector<PlacedTest> pairs;
      for (const auto& [first, second] : pairs_of_round(count, round))
        pairs.push_back({name, {hosts[first], hosts[second]}});
      add_packed(pairs);
    }
  }

  void add_acceptance() {
    if (request_.placement.hosts.empty())
      throw InputError{{"--plan accept"}, "needs the hosts; name them with --hosts"};
    if (std::ranges::count(request_.tests, overhead_test) > 0) {
      throw InputError{{"--collective"},
                       "the overheads say nothing of a host's links; leave them out of --plan accept"};
    }
    for (const AcceptanceStage stage : {AcceptanceStage::alone, AcceptanceStage::pairs, AcceptanceStage::groups})
      add_stage(stage, request_.placement.hosts);
  }

  /// All-reduce is what contracts name, and inside a host it also uses the NVSwitches. All-to-all loads the NICs and
  /// the spines most.
  void add_stage(AcceptanceStage stage, std::span<const std::string> hosts) {
    if (stage == AcceptanceStage::alone) {
      std::vector<PlacedTest> tests;
      for (const std::string& name : tests_or({"all_reduce"})) {
        for (const std::string& host : hosts) tests.push_back({name, {host}});
      }
      add_packed(tests);
    } else if (stage == AcceptanceStage::pairs && hosts.size() > 1) {
      // The later tests get a single partner each, for which an odd number of hosts needs two rounds.
      const int fewest = 1 + static_cast<int>(hosts.size() % 2);
      int rounds = std::max(request_.pair_rounds, fewest);
      for (const std::string& name : tests_or({"alltoall", "all_reduce"}))
        add_pair_rounds(name, hosts, std::exchange(rounds, fewest));
    } else if (stage == AcceptanceStage::groups && hosts.size() > 2) {
      add_groups(hosts);
    }
  }

  void add_groups(std::span<const std::string> hosts) {
    std::map<std::string, CommandWords> on_leaf;
    for (const std::string& host : hosts) {
      if (const auto leaf = request_.leaves.find(host); leaf != request_.leaves.end())
        on_leaf[leaf->second].push_back(host);
    }
    const CommandWords names = tests_or({"all_reduce", "alltoall"});
    for (const std::string& name : names) {
      std::vector<PlacedTest> leaves;
      for (const auto& [leaf, group] : on_leaf) {
        if (group.size() > 1 && group.size() < hosts.size()) leaves.push_back({name, group});
      }
      add_packed(leaves);
    }
    for (const std::string& name : names) rounds_.push_back({test_on({name, {hosts.begin(), hosts.end()}})});
  }

  void check_launches(std::size_t launches) const {
    if (launches * request_.repeats > most_launches)
      throw InputError{{}, fmt::format("the plan has over {} launches; lower --rounds or --repeat", most_launches)};
  }

  const Request& request_;
  CommandWords arguments_;
  std::vector<Round> rounds_;
  std::map<std::pair<std::string, int>, Test> patterns_;  ///< by name and nodes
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
  if (placement.hosts.size() > 2) return text + " on " + brief_ranges(placement.hosts);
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

std::vector<Round> make_plan(const Request& request) { return Planner{request}.rounds(); }

std::vector<Round> plan_stage(const Request& request, AcceptanceStage stage, std::span<const std::string> hosts) {
  return Planner{request}.stage(stage, hosts);
}

std::vector<Round> plan_tests(const Request& request, std::span<const PlacedTest> tests) {
  return Planner{request}.packed(tests);
}

std::string plan_id(std::span<const Round> rounds, std::span<const std::string> circumstances) {
  std::uint64_t hash = 0;
  const auto add = [&](std::span<const std::string> words) {
    for (const std::string& word : words) {
      for (const char letter : word + '\n') hash = mixed(hash, static_cast<unsigned char>(letter));
    }
  };
  add(circumstances);
  for (const Round& round : rounds) {
    for (const Test& test : round) {
      add(std::array{test.program, std::to_string(test.placement.processes)});
      add(test.placement.hosts);
      add(test.arguments);
      for (const auto& [name, value] : test.env) add(std::array{name, value});
    }
  }
  return fmt::format("{:016x}", hash);
}

std::size_t launches_in(std::span<const Round> rounds) {
  std::size_t launches = 0;
  for (const Round& round : rounds) launches += round.size();
  return launches;
}

}  // namespace ringside
