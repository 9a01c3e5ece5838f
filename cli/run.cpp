#include "cli/run.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/file_safety.hpp"
#include "cli/output.hpp"

namespace ringside {
namespace {

Result run_command(const Arguments& arguments, std::istream& in, std::ostream& err, Warnings& warnings) {
  switch (arguments.command) {
    case Command::presets: return {list_presets(arguments)};
    case Command::parameters: return {list_parameters(arguments)};
    case Command::read: return {read(arguments, in, warnings)};
    case Command::calibrate: return {calibrate(arguments, in, warnings)};
    case Command::measure: return measure(arguments, err, warnings);
    case Command::check: return check(arguments, in, warnings);
    case Command::compare: return compare(arguments, in, warnings);
    case Command::locate: return locate(arguments, in, warnings);
    case Command::capacity: return {capacity(arguments, warnings)};
    case Command::init: return init(arguments, in, warnings);
    case Command::topology: return show_topology(arguments, warnings);
    default: return {predict(arguments, err, warnings)};
  }
}

}  // namespace

int run(std::vector<std::string> words, std::ostream& out, std::ostream& err) {
  return run(std::move(words), std::cin, out, err);
}

int run(std::vector<std::string> words, std::istream& in, std::ostream& out, std::ostream& err) {
  Warnings warnings;
  const auto show_warnings = [&] {
    for (const std::string& message : warnings.messages()) err << "warning: " << message << '\n';
    warnings = {};
  };
  try {
    const std::optional<Arguments> arguments = parse_arguments(std::move(words), out);
    if (!arguments) return out.flush() ? exit_done : exit_bad_input;
    const Output output{*arguments};
    protect_named_files(*arguments);
    Result result = run_command(*arguments, in, err, warnings);
    result.document.warnings = warnings.messages();
    show_warnings();
    output.write(result, out);
    return result.status;
  } catch (const std::exception& error) {
    // Whatever goes wrong here must not look like a verdict on the cluster.
    show_warnings();
    err << "error: " << error.what() << '\n';
    return exit_bad_input;
  }
}

}  // namespace ringside
