#include "diagnose/locate.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "importers/slurm.hpp"
#include "measure/launch/plan.hpp"
#include "tests/support/case.hpp"
#include "tests/support/command.hpp"
#include "tests/support/launches.hpp"
#include "tests/support/synthetic.hpp"

namespace ringside {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Side = std::vector<Observation>;

Observation on(const std::vector<int>& hosts, double factor, const std::string& rail = "") {
  Observation run = launch(slower(factor), gibibytes(2));
  run.nodes = static_cast<int>(hosts.size());
  run.ranks = 8 * static_cast<int>(hosts.size());
  for (const int host : hosts) run.hosts.push_back(fmt::format("h{}", host));
  if (!rail.empty()) run.env["NCCL_IB_HCA"] = "=" + rail + ":1";
  if (std::isinf(factor)) run.mark(Status::crashed, "a signal");
  return run;
}

Side rounds_of(int hosts, int rounds, const std::function<double(int, int)>& factor, const std::string& rail = "") {
  Side runs;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [a, b] : pairs_of_round(hosts, round)) runs.push_back(on({a, b}, factor(a, b), rail));
  }
  return runs;
}

std::function<double(int, int)> with_host(int host, double factor) {
  return [=](int a, int b) { return a == host || b == host ? factor : 1; };
}

std::vector<std::string> blamed(const Side& runs, const Fleet& fleet = {}) {
  std::vector<std::string> names;
  for (const LocatedSuspect& suspect : locate(runs, fleet, {}).suspects) names.push_back(suspect.part.text());
  return names;
}

TEST(Locate, FindsAHostThatIs20PercentSlowAmong512WithoutBlamingOthers) {
  constexpr int trials = 100;
  int found = 0;
  int false_alarms = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::mt19937 random{static_cast<unsigned>(trial)};
    std::normal_distribution noise{0.0, 0.02};
    const int host = static_cast<int>(random() % 512);
    const auto names =
        blamed(rounds_of(512, 4, [&](int a, int b) { return with_host(host, 1.2)(a, b) * std::exp(noise(random)); }));
    found += !names.empty() && names.front() == fmt::format("host h{}", host) ? 1 : 0;
    false_alarms += names.size() > 1 ? 1 : 0;
  }
  RecordProperty("found", found);
  RecordProperty("false_alarms", false_alarms);
  EXPECT_GE(found, 95);
  EXPECT_LE(false_alarms, 3);
}

TEST(Locate, FindsAHostThatSpoilsMostPairs) {
  EXPECT_THAT(blamed(rounds_of(4, 3, with_host(2, 2))), ElementsAre("host h2"));
  EXPECT_THAT(blamed(rounds_of(3, 3, with_host(2, 2))), ElementsAre("host h2"));
  EXPECT_THAT(blamed(rounds_of(8, 7, with_host(2, 1))), IsEmpty());
}

/// Three rounds of pairs of 8 hosts each night, in which this host, or with -1 every host, is slowed by the night's
/// factor.
Location after_nights(const std::vector<double>& factors, int host = 3) {
  Side runs;
  for (std::size_t night = 0; night < factors.size(); ++night) {
    const double factor = factors[night];
    for (Observation& run : rounds_of(8, 3, host < 0 ? [=](int, int) { return factor; } : with_host(host, factor))) {
      run.date = fmt::format("2026-03-{:02}", night + 1);
      runs.push_back(std::move(run));
    }
  }
  return locate(runs, {}, {});
}

TEST(Locate, JudgesThePresentWhereRunsHaveDates) {
  const Location broke = after_nights({1, 1, 1, 1, 1, 1, 2});
  ASSERT_EQ(broke.suspects.size(), 1);
  EXPECT_EQ(broke.suspects[0].part.text(), "host h3");
  EXPECT_THAT(broke.findings.back().summary, HasSubstr("healthy before 2026-03-07"));
  for (const double fault : {2.0, HUGE_VAL}) {
    const Location repaired = after_nights({fault, fault, fault, fault, fault, 1});
    ASSERT_THAT(finding_labels(repaired.findings), ElementsAre("pass recovered"));
    EXPECT_THAT(repaired.findings[0].summary, testing::EndsWith(": h3 (until 2026-03-05)"));
  }
  EXPECT_THAT(finding_labels(after_nights({1, 2, 1, 2, 1}).findings), ElementsAre("inconclusive intermittent"));
  EXPECT_THAT(finding_labels(after_nights({1, 1, 1, 2}, -1).findings), ElementsAre("fail fleet"));
}

