#include <gmock/gmock.h>

#include "tests/support/case.hpp"

namespace ringside {
namespace {

using enum Algorithm;
using enum Protocol;
using testing::HasSubstr;

struct TableCell {
  Option option;
  double latency_us;
  double gigabytes;
};

void expect_table(const std::string& text, Collective collective, const std::vector<TableCell>& cells) {
  const Case cluster{text};
  const Scenario& scenario = cluster.scenario;
  const NcclCostModel tuning{cluster.model.graphs(), scenario.nccl, scenario.cluster().host, scenario.job, collective};
  for (const auto& [option, latency_us, gigabytes] : cells) {
    SCOPED_TRACE(testing::Message{} << algorithm_names[option.algorithm] << "/" << protocol_names[option.protocol]);
    EXPECT_NEAR(in_microseconds(tuning.entry(option).latency), latency_us, 0.051);
    EXPECT_NEAR(in_gigabytes_per_second(tuning.entry(option).bandwidth), gigabytes, 0.051);
  }
}

TEST(NcclCostModel, ReproducesTheTableThatNcclPrintedForTwoH100) {
  // NCCL 2.29.2 with NCCL_DEBUG_SUBSYS=TUNING (waynehacking8/nccl-collectives-bench).
  const std::string pair = hosts(1, "H100", 2) + job("nccl = '2.29.2'");
  expect_table(pair, Collective::all_reduce,
               {{{tree, ll}, 8.0, 61.1},
                {{tree, ll128}, 16.5, 180.6},
                {{tree, simple}, 16.4, 232.2},
                {{ring, ll}, 7.8, 141.0},
                {{ring, ll128}, 17.8, 331.2},
                {{ring, simple}, 15.2, 360.0},
                {{nvls, simple}, 25.0, 102.0}});
  expect_table(pair, Collective::all_gather,
               {{{ring, ll}, 7.2, 282.0},
                {{ring, ll128}, 15.9, 662.4},
                {{ring, simple}, 11.8, 720.0},
                {{nvls, simple}, 25.0, 25.5}});
  expect_table(pair, Collective::broadcast,
               {{{ring, ll}, 7.2, 141.0}, {{ring, ll128}, 15.9, 331.2}, {{ring, simple}, 11.8, 360.0}});
}

TEST(NcclCostModel, ReproducesTheTableThatNcclPrintedForEightPcieCards) {
  // NCCL 2.29.3, whose search found no ring and fell back to 0.1 GB/s (mghpcc/aicr-benchmarks).
  expect_table(hosts(1, "RTX PRO 6000", 8) + job("nccl = '2.29.3'"), Collective::all_reduce,
               {{{tree, ll}, 20.8, 0},
                {{tree, simple}, 64.4, 0},
                {{ring, ll}, 20.6, 0},
                {{ring, ll128}, 49.0, 0.1},
                {{ring, simple}, 88.2, 0.1}});
}

// The figures of the next tests are from NCCL 2.30.7's own search and cost model, run on a CPU.

TEST(NcclCostModel, RatesTreesAcrossTwoNodesAsNcclDoes) {
  for (const auto& [gpu, count, gigabits, tree_rate, nvls_tree_rate] : {std::tuple{"H100", 8, 400, 124.8, 246.2},
                                                                        {"H100", 8, 200, 124.8, 152.3},
                                                                        {"H100", 4, 400, 146.8, 123.1},
                                                                        {"H100", 2, 200, 36.7, 21.8},
                                                                        {"H800", 8, 400, 64.5, 111.1},
                                                                        {"B200", 8, 400, 107.7, 265.2},
                                                                        {"B300", 8, 800, 215.4, 409.6}}) {
    SCOPED_TRACE(testing::Message{} << gpu << ", " << count << " x " << gigabits);
    expect_table(hosts(2, gpu, 8) + nics(count, gigabits), Collective::all_reduce,
                 {{{tree, ll128}, 48.5, tree_rate}, {{nvls_tree, simple}, 66.8, nvls_tree_rate}});
  }
}

TEST(AlgorithmSelection, ARackOfOver32GpusGathersOnRings) {
  Case rack{hosts(18, "GB200", 4)};
  EXPECT_EQ(rack.pick(mebibytes(16), Collective::all_gather), "Ring/LL");
  EXPECT_EQ(rack.pick(mebibytes(64), Collective::all_gather), "Ring/LL128");
  EXPECT_EQ(rack.pick(gibibytes(1), Collective::all_gather), "Ring/Simple");
}

TEST(AlgorithmSelection, OnEfaFollowsAwsPluginAndItsTuner) {
  // A published sweep of NCCL 2.30.7 on H200, with the choices from its TUNING lines.
  const std::string efa = nics(16, 200, "efa");
  Case two{hosts(2, "H200", 8) + efa};
  EXPECT_EQ(two.pick(mebibytes(8)), "Tree/LL128");
  EXPECT_EQ(two.pick(mebibytes(16)), "Ring/LL128");
  EXPECT_EQ(two.pick(mebibytes(32)), "NVLSTree/Simple");
  Case four{hosts(4, "H200", 8) + efa};
  EXPECT_EQ(four.pick(kibibytes(128)), "Tree/LL");
  EXPECT_EQ(four.pick(mebibytes(16)), "Tree/LL128");
  EXPECT_EQ(four.pick(mebibytes(256)), "Ring/LL128");
  EXPECT_EQ(four.pick(mebibytes(512)), "Ring/Simple");
  EXPECT_FALSE(Case{hosts(4, "H200", 8) + efa + job("", "OFI_NCCL_TUNER_TYPE = 'INTERNAL'")}.scenario.nccl.aws_tuner);
}

TEST(AlgorithmSelection, EightH100GoFromRingToNvlsAtTwoMebibytes) {
  // Ring/LL is 15.0 us + S / 80.6 and NVLS 25 us + S / 272, which cross at 1.15 MB.
  Case hgx{hosts(1, "H100", 8)};
  EXPECT_EQ(hgx.pick(mebibytes(1)), "Ring/LL");
  EXPECT_EQ(hgx.pick(mebibytes(2)), "NVLS/Simple");
  EXPECT_EQ(hgx.pick(gibibytes(8), Collective::all_gather), "Ring/Simple");
}

TEST(AlgorithmSelection, DependsOnTheRelease) {
  const auto pick = [](const std::string& cluster, const std::string& version, Bytes size, Collective collective) {
    return Case{cluster + job("nccl = '" + version + "'")}.pick(size, collective);
  };
  EXPECT_EQ(pick(hosts(1, "H100", 8), "2.16.5", gibibytes(8), Collective::all_reduce), "Ring/Simple");
  EXPECT_EQ(pick(hosts(1, "H100", 8), "2.18", gibibytes(8), Collective::all_reduce), "NVLS/Simple");
  const std::string sparse = hosts(64, "H100", 1) + nics(1, 400);
  EXPECT_EQ(pick(sparse, "2.22.3", kibibytes(64), Collective::all_gather), "Ring/LL");
  EXPECT_EQ(pick(sparse, "2.23.4", kibibytes(64), Collective::all_gather), "PAT/Simple");
}

TEST(AlgorithmSelection, NvlsNeedsAnOperationThatTheSwitchCanDo) {
  for (const char* keys : {"datatype = 'int8'", "op = 'prod'", "op = 'max'"}) {
    EXPECT_EQ(Case{hosts(1, "H100", 8) + job(keys)}.pick(gibibytes(8)), "Ring/Simple") << keys;
  }
  EXPECT_EQ(Case{hosts(1, "H100", 8) + job("datatype = 'half'\nop = 'max'")}.pick(gibibytes(8)), "NVLS/Simple");
}

TEST(AlgorithmSelection, Ll128IsOffOnPcieUnlessForced) {
  Case box{hosts(1, "L40S", 8)};
  for (Bytes size = bytes(8); size <= gibibytes(1); size = size * 2)
    EXPECT_THAT(box.pick(size), testing::Not(HasSubstr("LL128")));
  EXPECT_THAT(Case{hosts(1, "L40S", 8) + job("", "NCCL_PROTO = '^LL'")}.pick(kibibytes(8)), HasSubstr("LL128"));
}

TEST(AlgorithmSelection, BestIsNoSlowerThanAnyCandidate) {
  Case best{hosts(2, "A100", 8) + nics(4, 200) + job("algorithm = 'best'")};
  Predictor predictor{best.model, Collective::all_reduce, best.warnings};
  for (const Bytes size : {bytes(8), mebibytes(1), gibibytes(1)}) {
    for (const Candidate& candidate : predictor.candidates()) {
      EXPECT_LE(best.predict(size).time(), predictor.predict(candidate.option, size, best.scenario.parameters).time());
    }
  }
}

TEST(AlgorithmSelection, ANamedAlgorithmThatCannotRunSaysWhy) {
  EXPECT_THAT(error_of([] { (void)Case{hosts(1, "A100", 8) + job("algorithm = 'nvls'")}.pick(bytes(8)); }),
              testing::AllOf(HasSubstr("case.toml:7"), HasSubstr("Hopper"), HasSubstr("Tree, Ring")));
}

}  // namespace
}  // namespace ringside
