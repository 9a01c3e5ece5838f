#include "cli/run.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace ringside {
namespace {

constexpr int done = 0;
constexpr int bad_input = 2;

Document run_command(const Arguments& arguments, std::istream& in, Warnings& warnings) {
  switch (arguments.command) {
    case Command::presets: return list_presets(arguments);
    case Command::parameters: return list_parameters(arguments);
    case Command::read: return read(arguments, in, warnings);
    case Command::calibrate: return calibrate(arguments, in, warnings);
    default: return predict(arguments, warnings);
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
    if (!arguments) return done;
    const Output output{*arguments};
    Document document = run_command(*arguments, in, warnings);
    document.warnings = warnings.messages();
    show_warnings();
    output.write(document, out);
    return done;
  } catch (const InputError& error) {
    show_warnings();
    err << "error: " << error.what() << '\n';
    return bad_input;
  }
}

}  // namespace ringside