TEST(Locate, RanksSeveralFaults) {
  const auto factor = [](int a, int b) {
    return std::max({with_host(1, 1.3)(a, b), with_host(5, 3)(a, b), a == 2 && b == 6 ? 2.0 : 1});
  };
  EXPECT_THAT(blamed(rounds_of(8, 7, factor)), ElementsAre("host h5", "host h1", "pair h2 and h6"));
}

TEST(Locate, ACrashIsEvidence) {
  const Location location = locate(rounds_of(8, 3, with_host(4, HUGE_VAL)), {}, {});
  ASSERT_EQ(location.suspects.size(), 1);
  EXPECT_THAT(location.suspects[0].part.hosts, ElementsAre("h4"));
  EXPECT_EQ(location.suspects[0].failed, 3);
  EXPECT_THAT(location.findings.at(0).summary, HasSubstr("host h4 is failing: its 3 runs failed. To confirm: "));
  const Location everywhere = locate(rounds_of(8, 3, [](int, int) { return HUGE_VAL; }), {}, {});
  EXPECT_THAT(everywhere.suspects, IsEmpty());
  EXPECT_THAT(finding_labels(everywhere.findings), Contains("fail fleet"));
}

TEST(Locate, SaysWhatOneRoundCannotTellApartAndPrintsTheTest) {
  const Location location = locate(Side{on({0, 1}, 1), on({2, 3}, 2), on({4, 5}, 1.01)}, {}, {});
  // A healthy run has 100 GB/s x 2 x 15 / 16 = 187.5, less 0.02% for latency; the others' median is 0.5% lower.
  EXPECT_THAT(location.findings.at(0).summary,
              HasSubstr("pair h2 and h3 is slow: its run reaches 50% of the healthy rate (busbw 93.73 GB/s against "
                        "186.5 at 8 GiB); the data cannot tell it from host h2, host h3. To tell them apart: "));
  EXPECT_THAT(location.suspects.at(0).next_test,
              HasSubstr("--plan pairs --rounds 4 --collective all_reduce --hosts h2,h3,h0,h1 --per-node 8"));
}

TEST(Locate, RetestsWithHostsThatAreInNoSuspect) {
  const Location location = locate(
      Side{on({0, 1}, 3), on({2, 3}, 2), on({0, 2}, 1), on({1, 3}, 1), on({0, 3}, 1), on({1, 2}, 1), on({4, 5}, 1.01)},
      {}, {});
  EXPECT_THAT(location.suspects.at(0).next_test, HasSubstr("--hosts h0,h1,h4,h5 "));
}

TEST(Locate, NarrowsGroupsDownToTheHostsThatNoHealthyRunClears) {
  Side runs{on({0, 1, 2, 3}, 2), on({4, 5, 6, 7}, 1), on({0, 1, 4, 5}, 1), on({2, 3, 6, 7}, 2)};
  EXPECT_THAT(blamed(runs), ElementsAre("one of the hosts h2, h3"));
  runs.push_back(on({0, 2, 4, 6}, 1));
  EXPECT_THAT(blamed(runs), ElementsAre("host h3"));
}

TEST(Locate, ATestInsideTheHostDoesNotClearItsNetwork) {
  Side runs = rounds_of(6, 2, with_host(3, 2));
  for (int host = 0; host < 6; ++host) runs.push_back(on({host}, host == 1 ? 1.5 : 1));
  EXPECT_THAT(blamed(runs), ElementsAre("host h3", "host h1"));
}

TEST(Locate, ASettingOfSomeHostsIsACauseAndOneOfAllAnotherTest) {
  Side runs = rounds_of(8, 7, with_host(3, 5));
  for (Observation& run : runs) {
    if (std::ranges::count(run.hosts, "h3") > 0) run.env["NCCL_IB_DISABLE"] = "1";
  }
  for (Observation run : rounds_of(8, 2, [](int, int) { return 2.0; })) {
    run.env["NCCL_ALGO"] = "Tree";
    runs.push_back(run);
  }
  EXPECT_THAT(blamed(runs), ElementsAre("host h3"));
  EXPECT_EQ(locate(runs, {}, {}).findings.at(0).causes.at(0).evidence, "NCCL_IB_DISABLE=1 is set");
}

