#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/case.hpp"
#include "tests/support/command.hpp"

namespace ringside {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

Json json_of(std::vector<std::string> words) {
  words.insert(words.end(), {"--format", "json"});
  const Outcome outcome = run_cli(std::move(words));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return Json::parse(outcome.out);
}

std::vector<Json> column(const Json& rows, const std::string& key) {
  std::vector<Json> cells;
  for (const Json& row : rows) cells.push_back(row.at(key));
  return cells;
}

TEST(Predict, JsonHasTheKeysThatScriptsRelyOn) {
  const Json output = json_of({example});
  EXPECT_EQ(output["schema"], 1);
  ASSERT_EQ(output["results"].size(), 31);
  const Json& last = output["results"].back();
  for (const auto& [key, value] : std::vector<std::pair<const char*, Json>>{{"collective", "all_reduce"},
                                                                            {"nodes", 2},
                                                                            {"ranks", 8},
                                                                            {"size_bytes", 8'589'934'592},
                                                                            {"algorithm", "Ring"},
                                                                            {"protocol", "Simple"}}) {
    EXPECT_EQ(last[key], value) << key;
  }
  const double time = last["time_us"];
  EXPECT_NEAR(last["algbw_GBps"], 8'589'934.592 / time, 1e-9);
  EXPECT_NEAR(last["busbw_GBps"], 1.75 * 8'589'934.592 / time, 1e-9);
  EXPECT_LT(last["time_us_low"], time);
  EXPECT_GT(last["time_us_high"], time);
  EXPECT_EQ(json_of({"predict", example, "--engine", "analytic"}), output);
}

TEST(Predict, TheFlagsOfNcclTestsOverrideTheScenario) {
  const Json doubling =
      json_of({example, "--collective", "all_gather", "-b", "32", "-e", "600", "-f", "4", "-d", "half"})["results"];
  EXPECT_THAT(column(doubling, "size_bytes"), ElementsAre(0, 128, 512));
  EXPECT_THAT(column(doubling, "count"), ElementsAre(0, 8, 32));
  EXPECT_THAT(column(json_of({example, "-b", "1K", "-e", "3K", "-i", "1K"})["results"], "size_bytes"),
              ElementsAre(1024, 2048, 3072));
  EXPECT_THAT(column(json_of({example, "--set", "job.sizes=[64, 4]", "-e", "16"})["results"], "size_bytes"),
              ElementsAre(4, 8, 16));
  EXPECT_THAT(
      column(json_of({"--collective", "gather", example, "--collective", "reduce,sendrecv", "-b", "8G"})["results"],
             "collective"),
      ElementsAre("gather", "reduce", "sendrecv"));
}

TEST(Predict, AllCollectivesLeavesOutAHypercubeThatCannotRun) {
  EXPECT_EQ(json_of({example, "--collective", "all", "-b", "8G"})["results"].size(), 10);
  const Json odd = json_of({example, "--collective", "all", "-b", "8G", "--set", "job.ranks_per_node=3"});
  EXPECT_EQ(odd["results"].size(), 9);
  EXPECT_THAT(odd["warnings"][0], HasSubstr("power of two"));
}

TEST(Predict, ThePinnedVariantRunsRingOnSixteenChannels) {
  const Json results = json_of({SOURCE_DIR "/scenarios/8gpu_2node_ring16.toml"})["results"];
  EXPECT_THAT(column(results, "algorithm"), testing::Each("Ring"));
  EXPECT_EQ(results.back()["channels"], 16);
}

TEST(Predict, ExplainsPartsThatAddUp) {
  const Json output = json_of({example, "--explain", "1M"});
  EXPECT_THAT(column(output["explanation"], "part"), ElementsAre("launch", "latency", "transfer", "reduction"));
  double sum = 0;
  for (const double part : column(output["explanation"], "time_us")) sum += part;
  EXPECT_NEAR(sum, output["results"][0]["time_us"], 1e-9);
  // Each of two NICs carries half of 2 x 7/8 of the size.
  EXPECT_THAT(run_cli({"--explain", example}).out,
              testing::AllOf(HasSubstr("Limiting link: node0/nic0"), HasSubstr("carries 7 GiB"),
                             HasSubstr("A node's NICs have 50.0 GB/s and carry up to 1.75 x")));
  EXPECT_THAT(run_cli({"--explain", example, "--algorithm", "tree"}).out, HasSubstr("exceeds them, because a tree"));
}

TEST(Predict, FindsTheCrossoverToTheByte) {
  // Ring/LL is 15 us + S / (141 x 4/7 GB/s) and NVLS 25 us + S / 272 GB/s.
  const Scratch scratch;
  const Json output =
      json_of({scratch.write("hgx.toml", hosts(1, "H100", 8)), "--all-algorithms", "-b", "1M", "-e", "2M"});
  const Json& crossover = output["crossovers"][0];
  EXPECT_EQ(crossover["from"], "Ring/LL");
  EXPECT_EQ(crossover["to"], "NVLS/Simple");
  EXPECT_NEAR(crossover["size_bytes"], 10e-6 / (7 / 564e9 - 1 / 272e9), 1);
  // Ring and Tree in three protocols, NVLS, and three algorithms made of sends.
  EXPECT_EQ(output["candidates"].size(), 2 * 10);
  EXPECT_THAT(column(output["candidates"], "chosen"), testing::Contains(true).Times(2));
}

TEST(Predict, AScenarioAsWindowsSavesItGivesTheSameResult) {
  const Scratch scratch;
  EXPECT_EQ(json_of({scratch.write("a.toml", "\xEF\xBB\xBF[cluster]\r\nnodes = 1\r\ngpu = \"h100\"")}),
            json_of({scratch.write("b.toml", hosts(1, "H100", 8))}));
}

TEST(Predict, WritesAReportInTheFormatOfItsName) {
  const Scratch scratch;
  const Outcome outcome = run_cli({example, "--format", "csv", "--report", scratch.path("r.json")});
  EXPECT_THAT(outcome.out, testing::StartsWith("collective,nodes,ranks,size_bytes,"));
  EXPECT_EQ(Json::parse(std::ifstream{scratch.path("r.json")}), json_of({example}));
}

TEST(Predict, StatesWhatTheScenarioChanges) {
  const Json output = json_of({example, "--set", "fault.0.link=node1/nic0", "--set", "fault.0.efficiency=0.5", "--set",
                               "job.env.NCCL_ALGO=Tree", "--set", "job.env.NCCL_DEBUG=INFO", "--set",
                               "parameters.link.ib.latency=9us"});
  EXPECT_THAT(column(output["conditions"], "text"),
              testing::IsSupersetOf(
                  {"Faults: node1/nic0 at 50%", "Settings: NCCL_ALGO=Tree", "Parameters: link.ib.latency = 9 us"}));
}

TEST(Predict, ANamedAlgorithmRunsThoseOfAllCollectivesThatItHas) {
  EXPECT_THAT(
      column(json_of({example, "--collective", "all", "--algorithm", "pat", "-b", "8G"})["results"], "collective"),
      ElementsAre("all_gather", "reduce_scatter"));
}

TEST(Predict, WarningsGoToStandardError) {
  const Outcome outcome = run_cli({example, "--set", "job.env.NCCL_NTHREADS=64"});
  EXPECT_THAT(outcome.err, HasSubstr("warning: --set job.env.NCCL_NTHREADS=64: NCCL_NTHREADS is not modelled"));
  EXPECT_EQ(outcome.out, run_cli({example}).out);
}

TEST(Listings, ShowAUsersPresetsAndParameters) {
  const Scratch scratch;
  const std::string gpus = scratch.write("gpus.toml", "[gpus.Mine]\nbase = 'A100'\nlinks = 6\n");
  const Json mine = json_of({"presets", "--gpus", gpus})["presets"].back();
  EXPECT_EQ(mine["links_GBps"], 150);
  EXPECT_EQ(mine["measured"], false);
  EXPECT_EQ(json_of({example, "--gpus", gpus, "--set", "cluster.gpu=mine"})["gpu"], "Mine");
  EXPECT_THAT(run_cli({"parameters", "--set", "parameters.link.ib.latency=9 us", "--format", "csv"}).out,
              HasSubstr("link.ib.latency,9 us,scenario,"));
}

TEST(Predict, SaysWhereNcclsOwnChoiceIsSlow) {
  const Scratch scratch;
  const auto output = [&](int gigabits) {
    return run_cli({scratch.write("dgx.toml",
                                  hosts(4, "H100", 8) + nics(8, gigabits) + job("nccl = '2.27.5'\nsizes = ['4M']"))})
        .out;
  };
  EXPECT_THAT(output(400), testing::ContainsRegex("NCCL's own choice is slow .* picks NVLSTree/Simple.* Tree/LL128"));
  EXPECT_THAT(output(200), testing::Not(HasSubstr("own choice is slow")));
}

TEST(Predict, AGuessedPcieLayoutWidensTheIntervalAndNamesTheCure) {
  const Scratch scratch;
  const std::string guessed = scratch.write("guessed.toml", hosts(1, "L40S", 8) + job("sizes = ['1G']"));
  const std::string known =
      scratch.write("known.toml", hosts(1, "L40S", 8, "pcie_switches = 4") + job("sizes = ['1G']"));
  EXPECT_THAT(run_cli({guessed}).out, HasSubstr("nvidia-smi topo -m"));
  EXPECT_THAT(run_cli({known}).out, testing::Not(HasSubstr("nvidia-smi topo -m")));
  const auto width = [](const Json& row) {
    return row["time_us_high"].get<double>() / row["time_us_low"].get<double>();
  };
  const Json row = json_of({guessed})["results"][0];
  EXPECT_GT(width(row), width(json_of({known})["results"][0]));
  const Json on_one_socket = json_of({known, "--set", "cluster.gpus_per_cpu=8"})["results"][0]["time_us"];
  EXPECT_TRUE(row["time_us_low"] < on_one_socket && on_one_socket < row["time_us_high"]);
}

}  // namespace
}  // namespace ringside
