#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <random>

#include "diagnose/locate.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {
namespace {

/// Four rounds of pairs with 2% of noise, and one host that is 20% slow.
void locate_host(benchmark::State& state) {
  const int hosts = static_cast<int>(state.range());
  std::mt19937 random{static_cast<unsigned>(hosts)};
  std::normal_distribution noise{0.0, 0.02};
  std::vector<Observation> runs;
  for (int round = 0; round < 4; ++round) {
    for (const auto& [a, b] : pairs_of_round(hosts, round)) {
      Observation& run = runs.emplace_back(Observation{.collective = Collective::alltoall, .nodes = 2, .ranks = 16});
      run.hosts = {fmt::format("node{}", a), fmt::format("node{}", b)};
      const double factor = (a == 7 || b == 7 ? 1.2 : 1) * std::exp(noise(random));
      for (const Bytes size : {mebibytes(256), mebibytes(512), gibibytes(1)})
        run.points.push_back({size, size / gigabytes_per_second(90) * factor});
    }
  }
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(locate(runs, {}, {}));
}
BENCHMARK(locate_host)->Arg(512)->Arg(8192)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ringside
