#include "cli/run.hpp"

#include <unistd.h>

#include <iostream>

#include "cli/arguments.hpp"
#include "library/output.hpp"

namespace ringside {

int run(std::vector<std::string> words, std::istream& in, std::ostream& out, std::ostream& err) try {
  std::optional<Arguments> arguments = parse_arguments(std::move(words), out);
  if (!arguments) return out.flush() ? exit_done : exit_bad_input;
  if (auto* read = std::get_if<api::ReadRequest>(&arguments->request);
      read != nullptr && read->data.empty() && isatty(STDIN_FILENO) == 0)
    read->data = {"-"};
  if (auto* check = std::get_if<api::CheckRequest>(&arguments->request);
      check != nullptr && check->scenario.empty() && isatty(STDIN_FILENO) == 0)
    check->data = {"-"};
  const api::Caller caller{
      .input = &in,
      .progress = &err,
      .progress_is_terminal = &err == &std::cerr && isatty(STDERR_FILENO) != 0,
      .warn = [&](const std::string& message) { err << "warning: " << printable(message) << '\n'; },
      .command_line = arguments->words,
      .owns_process = true};
  const Format format = format_names.parse(arguments->format, {"--format"});
  const auto run_request = [&]<class Request>(const Request& request) -> api::Result {
    require_format(format, special_formats_of<Request>());
    return api::run(request, caller);
  };
  const api::Result result = std::visit(run_request, arguments->request);
  result.write(out, arguments->format);
  if (!out.flush())
    throw InputError{{}, "cannot write to standard output; check the pipe, or the free space where it is redirected"};
  return result.exit_status();
} catch (const std::exception& error) {
  // Whatever goes wrong here must not look like a verdict on the cluster.
  err << "error: " << printable_lines(error.what()) << '\n';
  return exit_bad_input;
}

}  // namespace ringside
