// The command `calibrate`.

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "api/commands.hpp"
#include "config/calibration_file.hpp"
#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "core/date.hpp"
#include "core/file.hpp"

namespace ringside {
namespace {

/// One slip of the fingers must not cost another scenario.
void check_output(const api::CalibrateRequest& request) {
  if (request.scenario.empty() || request.data.empty() || request.output.empty()) {
    throw InputError{{},
                     "name a scenario, the measurements and the file to write, as in 'predict-cli calibrate "
                     "cluster.toml logs/ -o fit.toml'"};
  }
  std::error_code absent;
  std::ifstream existing{std::filesystem::is_regular_file(request.output, absent) ? request.output : ""};
  for (std::string line; std::getline(existing, line);) {
    if (trimmed(line).starts_with("[cluster]"))
      throw InputError{{"-o"}, fmt::format("'{}' is a scenario; give a new name, such as fit.toml", request.output)};
  }
}

}  // namespace

CalibrateOutcome execute(const api::CalibrateRequest& request, Context& context) {
  check_output(request);
  Warnings& warnings = context.warnings;
  Scenario scenario = read_scenario(load_settings(request), warnings);
  std::optional<Calibration> previous = load_calibration(request.previous);
  Data data = load_data(request, context);
  CalibrationResult result = calibrate(scenario, data.runs, {.correction = !request.no_correction}, warnings);

  Provenance& provenance = result.calibration.provenance;
  provenance.date = date_now();
  provenance.scenario = request.scenario;
  provenance.data = request.data;
  const std::string text = calibration_text(result.calibration);
  if (bytes(std::ssize(text)) > largest_toml_file) {
    throw InputError{{"-o"},
                     fmt::format("the calibration would be larger than the limit of {}; give fewer jobs or sizes",
                                 format_size(largest_toml_file))};
  }
  replace_file(request.output, text, {"-o"});

  for (const auto& [run, reason] : result.measurements.left_out) warnings.add({run}, "left out, because " + reason);
  for (const std::string& concern : result.calibration.concerns) warnings.add({}, concern);
  return {std::move(scenario), std::move(data), std::move(result), std::move(previous), request.output};
}

}  // namespace ringside
