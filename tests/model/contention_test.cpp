// Each case holds for both engines.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "model/flow/step.hpp"
#include "tests/support/case.hpp"
#include "tests/support/fabrics.hpp"

namespace ringside {
namespace {

using enum Collective;
using testing::HasSubstr;

std::string forced_ring(const std::string& keys = "") {
  return job("algorithm = 'ring'\nprotocol = 'Simple'\n" + keys);
}

/// The time of 1 GB without latency or loss, in ms. 400 Gb/s is 50 GB/s, and an H100's NVLink 450.
void expect_ms(const std::string& text, Collective collective, double expected) {
  SCOPED_TRACE(text);
  Case ideal{text};
  EXPECT_NEAR(ideal.ideal().predict(gigabyte, collective).time().value() * 1e3, expected, 1e-6 * expected);
  EXPECT_NEAR(ideal.simulate(gigabyte, collective).timing.total().value() * 1e3, expected, 0.015 * expected);
}

TEST(Contention, OversubscriptionSlowsAllToAllButNotAPackedRing) {
  // A leaf's 4 ranks send 12/16 GB each through 100 GB/s.
  const std::string tree = singles(16, "nodes_per_leaf = 4\noversubscription = '2:1'");
  expect_ms(tree, alltoall, 3000.0 / 100);
  expect_ms(tree + forced_ring(), all_gather, 937.5 / 50);
  expect_ms(tree + forced_ring("placement = 'scattered'"), all_gather, 4 * 937.5 / 100);
  // A pod's 8 ranks send 8/16 GB each through a quarter of 400 GB/s.
  expect_ms(singles(16, "nodes_per_leaf = 4\nnodes_per_pod = 8\noversubscription = [1, 4]"), alltoall, 4000.0 / 100);
}

TEST(Contention, DirectNetworksCarryWhatTheirBisectionsAllow) {
  // Between the halves of 8 ranks go 16 blocks of 1/8 GB each way.
  const std::string slow = "\nlink_rate = '10 GB/s'";
  expect_ms(singles(8, "topology = 'torus'\ndimensions = 8" + slow), alltoall, 2000.0 / (2 * 10));
  expect_ms(singles(8, "topology = 'hypercube'" + slow), alltoall, 2000.0 / (4 * 10));
  expect_ms(
      singles(8,
              "topology = 'dragonfly'\nnodes_per_switch = 4\nswitches_per_group = 1\nlinks_between_groups = 3" + slow),
      alltoall, 2000.0 / (3 * 10));
  expect_ms(singles(2, "links = [{from = 'node0/nic0', to = 'node1/nic0', rate = '10 GB/s'}]"), sendrecv, 1000.0 / 10);
}

TEST(Contention, GroupsShareWhatTheyCross) {
  // One group for each rail, each on its own NIC; with two NICs, four groups share one.
  expect_ms(dgx(4) + forced_ring("group_stride = 8"), all_gather, 750.0 / 50);
  expect_ms(hosts(4, "H100", 8, "pcie_switches = 2") + nics(2, 400) + forced_ring("group_stride = 8"), all_gather,
            4 * 750.0 / 50);
  expect_ms(dgx(4) + forced_ring("group_size = 4"), all_gather, 750.0 / 450);
  // Four pairs, each with one rank under either leaf.
  expect_ms(singles(8, "nodes_per_leaf = 4\noversubscription = 4") + forced_ring("group_stride = 4"), all_gather,
            4 * 500.0 / 50);
}

TEST(FlowStep, ACallBehindComputeSlowsOneThatTheComputeWaitsFor) {
  // Either call alone takes T on the same slow NIC. The first has half of its bytes left when the second starts, so
  // they share for T, and the second then needs T / 2 more. The first is done before it is needed.
  Case cluster{singles(4) + forced_ring() + fault("node2/nic0", "efficiency = 0.1")};
  Predictor& predictor = cluster.model.predictor(all_gather, cluster.warnings);
  const Seconds alone = cluster.simulate(gigabyte, all_gather).timing.total();
  FlowStep step;
  step.add_run({step.add_call(cluster.model, predictor, gigabyte), 0, {}, {alone * 2}});
  step.add_run({step.add_call(cluster.model, predictor, gigabyte), 1, {alone / 2}, {alone / 2}});
  std::ostringstream progress;
  const FlowStep::Waits waits = step.simulate(progress, cluster.warnings);
  EXPECT_EQ(waits.together[0], Seconds{});
  EXPECT_NEAR(waits.together[1] / alone, 1.5, 0.02);
  EXPECT_NEAR(waits.apart[1] / alone, 1, 0.001);
}

TEST(Contention, AnotherJobTakesItsFairShareAndNoMore) {
  const std::string tree = singles(4, "nodes_per_leaf = 2\noversubscription = 2") + job("hosts = [0, 2]");
  const std::string other = "[[other_job]]\ncollective = 'sendrecv'\nsize = '64M'\n";
  expect_ms(tree, sendrecv, 1000.0 / 50);
  expect_ms(tree + other, sendrecv, 1000.0 / 25);
  // Held to 10 GB/s by its own NIC, it leaves 40.
  expect_ms(tree + other + fault("node1/nic0", "efficiency = 0.2"), sendrecv, 1000.0 / 40);
}

TEST(Faults, AdaptiveRoutingLosesOnlyTheCapacityThatIsGone) {
  // Four ranks of a leaf each send 1 GB through its four uplinks.
  const std::string pairs = singles(8, "nodes_per_leaf = 4") + job("group_stride = 4");
  expect_ms(pairs, sendrecv, 4000.0 / 200);
  expect_ms(pairs + fault("spine2"), sendrecv, 4000.0 / 150);
  expect_ms(pairs + fault("leaf1-spine0", "efficiency = 0.5"), sendrecv, 4000.0 / 175);
  expect_ms(pairs + fault("leaf0/uplinks", "efficiency = 0.5"), sendrecv, 4000.0 / 100);
}

TEST(Faults, ADeadNicsTrafficGoesThroughTheOthers) {
  for (const char* fabric : {"", "topology = 'rail-only'", "nodes_per_leaf = 2"})
    expect_ms(dgx(4, fabric) + forced_ring() + fault("node2/nic5"), all_gather, 1000.0 * 31 / 32 / (7 * 50));
  expect_ms(dgx(4, "nodes_per_leaf = 2") + fault("leaf3"), alltoall, 8 * 750.0 / (7 * 50));
}

TEST(Faults, ADeadNvlinkIsBypassed) {
  // Over a third GPU of the mesh, whose links have 100 GB/s; a GPU that lost the NVSwitch has only PCIe 5.
  expect_ms(hosts(1, "A100", 4, "intra = 'nvlink-mesh'") + job("ranks_per_node = 2") + fault("node0/gpu0-gpu1"),
            sendrecv, 10);
  Case lost{dgx(1) + fault("node0/gpu3/nvlink")};
  EXPECT_EQ(lost.pick(gibibytes(8)), "Ring/Simple");
  EXPECT_LT(lost.ideal().busbw(gibibytes(8)), 63.1);
}

TEST(Faults, AddedLatencyCountsEachTimeTheChainCrossesIt) {
  for (const auto& [target, algorithm, collective, crossings] :
       {std::tuple{"link = 'node1/nic0'", "ring", all_gather, 2},
        {"link = 'node1/nic0'", "ring", all_reduce, 4},
        {"device = 'node1/nic0'", "direct", alltoall, 1},
        {"device = 'rail0'", "recursive_doubling", all_gather, 3}}) {
    Case late{singles(8) + job(fmt::format("algorithm = '{}'", algorithm)) +
              fmt::format("[[fault]]\n{}\nlatency = '1 ms'", target)};
    EXPECT_NEAR(late.ideal().predict(bytes(128), collective).time().value(), crossings * 1e-3, 1e-6) << target;
    EXPECT_NEAR(late.simulate(bytes(128), collective).timing.total().value(), crossings * 1e-3, 2e-5) << target;
  }
}

TEST(Faults, RanksThatNoRouteReachesAreNamed) {
  const auto refusal = [](const std::string& text) { return error_of([&] { Case{text}; }); };
  EXPECT_THAT(refusal(singles(4) + fault("node2/nic0")), HasSubstr("rank 2 on node2: it is cut off"));
  EXPECT_THAT(refusal(dgx(4) + fault("node1/gpu3")), HasSubstr("rank 11 on node1"));
  EXPECT_THAT(refusal(dgx(4) + fault("node1/gpu3") + job("group_stride = 2")), HasSubstr("rank 11 on node1"));
  EXPECT_THAT(refusal(dgx(4) + fault("node[1-2]")), HasSubstr("ranks 8-23 on node[1-2]"));
  EXPECT_THAT(refusal(dgx(6, "topology = 'tor'\nnodes_per_leaf = 2") + fault("leaf0/uplinks")),
              HasSubstr("ranks 0-15 on node[0-1]"));
  EXPECT_EQ(refusal(dgx(4) + fault("node1") + job("hosts = 'node[0,2-3]'")), "");
  EXPECT_EQ(refusal(singles(4, "nodes_per_leaf = 2") + fault("leaf0/uplinks") + job("nodes = 2")), "");
}

TEST(EcmpHashing, CollidesAsOftenAsBallsInBins) {
  // Four flows hash onto four uplinks each way. A way is free of collisions with probability 4! / 4^4, and has at
  // most two on a cable with 204 / 256; so the two ways give a time of at most 2 with (204 / 256)^2 = 0.635.
  int at_most_two = 0;
  constexpr int seeds = 300;
  for (int seed = 0; seed < seeds; ++seed) {
    Case hashed{singles(8, fmt::format("nodes_per_leaf = 4\nrouting = 'ecmp'\nseeds = 1\nseed = {}", seed)) +
                job("group_stride = 4")};
    const double flows = hashed.ideal().predict(gigabyte, sendrecv).time() / Seconds{0.02};
    ASSERT_NEAR(flows, std::round(flows), 1e-6);
    ASSERT_NEAR(hashed.simulate(gigabyte, sendrecv).timing.total() / Seconds{0.02}, flows, 1e-3);
    at_most_two += flows < 2.5 ? 1 : 0;
  }
  EXPECT_NEAR(static_cast<double>(at_most_two) / seeds, 0.635, 0.08);
}

TEST(EcmpHashing, QueuePairsEvenItOutAndTheIntervalCoversAllSeeds) {
  const std::string pairs = singles(32, "nodes_per_leaf = 16\nrouting = 'ecmp'");
  const Prediction one = Case{pairs + job("group_stride = 16")}.ideal().predict(gigabyte, sendrecv);
  const Prediction many =
      Case{pairs + job("group_stride = 16", "NCCL_IB_QPS_PER_CONNECTION = 128")}.ideal().predict(gigabyte, sendrecv);
  const SeedSpread wide = one.seeds.value_or(SeedSpread{});
  EXPECT_GE(wide.least, Seconds{0.0399});
  EXPECT_GT(wide.most, wide.least);
  EXPECT_TRUE(one.low <= wide.least && wide.most <= one.high);
  // 128 paths a cable scatter by 9%, and the worst of 32 cables by about twice that.
  EXPECT_NEAR(many.seeds.value_or(SeedSpread{}).median / Seconds{0.02}, 1.18, 0.08);
}

TEST(EcmpHashing, TheEstimateForManyPairsIsCloseToRoutingEachOfThem) {
  Case large{singles(520, "nodes_per_leaf = 8\noversubscription = 2\nrouting = 'ecmp'\nseeds = 1")};
  const Seconds estimate = large.ideal().predict(gigabyte, alltoall).time();
  EXPECT_NEAR(large.simulate(gigabyte, alltoall).timing.total() / estimate, 1, 0.04);
  EXPECT_GT(estimate / (gigabyte * (8 * 512.0 / 520) / gigabytes_per_second(200)), 1.05);
}

TEST(ShapedNetwork, MatchesWhatOpenMpiMeasuredOnIt) {
  // Four hosts at 400 Mb/s in network namespaces, under Open MPI 4.1.4: the range of the launches' medians, in ms.
  const std::string lab =
      "[cluster]\nnodes = 4\ngpu = 'none'\n[cluster.network]\nkind = 'tcp'\nnics_per_node = 1\n"
      "nic_rate = '400 Mb/s'\n";
  const auto two_switches = [&](int ratio) {
    return lab + fmt::format("nodes_per_leaf = 2\noversubscription = {}\n", ratio);
  };
  const std::string in_a_ring = "[job]\nalgorithm = 'ring'\n";
  for (const auto& [text, collective, least, most] : {
           std::tuple{lab + in_a_ring, all_reduce, 137.6, 146.1},
           {lab + in_a_ring + fault("node2/nic0", "efficiency = 0.5"), all_reduce, 263.8, 265.9},
           {lab + in_a_ring + fault("node2/nic0", "efficiency = 0.9"), all_reduce, 151.5, 154.2},
           {lab, alltoall, 70.2, 74.8},
           {two_switches(1), alltoall, 71.5, 73.1},
           {two_switches(2), alltoall, 88.4, 89.6},
           {two_switches(4), alltoall, 175.1, 176.1},
           {two_switches(2) + in_a_ring, all_reduce, 137.3, 137.3},
           {two_switches(2) + in_a_ring + "hosts = [0, 2, 1, 3]", all_reduce, 267.2, 267.2},
       }) {
    Case hosts{text};
    for (const Seconds time :
         {hosts.predict(mebibytes(4), collective).time(), hosts.simulate(mebibytes(4), collective).timing.total()}) {
      EXPECT_LT(time.value() * 1e3, 1.1 * least) << text;
      EXPECT_GT(time.value() * 1e3, 0.9 * most) << text;
    }
  }
}

}  // namespace
}  // namespace ringside
