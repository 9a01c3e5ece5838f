#include <gmock/gmock.h>

#include "capacity/operation.hpp"
#include "capacity/step_time.hpp"
#include "capacity/workload.hpp"
#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "config/training.hpp"
#include "config/workload.hpp"
#include "tests/support/case.hpp"
#include "tests/support/command.hpp"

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
  return plan_step(read_workload(parse_toml("[workload]\n" + workload, "test"), warnings), scenario);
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
                                       {"mixtral-8x7b", 46.7},
                                       {"mixtral-8x22b", 140.6},
                                       {"kimi-k2", 1026.4},
                                       {"qwen3-30b-a3b", 30.53},
                                       {"qwen3-235b-a22b", 235.1},
                                       {"gpt-oss-120b", 116.8}}) {
    EXPECT_NEAR(
        read_transformer(parse_toml(std::string{"model = '"} + name + "'", "test")).parameters() / 1e9 / billions, 1,
        0.003)
        << name;
  }
}

TEST(TrainingPlan, LatentAttentionAndSharedExpertsCountAsPublished) {
  // DeepSeek-V3 has 671.0 billion parameters, of which a token uses 37.55, without its layer for multi-token
  // prediction.
  const Transformer model = read_transformer(parse_toml("model = 'deepseek-v3'\nmtp_layers = 0", "test"));
  EXPECT_NEAR(model.parameters() / 671.03e9, 1, 1e-3);
  EXPECT_NEAR(
      ((model.common_work() + model.expert_work()).value() / 2 * 61 + 2 * model.embedding_parameters()) / 37.55e9, 1,
      4e-3);
}

Transformer model_in(const std::string& config) {
  const Scratch folder;
  std::ignore = folder.write("config.json", config);
  return read_transformer(parse_toml("model = 'config.json'\nseq_len = 4096", folder.path("plan.toml")));
}

TEST(TrainingPlan, AConfigOfHuggingFaceGivesThePresetsShape) {
  const auto preset = [](const std::string& name) {
    return read_transformer(parse_toml("model = '" + name + "'", "test"));
  };
  EXPECT_EQ(
      model_in(
          R"({"num_hidden_layers": 61, "hidden_size": 7168, "intermediate_size": 18432, "moe_intermediate_size": 2048,
      "num_attention_heads": 128, "num_key_value_heads": 128, "vocab_size": 129280, "n_routed_experts": 256, "num_experts_per_tok": 8,
      "n_shared_experts": 1, "first_k_dense_replace": 3, "n_group": 8, "topk_group": 4, "num_nextn_predict_layers": 1, "q_lora_rank": 1536,
      "kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128, "sliding_window": null})"),
      preset("deepseek-v3"));
  const Transformer nested =
      model_in(R"({"text_config": {"num_hidden_layers": 4, "hidden_size": 64, "num_attention_heads": 2, "head_dim": 48,
      "vocab_size": 10, "sliding_window": 128, "layer_types": ["sliding_attention", "full_attention", "full_attention", "full_attention"]}})");
  // Four operations for each of 2 x 48 values, on 4,096 tokens in three layers and twice 128 in the fourth.
  EXPECT_DOUBLE_EQ(nested.score_work().value(), 4.0 * 96 * (3 * 4096 + 256) / 4);
  const Transformer old = model_in(
      R"({"model_type": "gpt2", "n_layer": 12, "n_embd": 768, "n_head": 12, "n_inner": null, "vocab_size": 50257})");
  // Its published 124 million have one embedding.
  EXPECT_NEAR((old.parameters() - old.embedding_parameters()) / 124e6, 1, 0.01);
  EXPECT_THAT(error_of([] { model_in(R"({"hidden_size": 8})"); }), HasSubstr("config.json: has no num_hidden_layers"));
  EXPECT_THAT(error_of([] { model_in(R"({"hidden_size": 8)"); }), HasSubstr("is no valid JSON"));
  EXPECT_THAT(error_of([] { model_in(R"({"hybrid_override_pattern": "M-M*"})"); }),
              HasSubstr("attention in every layer"));
}

TEST(TrainingPlan, EachDispatcherMakesItsOwnCalls) {
  const std::string experts = "experts = 256\ntop_k = 8\nprecision = 'fp8'\n";
  // 2 micro-batches x 8 layers, forward and backward, of 8 copies of 1 MiB of tokens.
  const StepPlan deepep = small_plan(experts + "dispatcher = 'deepep'\nep = 16");
  EXPECT_DOUBLE_EQ(volume(deepep, ep, combine), 32 * 8);
  EXPECT_DOUBLE_EQ(volume(deepep, ep, dispatch), 32 * 8 * (1 + 4.0 / 128) / 2);
  EXPECT_DOUBLE_EQ(volume(small_plan(experts + "dispatcher = 'hybridep'\nep = 8"), ep, dispatch), 32 * 8);
  EXPECT_DOUBLE_EQ(volume(small_plan(experts + "ep = 16"), ep, alltoall), 64 * 8);
}

