#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "tests/support/command.hpp"
#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;

constexpr const char* measured = SOURCE_DIR "/scenarios/8gpu_2node_invented.csv";

std::string pairs(const std::string& odd_host) {
  std::string text = "run,collective,nodes,ranks,hosts,size_bytes,time_us\n";
  for (const char* other : {"a", "b", "c"})
    text += std::string{other} + ",alltoall,2,16,\"" + other + ";" + odd_host + "\",1073741824,20000\n";
  return text +
         "4,alltoall,2,16,a;b,1073741824,10000\n5,alltoall,2,16,b;c,1073741824,10000\n6,alltoall,2,16,a;c,1073741824,"
         "10000\n";
}

TEST(Verdicts, EachHasItsExitStatus) {
  const Scratch scratch;
  const std::string good = scratch.write("good.log", invented::nccl_log());
  const std::string slow =
      scratch.write("slow.log", replaced(invented::nccl_log(), "3200.0  20.97  31.46", "6400.0  10.49  15.73"));
  const std::string cut =
      scratch.write("cut.log", invented::nccl_log().substr(0, invented::nccl_log().find("  67108864  ")));
  const auto verdict = [&](const std::string& after) {
    const Outcome outcome = run_cli({"compare", good, after, "--format", "json"});
    return std::pair{outcome.status, nlohmann::json::parse(outcome.out)["verdict"].get<std::string>()};
  };
  EXPECT_THAT(verdict(scratch.write("same.log", invented::nccl_log())), testing::Pair(0, "pass"));
  EXPECT_THAT(verdict(slow), testing::Pair(1, "fail"));
  EXPECT_THAT(verdict(cut), testing::Pair(3, "inconclusive"));
}

TEST(Verdicts, OurOwnErrorsAreNeverAVerdict) {
  const Scratch scratch;
  const std::string empty = scratch.write("empty.log", "");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"check", example, empty}, "found no run"},
      {{"check", measured}, "add --set cluster.gpu="},
      {{"check", example, measured, "--threshold", "much"}, "give a number"},
      {{"check", example, measured, "--report", "/absent/out.xml"}, "cannot write"},
      {{"compare", measured, measured, measured}, "name two files or folders"},
      {{"compare", measured}, "has no date"},
      {{"compare", measured, measured, "--calibration", "fit.toml"}, "give --scenario"},
      {{"locate", measured, "--switches", empty}, "is empty"},
      {{"read", measured, "--format", "junit"}, "is for check, compare, locate, accept and trace"}};
  for (const auto& [words, message] : cases) {
    const Outcome outcome = run_cli(words);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(Verdicts, ALogThatStayedEmptyIsNoPass) {
  const Scratch scratch;
  std::filesystem::copy(measured, scratch.path("node6.log"));
  std::ignore = scratch.write("job.err", "");
  EXPECT_EQ(run_cli({"check", example, scratch.path("")}).status, 0);
  std::ignore = scratch.write("node7.log", "");
  const Outcome outcome = run_cli({"check", example, scratch.path("")});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("node7.log (it is empty)"));
  std::ignore = scratch.write("node7.log", "./all_reduce_perf: error while loading shared libraries: libnccl.so.2\n");
  EXPECT_EQ(run_cli({"check", example, scratch.path("")}).status, 3);
}

TEST(Verdicts, CheckSaysWhatItJudgesBy) {
  const Scratch scratch;
  const std::string fit = scratch.path("fit.toml");
  ASSERT_EQ(run_cli({"calibrate", example, measured, "-o", fit}).status, 0);
  EXPECT_THAT(run_cli({"check", example, measured}).out, HasSubstr("from the hardware description alone"));
  EXPECT_THAT(run_cli({"check", example, measured, "--calibration", fit}).out,
              HasSubstr("PASS\n# Judged by the calibration " + fit));
}

TEST(Verdicts, PrometheusKeepsOddNamesInTheirLabels) {
  const Scratch scratch;
  const Outcome outcome = run_cli({"locate", scratch.write("pairs.csv", pairs(R"(x""\y)")), "--format", "prometheus"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("# TYPE ringside_locate_status gauge\nringside_locate_status 1\n"));
  EXPECT_THAT(outcome.out, HasSubstr(R"(ringside_locate_host_suspected{host="x\"\\y"} 1)"));
  EXPECT_THAT(outcome.out, HasSubstr(R"(ringside_locate_host_suspected{host="a"} 0)"));
}

TEST(Verdicts, JUnitKeepsOddNamesAsText) {
  const Scratch scratch;
  const std::string report = scratch.path("report.xml");
  EXPECT_EQ(run_cli({"locate", scratch.write("pairs.csv", pairs("<x>&\x01\xff")), "--report", report}).status, 1);
  pugi::xml_document xml;
  ASSERT_TRUE(xml.load_file(report.c_str()));
  const pugi::xml_node suite = xml.child("testsuites").child("testsuite");
  EXPECT_EQ(suite.attribute("failures").as_int(), 1);
  EXPECT_THAT(suite.child("testcase").child("failure").attribute("message").value(),
              HasSubstr("host <x>& \xEF\xBF\xBD is slow: its 3 runs reach 50%"));
}

}  // namespace
}  // namespace ringside
