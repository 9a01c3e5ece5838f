#include "cli/commands.hpp"
#include "cli/overrides.hpp"
#include "model/calibration/file.hpp"
#include "model/calibration/use.hpp"

namespace ringside {

Document list_parameters(const Arguments& arguments) {
  Table table{
      .key = "parameters",
      .columns = {{"name", "name"},
                  {"value", "value"},
                  {"source", "source"},
                  {"prior", "prior"},
                  {"least"},
                  {"most"},
                  {"prior_origin"},
                  {"meaning", "meaning"}},
      .notes = {"CSV and JSON add the bounds and each prior's origin. A table [parameters] overrides a value."}};
  const Calibration calibration =
      arguments.calibration.empty() ? Calibration{} : read_calibration(arguments.calibration);
  const Parameters parameters = read_parameters(load_settings(arguments), calibration);
  const Parameters calibrated = read_parameters({}, calibration);
  for (std::size_t index = 0; index < parameters.registry().size(); ++index) {
    const ParameterSpec& spec = parameters.registry()[index];
    const auto text = [&](double value) { return format_parameter(spec.unit, value); };
    std::string source = spec.value == spec.prior ? "prior" : "fitted";
    if (text(calibrated.at(index)) != text(spec.value)) source = "calibration";
    if (parameters.at(index) != calibrated.at(index)) source = "scenario";
    table.rows.push_back({spec.name, text(parameters.at(index)), source, text(spec.prior), text(spec.least),
                          text(spec.most), std::string{spec.origin}, std::string{spec.meaning}});
  }
  return {.tables = {table}};
}

}  // namespace ringside
