#include <algorithm>

#include "core/statistics.hpp"
#include "workers/common/host.hpp"
#include "workers/common/openmp_probes.hpp"
#include "workers/common/thread_context.hpp"

namespace ringside {
namespace {

// The EPCC benchmarks' defaults.
constexpr int trials = 20;
constexpr Seconds least_trial_time = microseconds(1000);

Seconds time_of(const ThreadContext& context, const Probe& probe, const Loop& loop, int repeats) {
  context.all_threads.barrier(context.thread);
  const Stopwatch watch;
  loop(repeats);
  const Seconds time = watch.elapsed();
  probe.settle();
  return time;
}

void sample(const ThreadContext& context, const Probe& probe) {
  time_of(context, probe, probe.with, 1);
  int repeats = 1;
  while (repeats < probe.most_repeats &&
         context.all_threads.maximum(context.thread, time_of(context, probe, probe.with, repeats).value()) <
             least_trial_time.value()) {
    repeats *= 2;
  }
  std::vector<double> own;
  for (int trial = 0; trial < trials; ++trial) {
    const Seconds reference = time_of(context, probe, probe.without, repeats);
    own.push_back(((time_of(context, probe, probe.with, repeats) - reference) / repeats).value());
  }
  std::vector<double> all;
  for (const auto& row : context.all_threads.gather(context.thread, std::move(own)))
    all.insert(all.end(), row.begin(), row.end());
  if (context.recorder == nullptr) return;
  const double middle = median(all);
  for (double& time : all) time -= middle;
  // A thread makes a call on each of its ranks.
  const double calls = probe.construct == Construct::call ? static_cast<double>(context.memories.size()) : 1;
  context.recorder->add(Overhead{probe.construct, probe.size, probe.threads, Seconds{middle / calls},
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

void sample_overheads(const ThreadContext& context) {
  sample(context, probe_of(Construct::clock, [] { std::ignore = std::chrono::steady_clock::now(); }));
  if (context.launch.ranks.size() > context.memories.size())
    sample(context, probe_of(Construct::barrier, [&] { context.all_threads.barrier(context.thread); }));
  sample(context, context.engine.call_probe(context.allocate(sizeof(float))));

  // Every thread must run the same probes, so all use the lowest CPU count and free memory of any.
  const auto least = [&](double own) { return -context.all_threads.maximum(context.thread, -own); };
  const int sharers = context.placement.host_processes * context.benchmark.threads;
  const int threads = static_cast<int>(least(own_cpus(sharers)));
  const Bytes room{least(open_host_memory(sharers)->largest_buffer().value())};
  for (const Probe& probe : openmp_probes(threads, room)) sample(context, probe);
  for (const Probe& probe : context.memories.front()->probes()) sample(context, probe);
}

}  // namespace ringside