TEST(Locate, AFewFastRunsLeaveTheRestInDoubt) {
  const auto most_are_slow = [](int a, int b) { return a < 3 && b < 3 ? 1.0 : 2.0; };
  EXPECT_THAT(finding_labels(locate(rounds_of(8, 7, most_are_slow), {}, {}).findings),
              ElementsAre("inconclusive fleet"));
  EXPECT_THAT(blamed({on({0}, 0.7), on({1}, 1), on({2}, 1), on({3}, 1)}), IsEmpty());
}

TEST(Locate, FindsARailAndOneHostsNic) {
  Side runs = rounds_of(8, 3, with_host(0, 1), "mlx5_0");
  for (const Side& more :
       {rounds_of(8, 3, [](int, int) { return 1.5; }, "mlx5_1"), rounds_of(8, 3, with_host(6, 2), "mlx5_2")})
    runs.insert(runs.end(), more.begin(), more.end());
  EXPECT_THAT(blamed(runs), ElementsAre("rail mlx5_1", "host h6 on mlx5_2"));
}

TEST(Locate, FindsTheUplinksOfALeafSwitch) {
  const Scratch scratch;
  const Fleet fleet{.leaves =
                        read_leaves(scratch.write("topology.conf",
                                                  "# the hall\nSwitchName=s0 Nodes=\"h[0-3]\"\nswitchname=s1 "
                                                  "Nodes=h[4-5],\\\n h[6-7]\r\nSwitchName=s2 Nodes=h[8-11],login\n"
                                                  "SwitchName=top Level=1 Nodes=h[0-11] Switches=s[0-2]\n"))};
  const auto factor = [](int a, int b) { return (a / 4 == 1) != (b / 4 == 1) ? 2.0 : 1; };
  const Side runs = rounds_of(12, 11, factor);
  const Location location = locate(runs, fleet, {});
  EXPECT_THAT(blamed(runs, fleet), ElementsAre("switch s1"));
  EXPECT_THAT(location.suspects.at(0).part.hosts, ElementsAre("h4", "h5", "h6", "h7"));
  EXPECT_THAT(location.not_tested, ElementsAre("login"));
  EXPECT_THAT(blamed(rounds_of(12, 4, with_host(5, 2)), fleet), ElementsAre("host h5"));
}

TEST(Locate, HostsThatNoRunCoveredAreNotTested) {
  Side runs{on({0, 1}, 1), on({2, 3}, 1), on({4, 5}, 1)};
  runs[2].mark(Status::truncated, "cut");
  const Location location = locate(runs, {.hosts = {"h0", "h9"}}, {});
  EXPECT_THAT(location.not_tested, ElementsAre("h4", "h5", "h9"));
  EXPECT_EQ(verdict_of(location.findings), Verdict::inconclusive);
  EXPECT_THAT(finding_labels(locate(Side{on({0, 1}, 1)}, {}, {}).findings), ElementsAre("inconclusive not_tested"));
  EXPECT_THAT(finding_labels(locate(Side{launch()}, {}, {}).findings), ElementsAre("inconclusive no_hosts"));
}

TEST(Locate, AScenarioShowsAFleetThatIsSlowAsAWhole) {
  Case known{hosts(4, "H100", 8) + nics(8, 400)};
  Expectations expectations{known.scenario, std::nullopt};
  Side runs(2, simulate(hosts(4, "H100", 8) + nics(8, 100), {2}).front());
  runs[0].hosts = {"a", "b"};
  runs[1].hosts = {"c", "d"};
  EXPECT_THAT(locate(runs, {}, {}).findings, IsEmpty());
  EXPECT_THAT(finding_labels(locate(runs, {.expectations = &expectations}, {}).findings), ElementsAre("fail fleet"));
  runs.pop_back();
  EXPECT_THAT(blamed(runs, {.expectations = &expectations}), ElementsAre("pair a and b"));
}

TEST(Locate, AScenarioTellsThatMostHostsAreSlow) {
  const std::string cluster = hosts(8, "H100", 8) + nics(8, 400);
  Case known{cluster};
  Expectations expectations{known.scenario, std::nullopt};
  const Observation healthy = simulate(cluster, {2}).front();
  Side runs = rounds_of(8, 7, with_host(0, 1));
  for (Observation& run : runs) {
    run.points = healthy.points;
    for (Point& point : run.points) point.time = point.time * (run.hosts.back() > "h2" ? 2 : 1);
  }
  EXPECT_THAT(blamed(runs, {.expectations = &expectations}),
              testing::UnorderedElementsAre("host h3", "host h4", "host h5", "host h6", "host h7"));
}

}  // namespace
}  // namespace ringside
