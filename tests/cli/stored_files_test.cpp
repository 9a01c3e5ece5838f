// What users store must open whole in every later version. The fixtures are never rewritten.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "config/calibration_file.hpp"
#include "config/toml.hpp"
#include "measure/runs_table.hpp"
#include "render/format.hpp"
#include "tests/support/command.hpp"
#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using nlohmann::json;
using testing::HasSubstr;

constexpr const char* scenario = SOURCE_DIR "/tests/fixtures/scenario_format_1.toml";
constexpr const char* stored_measurements = SOURCE_DIR "/tests/fixtures/measurements_schema_1.json";
constexpr const char* calibration = SOURCE_DIR "/tests/fixtures/calibration_format_1.toml";

json ask(std::vector<std::string> words) {
  words.insert(words.end(), {"--format", "json"});
  const Outcome outcome = run_cli(std::move(words));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return json::parse(outcome.out);
}

/// Later versions may add keys. Rates are computed again from rounded times.
void expect_all_of(const json& stored, const json& read) {
  const json values = stored.flatten();
  for (const auto& entry : values.items()) {
    const json& found = read.at(json::json_pointer{entry.key()});
    if (entry.value().is_number_float()) {
      EXPECT_NEAR(found.get<double>(), entry.value().get<double>(), 1e-8 * std::abs(entry.value().get<double>()))
          << entry.key();
    } else if (!found.is_structured() || !found.empty()) {
      EXPECT_EQ(found, entry.value()) << entry.key();
    }
  }
}

TEST(Stored, AScenarioOfFormatOneOpensWhole) {
  const json graph = ask({"topology", scenario});
  EXPECT_EQ(graph["gpus"], 6 * 4);
  EXPECT_EQ(graph["nics"], 6 * 2);
  const json prediction = ask({scenario});
  EXPECT_EQ(prediction["warnings"], json::array());
  EXPECT_EQ(prediction["gpu"], "Site H100");
  EXPECT_EQ(prediction["nccl"], "2.27.5");
  ASSERT_EQ(prediction["results"].size(), 4);
  expect_all_of({{"collective", "all_gather"},
                 {"ranks", 16},
                 {"size_bytes", 1 << 30},
                 {"type", "half"},
                 {"algorithm", "Ring"},
                 {"bottleneck", "gpu02/nic0"}},
                prediction["results"][3]);
  const json plan = ask({"capacity", scenario});
  EXPECT_EQ(plan["currency"], "EUR");
  EXPECT_EQ(plan["anchored"], true);
  EXPECT_EQ(plan["results"][0]["gpus"], 16);
}

TEST(Stored, MeasurementsOfSchemaOneOpenWhole) {
  const json stored = json::parse(contents_of(stored_measurements));
  ASSERT_EQ(stored["runs"].size(), 3);
  expect_all_of(stored["runs"], ask({"read", stored_measurements})["runs"]);
}

TEST(Stored, ACalibrationOfFormatOneOpensWhole) {
  EXPECT_EQ(calibration_text(read_calibration(calibration)), contents_of(calibration));
}

TEST(Stored, ACalibrationOfFormatTwoOpensWhole) {
  constexpr const char* file = SOURCE_DIR "/tests/fixtures/calibration_format_2.toml";
  EXPECT_EQ(calibration_text(read_calibration(file)), contents_of(file));
}

TEST(Stored, AFitToAnEarlierModelFailsNoRunAndAsksForANewOne) {
  const std::string runs = SOURCE_DIR "/scenarios/8gpu_2node_invented.csv";
  const std::vector<std::string> check{"check", example, runs, "--calibration", calibration};
  const Outcome own_runs = run_cli(check);
  EXPECT_NE(own_runs.status, 1) << own_runs.out;
  EXPECT_THAT(own_runs.err, HasSubstr("run 'predict-cli calibrate' again"));
  std::vector<std::string> promising_more = check;
  promising_more.insert(promising_more.end(), {"--set", "parameters.link.ib.latency=0.1us"});
  EXPECT_NE(run_cli(promising_more).status, 1);
}

