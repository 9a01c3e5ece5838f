#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/case.hpp"
#include "tests/support/command.hpp"

namespace ringside {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

class CapacityCommand : public testing::Test {
 protected:
  [[nodiscard]] Outcome run_on(const std::string& text, Words words = {}) const {
    words.insert(words.begin(), {"capacity", scratch.write("plan.toml", text), "--format", "json"});
    return run_cli(words);
  }
  [[nodiscard]] json answer(const std::string& text, const Words& words = {}) const {
    const Outcome outcome = run_on(text, words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return json::parse(outcome.out);
  }
  static std::vector<json> column(const json& output, const char* key) {
    std::vector<json> values;
    for (const json& row : output["results"]) values.push_back(row[key]);
    return values;
  }

  Scratch scratch;
  std::string cluster = hosts(4, "H100", 8) + nics(8, 400);
  std::string listed = cluster +
                       "[workload]\ncompute_time = '100 ms'\ntokens_per_gpu = 1000\ntokens = '1B'\n"
                       "[[workload.collective]]\nname = 'all_reduce'\nsize = '1G'\ncount = 3\nkind = 'dp'\n";
  std::string llama = cluster + "[workload]\nmodel = 'llama3-8b'\nglobal_batch = 256\ntp = 2\n";
  std::string anchor = "[workload.anchor]\ngpus = 16\nglobal_batch = 128\nstep_time = '6.2 s'\n";
  std::string prices = "[prices]\nnode = 100\nnic = 10\n";
  std::string nic_counts = "--vary=cluster.network.nics_per_node=1,4,8";
};

TEST_F(CapacityCommand, AListedStepIsItsComputePlusThePredictedCalls) {
  const double call = Case{cluster}.predict(gibibytes(1)).time().value();
  const json row = answer(listed)["results"][0];
  const double step = 0.1 + 3 * call;
  EXPECT_NEAR(row["step_time_s"], step, 1e-9);
  EXPECT_NEAR(row["exposed_dp_s"], 3 * call, 1e-9);
  EXPECT_NEAR(row["tokens_per_s"], 32'000 / step, 1e-3);
  EXPECT_NEAR(row["scaling_efficiency_percent"], 10 / step, 1e-6);
  EXPECT_NEAR(row["days"], 1e9 / 32'000 * step / 86'400, 1e-9);
  EXPECT_LT(row["step_time_s_low"], step);
  EXPECT_GT(row["step_time_s_high"], step);
}

TEST_F(CapacityCommand, TheSimulatedStepMeetsTheRuleUntilCallsMeetOnALink) {
  const auto waits = [&](const std::string& text, int row) {
    return answer(text, {"--engine", "flow"})["simulated_step"][row];
  };
  const double call = Case{cluster}.simulate(gibibytes(1)).timing.total().value();
  EXPECT_NEAR(waits(listed, 0)["simulated_s"], 3 * call, 0.01 * call);
  EXPECT_NEAR(waits(listed + "overlap = 0.75\n", 0)["simulated_s"], 0.75 * call, 0.01 * call);
  // Behind 1 ms of compute, only so much can hide.
  const json short_step = answer(listed + "overlap = 1\n", {"--engine", "flow", "--set", "workload.compute_time=1ms"});
  EXPECT_NEAR(short_step["simulated_step"][0]["simulated_s"], 3 * call - 0.001, 0.01 * call);
  // The rule lets the first hide, and charges the second only its own time. In fact they start together.
  const json both =
      waits(listed + "overlap = 1\n[[workload.collective]]\nname = 'all_reduce'\nsize = '1G'\nkind = 'ep'\n", 1);
  EXPECT_EQ(both["kind"], "ep");
  EXPECT_NEAR(both["rule_on_flow_times_s"], call, 0.01 * call);
  EXPECT_NEAR(both["simulated_s"], 2 * call, 0.25 * call);
  EXPECT_THAT(run_on(cluster, {"--engine", "flow"}).err, HasSubstr("add a [workload]"));
  EXPECT_THAT(run_cli({"capacity", scratch.write("plan.toml", listed), "--engine", "flow", "--format", "csv"}).out,
              HasSubstr("kind,rule_s,"));
}

TEST_F(CapacityCommand, OtherJobsCountTowardsTheLimitOfASimulatedStep) {
  const Outcome outcome = run_on(listed + "[[other_job]]\nnodes = 2\ncollective = 'all_reduce'\nsize = '1K'\n",
                                 {"--engine", "flow", "--set", "job.nodes=2", "--set", "workload.compute_time=80000s"});
  EXPECT_THAT(outcome.err, HasSubstr("transfers that differ, and the limit is"));
}

TEST_F(CapacityCommand, TheAnchorIsMetAndWhatDiffersFromItIsLabelled) {
  const json output = answer(llama + anchor, {"--set", "workload.global_batch=128", "--vary", "cluster.nodes=2,4",
                                              "--vary", "cluster.network.nics_per_node=8,1"});
  const json& same = output["results"][0];
  EXPECT_NEAR(same["step_time_s"], 6.2, 1e-6);
  EXPECT_NEAR(same["scaling_efficiency_percent"], 100, 1e-6);
  EXPECT_GT(output["results"][1]["step_time_s"], 6.21);
  EXPECT_THAT(column(output, "extrapolation"),
              ElementsAre(json::array(), json{"network"}, json{"size"}, json::array({"size", "network"})));
  EXPECT_THAT(run_on(llama + anchor, {"--set", "workload.tp=4"}).err, HasSubstr("use --vary"));
  EXPECT_EQ(answer(llama)["results"][0]["extrapolation"], json{"no anchor"});
}

TEST_F(CapacityCommand, InfeasibleDesignsKeepTheirRowsAndAreNeverAdvised) {
  const json output = answer(llama, {"--vary", "workload.tp=2,3", "--vary", "workload.micro_batch=1,16"});
  EXPECT_THAT(column(output, "fits_memory"), ElementsAre(true, false, nullptr, nullptr));
  EXPECT_TRUE(output["results"][1]["step_time_s"].is_number());
  EXPECT_THAT(output["results"][1]["reason"].get<std::string>(), HasSubstr("GiB"));
  EXPECT_THAT(output["results"][2]["reason"].get<std::string>(), HasSubstr("do not divide"));
  EXPECT_EQ(output["advised_design"], 1);
}

TEST_F(CapacityCommand, CountsTheSwitchesAndCablesOfAFatTree) {
  // 1,024 NICs fill 32 leaves. At 1:1, as many uplinks fill 16 spines of 64 ports; at 2:1, half.
  const json output = answer(listed + "[prices]\nswitch = 1000\ncable = 1\n",
                             {"--set", "cluster.nodes=128", "--vary", "cluster.network.oversubscription=1,2"});
  EXPECT_THAT(column(output, "nics"), ElementsAre(1024, 1024));
  EXPECT_THAT(column(output, "switches"), ElementsAre(48, 40));
  EXPECT_THAT(column(output, "cables"), ElementsAre(2048, 1536));
  EXPECT_THAT(column(output, "cost"), ElementsAre(50'048, 41'536));
}

TEST_F(CapacityCommand, InventsNoPrice) {
  EXPECT_THAT(column(answer(listed, {nic_counts}), "cost"), testing::Each(nullptr));
  EXPECT_THAT(run_on(listed, {nic_counts, "--goal", "cheapest"}).err, HasSubstr("needs your prices"));
  const json partly =
      answer(listed + "[prices]\nnic = { '400 Gb/s' = 2 }", {"--vary", "cluster.network.nic_rate=400 Gb/s,200 Gb/s"});
  EXPECT_THAT(column(partly, "cost"), ElementsAre(64, nullptr));
}

TEST_F(CapacityCommand, GoalsPickAmongTheDesignsThatMeetThem) {
  const auto advised = [&](Words words) {
    words.push_back(nic_counts);
    return answer(listed + prices, words)["advised_design"];
  };
  const std::vector<json> efficiency = column(answer(listed, {nic_counts}), "scaling_efficiency_percent");
  EXPECT_EQ(advised({"--goal", "fastest"}), 3);
  EXPECT_EQ(advised({"--goal", "cheapest"}), 1);
  EXPECT_EQ(advised({"--goal", "cheapest", "--min-efficiency", std::to_string(efficiency[1].get<double>() - 1)}), 2);
  EXPECT_EQ(advised({"--max-cost", "600"}), 2);
  EXPECT_EQ(advised({"--min-efficiency", "99.9%"}), nullptr);
  const json sizes = answer(llama + anchor, {"--vary", "cluster.nodes=2,4,64", "--min-efficiency", "97"});
  EXPECT_THAT(column(sizes, "meets_goal"), ElementsAre(true, true, false));
  EXPECT_EQ(sizes["advised_design"], 2);
}

TEST_F(CapacityCommand, WithoutPricesItAdvisesNoHardwareThatGainsUnderAPercent) {
  // Three rings of 1 GiB take about 130 ms through one NIC of 50 GB/s, and under 40 ms through four.
  const auto with_compute = [&](const std::string& time, Words words = {}) {
    words.insert(words.end(), {nic_counts, "--set=workload.compute_time=" + time});
    return answer(listed, words);
  };
  EXPECT_EQ(with_compute("20 s")["advised_design"], 1);
  EXPECT_THAT(with_compute("20 s")["conclusion"].get<std::string>(), HasSubstr("least hardware within 1%"));
  EXPECT_EQ(with_compute("20 s", {"--goal=fastest"})["advised_design"], 3);
  EXPECT_EQ(with_compute("5 s")["advised_design"], 2);
  EXPECT_THAT(with_compute("0.1 s")["conclusion"].get<std::string>(),
              HasSubstr("No advice yet: of 3 designs the fastest is 8 NICs a node"));
}

TEST_F(CapacityCommand, AReversalReallyReversesTheAdvice) {
  const json output = answer(listed + prices, {nic_counts});
  const auto reversal = std::ranges::find(output["reversals"], "the price of a NIC",
                                          [](const json& each) { return each["assumption"].get<std::string>(); });
  ASSERT_NE(reversal, output["reversals"].end());
  const std::string price = "prices.nic=" + std::to_string(10 * (*reversal)["factor"].get<double>());
  EXPECT_NE((*reversal)["design"], output["advised_design"]);
  EXPECT_EQ(answer(listed + prices, {nic_counts, "--set", price})["advised_design"], (*reversal)["design"]);
}

TEST_F(CapacityCommand, TheParetoFrontLeavesOutWhatIsDearerAndNoFaster) {
  EXPECT_THAT(column(answer(listed + prices, {nic_counts, "--vary", "prices.node=100,1000"}), "pareto"),
              ElementsAre(true, false, true, false, true, false));
}

TEST_F(CapacityCommand, WithoutAWorkloadItSweepsBusbwOverNodes) {
  const json output = answer(cluster + job("sizes = ['1G']"));
  EXPECT_THAT(column(output, "gpus"), ElementsAre(8, 16, 32));
  EXPECT_NEAR(output["results"][2]["busbw_GBps"], Case{cluster}.busbw(gibibytes(1)), 1e-6);
}

TEST_F(CapacityCommand, FaultsReachTheStepAndThreadsDoNot) {
  const json healthy = answer(listed, {nic_counts, "--threads", "1"});
  EXPECT_EQ(healthy, answer(listed, {nic_counts, "--threads", "3"}));
  EXPECT_GT(answer(listed + "[[fault]]\nlink = 'node1/nic0'\nefficiency = 0.2")["results"][0]["exposed_s"],
            2 * healthy["results"][2]["exposed_s"].get<double>());
}

TEST_F(CapacityCommand, VaryingTheGpuKeepsTheirNumber) {
  const std::string nodes = "[cluster]\nnodes = 4\ngpu = 'B200'\n" + nics(8, 400) + llama.substr(cluster.size());
  const json output = answer(nodes, {"--vary", "cluster.gpu=B200,GB200"});
  EXPECT_THAT(column(output, "gpus"), ElementsAre(32, 32));
  EXPECT_THAT(column(output, "nodes"), ElementsAre(4, 8));
  EXPECT_THAT(column(output, "nics"), ElementsAre(32, 32));
  EXPECT_THAT(run_on(nodes, {"--vary", "cluster.gpu=B200,GB200"}).err, HasSubstr("it gets 8 nodes"));
}

TEST_F(CapacityCommand, OptionsShareAWorkloadAndAreSizedToEqualTerms) {
  const std::string first = llama + "[prices]\nnode = 100\n[operation]\nnode_kw = 10\n";
  const std::string other = scratch.write(
      "small.toml", hosts(1, "A100-SXM", 8) + nics(4, 200) + "[prices]\nnode = 45\n[operation]\nnode_kw = 6\n");
  const auto nodes = [&](const char* terms) { return column(answer(first, {other, "--equal", terms}), "nodes"); };
  EXPECT_THAT(column(answer(first, {other}), "option"), ElementsAre("plan", "small"));
  EXPECT_THAT(column(answer(first, {other}), "nodes"), ElementsAre(4, 1));
  EXPECT_THAT(nodes("gpus"), ElementsAre(4, 4));
  EXPECT_THAT(nodes("budget"), ElementsAre(4, 8));
  EXPECT_THAT(nodes("power"), ElementsAre(4, 6));
  EXPECT_THAT(nodes("budget=300"), ElementsAre(3, 6));
  EXPECT_THAT(run_on(listed + prices, {"--equal", "budget=1e9"}).err, HasSubstr("stops at the limit of 262144 GPUs"));
  EXPECT_THAT(run_on(llama, {other, "--equal", "budget"}).err, HasSubstr("needs the cost of every option"));
  EXPECT_EQ(run_on(first, {scratch.write("typo.toml", "[cluster]\nnodse = 1")}).status, 2);
}

TEST_F(CapacityCommand, AnAnchorStaysOnTheHardwareOfItsOwnOption) {
  const json output = answer(llama + anchor, {scratch.write("new.toml", hosts(4, "B200", 8) + nics(8, 400))});
  EXPECT_LT(output["results"][1]["step_time_s"], 0.7 * output["results"][0]["step_time_s"].get<double>());
  EXPECT_THAT(output["results"][1]["extrapolation"], testing::Contains("GPU"));

  // A file with only an anchor takes the workload, and an option without one goes by the anchor on its own GPU.
  const std::string newer = hosts(4, "B200", 8) + nics(8, 400);
  const json three =
      answer(llama + anchor, {scratch.write("measured.toml", newer + "[workload.anchor]\ngpus = 32\nstep_time = '4 s'"),
                              scratch.write("new.toml", newer), "--set=workload.tokens=1T"});
  EXPECT_NEAR(three["results"][1]["step_time_s"], 4, 1e-6);
  EXPECT_NEAR(three["results"][2]["step_time_s"], 4, 1e-6);
}

TEST_F(CapacityCommand, RefusesOptionsThatDoNotCompare) {
  for (const auto& [other, cause] :
       {std::pair{cluster, "only some options have a cost"},
        {cluster + prices + "[operation]\nyears = 8", "operation.years"},
        {cluster + prices + "[workload]\nmodel = 'llama3-70b'\nglobal_batch = 256", "different models"}})
    EXPECT_THAT(run_on(llama + prices, {scratch.write("other.toml", other)}).err, HasSubstr(cause));
  EXPECT_THAT(run_on(llama + "[operation]\nnode_mtbf = '1 s'\ncheckpoint_time = '1 min'\nrestart_time = '1 h'").err,
              HasSubstr("hardly advance"));
}

TEST_F(CapacityCommand, OptionsWhoseRangesOverlapAreATie) {
  const auto beside = [&](const std::string& gpu) {
    return answer(llama + prices, {scratch.write("other.toml", hosts(4, gpu, 8) + nics(8, 400) + prices)});
  };
  EXPECT_THAT(beside("H200")["conclusion"].get<std::string>(), HasSubstr("A tie"));
  EXPECT_EQ(beside("H200")["tied_designs"], json{1});
  EXPECT_THAT(beside("A100-SXM")["conclusion"].get<std::string>(), HasSubstr("Choose plan."));
}

TEST_F(CapacityCommand, AutoLayoutFitsAndIsNoSlowerThanAnyOfAGrid) {
  const std::string large = cluster + "[workload]\nmodel = 'llama3-70b'\nglobal_batch = 64\n";
  EXPECT_EQ(answer(large)["results"][0]["fits_memory"], false);
  const json best = answer(large, {"--layout", "auto"})["results"][0];
  EXPECT_EQ(best["fits_memory"], true);
  const json grid = answer(large, {"--vary=workload.tp=2,4,8", "--vary=workload.pp=1,2,4", "--vary=workload.cp=1,2"});
  ASSERT_THAT(column(grid, "feasible"), testing::Contains(true));
  for (const json& row : grid["results"])
    EXPECT_TRUE(row["feasible"] == false || row["tokens_per_s"] <= best["tokens_per_s"]) << row;
}

TEST_F(CapacityCommand, CostOverYearsCountsPowerAndLostTime) {
  const json row = answer(listed + prices +
                          "[operation]\nyears = 2\nnode_kw = 10\npue = 1.5\nkwh_price = 0.1\n"
                          "checkpoint_time = '1 min'\ncheckpoint_interval = '9 min'\n")["results"][0];
  // 60 kW for 17,532 hours, and 4 nodes with 32 NICs.
  EXPECT_NEAR(row["cost"], 105'192 + 720, 1e-6);
  const double tokens = row["tokens_per_s"].get<double>() * 0.9 * 17'532 * 3600;
  EXPECT_NEAR(row["cost_per_million_tokens"].get<double>() * tokens / 1e6, 105'912, 1e-3);
}

TEST_F(CapacityCommand, ScatteringTheJobReversesAThinSpine) {
  const Words words{"--set=cluster.nodes=32", "--set=cluster.network.nodes_per_leaf=8", "--set=prices.cable=1",
                    "--vary=cluster.network.oversubscription=1,4"};
  const json output = answer(listed + prices, words);
  EXPECT_EQ(output["advised_design"], 2);
  EXPECT_EQ(output["reversals"][0]["assumption"], "placement");
  EXPECT_EQ(answer(listed + prices + job("placement = 'scattered'"), words)["advised_design"], 1);
}

TEST_F(CapacityCommand, AComputeTimeForOneGpuRanksNoOther) {
  const std::string serving = cluster +
                              "[workload]\nmodel = 'llama3-70b'\ntp = 8\n[workload.inference]\n"
                              "batch = 8\nprompt = 100\noutput = 100\n";
  const json output = answer(serving + "decode_compute = '10 ms'", {"--vary=cluster.gpu=H100,B200"});
  const double call = Case{hosts(1, "H100", 8) + job("library = 'vllm'")}.predict(kibibytes(128)).time().value();
  EXPECT_NEAR(output["results"][0]["step_time_s"], 0.01 + 160 * call, 1e-9);
  EXPECT_EQ(output["results"][1]["step_time_s"], nullptr);
  EXPECT_GT(output["inference"][1]["decode_us"], 0);
  EXPECT_THAT(output["conclusion"].get<std::string>(), HasSubstr("not ranked"));
  EXPECT_EQ(answer(serving + "decode_compute = '10 ms'", {"--vary=workload.inference.batch=8,16"})["advised_design"],
            nullptr);
  EXPECT_EQ(answer(serving + "decode_compute = { H100 = '10 ms', B200 = '5 ms' }",
                   {"--vary=cluster.gpu=H100,B200"})["advised_design"],
            2);
}

TEST_F(CapacityCommand, KeepsToWholeRacksAndWarnsOfGroupsThatStraddleThem) {
  const std::string racks =
      hosts(32, "GB200", 4) + nics(4, 400) + "[workload]\nmodel = 'qwen3-235b-a22b'\nreplica_batch = 8\nep = 32\n";
  EXPECT_THAT(run_on(racks).out, HasSubstr("64 of the 72 GPUs"));
  EXPECT_THAT(run_on(racks, {"--set=cluster.nodes=72"}).err, HasSubstr("straddle"));
}

TEST_F(CapacityCommand, AnAnchorAtHalfTheUsualSpeedGetsAWarning) {
  const Outcome outcome = run_on(llama + "[workload.anchor]\ngpus = 16\nglobal_batch = 128\nstep_time = '13 s'\n");
  EXPECT_THAT(outcome.err, HasSubstr("is usual"));
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("Each runs at")));
}

TEST_F(CapacityCommand, BadInputNamesItsCause) {
  for (const auto& [option, cause] : {std::pair{"--vary=cluster.nodse=1,2", "did you mean 'nodes'"},
                                      {"--vary=cluster.nodes", "KEY=A,B"},
                                      {"--vary=cluster.nodes=2,many", "cluster.nodes=many"},
                                      {"--min-efficiency=0.9", "in percent"},
                                      {"--max-days=3", "tokens"},
                                      {"--set=workload.anchor.step_time=1 ms", "communication alone"}}) {
    const Outcome outcome = run_on(llama + anchor, {option});
    EXPECT_EQ(outcome.status, 2) << option;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace ringside
