#include "diagnose/accept.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "diagnose/retest.hpp"
#include "tests/support/case.hpp"
#include "tests/support/launches.hpp"

namespace ringside {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using FleetRuns = std::vector<Observation>;
/// The factor on the time of a run on these hosts; infinite for a crash.
using HostFactor = std::function<double(const std::vector<int>&)>;

constexpr double crashes = HUGE_VAL;

/// With a factor of 1, 8 GiB take 85.92 ms, which on 16 ranks is a busbw of 187.5 GB/s and on 8 of 175.
Observation run_on(const std::vector<int>& hosts, double factor = 1) {
  Observation run = launch(slower(factor), gibibytes(2));
  run.nodes = static_cast<int>(hosts.size());
  run.ranks = 8 * static_cast<int>(hosts.size());
  for (const int host : hosts) run.hosts.push_back(fmt::format("h{}", host));
  if (std::isinf(factor)) {
    run.points.clear();
    run.mark(Status::crashed, "a signal");
  }
  return run;
}

FleetRuns pair_runs(int hosts, int rounds, const HostFactor& factor) {
  FleetRuns runs;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [a, b] : pairs_of_round(hosts, round)) runs.push_back(run_on({a, b}, factor({a, b})));
  }
  return runs;
}

/// A run is as slow as its slowest host.
HostFactor with_hosts(std::map<int, double> faults) {
  return [faults = std::move(faults)](const std::vector<int>& hosts) {
    double worst = 1;
    for (const int host : hosts) worst = std::max(worst, faults.contains(host) ? faults.at(host) : 1);
    return worst;
  };
}

FleetRuns plus(FleetRuns runs, const FleetRuns& more) {
  runs.insert(runs.end(), more.begin(), more.end());
  return runs;
}

Acceptance accepted(const FleetRuns& runs, const std::vector<std::string>& floors = {}, const Fleet& fleet = {}) {
  return accept(runs, fleet, parse_floors(floors), {});
}

/// A letter for each host: p, f, i, or n for not tested. Then one for the fabric, and one for the whole.
std::string letters_of(const Acceptance& acceptance) {
  const auto letter = [](PartVerdict verdict) { return verdict ? verdict_names[*verdict].front() : 'n'; };
  std::string text;
  for (const AcceptedHost& host : acceptance.hosts) text += letter(host.verdict);
  return fmt::format("{} {} {}", text, letter(acceptance.fabric), letter(verdict_of(acceptance.findings)));
}

TEST(Accept, NamesASlowHostAndOneThatCrashesAndPassesTheirPartners) {
  const Acceptance result = accepted(pair_runs(8, 4, with_hosts({{2, 2}, {5, crashes}})));
  EXPECT_EQ(letters_of(result), "ppfppfpp p f");
  EXPECT_EQ(result.host_list(Verdict::fail), "h[2,5]");
  EXPECT_THAT(result.hosts[2].reason, HasSubstr("reaches 93.73 GB/s, 50% of the rate of other hosts (187.5)"));
  EXPECT_EQ(letters_of(accepted(pair_runs(8, 4, with_hosts({})))), "pppppppp p p");
}

TEST(Accept, FailsNeitherHostOfTheOnlyPairThatTheyWereIn) {
  for (const double factor : {2.0, crashes})
    EXPECT_EQ(letters_of(accepted(pair_runs(8, 1, with_hosts({{0, factor}})))), "ippppppi i f");
}

TEST(Accept, DoesNotJudgeAHostThatRanOnlyBesideAFaultyOne) {
  const Acceptance result = accepted(plus(pair_runs(6, 4, with_hosts({{0, 2}})), {run_on({0, 6}, 2)}));
  EXPECT_EQ(letters_of(result), "fpppppi p f");
  EXPECT_THAT(result.hosts[6].reason, HasSubstr("ran only beside faulty hosts, such as h0"));
}

TEST(Accept, DoesNotFailTheClientsOfOneSlowServer) {
  FleetRuns star;
  for (int client = 1; client < 5; ++client) star.push_back(run_on({0, client}, 2));
  EXPECT_EQ(letters_of(accepted(star, {"all_reduce=150"})), "iiiii i f");
}

TEST(Accept, BlamesTheFabricForASlowRouteBetweenGoodHosts) {
  const auto one_route = [](const std::vector<int>& hosts) { return hosts == std::vector{0, 7} ? 2.0 : 1.0; };
  EXPECT_EQ(letters_of(accepted(pair_runs(8, 4, one_route))), "pppppppp f f");
}

