#include "diagnose/compare.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "diagnose/dates.hpp"
#include "diagnose/noise.hpp"
#include "diagnose/trend.hpp"
#include "tests/support/case.hpp"
#include "tests/support/launches.hpp"

namespace ringside {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Side = std::vector<Observation>;

std::vector<Finding> findings(const Side& before, const Side& after, Strictness strictness = {}) {
  return compare(before, after, strictness, nullptr).findings;
}

std::vector<std::string> gist(const Side& before, const Side& after, Strictness strictness = {}) {
  return finding_labels(findings(before, after, strictness));
}

TEST(Statistics, MatchTheTables) {
  EXPECT_NEAR(critical_t(6, 0.05), 1.943, 1e-3);
  // C(10, 8) / C(20, 8) = 45 / 125970.
  EXPECT_NEAR(fisher_p_value({8, 10}, {0, 10}), 45.0 / 125'970, 1e-12);
  EXPECT_NEAR(fisher_p_value({1, 1}, {0, 1}), 0.5, 1e-12);
}

TEST(Statistics, FishersTestHoldsAtTheEdges) {
  EXPECT_EQ(fisher_p_value({0, 10}, {0, 10}), 1);
  EXPECT_EQ(fisher_p_value({10, 10}, {10, 10}), 1);
  EXPECT_EQ(fisher_p_value({3, 10}, {0, 0}), 1);
  EXPECT_EQ(fisher_p_value({0, 0}, {3, 10}), 1);
  // Both failures fall on one of two equal sides.
  EXPECT_NEAR(fisher_p_value({2, 20'000}, {0, 20'000}), 0.5 * 19'999 / 39'999, 1e-12);
}

TEST(Compare, APValueOfExactlyFivePercentIsSignificant) {
  // 1 / C(6, 3) = 1 / 20.
  Side after = launches(3);
  for (Observation& run : after) run.mark(Status::crashed, "a signal");
  EXPECT_THAT(findings(launches(3), after).at(0).summary, HasSubstr("reliability got worse (p = 0.05)"));
}

TEST(Compare, GivesTheEffectWithItsInterval) {
  const Comparison result = compare(Side{launch()}, Side{launch(slower(1.25, mebibytes(128)))}, {}, nullptr);
  const Effect& plateau = result.jobs.at(0).effects.back();
  EXPECT_NEAR(plateau.slowness, std::log(1.25), 1e-12);
  // Two launches of three sizes: t(6) x sqrt(2 x (0.0035^2 + 0.005^2 / 3)).
  EXPECT_NEAR(plateau.margin, 1.943 * 0.006416, 1e-5);
  EXPECT_NEAR(loss_of(plateau.smallest_failing()), 0.10, 1e-12);
  EXPECT_THAT(result.findings.at(0).summary, HasSubstr("bandwidth got worse from 128 MiB to 8 GiB: busbw -20.0%"));
}

TEST(Compare, OneLaunchNotesASmallLossAndFiveFailIt) {
  const TimeFactor loss = slower(1 / 0.92, mebibytes(128));
  EXPECT_THAT(gist({launch()}, {launch()}), IsEmpty());
  EXPECT_THAT(gist({launch()}, {launch(loss)}), ElementsAre("pass small_loss"));
  EXPECT_THAT(gist({launch()}, {launch(loss)}, {.threshold = slowness_of(0.05)}), ElementsAre("fail bandwidth"));
  EXPECT_THAT(gist(launches(5), launches(5, loss)), ElementsAre("fail bandwidth"));
  EXPECT_THAT(gist(launches(5), launches(5, loss), {.threshold = slowness_of(0.2)}), ElementsAre("pass small_loss"));
}

TEST(Compare, SaysWhatMoved) {
  EXPECT_THAT(gist({launch()}, {launch(slower(2, Bytes{}, kibibytes(64)))}), ElementsAre("fail latency"));
  EXPECT_THAT(findings({launch()}, {launch(slower(2))}).at(0).summary, HasSubstr("latency and bandwidth got worse"));
  EXPECT_THAT(gist({launch(slower(2, mebibytes(16)))}, {launch()}), ElementsAre("pass improvement"));
}

TEST(Compare, FindsANotchAcrossTwoBandsButNotASpike) {
  const auto notch = findings({launch()}, {launch(slower(2.2, kibibytes(512), mebibytes(1)))});
  ASSERT_THAT(finding_labels(notch), ElementsAre("fail notch"));
  EXPECT_THAT(notch[0].summary, HasSubstr("from 512 KiB to 1 MiB"));
  for (const Point& point : launch().points) {
    EXPECT_NE(verdict_of(findings({launch()}, {launch(slower(5, point.size, point.size))})), Verdict::fail)
        << point.size.value();
  }
  EXPECT_THAT(gist(launches(3), launches(3, slower(1.5, mebibytes(4), mebibytes(4)))), ElementsAre("fail notch"));
}

TEST(Compare, ASpikeAtALargeSizeIsNoPass) {
  EXPECT_THAT(gist({launch()}, {launch(slower(10, gibibytes(8)))}), ElementsAre("inconclusive spike"));
}

TEST(Compare, MatchesSweepsOfOtherSizes) {
  EXPECT_THAT(gist({launch()}, {launch(unchanged, bytes(1000), 3)}), IsEmpty());
  EXPECT_THAT(gist({launch()}, {launch(slower(1.3, mebibytes(100)), bytes(1000), 3)}), ElementsAre("fail bandwidth"));
  Observation small = launch();
  small.points.resize(10);
  EXPECT_THAT(gist({launch()}, {small}), ElementsAre("inconclusive sizes"));
  Observation shorter = launch();
  shorter.points.resize(25);
  EXPECT_THAT(gist({launch()}, {shorter}), ElementsAre("inconclusive sizes"));
  EXPECT_THAT(gist({shorter}, {launch()}), ElementsAre("pass sizes"));
  EXPECT_THAT(gist({launch(unchanged, mebibytes(1))}, {small}), ElementsAre("inconclusive sizes"));
}

TEST(Compare, ListsJobsOfOneSideAndNeverPassesOnNone) {
  Observation other = launch();
  other.collective = Collective::alltoall;
  EXPECT_THAT(gist({launch(), other}, {launch()}), ElementsAre("inconclusive unmatched"));
  EXPECT_THAT(gist({launch()}, {launch(), other}), ElementsAre("pass unmatched"));
  EXPECT_EQ(verdict_of(findings({other}, {launch()})), Verdict::inconclusive);
}

TEST(Compare, KeepsVariantsOfAJobApart) {
  const auto with = [](const char* algorithm, double factor, const char* upgrade) {
    Observation run = launch(slower(factor));
    run.env = {{"NCCL_ALGO", algorithm}, {"NCCL_BUFFSIZE", upgrade}};
    return run;
  };
  const auto found =
      findings({with("Ring", 1, "1"), with("Tree", 3, "1")}, {with("Ring", 3, "2"), with("Tree", 1, "2")});
  ASSERT_THAT(finding_labels(found), ElementsAre("fail bandwidth", "pass improvement"));
  EXPECT_THAT(found[0].job, HasSubstr("NCCL_ALGO=Ring"));
}

TEST(Compare, FindsOneHostAmongMany) {
  Side before = launches(40);
  for (std::size_t index = 0; index < before.size(); ++index) before[index].hosts = {fmt::format("h{}", index)};
  Side after = before;
  after[7].points = launch(slower(1.4, mebibytes(16))).points;
  const auto found = findings(before, after);
  ASSERT_THAT(finding_labels(found), ElementsAre("inconclusive intermittent", "fail bandwidth"));
  EXPECT_THAT(found[1].job, HasSubstr("(h7)"));
}

TEST(Compare, ScatteredLaunchesLeaveALargeLossInDoubt) {
  Side after = launches(3);
  after[0] = launch(slower(2, mebibytes(128)));
  EXPECT_THAT(gist(launches(3), after), ElementsAre("inconclusive bandwidth"));
  after = launches(5);
  after[0] = launch(slower(2, mebibytes(128)));
  EXPECT_THAT(findings(launches(5), after).at(0).summary, HasSubstr("a few launches are far slower"));
  EXPECT_THAT(gist(after, launches(5, slower(1.04, mebibytes(128)))), Contains("fail bandwidth"));
}

TEST(Compare, CrashesAreARegressionHoweverFastTheSurvivors) {
  Side before = launches(10);
  Side after = launches(10);
  for (Observation& run : before) run.stack["kernel"] = "5.15";
  for (Observation& run : after) run.stack["kernel"] = "6.8";
  for (int index = 0; index < 8; ++index) after[index].mark(Status::crashed, "a signal");
  const auto found = findings(before, after);
  ASSERT_THAT(finding_labels(found), ElementsAre("fail reliability", "fail crashed"));
  EXPECT_THAT(found[0].summary,
              HasSubstr("0 of 10 launches failed before, and 8 of 10 after: reliability got worse (p = 0.0004)"));
  EXPECT_EQ(found[0].causes.at(0).evidence, "kernel 5.15 -> 6.8");
  EXPECT_THAT(gist(after, launches(10)), ElementsAre("pass reliability", "inconclusive crashed"));
}

TEST(Compare, NoDamagedRunPassesOnEitherSide) {
  for (const Status status : status_names.values()) {
    Side damaged = launches(2);
    damaged[0].status = status;
    if (status == Status::ok) damaged[0].points = {{Bytes{}, microseconds(1)}};
    const bool is_partial = status == Status::ok || status == Status::truncated || status == Status::no_mpi;
    EXPECT_EQ(verdict_of(findings(launches(2), damaged)), is_partial ? Verdict::inconclusive : Verdict::fail);
    EXPECT_EQ(verdict_of(findings(damaged, launches(2))), Verdict::inconclusive);
  }
}

std::vector<Cause> causes(const std::set<std::string>& before, const std::set<std::string>& after, int nodes) {
  Observation earlier = launch();
  Observation later = launch(slower(3.5, mebibytes(1)));
  earlier.transports = before;
  later.transports = after;
  earlier.nodes = later.nodes = nodes;
  return findings({earlier}, {later}).at(0).causes;
}

auto is_cause(const char* name, CauseEvidence basis) {
  return testing::FieldsAre(name, basis, testing::Not(""), testing::Not(""));
}

TEST(Causes, ComeFromTheDebugLinesWhereThereAreAny) {
  const std::set<std::string> healthy{"NET/IB/GDRDMA", "P2P/IPC"};
  EXPECT_THAT(causes(healthy, {"NET/IB", "P2P/IPC"}, 2).at(0), is_cause("GPUDirect RDMA off", CauseEvidence::seen));
  EXPECT_THAT(causes(healthy, {"NET/Socket", "P2P/IPC"}, 2).at(0), is_cause("socket fallback", CauseEvidence::seen));
  EXPECT_THAT(causes({"P2P/IPC"}, {"SHM/direct/direct", "network Socket"}, 1).at(0),
              is_cause("P2P off", CauseEvidence::seen));
  EXPECT_THAT(causes(healthy, healthy, 2), testing::Not(Contains(testing::Field(&Cause::name, "GPUDirect RDMA off"))));
  EXPECT_THAT(causes({}, {}, 2).at(0), is_cause("GPUDirect RDMA off", CauseEvidence::typical));
}

TEST(Causes, SayWhatAFaultUsuallyCosts) {
  // 3.5 times the time is a loss of 1 - 1 / 3.5 = 71%.
  const std::vector<Cause> found = causes({}, {}, 2);
  EXPECT_EQ(found.at(0).evidence, "this fault usually costs 35% to 80% of the bandwidth, and these runs lose 71%");
  EXPECT_THAT(found.at(1).evidence, HasSubstr("usually costs at least 65% of the bandwidth"));
}

/// A launch a day, with each day's slowness at large sizes.
Trend trend_of(const std::vector<double>& factors) {
  Side runs;
  for (const double factor : factors) {
    runs.insert(runs.begin(),
                launch(slower(factor * (1 + 0.002 * static_cast<double>(runs.size() % 3)), mebibytes(16))));
    runs.front().date = runs.front().name = fmt::format("2026-03-{:02}", runs.size());
    runs.front().nccl = factor > 1 ? "2.28.3" : "2.27.5";
  }
  return find_trend(runs, {}, nullptr);
}

TEST(Trend, NamesTheRunWhereItChanged) {
  const Trend trend = trend_of({1, 1, 1, 1, 1, 1, 1.06, 1.06, 1.06, 1.06});
  ASSERT_THAT(finding_labels(trend.findings), ElementsAre("fail bandwidth"));
  EXPECT_THAT(trend.findings[0].summary, HasSubstr("on 2026-03-07, starting with run 2026-03-07, bandwidth got worse"));
  EXPECT_EQ(trend.findings[0].causes.at(0).evidence, "nccl 2.27.5 -> 2.28.3");
  EXPECT_TRUE(trend.points.at(6).is_change);
  EXPECT_NEAR(trend.points.at(9).large_slowness.value_or(0), std::log(1.06), 0.003);
}

TEST(Trend, PassesWhatIsSteadyOrHasRecovered) {
  EXPECT_THAT(trend_of(std::vector(20, 1.0)).findings, IsEmpty());
  EXPECT_THAT(finding_labels(trend_of({1, 1, 1, 1, 1.3, 1.3, 1, 1, 1, 1}).findings),
              ElementsAre("pass recovered", "pass improvement"));
}

TEST(Trend, AFaultOnSomeNightsDoesNotPassUntilItHasStayedAway) {
  std::vector<double> nights{1, 1, 1, 2, 1, 1, 2, 1, 1, 2, 1, 1};
  EXPECT_THAT(finding_labels(trend_of(nights).findings), Contains("inconclusive intermittent"));
  nights.resize(20, 1);
  EXPECT_EQ(verdict_of(trend_of(nights).findings), Verdict::pass);
}

TEST(Trend, AJobThatIsOverdueIsMissed) {
  Side runs = launches(20);
  for (int index = 0; index < 20; ++index) runs[index].date = fmt::format("2026-03-{:02}", 1 + index);
  for (const int day : {1, 8}) {
    runs.push_back(launch());
    runs.back().collective = Collective::all_gather;
    runs.back().date = fmt::format("2026-03-{:02}", day);
  }
  EXPECT_THAT(finding_labels(find_trend(runs, {}, nullptr).findings), ElementsAre("inconclusive unmatched"));
  runs.push_back(runs.back());
  runs.back().date = "2026-03-15";
  EXPECT_THAT(find_trend(runs, {}, nullptr).findings, IsEmpty());
}

TEST(Trend, FailsOnTheLatestRunAndOnADrift) {
  EXPECT_THAT(finding_labels(trend_of({1, 1, 1, 1, 1, 1.3}).findings), ElementsAre("fail bandwidth"));
  std::vector<double> drift(30);
  for (std::size_t day = 0; day < drift.size(); ++day) drift[day] = 1 + 0.003 * static_cast<double>(day);
  EXPECT_EQ(verdict_of(trend_of(drift).findings), Verdict::fail);
}

TEST(Trend, OneFastRunSetsNoStandard) {
  EXPECT_EQ(verdict_of(trend_of({1, 1, 1, 1, 1, 0.7, 1, 1, 1, 1}).findings), Verdict::pass);
}

/// Four launches a day for twenty days.
Trend nightly(const std::function<void(Observation&, int, int)>& alter) {
  Side runs = launches(80);
  for (int index = 0; index < 80; ++index) {
    runs[index].date = fmt::format("2026-03-{:02}", 1 + index / 4);
    alter(runs[index], 1 + index / 4, index % 4);
  }
  return find_trend(runs, {}, nullptr);
}

TEST(Trend, KeepsHostsAndVariantsApart) {
  const auto one_host = nightly([](Observation& run, int day, int slot) {
    run.hosts = {fmt::format("h{}", slot)};
    if (slot == 2 && day > 10) run.points = launch(slower(1.15, mebibytes(16))).points;
  });
  EXPECT_THAT(one_host.findings,
              Contains(testing::FieldsAre(Verdict::fail, "bandwidth", HasSubstr("(h2)"), HasSubstr("on 2026-03-11"),
                                          testing::_, ElementsAre("h2"), testing::_, testing::_, testing::_)));
  const auto variants = nightly([](Observation& run, int /*day*/, int slot) {
    run.env["NCCL_ALGO"] = slot < 2 ? "Ring" : "Tree";
    if (slot >= 2) run.points = launch(slower(1.5)).points;
  });
  EXPECT_THAT(variants.findings, IsEmpty());
}

TEST(Trend, DatesTheStartOfCrashesAndLetsAnOldOneGo) {
  const auto crashing =
      nightly([](Observation& run, int day, int slot) { run.mark(day >= 14 && slot > 0 ? "crashed" : "ok", ""); });
  EXPECT_THAT(crashing.findings.at(0).summary,
              HasSubstr("with the series split at 2026-03-14, 0 of 52 launches failed before, and 21 of 28 after"));
  EXPECT_EQ(verdict_of(crashing.findings), Verdict::fail);
  const auto once =
      nightly([](Observation& run, int day, int slot) { run.mark(day == 3 && slot == 0 ? "crashed" : "ok", ""); });
  EXPECT_THAT(finding_labels(once.findings), ElementsAre("pass reliability", "pass crashed"));
}

TEST(Dates, AreReadWithTheYearFirstOrRefused) {
  const auto read = [](const char* date, const char* file = "") {
    Observation run;
    run.source.source = file;
    run.date = date;
    return timestamp_text(RunDates{}.of(run));
  };
  EXPECT_EQ(read("2026-03-01T14:05:09Z"), "2026-03-01 14:05");
  EXPECT_EQ(read("2026-03-01T00:30:00+02:00"), "2026-02-28 22:30");
  EXPECT_EQ(read("2026/3/1 2:05 PM"), "2026-03-01 14:05");
  EXPECT_EQ(read("", "2025-01-01/all_reduce_20260301_1405.log"), "2026-03-01 14:05");
  EXPECT_EQ(read("", "logs/2026-03-01-998877.out"), "2026-03-01");
  EXPECT_THAT(error_of([&] { read("01/02/2026"); }), HasSubstr("write the year first"));
  EXPECT_THAT(error_of([&] { read("", "slurm-12345678.out"); }), HasSubstr("has no date"));
}

}  // namespace
}  // namespace ringside
