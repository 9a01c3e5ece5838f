#include <gmock/gmock.h>

#include "cli/arguments.hpp"
#include "tests/support/case.hpp"
#include "tests/support/command.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;

void expect_refusal(std::vector<std::string> words, const std::string& place, const std::string& remedy) {
  const Outcome outcome = run_cli(std::move(words));
  EXPECT_EQ(outcome.status, 2) << remedy;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(place), HasSubstr(remedy)));
}

TEST(Errors, ABadScenarioGetsItsLineAndARemedy) {
  struct Mistake {
    std::string text;
    int line;
    const char* remedy;
  };
  // hosts() takes five lines, the last for further keys, and nics() four.
  const std::string one = hosts(1, "H100", 8);
  const std::string two = hosts(2, "H100", 8);
  const std::vector<Mistake> mistakes{
      {"", 1, "no [cluster] table"},
      {"[cluster]\nnodes = 1\n", 1, "gpu = \"H100\""},
      {hosts(1, "H100", 8, "gpu_per_node = 4"), 5, "did you mean 'gpus_per_node'"},
      {hosts(1, "H1O0", 8), 3, "did you mean 'H100'"},
      {hosts(0, "H100", 8), 2, "from 1 to 32768"},
      {hosts(1, "L4", 4, "intra = 'nvswitch'"), 5, "use \"pcie\""},
      {hosts(1, "GB200", 4, "nvlink_domain = 70"), 5, "multiple of the 4 GPUs"},
      {two, 2, "add a [cluster.network] table"},
      {hosts(19, "GB200", 4), 2, "or use 18 nodes"},
      {two + "[cluster.network]\nkind = 'ib'\nnics_per_node = 8\nnic_rate = 400\n", 9,
       R"x("400 Gb/s" (bits) or "400 GB/s" (bytes))x"},
      {two + nics(8, 400, "rocee"), 7, "did you mean 'roce'"},
      {two + "[network]\n", 6, "its full key is cluster.network"},
      {one + job("nodes = 2"), 7, "cluster.nodes is 1"},
      {one + job("ranks_per_node = 9"), 7, "cluster.gpus_per_node is 8"},
      {one + job("gpus_per_thread = 3"), 7, "use 1 or 8"},
      {one + job("collectives = ['allreduse']"), 7, "did you mean 'all_reduce'"},
      {one + job("ranks_per_node = 6\ncollectives = 'hypercube'"), 8, "power of two"},
      {one + job("NCCL_ALGO = 'Ring'"), 7, "[job.env]"},
      {one + job("collectives = 'all_gather'\nalgorithm = 'tree'"), 8, "what can run here: Ring"},
      {one + job("", "NCCL_P2P_DISABLE = 1\nNCCL_SHM_DISABLE = 1"), 10, "remove NCCL_SHM_DISABLE"},
      {one + "[[fault]]\nlink = 'node0/gpu0/nvlnk'\nefficiency = 0.5\n", 7, "did you mean 'node0/gpu0/nvlink'"},
      {one + "[[fault]]\nlink = 'node3/nic0'\nefficiency = 0.5\n", 7, "node0 to node0"},
      {one + "[parameters]\nlink.ib.efficiency = 1.5\n", 7, "from 0.02 to 0.985"},
      {one + "[parameters]\n'link.ib.latancy' = '5 us'\n", 7, "did you mean 'link.ib.latency'"},
      {"```toml\n" + one, 1, "Remove the lines of ```"},
      {one + "pcie_gen\xC2\xA0= 5\n", 6, "no-break space"},
      {"format = 2\n" + one, 1, "newer predict-cli"},
  };
  const Scratch scratch;
  for (const auto& [text, line, remedy] : mistakes) {
    expect_refusal({scratch.write("bad.toml", text)}, "bad.toml:" + std::to_string(line) + ": ", remedy);
  }
}

TEST(Errors, BadUsageNamesTheOption) {
  expect_refusal({}, "name a scenario", "--help");
  expect_refusal({"absent.toml"}, "absent.toml", "No such file");
  expect_refusal({SOURCE_DIR "/scenarios"}, "scenarios", "Is a directory");
  expect_refusal({SOURCE_DIR "/scenarios/invented/topo.txt"}, "topo.txt:1", "predict-cli init FILE");
  expect_refusal({"preset"}, "'preset'", "did you mean 'presets'");
  expect_refusal({example, "--explian"}, "--explian", "did you mean --explain");
  expect_refusal({example, "--format", "xml"}, "--format", "text, csv, json");
  expect_refusal({example, "--set", "nodes"}, "--set nodes", "KEY=VALUE");
  expect_refusal({example, "--set", "cluster.node=4"}, "--set cluster.node=4", "did you mean 'nodes'");
  expect_refusal({example, "--set", "nic_rate=400Gb/s"}, "--set nic_rate", "cluster.network.nic_rate");
  expect_refusal({example, "-x", "NCCL_ALGO=Ring"}, "'-x'", "--set job.env.NAME=VALUE");
  expect_refusal({example, "--set", "job.env.NCCL_ALGO=all_reduce:tree"}, "NCCL_ALGO", "did you mean 'allreduce'");
  expect_refusal({example, "-d", "flaot"}, "-d flaot", "did you mean 'float'");
  expect_refusal({example, "-b", "16G"}, "-b 16G", "raise max (-e)");
  expect_refusal({example, "--report", "r.pdf"}, "--report", ".json");
  const Scratch scratch;
  expect_refusal({example, "--report", scratch.path("absent/r.csv")}, "--report", "check the folder");
}

TEST(Help, ShowsAnExample) {
  std::vector<std::vector<std::string>> all{{"--help"}, {"help"}, {"help", "check"}, {example, "-h"}};
  for (const std::string_view command : command_names) all.push_back({std::string{command}, "--help"});
  for (const auto& words : all) {
    const Outcome outcome = run_cli(words);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("Example: predict-cli"));
  }
}

TEST(Version, IsOneLine) {
  const Outcome outcome = run_cli({"--version"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "predict-cli (Ringside) 0.1.0\n");
}

}  // namespace
}  // namespace ringside
