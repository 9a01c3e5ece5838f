#include <benchmark/benchmark.h>

#include <algorithm>

#include "capacity/advice.hpp"
#include "config/designs.hpp"
#include "config/toml.hpp"
#include "core/parallel.hpp"

namespace ringside {
namespace {

/// 1,000 designs of 256 to 4,096 GPUs, with the advice.
void designs(benchmark::State& state, std::vector<std::string> variations) {
  variations.insert(variations.end(), {"cluster.nodes=32,64,128,256,512", "cluster.network.nics_per_node=1,2,4,8",
                                       "cluster.network.oversubscription=1,2"});
  Setting root = read_toml(SOURCE_DIR "/scenarios/llama3_70b_plan.toml");
  root.assign("prices", parse_toml_value("{node = 100, nic = 1, switch = 10, cable = 1}", {}));
  std::vector<Variation> parsed;
  std::ranges::transform(variations, std::back_inserter(parsed), parse_variation);
  StudyRequest request = read_study({{"", std::move(root)}}, std::move(parsed));
  request.threads = usable_cores();
  for ([[maybe_unused]] const auto iteration : state) {
    Warnings warnings;
    const Study study = study_workload(request, warnings);
    benchmark::DoNotOptimize(advise(study, {Aim::value}));
    state.counters["designs"] = static_cast<double>(study.designs.size());
  }
}

BENCHMARK_CAPTURE(designs, five_layouts,
                  {"cluster.network.nic_rate=50Gb/s,100Gb/s,200Gb/s,400Gb/s,800Gb/s", "workload.pp=1,2,4,8,16"})
    ->UseRealTime()
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(designs, all_networks,
                  {"cluster.network.nic_rate=50Gb/s,100Gb/s,200Gb/s,400Gb/s,800Gb/s",
                   "cluster.network.nodes_per_leaf=2,4,8,16,32"})
    ->UseRealTime()
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace ringside
