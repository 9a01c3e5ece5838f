// Jobs on any list of GPUs, and traffic that differs from pair to pair.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "model/schedule/checker.hpp"
#include "tests/support/case.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;

Scenario job_of_members(Case& cluster, std::vector<GpuAddress> members) {
  JobDescription asked = cluster.scenario.asked.job;
  asked.members = Given{std::move(members), {{}, "the list"}};
  Scenario scenario = with_job(cluster.scenario, asked, cluster.warnings);
  scenario.parameters = cluster.scenario.parameters;
  return scenario;
}

Seconds time_on(Case& cluster, std::vector<GpuAddress> members, Collective collective) {
  const JobModel model{job_of_members(cluster, std::move(members))};
  return model.predictor(collective, cluster.warnings).predict(gigabyte, model.scenario().parameters).time();
}

TEST(ListedRanks, AreNumberedHostByHost) {
  const Communicator ranks{std::to_array<GpuAddress>({{5, 2}, {3, 0}, {5, 7}, {4, 2}, {4, 7}})};
  EXPECT_THAT(ranks.hosts(), testing::ElementsAre(5, 3, 4));
  EXPECT_EQ(ranks.gpu_sets(), (std::vector<std::vector<int>>{{2, 7}, {0}}));
  EXPECT_EQ(ranks.ranks(), 5);
  EXPECT_EQ(ranks.host_of(2), 3);
  EXPECT_EQ(ranks.slot_of(4), 1);
}

TEST(ListedRanks, ThreeAndTwoGpusShareTheirHostsOneNic) {
  Case cluster{hosts(2, "H100", 8) + nics(1, 400) + job("algorithm = 'best'")};
  const std::vector<GpuAddress> members{{0, 0}, {0, 1}, {0, 5}, {1, 0}, {1, 3}};
  // Each of 3 ranks sends a fifth of 1 GB to each of 2 on the other host: 1.2 GB at 50 GB/s.
  EXPECT_NEAR(time_on(cluster.ideal(), members, Collective::alltoall).value(), 24e-3, 1e-9);
  Case ring{hosts(2, "H100", 8) + nics(1, 400) + job("algorithm = 'ring'\nprotocol = 'Simple'")};
  // Every hop of a ring carries 4/5 of 1 GB, and one hop leaves each host.
  EXPECT_NEAR(time_on(ring.ideal(), members, Collective::all_gather).value(), 16e-3, 1e-9);
}

TEST(ListedRanks, TheSameGpusOnEachHostAreTheUsualJob) {
  Case cluster{dgx(3) + job("nodes = 2\nranks_per_node = 2")};
  for (const Collective collective : {Collective::all_reduce, Collective::alltoall}) {
    EXPECT_EQ(time_on(cluster, {{0, 0}, {1, 0}, {0, 1}, {1, 1}}, collective),
              cluster.predict(gigabyte, collective).time());
  }
}

TEST(ListedRanks, EveryScheduleOnARandomListIsCorrectAndTakesAFiniteTime) {
  const std::array clusters{dgx(4), hosts(4, "GB200", 4, "nvlink_domain = 8") + nics(4, 400),
                            hosts(4, "L40S", 8) + nics(2, 100)};
  for (unsigned seed = 0; seed < 18; ++seed) {
    std::mt19937 random{seed};
    Case cluster{clusters.at(seed % clusters.size())};
    const int gpus = cluster.scenario.cluster().host.gpus_per_node;
    std::vector<GpuAddress> members;
    members.reserve(std::size_t{4} * gpus);
    for (int index = 0; index < 4 * gpus; ++index) members.push_back({index / gpus, index % gpus});
    std::ranges::shuffle(members, random);
    members.resize(2 + random() % 10);
    const JobModel model{job_of_members(cluster, members)};
    for (const Collective collective :
         {Collective::all_reduce, Collective::all_gather, Collective::broadcast, Collective::alltoall}) {
      Predictor& predictor = model.predictor(collective, cluster.warnings);
      for (const Candidate& candidate : predictor.candidates()) {
        SCOPED_TRACE(std::to_string(seed) + " " + std::string{algorithm_names[candidate.option.algorithm]});
        const double time = predictor.predict(candidate.option, gigabyte, model.scenario().parameters).time().value();
        EXPECT_TRUE(time > 0 && std::isfinite(time));
        EXPECT_EQ(find_flaw(make_schedule(candidate.option.algorithm, collective, model.graphs().layout, 2)),
                  std::nullopt);
      }
    }
  }
}

TEST(ListedRanks, ABadListIsRefused) {
  Case cluster{dgx(2, "topology = 'rail-only'")};
  const auto refusal = [&](const std::vector<GpuAddress>& members) {
    return error_of([&] { time_on(cluster, members, Collective::all_reduce); });
  };
  EXPECT_THAT(refusal({{0, 1}, {0, 1}}), HasSubstr("node0/gpu1 twice"));
  EXPECT_THAT(refusal({{0, 1}, {2, 0}}), HasSubstr("does not have"));
  EXPECT_THAT(refusal({{0, 1}, {1, 0}}), HasSubstr("does not join its rails"));
}

}  // namespace

}  // namespace ringside
