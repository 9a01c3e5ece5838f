#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "calibrate/changes.hpp"
#include "core/statistics.hpp"
#include "model/calibration/use.hpp"
#include "tests/support/case.hpp"
#include "tests/support/synthetic.hpp"

namespace ringside {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;

std::string large_cluster() { return hosts(64, "H100", 8) + nics(8, 400); }
std::string sweeps() {
  return large_cluster() + job("collectives = ['all_reduce', 'all_gather', 'alltoall']\nnccl = '2.27'");
}
std::string one_job(const std::string& keys = "nodes = 2") { return large_cluster() + job(keys + "\nnccl = '2.27'"); }
std::string truth(const std::string& parameters) { return sweeps() + "\n[parameters]\n" + parameters; }

double width(const Prediction& prediction) { return prediction.high / prediction.low; }

TEST(Calibrate, RecoversKnownParametersFromNoiseWithATenthOfOutliers) {
  const std::string known = truth(
      "link.ib.efficiency = 0.8\nlink.ib.latency = '9 us'\nlink.ib.peer_cost = '2 us'\nlink.nvlink.hopper.efficiency = "
      "0.7");
  int held = 0;
  for (const unsigned seed : {1, 2, 3}) {
    const Calibration fit = calibrate_on(sweeps(), simulate(known, {1, 2, 8}, {0.03, 0.1, seed})).calibration;
    // The defaults are about 0.98, 5 us, 2.2 us and 0.83.
    for (const auto& [name, value, tolerance] : {std::tuple{"link.ib.efficiency", 0.8, 0.08},
                                                 {"link.ib.latency", 9e-6, 0.2},
                                                 {"link.ib.peer_cost", 2e-6, 0.2},
                                                 {"link.nvlink.hopper.efficiency", 0.7, 0.05}}) {
      const ParameterEstimate& estimate = estimate_named(fit, name);
      EXPECT_TRUE(estimate.determined) << name;
      EXPECT_NEAR(estimate.value / value, 1, tolerance) << name;
      EXPECT_LT(estimate.high / estimate.low, 1.6) << name;
      held += estimate.low < value && value < estimate.high ? 1 : 0;
    }
    // The median magnitude of 3% normal noise is 2%.
    EXPECT_NEAR(fit.provenance.cross_validated_error, 0.025, 0.008);
    const Seconds far = simulate(known, {32}).front().points.back().time;
    EXPECT_NEAR(predict_with(fit, one_job("nodes = 32"), gibibytes(8)).time() / far, 1, 0.03);
  }
  // Twelve 90% intervals hold nine or more in 97% of trials.
  EXPECT_GE(held, 9);
}

TEST(Calibrate, WhatTheDataCannotDetermineKeepsItsDefaultAndIsAskedFor) {
  const auto large_only = one_job("nodes = 1\nsizes = ['2G', '4G', '8G']");
  const CalibrationResult result = calibrate_on(sweeps(), simulate(large_only, {1}, {0.01}));
  const ParameterEstimate& unseen = estimate_named(result.calibration, "gpu.hopper.kernel_latency");
  EXPECT_FALSE(unseen.determined);
  EXPECT_EQ(unseen.value, default_parameters().at(unseen.index));
  const NextMeasurement next = result.next.value_or(NextMeasurement{});
  EXPECT_GT(next.nodes, 1);
  EXPECT_THAT(next.sharpens, Contains(HasSubstr("link.ib.")));
}

TEST(Calibrate, ASickNetworkIsNamedAndAHealthyOneIsNot) {
  const auto concerns = [](const std::string& parameters) {
    return calibrate_on(sweeps(), simulate(truth(parameters), {2}, {0.02})).calibration.concerns;
  };
  EXPECT_THAT(concerns("link.ib.efficiency = 0.41"),
              Contains(ContainsRegex("link.ib.efficiency is fitted at 4[012]% of line rate")));
  EXPECT_THAT(concerns("link.ib.efficiency = 0.05"), Contains(ContainsRegex("network at [45][.0-9]*% of line rate")));
  EXPECT_THAT(concerns(""), IsEmpty());
  const auto understated =
      calibrate_on(hosts(2, "H100", 8) + nics(8, 100) + job("nccl = '2.27'"), simulate(sweeps(), {2}));
  EXPECT_THAT(understated.calibration.concerns, Contains(HasSubstr("which is impossible")));
}

TEST(Calibrate, AQuarterLostOrOneDeadNicOfEightIsNotAbsorbedInSilence) {
  const auto concerns = [](const std::string& sick) {
    return calibrate_on(sweeps(), simulate(sick, {1, 2, 4}, {0.01})).calibration.concerns;
  };
  EXPECT_THAT(concerns(truth("link.ib.efficiency = 0.735")),
              Contains(HasSubstr("large messages between nodes reach 7")));
  EXPECT_THAT(concerns(truth("link.nvlink.hopper.efficiency = 0.62")),
              Contains(HasSubstr("large messages inside a node reach 7")));
  EXPECT_THAT(concerns(sweeps() + "\n[[fault]]\nlink = 'node0/nic3'\nefficiency = 0\n"),
              Contains(HasSubstr("one dead NIC of 8")));
  EXPECT_THAT(concerns(sweeps()), IsEmpty());
}

TEST(CarryOver, AFarJobMovesOnlyAsFarAsTheDataDetermines) {
  const Scenario scenario = Case{one_job()}.scenario;
  const std::size_t index = catalog().network[NetworkKind::ib].latency.index;
  const double usual = scenario.parameters.at(index);
  // The fit multiplied the latency by e.
  const auto move = [&](double standard_error, double novelty) {
    const double value = usual * std::numbers::e;
    const double factor = std::exp(z_90 * standard_error);
    const Calibration fit{.estimates = {{index, value, value / factor, value * factor}}};
    Scenario fitted = scenario;
    fitted.parameters.set(index, value);
    return std::log(carried_over(fitted, fit, novelty).at(index) / usual);
  };
  EXPECT_NEAR(move(1, 0), 1, 1e-9);
  EXPECT_NEAR(move(1, 1), 1 / 2.0, 1e-9);
  EXPECT_NEAR(move(2, 0.5), 1 / 3.0, 1e-9);
  EXPECT_NEAR(move(0.1, 1), 1 / 1.01, 1e-9);
}

TEST(Calibrate, AnUnnamedMpiLibraryIsInferred) {
  const std::string cpus = "[cluster]\nnodes = 8\ngpu = 'none'\n" + nics(1, 100);
  const std::string keys = "ranks_per_node = 16\nsizes = { min = 64, max = '4M' }";
  const auto runs = simulate(cpus + job(keys + "\nmpi = 'openmpi-4'"), {4, 8}, {0.01});
  EXPECT_EQ(calibrate_on(cpus + job(keys), runs).calibration.assumed.mpi, MpiLibrary::open_mpi_4);
}

TEST(Calibrate, DamagedAndForeignRunsAreLeftOutWithTheirReason) {
  std::vector<Observation> runs(5, simulate(one_job(), {2}).front());
  runs[1].mark(Status::wrong_results, "it returned wrong data");
  runs[2].gpu = "Tesla T4";
  runs[3].groups = 8;
  runs[4].ranks = 32;
  const CalibrationResult result = calibrate_on(sweeps(), runs);
  EXPECT_EQ(result.calibration.provenance.runs, 1);
  ASSERT_EQ(result.measurements.left_out.size(), 4);
  EXPECT_THAT(result.measurements.left_out[1].reason, HasSubstr("it ran on Tesla T4"));
  EXPECT_THAT(error_of([&] { std::ignore = calibrate_on(sweeps(), std::span{runs}.subspan(1)); }),
              HasSubstr("wrong data"));
}

TEST(Calibrate, ASickLaunchAmongRepeatsIsNamedAndLeftOut) {
  std::vector<Observation> runs(2, simulate(one_job(), {2}).front());
  runs[0].name = "monday";
  runs[0].hosts = {"ash", "elm"};
  for (Point& point : runs[0].points) point.time = point.time * 2;
  const Calibration fit = calibrate_on(sweeps(), runs).calibration;
  EXPECT_THAT(fit.concerns, testing::ElementsAre(HasSubstr("monday (ash, elm)")));
  EXPECT_NEAR(predict_with(fit, one_job(), gibibytes(8)).time() / runs[1].points.back().time, 1, 0.001);
}

TEST(Calibrate, SlowSmallMessagesAreNamed) {
  std::vector<Observation> runs = simulate(one_job(), {2});
  for (Point& point : runs[0].points) point.time += microseconds(80);
  EXPECT_THAT(calibrate_on(sweeps(), runs).calibration.concerns,
              Contains(HasSubstr("small messages between nodes take")));
}

TEST(Calibrate, OnePointLeftOutLeavesTheDefaults) {
  std::vector<Observation> runs = simulate(one_job("sizes = ['8G']"), {2});
  runs[0].points[0].time = runs[0].points[0].time * 3;
  EXPECT_NEAR(calibrate_on(sweeps(), runs).calibration.provenance.cross_validated_error, std::log(3), 1e-6);
}

TEST(Calibrate, AFitAcrossTheNetworkLeavesOneNodeAtTheDefaults) {
  const Calibration fit = calibrate_on(sweeps(), simulate(truth("protocol.ll.bulk_latency = '2 us'"), {2})).calibration;
  EXPECT_EQ(predict_with(fit, one_job("nodes = 1"), kibibytes(64)).time(),
            Case{one_job("nodes = 1")}.predict(kibibytes(64)).time());
}

TEST(Calibrate, TheLogsChoiceOfAlgorithmWins) {
  std::vector<Observation> runs = simulate(one_job("algorithm = 'ring'\nprotocol = 'Simple'"), {2});
  for (Point& point : runs.front().points) std::tie(point.algorithm, point.protocol) = std::pair{"Ring", "Simple"};
  const Calibration fit = calibrate_on(sweeps(), runs).calibration;
  EXPECT_THAT(fit.jobs.front().options, testing::ElementsAre("Ring/Simple"));
  EXPECT_LT(fit.provenance.cross_validated_error, 0.001);
}

TEST(Calibrate, AnUnnamedReleaseIsInferredAndCarriedIntoPredictions) {
  const std::string box = hosts(1, "A100", 8);
  const auto runs = simulate(box + job("nccl = '2.12'"), {1}, {0.01});
  const Calibration fit = calibrate_on(box, runs, {.correction = false}).calibration;
  EXPECT_THAT(fit.assumed.nccl, testing::AnyOf("2.8", "2.12"));
  EXPECT_NEAR(predict_with(fit, box, runs[0].points[16].size).time() / runs[0].points[16].time, 1, 0.04);
  EXPECT_EQ(calibrate_on(box, simulate(box, {1}, {0.01})).calibration.assumed.nccl, "2.30");
}

TEST(Calibrate, ScenarioParametersStayFixed) {
  const Calibration fit = calibrate_on(truth("link.ib.latency = '7 us'"), simulate(one_job(), {2})).calibration;
  EXPECT_THROW(std::ignore = estimate_named(fit, "link.ib.latency"), std::invalid_argument);
}

TEST(Correction, RepeatsABumpForItsJobAndFadesAwayFromIt) {
  const Observation plain = simulate(one_job(), {2}).front();
  Observation bumped = plain;
  constexpr std::size_t place = 24;
  const auto [size, usual] = std::pair{plain.points[place].size, plain.points[place].time};
  bumped.points[place].time = usual * 1.5;
  const auto factor = [&, at = size](const Calibration& fit, const std::string& keys, double scale = 1) {
    const Prediction prediction = predict_with(fit, one_job(keys), at * scale);
    return prediction.time() / prediction.timing.total();
  };
  const Calibration fit = calibrate_on(sweeps(), std::array{bumped, bumped}).calibration;
  EXPECT_NEAR(predict_with(fit, one_job(), size).time() / usual, 1.5, 0.001);
  EXPECT_NEAR(factor(fit, "nodes = 2", 2), 1, 0.02);
  EXPECT_THAT(factor(fit, "nodes = 3"), testing::AllOf(testing::Gt(1.05), testing::Lt(1.3)));
  EXPECT_EQ(factor(fit, "nodes = 4"), 1);
  EXPECT_EQ(factor(fit, "nodes = 2\ncollectives = 'all_gather'"), 1);
  EXPECT_EQ(factor(fit, "nodes = 2\nalgorithm = 'ring'"), 1);
  EXPECT_EQ(factor(calibrate_on(sweeps(), std::array{bumped, bumped}, {.correction = false}).calibration, "nodes = 2"),
            1);
  // Seen once, it may have been chance.
  EXPECT_NEAR(factor(calibrate_on(sweeps(), std::array{bumped, plain}).calibration, "nodes = 2"), 1, 0.02);
  EXPECT_NEAR(factor(calibrate_on(sweeps(), std::array{bumped}).calibration, "nodes = 2"), 1, 0.02);
}

TEST(Interval, WidensWithEveryKindOfExtrapolation) {
  const Calibration fit =
      calibrate_on(sweeps(), simulate(one_job("sizes = { min = '1G', max = '8G' }"), {2}, {0.02})).calibration;
  const auto at = [&](const std::string& keys, Bytes size = gibibytes(8)) {
    return predict_with(fit, one_job(keys), size);
  };
  EXPECT_LT(width(at("nodes = 2")), 1.15);
  EXPECT_LT(width(at("nodes = 2")), width(at("nodes = 4")));
  EXPECT_LT(at("nodes = 4").novelty, at("nodes = 64").novelty);
  EXPECT_LT(at("nodes = 4").high / at("nodes = 4").time(), at("nodes = 64").high / at("nodes = 64").time());
  EXPECT_LT(width(at("nodes = 2")), width(at("nodes = 2\ncollectives = 'alltoall'")));
  EXPECT_LT(1.5, width(at("nodes = 2", kibibytes(1))));
  EXPECT_EQ(at("nodes = 1").novelty, 1);
}

TEST(Previous, OnlyWhatChangedHasMoved) {
  const auto fit = [](const std::string& parameters, unsigned seed) {
    return calibrate_on(sweeps(), simulate(truth(parameters), {1, 4}, {0.03, 0, seed})).calibration;
  };
  const Calibration before = fit("", 1);
  EXPECT_EQ(std::ranges::count_if(compare_estimates(before, fit("", 2)), &Change::moved), 0);
  const std::vector<Change> changes = compare_estimates(before, fit("link.ib.efficiency = 0.7", 3));
  EXPECT_EQ(std::ranges::count_if(changes, &Change::moved), 1);
  EXPECT_EQ(changes.front().after.index, default_parameters().find("link.ib.efficiency"));
}

TEST(Calibrate, RecoversAnMpiClusterWithoutGpus) {
  const std::string cpus = "[cluster]\nnodes = 8\ngpu = 'none'\n" + nics(1, 10, "tcp") +
                           job("collectives = ['all_reduce', 'alltoall']\nsizes = { min = 64, max = '64M' }");
  const auto runs =
      simulate(cpus + "\n[parameters]\nmpi.tcp.latency = '60 us'\nmpi.tcp.efficiency = 0.75", {2, 4}, {0.03, 0.1});
  const Calibration fit = calibrate_on(cpus, runs).calibration;
  EXPECT_NEAR(estimate_named(fit, "mpi.tcp.latency").value, 60e-6, 3e-6);
  EXPECT_NEAR(estimate_named(fit, "mpi.tcp.efficiency").value, 0.75, 0.04);
}

}  // namespace
}  // namespace ringside
