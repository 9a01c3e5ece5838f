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
              HasSubstr("8 NICs a node. Of 3 designs it is the fastest"));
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
