#include "calibrate/overheads.hpp"

#include <gmock/gmock.h>

#include "calibrate/calibrator.hpp"
#include "tests/support/case.hpp"

namespace ringside {
namespace {

using testing::DoubleNear;
using testing::Pair;
using testing::UnorderedElementsAre;

std::map<std::string, double> measured_by(const Observation& run, const std::string& scenario) {
  Case cluster{scenario};
  std::map<std::string, double> values;
  for (const MeasuredParameter& each : measured_parameters(cluster.scenario, {&run, 1}, cluster.warnings))
    values[catalog().registry[each.index].name] = each.value;
  return values;
}

Observation on_gpu() {
  Observation run{.gpu = "NVIDIA H100 80GB HBM3"};
  run.overheads = {{Construct::kernel_launch, {}, 1, microseconds(3)},
                   {Construct::call, {}, 1, microseconds(7)},
                   {Construct::device_reduction, bytes(500'000'000), 1, microseconds(200)}};
  return run;
}

TEST(Overheads, GiveTheLaunchAndTheReductionOfTheirGpu) {
  EXPECT_THAT(measured_by(on_gpu(), hosts(1, "H100", 8)),
              UnorderedElementsAre(Pair("launch.per_gpu", DoubleNear(7e-6, 1e-12)),
                                   Pair("gpu.hopper.reduce_rate", DoubleNear(2.5e12, 1))));
  EXPECT_THAT(measured_by(on_gpu(), hosts(1, "A100", 8)), testing::IsEmpty());
  EXPECT_EQ(measured_by(on_gpu(), hosts(1, "H100", 8) + "[parameters]\nlaunch.per_gpu = \"5 us\"\n").size(), 1);
}

TEST(Overheads, GiveMpiTheRateOfOneThreadInMemory) {
  Observation run{.backend = Backend::mpi};
  run.overheads = {{Construct::call, {}, 1, microseconds(-0.001)},
                   {Construct::host_reduction, bytes(100'000), 1, microseconds(5)},
                   {Construct::host_reduction, bytes(60'000'000), 1, microseconds(10'000)},
                   {Construct::host_reduction, bytes(60'000'000), 8, microseconds(2'000)}};
  EXPECT_THAT(measured_by(run, hosts(1, "H100", 8)), UnorderedElementsAre(Pair("mpi.reduce_rate", DoubleNear(6e9, 1))));
}

TEST(Overheads, StandInTheFitWhereTheCollectivesSayNothing) {
  Case cluster{hosts(1, "H100", 8)};
  Observation large{.collective = Collective::all_gather, .nodes = 1, .ranks = 8, .nccl = "2.21.5"};
  for (const Bytes size : {gibibytes(1), gibibytes(2), gibibytes(4)})
    large.points.push_back({size, cluster.predict(size, Collective::all_gather).time()});
  const auto result = calibrate(cluster.scenario, std::vector{large, on_gpu()}, {}, cluster.warnings);
  EXPECT_THAT(result.measurements.left_out, testing::IsEmpty());
  const auto& estimates = result.calibration.estimates;
  const auto launch = std::ranges::find(estimates, catalog().launch_per_gpu.index, &ParameterEstimate::index);
  ASSERT_NE(launch, estimates.end());
  EXPECT_TRUE(launch->determined);
  EXPECT_NEAR(launch->value, 7e-6, 1e-7);
}

}  // namespace
}  // namespace ringside
