#include "api/plan_time.hpp"

#include <algorithm>

#include "measure/launch/transcript.hpp"

namespace ringside {
namespace {

/// To start a launch and to end it. Judgements: MPI's was about a second in the lab, and NCCL also has to open the
/// GPUs and connect them.
constexpr EnumArray<Backend, Seconds, 2> start_up_time{{Seconds{15}, Seconds{2}}};

/// Of one size.
int calls_of(const Test& test) {
  const Benchmark& benchmark = test.benchmark;
  const int timed = benchmark.iterations * (test.tool == Tool::worker ? benchmark.batches : 1);
  if (test.tool == Tool::osu || test.tool == Tool::imb) return timed + benchmark.warmups;
  // Out of place and in place, each with one more untimed call.
  return 2 * (timed + benchmark.warmups + benchmark.checks + 1);
}

std::optional<Seconds> sweep_time(const Test& test, Expectations* expectations) {
  const Benchmark& benchmark = test.benchmark;
  const Observation run = as_requested(test, {}).run;
  if (run.ranks == 1 || !run.collective) return Seconds{};
  if (expectations == nullptr) return benchmark.time_limit;
  try {
    Expectation& model = expectations->of(expectations->describe({&run}));
    Seconds time;
    for (const Bytes size : benchmark.sweep.sizes) time += model.at(size).time() * calls_of(test);
    return test.tool == Tool::worker ? std::min(time, benchmark.time_limit.value_or(time)) : time;
  } catch (const InputError&) {
    return benchmark.time_limit;
  }
}

}  // namespace

std::optional<Seconds> plan_time(std::span<const Round> rounds, Expectations* expectations) {
  std::map<std::pair<std::string, int>, std::optional<Seconds>> of_test;
  Seconds total;
  for (const Round& round : rounds) {
    Seconds longest;
    for (const Test& test : round) {
      const auto [entry, is_new] = of_test.try_emplace({test.benchmark.test(), test.placement.processes});
      if (is_new) entry->second = sweep_time(test, expectations);
      const std::optional<Seconds> sweep = entry->second;
      if (!sweep) return std::nullopt;
      longest = std::max(longest, *sweep + start_up_time[test.benchmark.backend]);
    }
    total += longest;
  }
  return total;
}

}  // namespace ringside
