// Writes the man page and the completions of predict-cli, from its own options, into the working folder.

#include <iostream>

#include "capacity/advice.hpp"
#include "cli/options.hpp"
#include "core/file.hpp"
#include "measure/launch/plan.hpp"
#include "model/algorithms/algorithm.hpp"
#include "model/sweep.hpp"
#include "packaging/usage.hpp"
#include "render/format.hpp"

namespace ringside {
namespace {

using Words = std::vector<std::string>;

template <class Enum, std::size_t Count>
Words words_in(const Names<Enum, Count>& names) {
  return {names.words.begin(), names.words.end()};
}

Words choices_of(const CLI::Option& option) {
  if (option.get_name() == "--format") {
    // They differ between commands.
    Words formats = words_in(format_names);
    std::erase_if(formats, [&](const std::string& name) { return !contains(option.get_description(), name); });
    return formats;
  }
  const std::map<std::string, Words> known{
      {"--algorithm", words_in(algorithm_names)},   {"--backend", words_in(backend_names)},
      {"--collective", words_in(collective_names)}, {"--datatype", words_in(datatype_names)},
      {"--engine", words_in(engine_names)},         {"--goal", words_in(aim_names)},
      {"--op", words_in(reduction_names)},          {"--plan", words_in(plan_names)},
      {"--protocol", words_in(protocol_names)}};
  const auto found = known.find(option.get_name());
  return found == known.end() ? Words{} : found->second;
}

OptionUsage usage_of(const CLI::Option& option) {
  OptionUsage usage{.value = option.get_items_expected_max() > 0 ? option.get_type_name() : "",
                    .help = option.get_description().empty() ? option.get_group() : option.get_description(),
                    .choices = choices_of(option)};
  for (const std::string& name : option.get_snames()) usage.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) usage.names.push_back("--" + name);
  if (usage.names.empty()) usage.names = {option.get_name()};
  return usage;
}

Usage usage_of_predict_cli() {
  Arguments unused;
  CLI::App app;
  declare_options(app, unused);
  Usage usage{app.get_description()};
  for (const CLI::App* command : app.get_subcommands({})) {
    CommandUsage& described = usage.commands.emplace_back(
        CommandUsage{command->get_name(), command->get_description(), command->get_footer()});
    for (const CLI::Option* option : command->get_options()) described.options.push_back(usage_of(*option));
  }
  return usage;
}

}  // namespace
}  // namespace ringside

int main() try {
  using namespace ringside;
  const Usage usage = usage_of_predict_cli();
  replace_file("predict-cli.1", man_page(usage), {});
  replace_file("predict-cli", bash_completion(usage), {});
  replace_file("_predict-cli", zsh_completion(usage), {});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
