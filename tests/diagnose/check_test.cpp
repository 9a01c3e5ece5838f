#include "diagnose/check.hpp"

#include <gmock/gmock.h>

#include "tests/support/case.hpp"
#include "tests/support/launches.hpp"
#include "tests/support/logs.hpp"
#include "tests/support/synthetic.hpp"

namespace ringside {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using Side = std::vector<Observation>;

std::string cluster(int nic_count = 8, const std::string& env = "") {
  return hosts(4, "H100", 8) + nics(nic_count, 400) + job("collectives = [\"all_gather\"]\nnccl = \"2.27.5\"", env);
}

Side changed(Side runs, const TimeFactor& change) {
  for (Observation& run : runs) {
    for (Point& point : run.points) point.time = point.time * change(point.size);
  }
  return runs;
}

CheckResult checked(const Side& runs, const std::string& scenario = cluster(),
                    std::optional<Calibration> fit = std::nullopt, Strictness strictness = {}) {
  Case known{scenario};
  Expectations expectations{known.scenario, std::move(fit)};
  return check(runs, expectations, strictness);
}

TEST(Check, GivesTheGapAndTheOverheadOfEachBand) {
  const Side runs = changed(simulate(cluster(), {2}), slower(1.1));
  const CheckResult result = checked(runs);
  EXPECT_THAT(result.findings, IsEmpty());
  ASSERT_EQ(result.jobs.at(0).bands.size(), 6);
  for (const CheckedBand& band : result.jobs[0].bands) EXPECT_NEAR(band.slowness(), std::log(1.1), 1e-9);
  // A ring carries 15/16 of the size through eight NICs of 50 GB/s.
  const CheckedBand& plateau = result.jobs[0].bands.back();
  EXPECT_NEAR(plateau.expected.timing.wire.value(), plateau.size.value() * 15 / 16 / 400e9, 1e-9);
}

TEST(Check, FailsHalfTheNicsAndSaysThatTheyFit) {
  const auto found = checked(simulate(cluster(4), {2})).findings;
  ASSERT_THAT(finding_labels(found), ElementsAre("fail bandwidth"));
  EXPECT_THAT(found[0].causes, Contains(testing::FieldsAre("fewer NICs in use", CauseEvidence::fits_model,
                                                           HasSubstr("4 of 8 NICs"), testing::_)));
}

TEST(Check, TriesFewerNicsThoughTheScenarioNamesThem) {
  const auto found =
      checked(simulate(cluster(1), {2}), hosts(4, "H100", 8) + nics(2, 400) + "nic_names = ['a', 'b']\n").findings;
  EXPECT_THAT(found.at(0).causes, Contains(Field(&Cause::evidence, HasSubstr("with 1 of 2 NICs"))));
}

TEST(Check, LeavesRoomForDoubtUnlessTheUserSetsAThreshold) {
  const Side runs = changed(simulate(cluster(), {2}), slower(1.38));
  EXPECT_THAT(finding_labels(checked(runs).findings), ElementsAre("inconclusive bandwidth"));
  EXPECT_THAT(finding_labels(checked(runs, cluster(), {}, {.threshold = slowness_of(0.2)}).findings),
              ElementsAre("fail bandwidth"));
  EXPECT_THAT(checked(runs, cluster(), {}, {.threshold = slowness_of(0.3)}).findings, IsEmpty());
}

TEST(Check, DoesNotFailUnalignedSharesForTheirHalvedRate) {
  Side runs = changed(simulate(cluster(), {2}), slower(1.9));
  EXPECT_THAT(finding_labels(checked(runs).findings), ElementsAre("fail bandwidth"));
  for (Point& point : runs.front().points) point.size += bytes(4) * 16;
  EXPECT_THAT(finding_labels(checked(runs).findings), testing::Not(Contains("fail bandwidth")));
}

TEST(Check, IsMuchTighterWithACalibration) {
  const Calibration fit = calibrate_on(cluster(), simulate(cluster(), {2, 4}, {.noise = 0.01})).calibration;
  const Side again = simulate(cluster(), {2}, {.noise = 0.01, .seed = 2});
  const Side slow = changed(again, slower(1.15, mebibytes(128)));
  EXPECT_THAT(checked(again, cluster(), fit).findings, IsEmpty());
  EXPECT_THAT(checked(slow).findings, IsEmpty());
  EXPECT_THAT(finding_labels(checked(slow, cluster(), fit).findings), ElementsAre("fail bandwidth"));
  EXPECT_THAT(finding_labels(checked(changed(again, slower(2, Bytes{}, kibibytes(16))), cluster(), fit).findings),
              ElementsAre("fail latency"));
}

TEST(Check, AllowsForTheScatterWithinALaunch) {
  const Calibration fit = calibrate_on(cluster(), simulate(cluster(), {2}, {.noise = 0.01})).calibration;
  Side slow = changed(simulate(cluster(), {2}), slower(1.3));
  EXPECT_THAT(finding_labels(checked(slow, cluster(), fit).findings), ElementsAre("fail bandwidth"));
  for (Point& point : slow[0].points) point.batches = {.count = 5, .median = point.time, .fastest = point.time / 1.3};
  EXPECT_NE(verdict_of(checked(slow, cluster(), fit).findings), Verdict::fail);
}

TEST(Check, ACalibrationExcusesNoSpeedBeyondTheLinks) {
  const std::string understated = hosts(4, "H100", 8) + nics(8, 100);
  const Side runs = simulate(cluster(), {2});
  EXPECT_THAT(finding_labels(checked(runs, understated, calibrate_on(understated, runs).calibration).findings),
              Contains("inconclusive impossible"));
}

TEST(Check, SaysWhenARunIsFasterThanTheLinks) {
  const auto found = checked(simulate(cluster(), {2}), hosts(4, "H100", 8) + nics(8, 100)).findings;
  ASSERT_THAT(finding_labels(found), ElementsAre("inconclusive impossible"));
  EXPECT_THAT(found[0].summary, HasSubstr("the scenario or the test is wrong"));
}

TEST(Check, ASettingThatTurnsATransportOffIsNoExcuse) {
  const std::string sockets = "NCCL_IB_DISABLE = 1";
  Side runs = simulate(cluster(8, sockets), {2});
  runs[0].env["NCCL_IB_DISABLE"] = "1";
  const auto found = checked(runs).findings;
  ASSERT_THAT(finding_labels(found), ElementsAre("fail settings"));
  EXPECT_THAT(found[0].causes.at(0),
              testing::FieldsAre("socket fallback", CauseEvidence::seen, HasSubstr("NCCL_IB_DISABLE=1"), testing::_));
  EXPECT_THAT(checked(runs, cluster(8, sockets)).findings, IsEmpty());
}

TEST(Check, AVariableThatTakesNicsAwayFailsUnlessTheScenarioHasIt) {
  Side runs = simulate(cluster(8, R"(NCCL_IB_HCA = "=mlx5_0")"), {2});
  runs[0].env["NCCL_IB_HCA"] = "=mlx5_0";
  EXPECT_THAT(finding_labels(checked(runs, cluster(8, R"(NCCL_IB_HCA = "mlx5")")).findings),
              ElementsAre("fail settings"));
  EXPECT_THAT(finding_labels(checked(runs).findings), ElementsAre("fail settings"));
  EXPECT_THAT(checked(runs, cluster(8, R"(NCCL_IB_HCA = "=mlx5_0")")).findings, IsEmpty());
}

TEST(Check, AForcedAlgorithmIsJudgedAsForced) {
  Side runs = simulate(cluster(8, R"(NCCL_PROTO = "LL")"), {2});
  runs[0].env["NCCL_PROTO"] = "LL";
  EXPECT_THAT(finding_labels(checked(runs).findings), ElementsAre("pass settings"));
}

TEST(Check, LooksBeyondThePlateausMiddle) {
  const Side runs = simulate(cluster(), {2});
  EXPECT_THAT(finding_labels(checked(changed(runs, slower(10, gibibytes(8)))).findings),
              ElementsAre("inconclusive spike"));
  EXPECT_THAT(finding_labels(checked(changed(runs, slower(0.001, mebibytes(16), mebibytes(64)))).findings),
              ElementsAre("inconclusive impossible"));
}

TEST(Check, SocketsAreAFaultOnlyBetweenNodes) {
  Side runs = simulate(cluster(), {1, 2});
  for (Observation& run : runs) run.transports = {"network Socket"};
  const auto found = checked(runs).findings;
  ASSERT_THAT(finding_labels(found), ElementsAre("fail transport"));
  EXPECT_THAT(found[0].job, HasSubstr("on 2 nodes"));
}

TEST(Check, CountsTheNicsOfTheDebugLines) {
  Side runs = simulate(cluster(2), {2});
  runs[0].stack = only_run("a:1:1 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_3:1/IB [RO]; OOB eth0\n" +
                           invented::nccl_log())
                      .stack;
  EXPECT_THAT(checked(runs).findings.at(0).causes.at(0).evidence, HasSubstr("lists 2 of the scenario's 8 NICs"));
}

TEST(Check, JudgesEachSetOfHostsAndDoubtsASlowRepeat) {
  Side runs(3, simulate(cluster(), {2}).front());
  runs[1] = changed({runs[1]}, slower(2)).front();
  EXPECT_THAT(finding_labels(checked(runs).findings), ElementsAre("inconclusive intermittent"));
  runs[1].hosts = {"c", "d"};
  EXPECT_THAT(checked(runs).findings, ElementsAre(testing::AllOf(Field(&Finding::verdict, Verdict::fail),
                                                                 Field(&Finding::job, HasSubstr("(c, d)")))));
}

TEST(Check, JudgesGroupsThatShareTheNics) {
  // Between two ranks an all_reduce sends its size once each way, here at 94% of a NIC's 50 GB/s.
  const auto rails = [](double gigabytes) {
    Observation run{.collective = Collective::all_reduce,
                    .nodes = 2,
                    .ranks = 2,
                    .groups = 8,
                    .group_stride = 8,
                    .hosts = {"ash", "elm"}};
    for (const Bytes size : {gibibytes(1), gibibytes(2), gibibytes(4)})
      run.points.push_back({size, size / gigabytes_per_second(gigabytes)});
    return run;
  };
  EXPECT_THAT(checked({rails(47)}).findings, IsEmpty());
  const auto halved = checked({rails(23.5)}).findings;
  ASSERT_THAT(finding_labels(halved), ElementsAre("fail bandwidth"));
  EXPECT_THAT(halved[0].causes, Contains(Field(&Cause::evidence, HasSubstr("4 of 8 NICs"))));
  EXPECT_THAT(checked({rails(23.5)}, cluster(4)).findings, IsEmpty());
  Observation uneven = rails(47);
  uneven.group_stride.reset();
  EXPECT_THAT(finding_labels(checked({uneven}).findings), ElementsAre("inconclusive not_judged"));
}

TEST(Check, NeverPassesWhatItCannotJudge) {
  const Observation good = simulate(cluster(), {2}).front();
  Observation small = good;
  small.points.resize(8);
  EXPECT_THAT(finding_labels(checked({small}).findings), ElementsAre("inconclusive sizes"));
  Observation foreign = good;
  foreign.gpu = "NVIDIA A100-SXM4-40GB";
  EXPECT_THAT(finding_labels(checked({good, foreign}).findings), ElementsAre("inconclusive not_judged"));
  Observation lone = good;
  lone.ranks = lone.nodes = 1;
  EXPECT_EQ(verdict_of(checked({lone}).findings), Verdict::inconclusive);
  Observation wrong = good;
  wrong.mark(Status::wrong_results, "it returned wrong data");
  EXPECT_THAT(finding_labels(checked({good, wrong}).findings), ElementsAre("fail wrong_results"));
}

}  // namespace
}  // namespace ringside
