#include <fmt/format.h>

#include "packaging/usage.hpp"

namespace ringside {
namespace {

// Where nothing matches, bash completes the names of files.
constexpr std::string_view bash_script = R"(# Completion of predict-cli for bash.
_predict_cli() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} options='' choices=''
  case ${{COMP_WORDS[1]}} in
{cases}  esac
  if ((COMP_CWORD == 1)); then
    options+=' --version'
    choices='{commands}'
  fi
  [[ $word != -* ]] || choices=$options
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
  if ((COMP_CWORD == 1 && ${{#COMPREPLY[@]}} > 0)); then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${{#COMPREPLY[@]}}" COMPREPLY < <(compgen -f -- "$word")
  fi
}}
complete -o default -F _predict_cli predict-cli
)";

constexpr std::string_view zsh_script = R"(#compdef predict-cli
local -a known=({commands})
if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
  _describe command known
  _files
  return
fi
case $words[2] in
{cases}esac
)";

std::string bash_case(const CommandUsage& command, const std::string& pattern) {
  std::vector<std::string> names;
  std::string values;
  for (const OptionUsage& option : command.options) {
    if (option.is_operand()) continue;
    names.insert(names.end(), option.names.begin(), option.names.end());
    if (option.choices.empty()) continue;
    values +=
        fmt::format("        {}) choices='{}' ;;\n", fmt::join(option.names, " | "), fmt::join(option.choices, " "));
  }
  return fmt::format("    {})\n      options='{}'\n      case $previous in\n{}      esac\n      ;;\n", pattern,
                     fmt::join(names, " "), values);
}

/// Inside single quotes, and the brackets of a specification.
std::string zsh_text(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '[' || letter == ']' || letter == ':') result += '\\';
    result += letter == '\'' ? R"('\'')" : std::string(1, letter);
  }
  return result;
}

std::string zsh_case(const CommandUsage& command, const std::string& pattern) {
  std::string text = fmt::format("  {})\n    _arguments", pattern);
  for (const OptionUsage& option : command.options) {
    if (option.is_operand()) continue;
    const std::string action = option.choices.empty() ? "_files" : fmt::format("({})", fmt::join(option.choices, " "));
    const std::string value = option.value.empty() ? "" : fmt::format(":{}:{}", zsh_text(option.value), action);
    for (const std::string& name : option.names)
      text += fmt::format(" \\\n      '*{}[{}]{}'", name, zsh_text(option.help), value);
  }
  return text + " \\\n      '*:file:_files'\n    ;;\n";
}

/// The default command takes whatever names no other.
template <class ToCase>
std::string cases_of(const Usage& usage, ToCase to_case) {
  std::string text;
  for (auto command = usage.commands.begin() + 1; command != usage.commands.end(); ++command)
    text += to_case(*command, command->name);
  return text + to_case(usage.commands.front(), "*");
}

}  // namespace

std::string bash_completion(const Usage& usage) {
  std::vector<std::string> names;
  names.reserve(usage.commands.size());
  for (const CommandUsage& command : usage.commands) names.push_back(command.name);
  return fmt::format(bash_script, fmt::arg("cases", cases_of(usage, bash_case)),
                     fmt::arg("commands", fmt::to_string(fmt::join(names, " "))));
}

std::string zsh_completion(const Usage& usage) {
  std::string commands = "\n";
  for (const CommandUsage& command : usage.commands)
    commands += fmt::format("  '{}:{}'\n", command.name, zsh_text(command.summary));
  return fmt::format(zsh_script, fmt::arg("cases", cases_of(usage, zsh_case)), fmt::arg("commands", commands));
}

}  // namespace ringside
