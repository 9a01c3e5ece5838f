#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/case.hpp"
#include "tests/support/command.hpp"
#include "tests/support/fabrics.hpp"

namespace ringside {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class FlowCommand : public testing::Test {
 protected:
  [[nodiscard]] Outcome run_on(const std::string& text, std::vector<std::string> words) const {
    words.insert(words.begin(), {scratch.write("cluster.toml", text), "--format", "json"});
    return run_cli(words);
  }

  Scratch scratch;
  std::string dgx = hosts(4, "H100", 8) + nics(8, 400);
  std::string one_ring = job("algorithm = 'ring'\nsizes = [0, '64M']", "NCCL_MAX_NCHANNELS = 1");
};

TEST_F(FlowCommand, CountsTransfersAndNamesTheBusiestLink) {
  const json output =
      json::parse(run_on(dgx + one_ring + fault("node2/nic0", "efficiency = 0.1"), {"--engine", "flow"}).out);
  EXPECT_EQ(output["engine"], "flow");
  EXPECT_EQ(output["results"][0]["transfers"], 0);
  EXPECT_EQ(output["results"][1]["transfers"], 2 * 31 * 32);
  EXPECT_EQ(output["results"][1]["bottleneck"], "node2/nic0");
  const json& busiest = output["busiest_links"][0];
  EXPECT_EQ(busiest["link"], "node2/nic0");
  EXPECT_EQ(busiest["carried_bytes"], 2 * 31 * (2 << 20));
  EXPECT_GT(busiest["busy_percent"], 90);
}

TEST_F(FlowCommand, ATraceHoldsEveryTransferAfterTheOneThatItPassesOn) {
  const std::string file = scratch.path("trace.json");
  const Outcome outcome =
      run_on(hosts(4, "H100", 1) + nics(1, 400) + one_ring + fault("node2/nic0", "efficiency = 0.1"),
             {"--engine", "flow", "--trace", file});
  const json trace = json::parse(std::ifstream{file});
  std::map<int, std::string> tracks;
  std::map<std::string, std::vector<std::pair<double, double>>> spans;
  for (const json& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
    if (event["ph"] == "X")
      spans[tracks.at(event["tid"])].emplace_back(event["ts"], event["ts"].get<double>() + event["dur"].get<double>());
  }
  ASSERT_EQ(spans.size(), 4);
  const auto& into = spans.at("rank 2 to rank 3, channel 0");
  const auto& onward = spans.at("rank 3 to rank 0, channel 0");
  ASSERT_EQ(onward.size(), 6);
  for (std::size_t step = 1; step < onward.size(); ++step) EXPECT_GT(onward[step].first, into[step - 1].second);
  EXPECT_NEAR(into.back().second / json::parse(outcome.out)["results"][1]["time_us"].get<double>(), 1, 0.02);
}

TEST_F(FlowCommand, ResultsDoNotDependOnTheThreads) {
  const std::string text =
      dgx + "nodes_per_leaf = 2\nrouting = 'ecmp'\nseeds = 3\n" +
      job("collectives = ['all_reduce', 'alltoall']\nsizes = { min = 8, max = '2M', factor = 64 }");
  for (const char* engine : {"flow", "analytic"}) {
    const std::string alone = run_on(text, {"--engine", engine, "--threads", "1"}).out;
    EXPECT_THAT(alone, HasSubstr("time_us_seeds_median"));
    EXPECT_EQ(run_on(text, {"--engine", engine, "--threads", "5"}).out, alone);
  }
}

TEST_F(FlowCommand, ARunPastTheBudgetIsRefused) {
  // 1,984 transfers, and four events for each of 32 connections.
  EXPECT_EQ(run_on(dgx + one_ring, {"--engine", "flow", "--max-events", "2112"}).status, 0);
  const Outcome refused = run_on(dgx + one_ring, {"--engine", "flow", "--max-events", "2111"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("--engine analytic"));
}

TEST_F(FlowCommand, MistakesGetACauseAndARemedy) {
  const std::string listed = hosts(2, "H100", 1) + nics(1, 400) + "switches = 's'\n";
  for (const auto& [text, remedy] : std::vector<std::pair<std::string, std::string>>{
           {dgx + "topology = 'dragonfli'", "did you mean 'dragonfly'"},
           {dgx + "topology = 'torus'\noversubscription = 2", "describes a fat tree"},
           {dgx + "topology = 'torus'\ndimensions = [3]", "the nodes need 4"},
           {dgx + "oversubscription = [2, 2]", "add tiers with nodes_per_pod"},
           {dgx + "oversubscription = '2:0'", "give a number from"},
           {dgx + "nodes_per_leaf = 4\nnodes_per_pod = 6", "multiple of the 4 nodes"},
           {dgx + "link_rate = '1 Mb/s'", "over 2000000 cables"},
           {listed + "links = [{from = 'node0/nic0', to = 's'}]", "leaves node1/nic0 unplugged"},
           {listed + "links = [{from = 'node[0-1]/nic0', to = 't'}]", "not among the switches"},
           {listed + "links = [{from = 'node[0-2]/nic0', to = 's'}]", "node0/nic0 to node1/nic0"},
           {dgx + "nodes_per_leaf = 2\n" + fault("spine2"), "spine0 to spine1"},
           {dgx + fault("node0/nic0", ""), "latency"},
           {dgx + job("hosts = 'node[2-4]'"), "node0 to node3"},
           {dgx + job("hosts = [1, 1]"), "twice"},
           {dgx + job("hosts = [0, 1]\nnodes = 3"), "only 2 are listed"},
           {dgx + job("group_size = 12"), "do not tile"},
           {dgx + "[[other_job]]", "lower job.nodes"},
       }) {
    const Outcome outcome = run_on(text, {});
    EXPECT_EQ(outcome.status, 2) << text;
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("cluster.toml:"), HasSubstr(remedy)));
  }
}

}  // namespace
}  // namespace ringside
