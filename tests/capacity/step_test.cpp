#include <gmock/gmock.h>

#include "capacity/step_time.hpp"
#include "capacity/workload.hpp"
#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "config/training.hpp"
#include "config/workload.hpp"
#include "tests/support/case.hpp"

namespace ringside {
namespace {

using enum Collective;
using enum Parallelism;
using testing::HasSubstr;

/// A layer has 4 x 1024^2 weights of attention and 8 x 1024^2 of its MLP.
constexpr std::string_view small_model =
    "layers = 8\nhidden = 1024\nffn = 4096\ngated_mlp = false\nheads = 16\nvocab = 1024\nseq_len = 512\nglobal_batch = "
    "64\n";
constexpr double mebi = 1024 * 1024;

StepPlan plan_on(int nodes, const std::string& workload) {
  Warnings warnings;
  const Scenario scenario = read_scenario(parse_toml(hosts(nodes, "H100", 8) + nics(8, 400), "test"), warnings);
  return plan_step(read_workload(parse_toml(workload, "test"), warnings), scenario);
}

StepPlan small_plan(const std::string& layout) { return plan_on(4, std::string{small_model} + layout); }

/// The sizes of such calls, summed over a step.
double volume(const StepPlan& plan, Parallelism kind, Collective collective) {
  double bytes = 0;
  for (const StepCall& call : plan.calls)
    bytes += call.kind == kind && call.collective == collective ? call.size.value() * call.count : 0;
  return bytes / mebi;
}

RankGroup group_of(const StepPlan& plan, Parallelism kind) {
  return std::ranges::find(plan.calls, kind, &StepCall::kind)->group;
}

TEST(TrainingPlan, DataParallelModesMoveTheirVolumes) {
  // 8 x 12 Mi weights in the layers and 2 Mi in the embeddings, of 2 bytes; 2 micro-batches on each of 32 GPUs.
  EXPECT_DOUBLE_EQ(volume(small_plan("dp_mode = 'ddp'"), dp, all_reduce), 196);
  EXPECT_DOUBLE_EQ(volume(small_plan("dp_mode = 'ddp'\ngradient_precision = 'fp32'"), dp, all_reduce), 392);
  const StepPlan zero = small_plan("dp_mode = 'zero1'");
  EXPECT_DOUBLE_EQ(volume(zero, dp, reduce_scatter), 196);
  EXPECT_DOUBLE_EQ(volume(zero, dp, all_gather), 196);
  const StepPlan fsdp = small_plan("dp_mode = 'fsdp'");
  EXPECT_DOUBLE_EQ(volume(fsdp, dp, all_gather), 2 * 2 * 196);
  EXPECT_DOUBLE_EQ(volume(fsdp, dp, reduce_scatter), 2 * 196);
  const StepPlan hsdp = small_plan("dp_mode = 'hsdp'\nfsdp_shard = 8");
  EXPECT_EQ(group_of(hsdp, dp), (RankGroup{8, 1}));
  EXPECT_EQ(hsdp.calls.back().group, (RankGroup{4, 8}));
  EXPECT_DOUBLE_EQ(volume(hsdp, dp, all_reduce), 196.0 / 8);
}

TEST(TrainingPlan, ModelParallelCallsFollowTheLayout) {
  // 4 replicas of 16 micro-batches; 4 layers a stage; 256 tokens x 1024 x 2 bytes is 0.5 MiB.
  const std::string layout = "tp = 2\ncp = 2\npp = 2\nvp = 2\n";
  const StepPlan plan = small_plan(layout);
  EXPECT_DOUBLE_EQ(volume(plan, tp, all_gather), 16 * 4 * 4 * 0.5);
  EXPECT_DOUBLE_EQ(volume(plan, pp, sendrecv), 2 * 16 * 2 * 0.5 / 2);
  // Keys and values of 512 tokens, 512 wide on each tensor-parallel rank: 1 MiB, forward and backward.
  EXPECT_DOUBLE_EQ(volume(plan, cp, all_gather), 16 * 4 * 2);
  EXPECT_DOUBLE_EQ(plan.bubble, 1.0 / (2 * 16));
  EXPECT_EQ(group_of(plan, cp), (RankGroup{2, 2}));
  EXPECT_EQ(group_of(plan, dp), (RankGroup{8, 2}));
  EXPECT_EQ(group_of(plan, pp), (RankGroup{2, 16}));
  EXPECT_EQ(group_of(small_plan(layout + "rank_order = 'tp-cp-pp-dp'"), pp), (RankGroup{2, 4}));
  EXPECT_DOUBLE_EQ(volume(small_plan(layout + "sequence_parallel = false\nrecompute = 'full'"), tp, all_reduce),
                   16 * 4 * 6 * 0.5);
}

TEST(TrainingPlan, ExpertsExchangeTokensFourTimesALayer) {
  const StepPlan plan = small_plan("experts = 8\ntop_k = 2\nep = 8\ndp_mode = 'ddp'");
  EXPECT_DOUBLE_EQ(volume(plan, ep, alltoall), 2 * 8 * 4 * 2);
  // Each GPU has one expert, which 4 GPUs share.
  EXPECT_EQ(plan.calls.back().group, (RankGroup{4, 8}));
  EXPECT_DOUBLE_EQ(volume(plan, dp, all_reduce), 196);
}

TEST(TrainingPlan, AStatedEfficiencyGivesTheComputeTime) {
  // 12 L h^2 (2 + s/h) + 12 L h ffn + 6 vocab h operations a token, for 1,024 tokens a GPU, at half of 989 TFLOP/s.
  const double work = 12 * 8 * mebi * 2.5 + 12 * 8 * 4 * mebi + 6 * mebi;
  EXPECT_NEAR(small_plan("efficiency = '50%'").compute.value() / (work * 1024 / 494.5e12), 1, 1e-3);
}

TEST(TrainingPlan, ShardingDividesTheStateAsTheZeroPaperSays) {
  const auto state = [](const std::string& mode) {
    const MemoryFootprint memory = small_plan("dp_mode = '" + mode + "'").memory.value_or(MemoryFootprint{});
    return (memory.total() - memory.activations).value() / (98 * mebi);
  };
  EXPECT_DOUBLE_EQ(state("ddp"), 16);
  EXPECT_DOUBLE_EQ(state("zero1"), 4 + 12.0 / 32);
  EXPECT_DOUBLE_EQ(state("zero2"), 2 + 14.0 / 32);
  // And 2 of the 8 layers whole.
  EXPECT_DOUBLE_EQ(state("fsdp"), 16.0 / 32 + 4.0 * 2 / 8);
}

TEST(TrainingPlan, PresetsHaveTheirPublishedSizes) {
  for (const auto& [name, billions] : {std::pair{"gpt3-175b", 175.0},
                                       {"llama3-8b", 8.03},
                                       {"llama3-70b", 70.6},
                                       {"llama3-405b", 405.9},
                                       {"mixtral-8x7b", 46.7}}) {
    EXPECT_NEAR(
        read_transformer(parse_toml(std::string{"model = '"} + name + "'", "test")).parameters() / 1e9 / billions, 1,
        0.003)
        << name;
  }
}

TEST(TrainingPlan, ALayoutThatDoesNotDivideSaysWhy) {
  EXPECT_THAT(error_of([] { small_plan("tp = 3"); }), HasSubstr("32 GPUs do not divide by tp x pp x cp = 3"));
  EXPECT_THAT(error_of([] { small_plan("tp = 32"); }), HasSubstr("16 heads"));
  EXPECT_THAT(error_of([] { small_plan("ep = 2"); }), HasSubstr("mixture of experts"));
  EXPECT_THAT(error_of([] { small_plan("dp = 2"); }), HasSubstr("follows from the GPUs"));
}

StepCall call_of(Parallelism kind, double seconds, bool crosses_network) {
  return {.kind = kind, .hideable = 1, .each = {.time = Seconds{seconds}, .crosses_network = crosses_network}};
}

TEST(StepTime, CallsOnTheSameLinksCompeteForTheTimeToHideIn) {
  StepPlan plan{.compute = Seconds{1},
                .calls = {call_of(pp, 0.7, true), call_of(tp, 0.9, false), call_of(dp, 0.5, true)}};
  EXPECT_NEAR(time_step(plan).exposed[dp].value(), 0.2, 1e-12);
  EXPECT_NEAR(time_step(plan).total().value(), 1.2, 1e-12);
  EXPECT_EQ(time_step(plan).bottleneck(), "dp");
  plan.interference = 0.1;
  EXPECT_NEAR(time_step(plan).total().value(), 1.2 + 0.1 * (0.7 + 0.9 + 0.3), 1e-12);
}

TEST(StepTime, TheBubbleGrowsWithWhatAStageWaitsFor) {
  StepPlan plan{.compute = Seconds{1}, .bubble = 0.25, .calls = {call_of(tp, 0.2, false)}};
  plan.calls.front().hideable = 0;
  EXPECT_NEAR(time_step(plan).bubble.value(), 0.3, 1e-12);
  // (f + 0.2) x 1.25 = 4.
  EXPECT_NEAR(compute_factor_for(plan, Seconds{4}, {}), 3, 1e-9);
}

}  // namespace
}  // namespace ringside
