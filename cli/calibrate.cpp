#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "cli/calibration_report.hpp"
#include "cli/commands.hpp"
#include "cli/data.hpp"
#include "cli/heading.hpp"
#include "cli/output.hpp"
#include "cli/overrides.hpp"
#include "cli/pages/pages.hpp"
#include "core/date.hpp"
#include "core/file.hpp"
#include "core/toml.hpp"
#include "model/calibration/file.hpp"

namespace ringside {
namespace {

/// One slip of the fingers must not cost another scenario.
void check_output(const Arguments& arguments) {
  if (arguments.scenario.empty() || arguments.data.empty() || arguments.output.empty()) {
    throw InputError{{},
                     "name a scenario, the measurements and the file to write, as in 'predict-cli calibrate "
                     "cluster.toml logs/ -o fit.toml'"};
  }
  std::error_code absent;
  std::ifstream existing{std::filesystem::is_regular_file(arguments.output, absent) ? arguments.output : ""};
  for (std::string line; std::getline(existing, line);) {
    if (trimmed(line).starts_with("[cluster]"))
      throw InputError{{"-o"}, fmt::format("'{}' is a scenario; give a new name, such as fit.toml", arguments.output)};
  }
}

}  // namespace

Document calibrate(const Arguments& arguments, std::istream& in, Warnings& warnings) {
  check_output(arguments);
  const Scenario scenario = load_scenario(arguments, warnings);
  const auto previous = arguments.previous.empty() ? std::nullopt : std::optional{read_calibration(arguments.previous)};
  const Data data = load_data(arguments, in, warnings);
  CalibrationResult result = calibrate(scenario, data.runs, {.correction = !arguments.no_correction}, warnings);

  Provenance& provenance = result.calibration.provenance;
  provenance.date = date_now();
  provenance.scenario = arguments.scenario;
  provenance.data = arguments.data;
  const std::string text = calibration_text(result.calibration);
  if (bytes(std::ssize(text)) > largest_toml_file) {
    throw InputError{{"-o"},
                     fmt::format("the calibration would be larger than the limit of {}; give fewer jobs or sizes",
                                 format_size(largest_toml_file))};
  }
  replace_file(arguments.output, text, {"-o"});

  for (const auto& [run, reason] : result.measurements.left_out) warnings.add({run}, "left out, because " + reason);
  for (const std::string& concern : result.calibration.concerns) warnings.add({}, concern);
  Document document = calibration_report(scenario, result, previous);
  document.heading.insert(document.heading.begin(),
                          {"Ringside calibration, written to " + arguments.output, cluster_line(scenario.cluster)});
  document.facts.emplace_back("file", arguments.output);
  document.tables.push_back(skipped_table(data));
  document.page->conditions = document.heading;
  if (wants_charts(arguments)) draw_calibration(scenario, result.calibration, data.runs, *document.page);
  return document;
}

}  // namespace ringside