TEST(InferencePlan, ADenseModelHasTwoAllReducesALayerAndACacheForEachRequest) {
  const std::string serving =
      "model = 'llama3-70b'\ntp = 8\n[workload.inference]\nbatch = 8\nprompt = 1000\noutput = 24\n";
  const StepPlan plan = plan_on(2, serving);
  ASSERT_EQ(plan.calls.size(), 3);
  // 8 tokens of 8,192 values in 16 bits, in each of 80 layers.
  EXPECT_EQ(plan.calls[0].size, kibibytes(128));
  EXPECT_EQ(plan.calls[0].count, 160);
  EXPECT_EQ(plan.calls[1].size, kibibytes(16'000));
  // A GPU has one of the 8 KV heads: 2 x 128 values x 2 bytes x 80 layers are 40 KiB a token.
  EXPECT_EQ(plan.calls[2].size, kibibytes(40'000));
  const MemoryFootprint memory = plan.memory.value_or(MemoryFootprint{});
  EXPECT_EQ(memory.kv_cache, mebibytes(8 * 40));
  EXPECT_NEAR(memory.weights.value(), 70.6e9 * 2 / 8, 0.02e9);
  EXPECT_EQ(plan_on(1, serving).calls.size(), 2);
}

TEST(InferencePlan, FewerKvHeadsThanGpusAreRepeated) {
  // Published for vLLM: Qwen3-235B at TP 8 moves 385 KB a token, twice its cache.
  const StepPlan plan =
      plan_on(2, "model = 'qwen3-235b-a22b'\ntp = 8\n[workload.inference]\nbatch = 1\nprompt = 1\noutput = 1\n");
  EXPECT_NEAR(8 * plan.calls.back().size.value(), 385e3, 0.5e3);
}

TEST(Goodput, FollowsDalysFormula) {
  // A failure every 10 h and a pause of 3 min give Young's interval of an hour. That much work then takes
  // 10 e^(0.5 / 10) (e^(1.05 / 10) - 1) = 1.1639 h.
  const Goodput goodput = goodput_of({.pause = 3 * minute, .node_mtbf = 1000 * hour, .restart = 30 * minute}, 100);
  EXPECT_DOUBLE_EQ(goodput.interval / hour, 1);
  EXPECT_NEAR(goodput.share, 1 / 1.1639, 1e-4);
  EXPECT_DOUBLE_EQ(goodput_of({.pause = minute, .interval = 9 * minute}, 100).share, 0.9);
}

TEST(TrainingPlan, WholeExpertsHaveAGridOfTheirOwn) {
  // 16 GPUs in a stage are 8 replicas of the attention, and one group of experts.
  const std::string layout = "experts = 16\ntop_k = 2\ntp = 2\npp = 2\n";
  EXPECT_EQ(group_of(small_plan(layout + "ep = 16"), ep), (RankGroup{16, 1}));
  EXPECT_EQ(group_of(small_plan(layout + "ep = 8"), ep), (RankGroup{8, 2}));
  EXPECT_EQ(group_of(small_plan(layout + "ep = 8\nexpert_tp = 1"), ep), (RankGroup{8, 1}));
}

TEST(TrainingPlan, MemorySavingsAreTakenOnlyAsTheyAreNeeded) {
  const auto memory = [](const std::string& more) {
    return plan_on(1, "model = 'llama3-8b'\nglobal_batch = 64\n" + more).memory.value_or(MemoryFootprint{});
  };
  EXPECT_EQ(memory("tp = 4").savings, MemorySavings{});
  EXPECT_FALSE(memory("memory_savings = 'none'").fits());
  EXPECT_TRUE(memory("").fits());
  // An H100 has no Grace CPU to offload to.
  EXPECT_EQ(memory("micro_batch = 8").savings,
            (MemorySavings{MemorySaving::cheap_recompute, MemorySaving::bf16_moments}));
  EXPECT_FALSE(memory("micro_batch = 8").fits());
  EXPECT_DOUBLE_EQ(memory("tp = 4\nmemory_savings = ['bf16_moments']").optimizer / memory("tp = 4").optimizer,
                   8.0 / 12);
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
