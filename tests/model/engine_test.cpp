#include <gtest/gtest.h>

#include "tests/support/case.hpp"

namespace ringside {
namespace {

using enum Collective;

/// The time of 1 GB without latency or loss, in ms. NVLink of an H100 is 450 GB/s and of an A100 300; 400 Gb/s is 50.
double ideal_ms(const std::string& cluster, const std::string& algorithm, Collective collective,
                const std::string& keys = "") {
  Case ideal{cluster + job("algorithm = '" + algorithm + "'\nprotocol = 'Simple'\n" + keys)};
  return ideal.ideal().predict(gigabyte, collective).time().value() * 1e3;
}

constexpr double exact = 1e-9;

TEST(Load, ARingSendsAllButOneShareForEachPass) {
  EXPECT_NEAR(ideal_ms(dgx(1), "ring", all_reduce), 2 * 875.0 / 450, exact);
  EXPECT_NEAR(ideal_ms(dgx(1), "ring", all_gather), 875.0 / 450, exact);
  EXPECT_NEAR(ideal_ms(dgx(1), "ring", broadcast), 1000.0 / 450, exact);
}

TEST(Load, RingsAddUpTheNicsOfANode) {
  EXPECT_NEAR(ideal_ms(dgx(4), "ring", reduce_scatter), 1000.0 * 31 / 32 / 400, exact);
  EXPECT_NEAR(ideal_ms(hosts(4, "H100", 8) + nics(32, 100, "efa"), "ring", reduce_scatter), 1000.0 * 31 / 32 / 400,
              exact);
  EXPECT_NEAR(ideal_ms(hosts(4, "H100", 8) + nics(2, 400), "ring", reduce_scatter), 1000.0 * 31 / 32 / 100, exact);
}

TEST(Load, AJobOnPartOfANodeUsesOnlyItsOwnNics) {
  EXPECT_NEAR(ideal_ms(dgx(4), "ring", all_gather, "ranks_per_node = 2"), 875.0 / 100, exact);
}

TEST(Load, AMeshGivesAPartOfItsLinksToAPartOfItsGpus) {
  const std::string mesh = hosts(1, "A100", 4, "intra = 'nvlink-mesh'");
  EXPECT_NEAR(ideal_ms(mesh, "ring", all_gather), 750.0 / 300, exact);
  EXPECT_NEAR(ideal_ms(mesh, "ring", all_gather, "ranks_per_node = 2"), 500.0 / 100, exact);
  EXPECT_NEAR(ideal_ms(hosts(1, "V100", 8), "ring", all_gather), 875.0 / 150, exact);
  EXPECT_NEAR(ideal_ms(hosts(1, "MI300X", 8), "ring", all_gather), 875.0 / (7 * 64), exact);
}

TEST(Load, ATreeSendsOneToTwoSizesOverTheNetwork) {
  EXPECT_NEAR(ideal_ms(singles(2), "tree", all_reduce), 1000.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(singles(3), "tree", all_reduce), 1500.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(singles(16), "tree", all_reduce), 2000.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(dgx(8), "nvls_tree", all_reduce), 2000.0 / 400, exact);
}

TEST(Load, SwitchesThatReduceHalveTheTraffic) {
  EXPECT_NEAR(ideal_ms(dgx(1), "nvls", all_reduce), 1125.0 / 450, exact);
  EXPECT_NEAR(ideal_ms(hosts(18, "GB200", 4), "nvls", all_reduce), 1000.0 * 73 / 72 / 900, exact);
  EXPECT_NEAR(ideal_ms(singles(16), "collnet_chain", all_reduce), 1000.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(hosts(4, "A100", 8) + nics(8, 100), "collnet_direct", all_reduce), 1000.0 / 100, exact);
}

TEST(Load, LogarithmicAlgorithmsMoveWhatTextbooksSay) {
  EXPECT_NEAR(ideal_ms(singles(8), "recursive_doubling", all_reduce), 3 * 1000.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(singles(8), "halving_doubling", all_reduce), 2 * 875.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(singles(8), "hypercube", all_reduce), 2 * 875.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(singles(7), "binomial", broadcast), 3 * 1000.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(singles(8), "binomial", scatter), 875.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(singles(10), "pat", all_gather), 900.0 / 50, exact);
}

TEST(Load, SendsAndReceivesAreBoundByOneNic) {
  EXPECT_NEAR(ideal_ms(dgx(4), "direct", alltoall), 750.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(dgx(4), "direct", sendrecv), 1000.0 / 50, exact);
  EXPECT_NEAR(ideal_ms(dgx(4), "direct", gather), 750.0 / 50, exact);
  // With PXN the root scatters through all eight NICs, and its own NVLink is the limit.
  EXPECT_NEAR(ideal_ms(dgx(4), "direct", scatter), 1000.0 * 28 / 32 / 450, exact);
}

TEST(Load, ProtocolsSpendBytesOnFlags) {
  for (const auto& [protocol, payload] : {std::pair{"LL", 0.5}, {"LL128", 120.0 / 128}}) {
    Case ring{dgx(1) + job("", std::string{"NCCL_ALGO = 'Ring'\nNCCL_PROTO = '"} + protocol + "'")};
    EXPECT_NEAR(ring.ideal().busbw(gigabyte), 450 * payload, 1e-6);
  }
}

TEST(Load, OneSlowCableSlowsEveryRingAndIsNamed) {
  Case sick{dgx(4) + "[[fault]]\nlink = 'node2/nic5'\nefficiency = 0.25\n" + job("algorithm = 'ring'")};
  EXPECT_NEAR(sick.ideal().busbw(gibibytes(8)), 100, 1e-6);
  EXPECT_EQ(sick.scenario.topology().link_name(sick.predict(gibibytes(8)).timing.busiest.value_or(BusiestLink{}).link),
            "node2/nic5");
}

TEST(Load, FewChannelsCannotFillTheLinks) {
  Case narrow{dgx(1) + job("", "NCCL_MAX_NCHANNELS = 2")};
  narrow.ideal().set("gpu.hopper.simple.channel_rate", 10e9).set("gpu.limit_sharpness", 64);
  const Prediction prediction = narrow.predict(gigabyte, broadcast);
  EXPECT_NEAR(prediction.time().value(), 1.0 / 20, exact);
  EXPECT_EQ(prediction.timing.bottleneck, Bottleneck::channels);
}

TEST(Load, ReductionCostsTheBytesThatAreReduced) {
  // Half of an all-reduce's traffic is reduced on arrival.
  Case ring{dgx(1) + job("algorithm = 'ring'")};
  const Timing timing = ring.ideal().set("link.nvlink.hopper.reduce_cost", 0.2).predict(gigabyte).timing;
  EXPECT_NEAR(timing.reduction.value(), 0.2 * 0.875 / 450, exact);
  EXPECT_NEAR(timing.transfer.value(), 1.75 / 450, exact);
}

/// In us, with 1 us for each NVLink hop and 100 for each network hop.
double chain_us(const std::string& cluster, const std::string& keys, Collective collective) {
  Case tiny{cluster + job("protocol = 'LL'\n" + keys)};
  tiny.ideal().set("link.nvlink.hopper.ll.latency", 1e-6).set("link.ib.latency", 100e-6);
  tiny.set("algorithm.tree.hop_factor", 1).set("protocol.ll.exposed_fill", 0.05);
  return in_microseconds(tiny.predict(bytes(4), collective).time());
}

TEST(Latency, FollowsTheRealChain) {
  // A block crosses every edge of a ring but one; only four of the 32 edges are network edges.
  EXPECT_NEAR(chain_us(dgx(4), "algorithm = 'ring'", all_gather), 27 + 4 * 100, 0.01);
  EXPECT_NEAR(chain_us(dgx(1), "algorithm = 'ring'", all_reduce), 14, 0.01);
  EXPECT_NEAR(chain_us(dgx(8), "algorithm = 'tree'", all_reduce), 2 * (7 + 3 * 100), 0.01);
}

TEST(Latency, BackToBackCallsOfARootedCollectiveOverlap) {
  EXPECT_NEAR(chain_us(singles(5), "back_to_back = false", broadcast), 400, 0.01);
  EXPECT_NEAR(chain_us(singles(5), "", broadcast), 400 * 0.05, 0.01);
}

TEST(Launch, IsAFloorThatGrowsWithGpusPerThread) {
  for (const int gpus : {1, 2, 8}) {
    Case threaded{dgx(1) + job("algorithm = 'ring'\ngpus_per_thread = " + std::to_string(gpus))};
    threaded.ideal().set("launch.per_gpu", 5e-6);
    EXPECT_NEAR(in_microseconds(threaded.predict(bytes(8)).time()), 5 * gpus, 0.01);
    EXPECT_EQ(threaded.predict(bytes(8)).timing.bottleneck, Bottleneck::launch);
    EXPECT_NEAR(threaded.busbw(gibibytes(8)), 450, 0.01);
  }
}

TEST(OneRank, CopiesItsInput) {
  Case alone{hosts(1, "H100", 1)};
  EXPECT_NEAR(alone.ideal().predict(gigabyte).time().value(), 2.0 / 3350, exact);
  EXPECT_EQ(alone.busbw(gigabyte), 0);
  EXPECT_EQ(alone.pick(gigabyte), "none");
}

TEST(Interval, IsWiderWhereNoMeasurementBacksTheGpu) {
  const Prediction measured = Case{hosts(1, "H20", 8)}.predict(mebibytes(1));
  const Prediction unmeasured = Case{hosts(1, "H20-3e", 8)}.predict(mebibytes(1));
  EXPECT_EQ(unmeasured.time(), measured.time());
  EXPECT_GT(unmeasured.high, measured.high);
  EXPECT_LT(unmeasured.low, measured.low);
}

}  // namespace
}  // namespace ringside
