#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <cmath>
#include <random>
#include <sstream>

#include "calibrate/calibrator.hpp"
#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "measure/data.hpp"

namespace ringside {
namespace {

std::string debug_log() {
  std::string log = "# nThread 1 nGpus 1 minBytes 8 maxBytes 8 step: 2(factor)\n";
  for (int line = 0; log.size() < 64'000'000; ++line) {
    const int rank = line % 64;
    log += fmt::format(
        "node{0}:4100:4100 [{1}] NCCL INFO AllReduce: opCount {2:x} sendbuff 0x720000000 recvbuff 0x920000000 count 2 "
        "datatype 7 op 0 root 0\n"
        "node{0}:4100:4100 [{1}] NCCL INFO AllReduce: 8 Bytes -> Algo RING proto LL channel{{Lo..Hi}}={{0..0}}\n"
        "node{0}:4100:4133 [{1}] NCCL INFO Channel 0{1}/0 : {3}[{1}] -> 0[0] [send] via NET/IB/{1}/GDRDMA\n",
        rank / 8, rank % 8, line, rank);
  }
  return log;
}

/// Against splitting the same text into lines.
void read_log(benchmark::State& state, bool lines_only) {
  const std::string log = debug_log();
  std::istringstream in{log};
  for ([[maybe_unused]] const auto iteration : state) {
    in.clear();
    in.seekg(0);
    Warnings warnings;
    for (std::string line; lines_only && std::getline(in, line);) benchmark::DoNotOptimize(line);
    if (!lines_only) benchmark::DoNotOptimize(read_data(std::array<std::string, 1>{"-"}, {}, in, warnings));
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(log));
}

/// Thirty jobs on a slow network, with 3% noise and a tenth of outliers. The argument is the number of points.
void fit(benchmark::State& state) {
  constexpr std::array collectives{Collective::all_reduce, Collective::all_gather, Collective::reduce_scatter,
                                   Collective::broadcast, Collective::alltoall};
  constexpr std::array node_counts{1, 2, 4, 8, 16, 32};
  const auto sizes = state.range(0) / std::ssize(collectives) / std::ssize(node_counts);
  Warnings warnings;
  const Setting root = read_toml(SOURCE_DIR "/scenarios/dgx_h100.toml");
  std::mt19937 random{static_cast<unsigned>(sizes)};
  std::vector<Observation> runs;
  for (const int nodes : node_counts) {
    Setting truth = root;
    truth.assign("cluster.nodes", text_setting(std::to_string(nodes), {}));
    truth.assign("parameters.link.ib.efficiency", text_setting("0.6", {}));
    const Scenario scenario = read_scenario(truth, warnings);
    const JobModel model{scenario};
    for (const Collective collective : collectives) {
      Predictor predictor{model, collective, warnings};
      Observation& run =
          runs.emplace_back(Observation{.collective = collective, .nodes = nodes, .ranks = scenario.job.ranks()});
      for (int index = 0; index < sizes; ++index) {
        const Bytes size{std::floor(std::exp2(10 + 23.0 * index / static_cast<double>(sizes)))};
        const double factor = std::lognormal_distribution{0.0, 0.03}(random) * (random() % 10 == 0 ? 3 : 1);
        run.points.push_back({size, predictor.predict(size, scenario.parameters).time() * factor});
      }
    }
  }
  const Scenario scenario = read_scenario(root, warnings);
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(calibrate(scenario, runs, {}, warnings));
}

BENCHMARK_CAPTURE(read_log, lines_only, true)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(read_log, debug_lines, false)->Unit(benchmark::kMillisecond);
BENCHMARK(fit)->Arg(1500)->Arg(15000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ringside
