#include <gmock/gmock.h>

#include <future>
#include <ringside/ringside.hpp>

namespace ringside::api {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* example = SOURCE_DIR "/scenarios/8gpu_2node.toml";
constexpr const char* measurements = SOURCE_DIR "/scenarios/8gpu_2node_invented.csv";
constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

TEST(Api, ASlowNicSetsTheTime) {
  const Scenario scenario = Scenario::parse(
      "[cluster]\nnodes = 2\ngpu = 'H100'\n[cluster.network]\nkind = 'ib'\nnics_per_node = 1\nnic_rate = '8 Gb/s'\n",
      {.overrides = {"cluster.nodes=4", "job.ranks_per_node=1", "parameters.link.ib.efficiency=0.5"}});
  EXPECT_EQ(scenario.nodes(), 4);
  EXPECT_EQ(scenario.ranks(), 4);
  // Each rank sends 3/4 of 4 GB, at half of 1 GB/s.
  const Prediction prediction = scenario.predict("all_gather", 4'000'000'000);
  EXPECT_NEAR(prediction.time.count(), 6, 0.01);
  EXPECT_NEAR(prediction.busbw_bytes_per_second, 0.5e9, 1e6);
  EXPECT_DOUBLE_EQ(prediction.algbw_bytes_per_second * 0.75, prediction.busbw_bytes_per_second);
  EXPECT_TRUE(prediction.low < prediction.time && prediction.time < prediction.high);
  EXPECT_EQ(prediction.algorithm + " " + prediction.bottleneck, "Ring node0/nic0");
}

TEST(Api, ThreadsShareAScenarioThatOutlivesItsFirstCopy) {
  std::optional<Scenario> first = Scenario::load(example);
  const Scenario scenario = *first;
  first.reset();
  auto beside = std::async(std::launch::async, [&] { return scenario.sweep(); });
  const Prediction largest = scenario.predict("all_reduce", 8 * gibibyte);
  const std::vector<Prediction> sweep = beside.get();
  ASSERT_EQ(sweep.size(), 31);
  EXPECT_EQ(sweep.back().time, largest.time);
}

TEST(Api, ACalibrationNarrowsTheIntervalAndJudges) {
  const Scenario fitted =
      Scenario::load(example, {.calibration = SOURCE_DIR "/tests/fixtures/calibration_format_2.toml"});
  const auto width = [](const Prediction& prediction) { return prediction.high / prediction.low; };
  EXPECT_LT(width(fitted.predict("all_reduce", gibibyte)),
            width(Scenario::load(example).predict("all_reduce", gibibyte)));
  EXPECT_EQ(fitted.check({measurements}).verdict, Verdict::pass);
  const Judgement promised_more = Scenario::load(example, {{"cluster.network.nics_per_node=8"}}).check({measurements});
  EXPECT_EQ(promised_more.verdict, Verdict::fail);
  EXPECT_THAT(promised_more.findings.at(0).job, HasSubstr("8 ranks on 2 nodes"));
}

TEST(Api, ReadsAndCompares) {
  const Paths before{SOURCE_DIR "/scenarios/invented/before.json"};
  const Paths after{SOURCE_DIR "/scenarios/invented/after.json"};
  EXPECT_EQ(compare(before, before).verdict, Verdict::pass);
  EXPECT_EQ(compare(before, after).verdict, Verdict::fail);
  const api::Run run = read_runs({measurements}).at(0);
  EXPECT_EQ(run.collective, "all_reduce");
  EXPECT_EQ(run.ranks, 8);
  EXPECT_EQ(run.status, "ok");
  EXPECT_EQ(run.points.at(0).size_bytes, 1024);
  EXPECT_DOUBLE_EQ(run.points.at(0).time.count(), 31.2e-6);
}

TEST(Api, BadInputIsAnErrorAndDoubtfulInputAWarning) {
  const Scenario scenario = Scenario::load(example, {{"job.env.NCCL_ALGOS=Ring", "job.ranks_per_node=3"}});
  EXPECT_THAT(scenario.warnings(), testing::ElementsAre(HasSubstr("did you mean NCCL_ALGO")));
  EXPECT_THAT([] { return Scenario::parse("[cluster]\nnode = 1"); }, ThrowsMessage<Error>(HasSubstr("scenario:2: ")));
  EXPECT_THAT([&] { return scenario.predict("allreduse", 8); }, ThrowsMessage<Error>(HasSubstr("'all_reduce'")));
  EXPECT_THAT([&] { return scenario.predict("reduce", -1); }, ThrowsMessage<Error>(HasSubstr("out of range")));
  EXPECT_THAT([&] { return scenario.predict("hypercube", 96); }, ThrowsMessage<Error>(HasSubstr("power of two")));
  EXPECT_THAT([] { return read_runs({example}); }, ThrowsMessage<Error>(HasSubstr("found no run")));
  EXPECT_EQ(version(), "0.1.0");
}

TEST(Commands, PredictGivesTypedRowsAndEveryFormat) {
  PredictRequest request;
  request.scenario = example;
  request.set = {{"cluster.nodes", "4"}};
  request.minbytes = request.maxbytes = "1G";
  const PredictResult result = run(request);
  ASSERT_EQ(result.predictions.size(), 1);
  // On 16 ranks, busbw is algbw x 2 x 15 / 16.
  const Prediction& row = result.predictions.front();
  EXPECT_NEAR(row.busbw_bytes_per_second * row.time.count() / gibibyte, 2 * 15.0 / 16, 1e-12);
  EXPECT_THAT(result.render(), HasSubstr("16 ranks on 4 nodes"));
  EXPECT_THAT(result.render("json"), HasSubstr(R"("size_bytes": 1073741824)"));
  EXPECT_THAT([&] { return result.render("junit"); }, ThrowsMessage<Error>(HasSubstr("is for check")));
}

TEST(Commands, AVerdictIsAResultAndNoError) {
  LocateRequest request;
  request.data = {SOURCE_DIR "/scenarios/invented/slow-pairs.json"};
  const LocateResult result = run(request);
  EXPECT_EQ(result.verdict, Verdict::fail);
  EXPECT_EQ(result.exit_status(), 1);
  ASSERT_EQ(result.suspects.size(), 1);
  EXPECT_EQ(result.suspects.front().kind, "host");
}

TEST(Commands, CapacityNamesEachDesignByItsValues) {
  CapacityRequest request;
  request.scenario = SOURCE_DIR "/scenarios/llama3_70b_plan.toml";
  request.vary = {{"cluster.nodes", {"64", "128"}}};
  const CapacityResult result = run(request);
  ASSERT_EQ(result.designs.size(), 2);
  EXPECT_THAT(result.designs.back().values, testing::ElementsAre("128"));
  EXPECT_EQ(result.designs.back().gpus, 128 * 8);
}

TEST(Commands, WarningsReachTheCallerEvenBeforeAnError) {
  CheckRequest request;
  request.scenario = example;
  request.set = {{"job.env.NCCL_NO_SUCH", "1"}};
  request.data = {"no such file"};
  std::vector<std::string> warnings;
  const Caller caller{.warn = [&](const std::string& message) { warnings.push_back(message); }};
  EXPECT_THROW(run(request, caller), Error);
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("NCCL_NO_SUCH is not modelled")));
}

TEST(Commands, ARequestIsCheckedAsTheCommandLineIs) {
  CompareRequest request;
  request.data = {measurements, measurements};
  request.threshold = 100;
  EXPECT_THAT([&] { return run(request); }, ThrowsMessage<Error>(HasSubstr("from 0.1 to 99")));
  request.threshold.reset();
  request.report = measurements;
  EXPECT_THAT([&] { return run(request); }, ThrowsMessage<Error>(HasSubstr("also named elsewhere")));
}

TEST(Commands, TheCallerCanStopOne) {
  ReadRequest request;
  request.data = {measurements};
  std::atomic<bool> stop = true;
  EXPECT_THROW(run(request, {.stop = &stop}), Stopped);
  EXPECT_FALSE(run(request).runs.empty());
}

}  // namespace
}  // namespace ringside::api
