#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "model/predictor.hpp"

namespace ringside {
namespace {

constexpr const char* example = SOURCE_DIR "/scenarios/8gpu_2node.toml";

/// From the start of a process to its end, with its output discarded.
void whole_process(benchmark::State& state, std::string program, std::string argument) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  const std::array<char*, 3> words{program.data(), argument.data(), nullptr};
  for ([[maybe_unused]] const auto iteration : state) {
    pid_t child = 0;
    int status = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
    if (status == 0) waitpid(child, &status, 0);
    if (status != 0) state.SkipWithError("the program failed");
  }
  posix_spawn_file_actions_destroy(&actions);
}

/// One item is one size of the example's sweep.
void sweep(benchmark::State& state, bool with_selection) {
  Warnings warnings;
  const Scenario scenario = read_scenario(read_toml(example), warnings);
  const JobModel model{scenario};
  Predictor predictor{model, Collective::all_reduce, warnings};
  const CompiledSchedule& ring = predictor.compiled(Algorithm::ring);
  for ([[maybe_unused]] const auto iteration : state) {
    for (const Bytes size : scenario.job.sweep.sizes) {
      benchmark::DoNotOptimize(with_selection
                                   ? predictor.predict(size, scenario.parameters).timing
                                   : evaluate(ring, Protocol::simple, size, model.conditions(), scenario.parameters));
    }
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(scenario.job.sweep.sizes));
}

/// Graph, search, compilation and a sweep, on so many nodes of 8 H100.
void cluster(benchmark::State& state, Collective collective) {
  Setting root = read_toml(SOURCE_DIR "/scenarios/dgx_h100.toml");
  root.assign("cluster.nodes", parse_toml_value(std::to_string(state.range(0)), {}));
  for ([[maybe_unused]] const auto iteration : state) {
    Warnings warnings;
    const Scenario scenario = read_scenario(root, warnings);
    const JobModel model{scenario};
    Predictor predictor{model, collective, warnings};
    for (const Bytes size : scenario.job.sizes(collective))
      benchmark::DoNotOptimize(predictor.predict(size, scenario.parameters));
  }
}

BENCHMARK_CAPTURE(whole_process, empty, "true", "")->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(whole_process, example, PREDICT_CLI, example)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(sweep, compiled_schedule, false);
BENCHMARK_CAPTURE(sweep, with_selection, true);
BENCHMARK_CAPTURE(cluster, all_reduce, Collective::all_reduce)->Arg(1024)->Arg(16384)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(cluster, alltoall, Collective::alltoall)->Arg(1024)->Arg(16384)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ringside
