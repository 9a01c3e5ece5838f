#include <algorithm>

#include "core/statistics.hpp"
#include "workers/common/crew.hpp"
#include "workers/common/host.hpp"
#include "workers/common/openmp_probes.hpp"

namespace ringside {
namespace {

// The EPCC benchmarks' defaults.
constexpr int trials = 20;
constexpr Seconds least_trial_time = microseconds(1000);

Seconds time_of(const Crew& crew, const Probe& probe, const Loop& loop, int repeats) {
  crew.team.barrier(crew.thread);
  const Stopwatch watch;
  loop(repeats);
  const Seconds time = watch.elapsed();
  probe.settle();
  return time;
}

void sample(const Crew& crew, const Probe& probe) {
  time_of(crew, probe, probe.with, 1);
  int repeats = 1;
  while (repeats < probe.most_repeats &&
         crew.team.maximum(crew.thread, time_of(crew, probe, probe.with, repeats).value()) < least_trial_time.value()) {
    repeats *= 2;
  }
  std::vector<double> own;
  for (int trial = 0; trial < trials; ++trial) {
    const Seconds reference = time_of(crew, probe, probe.without, repeats);
    own.push_back(((time_of(crew, probe, probe.with, repeats) - reference) / repeats).value());
  }
  std::vector<double> all;
  for (const auto& row : crew.team.gather(crew.thread, std::move(own))) all.insert(all.end(), row.begin(), row.end());
  if (crew.recorder == nullptr) return;
  const double middle = median(all);
  for (double& time : all) time -= middle;
  // A thread makes a call on each of its ranks.
  const double calls = probe.construct == Construct::call ? static_cast<double>(crew.memories.size()) : 1;
  crew.recorder->add(Overhead{probe.construct, probe.size, probe.threads, Seconds{middle / calls},
                              Seconds{robust_deviation(std::move(all)) / calls}});
}

}  // namespace

void short_delay() {
  // About 0.1 us of dependent additions, as in the EPCC benchmarks.
  constexpr int additions = 40;
  volatile float sum = 0;
  for (int count = 0; count < additions; ++count) sum = sum + 1;
}

Probe probe_of(Construct construct, std::function<void()> action) {
  const auto loop_of = [](std::function<void()> each) {
    return [each = std::move(each)](int repeats) {
      for (int repeat = 0; repeat < repeats; ++repeat) {
        short_delay();
        each();
      }
    };
  };
  return {construct, loop_of(std::move(action)), loop_of([] {})};
}

void sample_overheads(const Crew& crew) {
  sample(crew, probe_of(Construct::clock, [] { std::ignore = std::chrono::steady_clock::now(); }));
  if (crew.census.members.size() > crew.memories.size())
    sample(crew, probe_of(Construct::barrier, [&] { crew.team.barrier(crew.thread); }));
  sample(crew, crew.engine.call_probe(crew.allocate(sizeof(float))));

  // Every thread must run the same probes, so all use the lowest CPU count and free memory of any.
  const auto least = [&](double own) { return -crew.team.maximum(crew.thread, -own); };
  const int sharers = crew.seat.host_processes * crew.benchmark.threads;
  const int threads = static_cast<int>(least(own_cpus(sharers)));
  const Bytes room{least(open_host_memory(sharers)->largest_buffer().value())};
  for (const Probe& probe : openmp_probes(threads, room)) sample(crew, probe);
  for (const Probe& probe : crew.memories.front()->probes()) sample(crew, probe);
}

}  // namespace ringside