TEST(Accept, BlamesTheUplinksOfALeafAndNoneOfItsHosts) {
  Fleet fleet;
  for (int host = 0; host < 12; ++host) fleet.leaves[fmt::format("h{}", host)] = fmt::format("s{}", host / 3);
  const auto uplinks = [](const std::vector<int>& hosts) { return (hosts[0] < 3) != (hosts[1] < 3) ? 2.0 : 1.0; };
  const Acceptance result = accepted(pair_runs(12, 4, uplinks), {}, fleet);
  EXPECT_EQ(result.host_list(Verdict::fail), "");
  EXPECT_EQ(result.fabric, Verdict::fail);
  EXPECT_THAT(result.fabric_reason, HasSubstr("switch s0"));
  FleetRuns retested = pair_runs(12, 1, uplinks);
  for (int host = 0; host < 3; ++host)
    retested = plus(retested, {run_on({host, host + 4}, 2), run_on({host + 4, host + 7})});
  const Acceptance unsettled = accepted(retested, {}, fleet);
  EXPECT_EQ(unsettled.host_list(Verdict::fail) + " " + unsettled.hosts[0].reason.substr(0, 9), " switch s0");
  EXPECT_THAT(retests_for(unsettled.fleet, unsettled.attribution, AcceptanceStage::pairs).front().hosts,
              ElementsAre("h0", "h1"));
}

TEST(Accept, FailsNoHostForTheLinksBetweenTheOnlyTwoLeaves) {
  Fleet fleet;
  for (int host = 0; host < 8; ++host) fleet.leaves[fmt::format("h{}", host)] = fmt::format("s{}", host / 4);
  const auto uplinks = [](const std::vector<int>& hosts) { return hosts[0] / 4 != hosts[1] / 4 ? 2.0 : 1.0; };
  // All four partners of h7 are on the other leaf.
  EXPECT_EQ(letters_of(accepted(pair_runs(8, 4, uplinks), {}, fleet)), "pppppppi f f");
}

TEST(Accept, ForgetsAFailureOnlyForTheSameTestAfterAPause) {
  const auto with_later = [](const char* date, const std::vector<int>& hosts) {
    FleetRuns runs = plus(pair_runs(4, 3, with_hosts({})), {run_on({0, 1, 2, 3})});
    runs.back().mark(Status::wrong_results, "a flipped bit");
    for (Observation& run : runs) run.date = "2026-03-01T23:50:00Z";
    for (const std::vector<int>& each : {hosts, {2, 3}}) runs.emplace_back(run_on(each)).date = date;
    return letters_of(accepted(runs));
  };
  EXPECT_EQ(with_later("2026-03-02T09:00:00Z", {0, 1, 2, 3}), "pppp p p");
  EXPECT_EQ(with_later("2026-03-02T00:05:00Z", {0, 1, 2, 3}), "pppp f f");
  EXPECT_EQ(with_later("2026-03-02T09:00:00Z", {0, 1}), "pppp f f");
}

TEST(Accept, DoesNotJudgeTheFabricByARunWithAFailedHost) {
  const FleetRuns pairs = pair_runs(6, 4, with_hosts({{0, 2}}));
  EXPECT_EQ(letters_of(accepted(plus(pairs, {run_on({0, 1, 2, 3, 4, 5}, crashes)}))), "fppppp i f");
  EXPECT_EQ(letters_of(accepted(plus(pairs, {run_on({1, 2, 3, 4, 5})}))), "fppppp p f");
}

TEST(Accept, LetsAMajorityOutvoteASlowLaunchButNeverACrashOrWrongData) {
  const auto after = [](const Observation& first) {
    return letters_of(accepted({first, run_on({0}), run_on({0}), run_on({1}), run_on({2}), run_on({3})}));
  };
  EXPECT_EQ(after(run_on({0}, 2)), "pppp n p");
  EXPECT_EQ(after(run_on({0}, crashes)), "ippp n i");
  Observation wrong = run_on({0});
  wrong.mark(Status::wrong_results, "a flipped bit");
  EXPECT_EQ(after(wrong), "fppp n f");
}

TEST(Accept, FailsAHostThatCrashesNowAndThenWithDifferentPartners) {
  const FleetRuns healthy = pair_runs(8, 7, with_hosts({}));
  EXPECT_EQ(letters_of(accepted(plus(healthy, {run_on({0, 1}, crashes)}))), "iipppppp i i");
  EXPECT_EQ(letters_of(accepted(plus(healthy, {run_on({0, 1}, crashes), run_on({0, 2}, crashes)}))), "fppppppp p f");
}

TEST(Accept, BlamesNoHostForATestThatNoneCanRun) {
  EXPECT_EQ(letters_of(accepted({run_on({0}, crashes), run_on({1}, crashes), run_on({2}, crashes)})), "iii n f");
  FleetRuns broken_test = pair_runs(4, 3, [](const std::vector<int>&) { return crashes; });
  for (Observation& run : broken_test) run.collective = Collective::alltoall;
  EXPECT_EQ(letters_of(accepted(plus(pair_runs(4, 3, with_hosts({})), broken_test))), "iiii i f");
}

