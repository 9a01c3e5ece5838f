#include "cli/commands.hpp"
#include "cli/overrides.hpp"
#include "model/scenario.hpp"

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
  const Parameters parameters = read_parameters(load_settings(arguments));
  for (std::size_t index = 0; index < parameters.registry().size(); ++index) {
    const ParameterSpec& spec = parameters.registry()[index];
    const auto text = [&](double value) { return format_parameter(spec.unit, value); };
    const std::string default_source = spec.value == spec.prior ? "prior" : "fitted";
    table.rows.push_back({spec.name, text(parameters.at(index)),
                          parameters.at(index) == spec.value ? default_source : "scenario", text(spec.prior),
                          text(spec.least), text(spec.most), std::string{spec.origin}, std::string{spec.meaning}});
  }
  return {.tables = {table}};
}

}  // namespace ringside
