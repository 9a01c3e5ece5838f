#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "config/calibration_file.hpp"
#include "tests/support/command.hpp"
#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

constexpr const char* measurements = SOURCE_DIR "/scenarios/8gpu_2node_invented.csv";
constexpr const char* stored_fit = SOURCE_DIR "/tests/fixtures/calibration_format_2.toml";

TEST(CalibrateCommand, WritesAFitThatPredictsTheMeasurements) {
  const Scratch scratch;
  const std::string fit = scratch.path("fit.toml");
  const Outcome outcome = run_cli({"calibrate", example, "--set", "job.nccl=2.27", measurements, "-o", fit});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (const char* part :
       {"-> after", "cannot determine", "error by size", "utliers", "Cross-validated", "Would help most"}) {
    EXPECT_THAT(outcome.out, HasSubstr(part));
  }
  EXPECT_EQ(calibration_text(read_calibration(fit)), contents_of(fit));
  const Json measured =
      Json::parse(run_cli({"read", measurements, "--format", "json"}).out)["runs"][0]["points"].back();
  const Outcome predicted = run_cli({example, "--calibration", fit, "--format", "json", "-b", "1G", "-e", "1G"});
  EXPECT_EQ(predicted.err, "");
  const Json result = Json::parse(predicted.out)["results"][0];
  ASSERT_EQ(result["size_bytes"], measured["size_bytes"]);
  EXPECT_NEAR(result["time_us"].get<double>() / measured["time_us"].get<double>(), 1, 0.001);
  EXPECT_THAT(run_cli({"calibrate", example, measurements, "-o", fit, "--previous", fit}).out,
              HasSubstr("None of the"));
}

TEST(CalibrateCommand, AFaultIsWrittenAndWarnedAboutNowAndLater) {
  const Scratch scratch;
  const std::string fit = scratch.path("fit.toml");
  // A ring of 8 sends 1.75 GiB through 2 x 25 GB/s in 37.6 ms, which is 41% of 91.7 ms.
  const std::string data =
      scratch.write("slow.csv", "collective,nodes,ranks,size_bytes,time_us\nall_reduce,2,8,1073741824,91700\n");
  const Outcome outcome = run_cli({"calibrate", example, data, "-o", fit});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("network at 41% of line rate"));
  EXPECT_THAT(run_cli({example, "--calibration", fit}).err, HasSubstr("network at 41% of line rate"));
}

TEST(CalibrateCommand, NothingIsLostToASlipOrAFailure) {
  const Scratch scratch;
  const std::string scenario = scratch.write("cluster.toml", contents_of(example));
  EXPECT_EQ(run_cli({"calibrate", scenario, measurements, "-o", scenario}).status, 2);
  EXPECT_EQ(contents_of(scenario), contents_of(example));
  const std::string fit = scratch.write("fit.toml", contents_of(stored_fit));
  EXPECT_EQ(run_cli({"calibrate", example, scratch.write("cut.log", std::string{invented::header}), "-o", fit}).status,
            2);
  EXPECT_EQ(contents_of(fit), contents_of(stored_fit));
  EXPECT_THAT(run_cli({"calibrate", example, measurements, "-o", scratch.path("no/fit.toml")}).err,
              HasSubstr("cannot write"));
}

TEST(CalibrationFile, OtherHardwareWarnsAndOtherFilesAreRefused) {
  const Scratch scratch;
  const auto complaint = [&](const std::string& text) {
    return run_cli({example, "--calibration", scratch.write("fit.toml", text)}).err;
  };
  const std::string text = contents_of(stored_fit);
  EXPECT_THAT(complaint(replaced(text, "200 Gb/s", "100 Gb/s")),
              HasSubstr("other hardware (nic_rate was 100 Gb/s and is 200 Gb/s)"));
  EXPECT_THAT(complaint(replaced(text, "format = 2", "format = 3")), HasSubstr("use a newer predict-cli"));
  EXPECT_THAT(complaint(text.substr(0, text.find("[undetermined]"))), HasSubstr("not whole"));
  EXPECT_THAT(complaint(contents_of(example)), HasSubstr("is not a calibration"));
}

}  // namespace
}  // namespace ringside
