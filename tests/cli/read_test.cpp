#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/command.hpp"
#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

Json read_json(const std::string& path) { return Json::parse(run_cli({"read", path, "--format", "json"}).out); }

/// A good run, a truncated one, one of unknown ranks, and a stranger.
std::string fill(const Scratch& scratch) {
  std::filesystem::create_directories(scratch.path("logs/old"));
  std::ignore = scratch.write("logs/a.log", "export NCCL_ALGO=Ring\n" + replaced(invented::nccl_log(), "elm", "=elm"));
  std::ignore = scratch.write("logs/b.log", std::string{invented::header});
  std::ignore = scratch.write("logs/notes.txt", "rack 7 is loud\n");
  std::ignore =
      scratch.write("logs/old/c.txt", "# OSU MPI Allgather Latency Test v7.4\n# Size Avg Latency(us)\n8 2.50\n");
  return scratch.path("logs");
}

TEST(Read, AFolderListsDamagedRunsAndSkippedFilesAndIsNoError) {
  const Scratch scratch;
  const Outcome outcome = run_cli({"read", fill(scratch), "--format", "json"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("b.log:1: it is truncated"));
  EXPECT_THAT(outcome.err, HasSubstr("give --ranks"));
  const Json answer = Json::parse(outcome.out);
  ASSERT_EQ(answer["runs"].size(), 3);
  EXPECT_EQ(answer["runs"][0]["hosts"], Json({"ash", "=elm"}));
  EXPECT_EQ(answer["runs"][0]["points"][1]["time_us"], 3200);
  EXPECT_TRUE(answer["runs"][1]["collective"].is_null());
  EXPECT_EQ(answer["skipped"][0]["file"], scratch.path("logs/notes.txt"));
  EXPECT_THAT(run_cli({"read", scratch.path("logs")}).out,
              HasSubstr("all_reduce, 4 ranks on 2 nodes (nccl-tests): ok"));
}

TEST(Read, ItsJsonReadsBackWholeAndItsCsvKeepsTheJobs) {
  const Scratch scratch;
  const std::string logs = fill(scratch);
  for (const char* name : {"all.json", "all.csv"})
    ASSERT_EQ(run_cli({"read", logs, "--report", scratch.path(name)}).status, 0);
  const Json runs = read_json(logs)["runs"];
  EXPECT_EQ(read_json(scratch.path("all.json"))["runs"], runs);
  const Json from_csv = read_json(scratch.path("all.csv"))["runs"];
  ASSERT_EQ(from_csv.size(), runs.size());
  for (std::size_t index = 0; index < runs.size(); ++index) {
    for (const char* key :
         {"run", "collective", "nodes", "ranks", "hosts", "env", "status", "backend", "sizes_per_rank"}) {
      EXPECT_EQ(from_csv[index][key], runs[index][key]) << key;
    }
  }
}

TEST(Read, AFileNameSettlesWhatTheFiguresLeaveOpen) {
  const Scratch scratch;
  const std::string log =
      replaced(invented::nccl_log(), invented::rows, "4000000 250000 float none 0 100.0 40.00 30.00 0\n");
  EXPECT_EQ(read_json(scratch.write("Gather-2n.out", log))["runs"][0]["collective"], "gather");
  EXPECT_TRUE(read_json(scratch.write("allgather.out", log))["runs"][0]["collective"].is_null());
}

TEST(Read, NoRunIsBadInputAndAPredictionIsNoRun) {
  const Scratch scratch;
  EXPECT_EQ(run_cli({"read", scratch.path("")}).status, 2);
  EXPECT_THAT(run_cli({"read", scratch.path("absent")}).err, HasSubstr("check the path"));
  for (const char* format : {"text", "json"}) {
    const Outcome outcome = run_cli({"read", scratch.write("guess", run_cli({example, "--format", format}).out)});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("a prediction, not a measurement"));
  }
}

}  // namespace
}  // namespace ringside