TEST(Stored, ARetiredParameterLoadsWithAWarning) {
  const Outcome outcome = run_cli({example, "--set", "parameters.mpi.shm.socket_rate=40GB/s"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("mpi.shm.socket_rate has no effect. Retired: mpi.shm.memory_efficiency"));
}

TEST(Stored, ANewerFormatIsRefusedByEveryCommand) {
  const Scratch scratch;
  const std::string cluster = scratch.write("new.toml", "format = 2\n[site]\nracks = 2\n");
  const std::string fit = scratch.write("fit.toml", "kind = 'calibration'\nformat = 3\n[other]\n");
  const std::string runs = scratch.write("runs.json", R"({"schema": 2, "kind": "measurements", "launches": []})");
  for (const auto& words : std::vector<std::vector<std::string>>{{cluster},
                                                                 {"topology", cluster},
                                                                 {"capacity", cluster},
                                                                 {"presets", cluster},
                                                                 {"measure", cluster, "--dry-run"},
                                                                 {"check", cluster, stored_measurements},
                                                                 {example, "--calibration", fit},
                                                                 {"read", stored_measurements, runs},
                                                                 {"compare", stored_measurements, runs}}) {
    const Outcome outcome = run_cli(words);
    EXPECT_EQ(outcome.status, 2) << words.front();
    EXPECT_THAT(outcome.err, HasSubstr("use a newer predict-cli")) << words.front();
  }
  EXPECT_THAT(run_cli({calibration}).err, HasSubstr("give this file to --calibration"));
}

class WriteThenRead : public testing::TestWithParam<int> {
 protected:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  double between(double least, double most) { return least * std::pow(most / least, below(1001) / 1000.0); }

  std::string any_text() {
    constexpr auto pieces = std::to_array({"a", "Z 9", ",", ";", "\"", "'", "=1+", "@", "\\", "#", "é", "<b>", "{}"});
    std::string text = "x";
    for (int count = below(6); count > 0; --count) text += pieces.at(below(pieces.size()));
    return text + "y";
  }

  Observation any_run(int number) {
    const int nodes = 1 + below(4);
    Observation run{.name = any_text() + std::to_string(number),
                    .tool = "csv",
                    .date = fmt::format("2026-03-{}", 10 + below(19)),
                    .backend = below(2) == 0 ? Backend::nccl : Backend::mpi,
                    .collective = benchmark_names.values().at(below(benchmark_names.words.size())),
                    .nodes = nodes,
                    .ranks = nodes * (2 + below(7)),
                    .groups = 1 + below(3),
                    .pacing = pacing_names.values().at(below(3)),
                    .nccl = fmt::format("2.{}.3", 12 + below(18)),
                    .env = {{"NCCL_IB_HCA", any_text()}}};
    for (int host = 0; host < nodes; ++host) run.hosts.push_back(fmt::format("n{}-{}", below(100), host));
    if (below(2) == 0) run.mark(status_names.words.at(below(status_names.words.size())), "");
    for (Bytes size = bytes(1 + below(9)); size < gibibytes(2048); size = size * (2 + below(500)))
      run.points.push_back({size, microseconds(between(0.01, 1e8))});
    return run;
  }

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(WriteThenRead, GivesTheSameRuns) {
  const std::vector runs{any_run(0), any_run(1), any_run(2)};
  const std::string text = render(runs_document(runs), Format::json);
  for (const std::string& stored : {text, render({.tables = {measurements_table(runs)}}, Format::csv)})
    expect_all_of(json::parse(text), json::parse(render(runs_document(read_text(stored).runs), Format::json)));
}

TEST_P(WriteThenRead, GivesTheSameCalibration) {
  Calibration written{
      .provenance = {any_text(), any_text(), {any_text(), "a\nb"}, below(99), below(999), between(0.01, 1)},
      .hardware = {{"gpu", any_text()}},
      .concerns = {any_text()},
      .jobs = read_calibration(calibration).jobs};
  for (std::size_t index = 0; index < catalog().registry.size(); ++index) {
    const ParameterSpec& spec = catalog().registry[index];
    if (spec.spread == 0 || below(3) > 0) continue;
    const double value = std::clamp(spec.value * between(0.2, 5), spec.least, spec.most);
    written.estimates.push_back({index, value, value, value});
  }
  const std::string text = calibration_text(written);
  const Calibration read = calibration_of(parse_toml(text, "fit"));
  EXPECT_EQ(calibration_text(read), text);
  EXPECT_EQ(read.provenance.data, written.provenance.data);
  EXPECT_EQ(read.hardware, written.hardware);
  ASSERT_EQ(read.estimates.size(), written.estimates.size());
  for (std::size_t index = 0; index < read.estimates.size(); ++index)
    EXPECT_NEAR(read.estimates[index].value, written.estimates[index].value, 1e-3 * written.estimates[index].value);
}

INSTANTIATE_TEST_SUITE_P(Seeds, WriteThenRead, testing::Range(0, 10), testing::PrintToStringParamName());

}  // namespace
}  // namespace ringside
