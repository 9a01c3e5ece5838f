// The kernels of vLLM, TensorRT-LLM and DeepEP: what they put on the links, and which of them runs.

#include <gmock/gmock.h>

#include "tests/support/case.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;

/// DeepSeek-V3's, with 128 tokens on each rank.
std::string expert_job(const std::string& library, const std::string& keys) {
  return job("library = '" + library + "'") +
         "[job.experts]\ntokens = 128\nhidden = 7168\nexperts = 256\ntop_k = 8\ndtype = 'fp8'\n" + keys + "\n";
}

Prediction expert_call(Case& cluster, Collective collective = Collective::dispatch) {
  return cluster.predict(cluster.scenario.job.sizes(collective).front(), collective);
}

/// How many times a rank's tokens cross the busiest link, in a dispatch.
double copies_on_busiest_link(const std::string& scenario) {
  Case cluster{scenario};
  return expert_call(cluster.ideal()).timing.busiest.value_or(BusiestLink{}).carried / bytes(std::int64_t{128} * 7392);
}

TEST(ExpertKernels, LowLatencySendsATokenOnceForEachExpert) {
  // A NIC carries k (1 - 1 / nodes) copies.
  EXPECT_NEAR(copies_on_busiest_link(dgx(4) + expert_job("deepep", "mode = 'low_latency'")), 6, 1e-9);
}

TEST(ExpertKernels, TheNormalModeSendsItOnceToEachNodeAndEachGpu) {
  // By DeepEP's test, a token reaches 5.30 of 8 GPUs, and 3.62 of 4 nodes or 3.98 of 8. Its own does not count.
  const std::string normal = expert_job("deepep", "mode = 'normal'\nmax_nodes = 4");
  EXPECT_NEAR(copies_on_busiest_link(dgx(1) + normal), 5.30 * 7 / 8, 0.02);
  EXPECT_NEAR(copies_on_busiest_link(dgx(4) + normal), 3.62 * 3 / 4, 0.02);
  EXPECT_NEAR(copies_on_busiest_link(dgx(8) + normal), 3.98 * 7 / 8, 0.02);
}

TEST(ExpertKernels, TheFullestRankSetsTheTime) {
  // It takes 2 x 8 / 32 copies of the tokens of each of the 24 ranks on other nodes.
  EXPECT_NEAR(copies_on_busiest_link(dgx(4) + expert_job("deepep", "mode = 'low_latency'\nimbalance = 2")), 12, 1e-9);
  EXPECT_NEAR(copies_on_busiest_link(dgx(4) + expert_job("nccl", "imbalance = 2")), 12, 1e-9);
}

TEST(ExpertKernels, OnlyTheLowLatencyModeCrossesRails) {
  const auto slowdown = [](const std::string& mode) {
    const std::string layer = expert_job("deepep", "mode = '" + mode + "'");
    Case wide{dgx(4) + layer};
    Case narrow{dgx(4, "oversubscription = 4\nnodes_per_leaf = 4") + layer};
    return expert_call(narrow.ideal()).time() / expert_call(wide.ideal()).time();
  };
  // 7 of 8 remote peers are on other rails, and the uplinks have a quarter of the NICs' rate.
  EXPECT_NEAR(slowdown("low_latency"), 4 * 7.0 / 8, 0.01);
  EXPECT_NEAR(slowdown("normal"), 1, 1e-9);
}

TEST(ExpertKernels, AFaultSlowsBothEngines) {
  for (const char* mode : {"mode = 'low_latency'", "mode = 'normal'"}) {
    Case healthy{dgx(2) + expert_job("deepep", mode)};
    Case faulty{dgx(2) + expert_job("deepep", mode) + "[[fault]]\nlink = 'node1/nic3'\nefficiency = 0.25\n"};
    const Prediction slow = expert_call(faulty.ideal(), Collective::combine);
    EXPECT_NEAR(slow.time() / expert_call(healthy.ideal(), Collective::combine).time(), 4, 0.01) << mode;
    EXPECT_NEAR(faulty.simulate(slow.size, Collective::combine).timing.total() / slow.time(), 1, 0.05) << mode;
  }
}

TEST(ExpertKernels, WhatCannotRunIsRefused) {
  const auto refusal = [](const std::string& scenario) {
    return error_of([&] {
      Case cluster{scenario};
      std::ignore = expert_call(cluster);
    });
  };
  EXPECT_THAT(refusal(dgx(2) + expert_job("trtllm", "mode = 'one_sided'")), HasSubstr("NVLink between all"));
  EXPECT_THAT(refusal(dgx(1) + expert_job("trtllm", "mode = 'normal'")), HasSubstr("one_sided or two_sided"));
  EXPECT_THAT(refusal(dgx(1) + expert_job("vllm", "")), HasSubstr("use deepep"));
  EXPECT_THAT(refusal(dgx(64) + expert_job("nccl", "")), HasSubstr("256 experts for 512 ranks"));
  EXPECT_THAT(refusal(dgx(1) + job("collectives = 'dispatch'")), HasSubstr("add a [job.experts]"));
}

TEST(EngineAllReduce, VllmGoesByTheSize) {
  Case hopper{dgx(1) + job("library = 'vllm'")};
  EXPECT_EQ(hopper.predict(kibibytes(128)).algorithm, Algorithm::one_shot);
  EXPECT_EQ(hopper.predict(kibibytes(256)).algorithm, Algorithm::multimem);
  EXPECT_EQ(hopper.predict(mebibytes(128)).algorithm, Algorithm::nvls);
  EXPECT_EQ(Case{hosts(1, "A100-SXM", 8) + job("library = 'vllm'")}.predict(kibibytes(256)).algorithm,
            Algorithm::two_shot);
}

TEST(EngineAllReduce, EachKernelLoadsTheLinksAsItsStepsSay) {
  for (const auto& [kernel, sizes] : {std::pair{"OneShot", 7.0}, {"TwoShot", 2 * 7.0 / 8}, {"Multimem", 1 + 1.0 / 8}}) {
    Case cluster{dgx(1) + job(std::string{"library = 'vllm'\nalgorithm = '"} + kernel + "'")};
    EXPECT_NEAR(cluster.ideal().predict(gigabyte).time().value(), sizes / 450, 1e-6) << kernel;
  }
}

TEST(EngineAllReduce, AcrossNodesNcclRunsItAndAWarningSaysSo) {
  Case cluster{dgx(2) + job("library = 'trtllm'")};
  EXPECT_EQ(cluster.predict(kibibytes(16)).time(), Case{dgx(2)}.predict(kibibytes(16)).time());
  EXPECT_THAT(cluster.warnings.messages(), testing::Contains(HasSubstr("so NCCL runs it")));
}

}  // namespace
}  // namespace ringside
