#include "cli/arguments.hpp"

#include <algorithm>
#include <filesystem>

#include "cli/options.hpp"
#include "core/command_line.hpp"
#include "core/text.hpp"

namespace ringside {
namespace {

/// The examples of the help name files of a checkout, which an installation keeps elsewhere.
std::string where_examples_are() {
  std::error_code absent;
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe", absent).parent_path().parent_path();
  const auto folder = prefix / "share/ringside/scenarios";
  return std::filesystem::is_directory(folder, absent) ? "The example scenarios are in " + folder.string() + "\n" : "";
}

/// Moves what follows "--" out of a command line of `measure` or `tune`.
std::vector<std::string> take_launcher_words(std::vector<std::string>& words) {
  if (words.front() != "measure" && words.front() != "tune") return {};
  const auto divider = std::ranges::find(words, "--");
  // mpirun's spelling would be read as -n with the value "p".
  std::replace(words.begin(), divider, std::string{"-np"}, std::string{"--np"});
  if (divider == words.end()) return {};
  std::vector<std::string> taken(divider + 1, words.end());
  words.erase(divider, words.end());
  return taken;
}

/// Arguments that name no command belong to `predict`.
void insert_default_command(std::vector<std::string>& words) {
  if (words.empty())
    throw InputError{{}, "name a scenario, which 'predict-cli init -o cluster.toml' writes, or see --help"};
  std::error_code unreadable;
  if ((words.front() == "help" || words.front() == "version") && !std::filesystem::exists(words.front(), unreadable)) {
    words.front() = "--" + words.front();
    std::ranges::rotate(words, words.begin() + 1);
  }
  const std::string& first = words.front();
  if (first == "-h" || first == "--help" || first == "--version" || std::ranges::count(command_names, first) > 0)
    return;
  if (first.find_first_of("-./") == std::string::npos && !std::filesystem::is_regular_file(first, unreadable)) {
    throw InputError{{}, "'" + first + "' is neither a file nor a command; " + suggestion(first, command_names)};
  }
  words.insert(words.begin(), "predict");
}

std::string advice_on(const std::string& extra, const CLI::App& command) {
  if (command.get_name() == "measure" && (extra == "--mca" || extra == "-H" || extra == "-N" || extra == "--mpi"))
    return "put the launcher's own arguments last, after --";
  if (extra == "-x") return "give a variable as --set job.env.NAME=VALUE";
  if (extra == "-o" && command.get_name() == "read") return "use --report for a file";
  if (extra == "-o") return "use --op for the reduction, or --report for a file";
  if (command.get_name() == "predict" && (extra == "-n" || extra == "-w" || extra == "-c"))
    return "a prediction has no iterations, warm-up or validation, so leave it out";
  std::vector<std::string_view> known;
  for (const CLI::Option* option : command.get_options()) {
    known.insert(known.end(), option->get_lnames().begin(), option->get_lnames().end());
  }
  const auto near = extra.starts_with("--") ? closest(extra, known) : std::nullopt;
  return near ? "did you mean --" + std::string{*near} + "?" : "see 'predict-cli " + command.get_name() + " --help'";
}

void refuse_extras(const CLI::App& command) {
  if (command.remaining().empty()) return;
  const std::string extra = command.remaining().front();
  throw InputError{{}, "unexpected argument '" + extra + "'; " + advice_on(extra, command)};
}

void take_explain(const CLI::Option& explain, api::PredictRequest& request) {
  if (explain.empty()) return;
  request.explain = explain.results().back();
  // In "--explain cluster.toml" the word is the scenario, not a size.
  if (request.scenario.empty()) std::swap(request.scenario, *request.explain);
}

}  // namespace

std::optional<Arguments> parse_arguments(std::vector<std::string> words, std::ostream& out) {
  Arguments arguments;
  CLI::App app;
  declare_options(app, arguments);
  insert_default_command(words);
  arguments.words = words;
  const std::string named = words.front();
  const std::vector<std::string> for_launcher = take_launcher_words(words);
  if (!parse_words(app, std::move(words), "predict-cli " + named, out)) {
    if (named != "--version") out << where_examples_are();
    return std::nullopt;
  }
  const CLI::App& command = *app.get_subcommands().front();
  refuse_extras(command);
  refuse_extras(app);
  if (auto* request = std::get_if<api::MeasureRequest>(&arguments.request))
    std::ranges::copy(for_launcher, std::back_inserter(request->launcher_args));
  if (auto* request = std::get_if<api::TuneRequest>(&arguments.request))
    std::ranges::copy(for_launcher, std::back_inserter(request->launcher_args));
  if (auto* request = std::get_if<api::PredictRequest>(&arguments.request))
    take_explain(*command.get_option("--explain"), *request);
  return arguments;
}

}  // namespace ringside