TEST(Accept, NeedsOfEachHostTheTestsThatMostHave) {
  FleetRuns runs = pair_runs(4, 3, with_hosts({}));
  for (int host = 1; host < 5; ++host) runs.push_back(run_on({host}));
  const Acceptance result = accepted(runs, {}, {.hosts = {"h5"}});
  EXPECT_EQ(letters_of(result), "ipppin p i");
  EXPECT_THAT(result.hosts[0].reason, HasSubstr("no good test alone"));
  EXPECT_THAT(result.hosts[4].reason, HasSubstr("no good test over the network"));
}

TEST(Accept, HoldsEachNumberOfNodesToItsOwnFloor) {
  FleetRuns runs = pair_runs(4, 3, with_hosts({}));
  for (int host = 0; host < 4; ++host) runs.push_back(run_on({host}, host == 3 ? 1.02 : 1));
  // Alone they reach 175 GB/s, and h3 171.5; in pairs 187.5.
  EXPECT_EQ(letters_of(accepted(runs, {"all_reduce=170"})), "pppp p p");
  EXPECT_EQ(letters_of(accepted(runs, {"all_reduce=173"})), "pppf p f");
  EXPECT_EQ(letters_of(accepted(runs, {"all_reduce=185", "all_reduce@1=1360 Gb/s"})), "pppp p p");
  EXPECT_EQ(letters_of(accepted(runs, {"all_reduce@2-4=190"})), "ffff f f");
  EXPECT_EQ(letters_of(accepted(plus(pair_runs(4, 3, with_hosts({})), {run_on({0})}), {"all_reduce@1=170"})),
            "piii p i");
  const Acceptance untried = accepted(runs, {"all_reduce@3+=1"});
  EXPECT_EQ(letters_of(untried), "pppp p i");
  EXPECT_THAT(finding_labels(untried.findings), Contains("inconclusive floor"));
}

TEST(Accept, RefusesFloorsThatAreUnclear) {
  const auto refusal = [](const std::vector<std::string>& floors) {
    return error_of([&] { std::ignore = parse_floors(floors); });
  };
  EXPECT_THAT(refusal({"350"}), HasSubstr("write COLLECTIVE=GBPS"));
  EXPECT_THAT(refusal({"all_reduce@0=1"}), HasSubstr("no number of nodes"));
  EXPECT_THAT(refusal({"all_reduce=-1"}), HasSubstr("is no busbw"));
  EXPECT_THAT(refusal({"all_reduce@1-4=1", "all_reduce@4-8=2"}), HasSubstr("some of the same jobs"));
  EXPECT_THAT(refusal({"allreduce=1", "all_reduce=2"}), HasSubstr("some of the same jobs"));
}

TEST(Accept, RetestsBothHostsOfASlowPairWithGoodOnes) {
  const Acceptance result = accepted(pair_runs(8, 1, with_hosts({{0, 2}})));
  std::vector<std::string> pairs;
  for (const PlacedTest& test : retests_for(result.fleet, result.attribution, AcceptanceStage::pairs))
    pairs.push_back(fmt::format("{} {}", test.test, fmt::join(test.hosts, " ")));
  EXPECT_THAT(pairs, ElementsAre("all_reduce h0 h1", "all_reduce h7 h2"));
}

/// Each fleet has 64 hosts with 2% of noise, of which up to a quarter are slow by a quarter or more, or crash.
TEST(Accept, NeitherPassesAFaultyHostNorFailsAHealthyOneInRandomFleets) {
  std::map<std::string, int> counts;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random{seed};
    std::normal_distribution noise{0.0, 0.02};
    std::map<int, double> faults;
    for (unsigned fault = 0; fault < seed % 17; ++fault)
      faults[static_cast<int>(random() % 64)] = std::array{1.25, 2.0, 8.0, crashes}.at(random() % 4);
    const HostFactor truth = with_hosts(faults);
    const Acceptance result = accepted(
        pair_runs(64, 4, [&](const std::vector<int>& hosts) { return truth(hosts) * std::exp(noise(random)); }));
    for (int host = 0; host < 64; ++host)
      ++counts[fmt::format("{}_{}", faults.contains(host) ? "faulty" : "healthy", letters_of(result)[host])];
  }
  for (const auto& [name, count] : counts) RecordProperty(name, count);
  EXPECT_EQ(counts["faulty_p"], 0);
  EXPECT_EQ(counts["healthy_f"], 0);
  EXPECT_GT(counts["faulty_f"], 20 * counts["faulty_i"]);
  EXPECT_GT(counts["healthy_p"], 100 * counts["healthy_i"]);
}

}  // namespace
}  // namespace ringside
