#include "tune/variables.hpp"

#include <algorithm>

#include "core/digits.hpp"
#include "measure/launch/command.hpp"

namespace ringside {
namespace {

/// From NCCL 2.24, a value may have parts for single collectives: "ring;allreduce:tree". Empty if none applies.
std::string_view value_for(std::string_view value, Collective collective) {
  std::string_view found;
  for (const std::string_view part : split(value, ";")) {
    const std::size_t colon = part.find(':');
    if (colon == std::string_view::npos) {
      found = part;
    } else if (normalized_name(part.substr(0, colon)) == normalized_name(collective_names[collective])) {
      found = part.substr(colon + 1);
    }
  }
  return found;
}

/// Names ignore punctuation, but here it makes a list or an exclusion.
template <class Enum, std::size_t Count>
std::optional<Enum> only_word(std::string_view value, const Names<Enum, Count>& names) {
  return value.find_first_of("^,;:") == std::string_view::npos ? names.find(value) : std::nullopt;
}

constexpr auto nccl_algorithm_names = algorithm_names.up_to<Algorithm::pat>();

/// By its number or its name. One that the model does not know has only a number.
void take_tuned_algorithm(const std::string& value, Collective collective, ForcedChoice& choice) {
  if (number_after("", value) > 0) choice.tuned_number = value;
  for (const TunedAlgorithm& tuned : tuned_algorithms) {
    if (tuned.collective != collective || (value != tuned.number && value != tuned.name)) continue;
    choice.algorithm = algorithm_names.find(tuned.algorithm);
    choice.tuned_number = tuned.number;
  }
}

}  // namespace

Variables variables_for(const TunedAlgorithm& algorithm) {
  return {{std::string{tuned_rules_variable}, "1"},
          {std::string{tuned_priority_variable}, "100"},
          {tuned_variable(algorithm.collective), std::string{algorithm.number}}};
}

Variables variables_for(Option option, Collective collective, Backend backend) {
  const std::string_view name = algorithm_names[option.algorithm];
  if (backend == Backend::mpi) {
    const auto* const tuned = std::ranges::find_if(tuned_algorithms, [&](const TunedAlgorithm& each) {
      return each.collective == collective && each.algorithm == name;
    });
    return tuned != tuned_algorithms.end() ? variables_for(*tuned) : Variables{};
  }
  if (!has_nccl_kernel(option.algorithm)) return {};
  Variables variables{{"NCCL_ALGO", std::string{name}}, {"NCCL_PROTO", std::string{protocol_names[option.protocol]}}};
  if (option.algorithm == Algorithm::collnet_chain || option.algorithm == Algorithm::collnet_direct)
    variables["NCCL_COLLNET_ENABLE"] = "1";
  return variables;
}

Variables canonical(Variables variables, Collective collective) {
  const auto respell = [&](const char* name, const auto& names) {
    const auto given = variables.find(name);
    if (given == variables.end()) return;
    const std::string_view own = value_for(given->second, collective);
    const auto word = only_word(own, names);
    given->second = std::string{word ? names[*word] : own};
    if (given->second.empty()) variables.erase(given);
  };
  respell("NCCL_ALGO", nccl_algorithm_names);
  respell("NCCL_PROTO", protocol_names);
  // Beside a forced Ring or Tree, it changes nothing.
  const auto algorithm = variables.find("NCCL_ALGO");
  if (algorithm != variables.end() && (algorithm->second == "Ring" || algorithm->second == "Tree"))
    variables.erase("NCCL_NVLS_ENABLE");
  return variables;
}

ForcedChoice choice_forced_by(const Variables& setting, Collective collective) {
  ForcedChoice choice;
  std::size_t of_choice = 0;
  for (const auto& [name, value] : setting) {
    // NCCL asks no tuner about sends and receives.
    if (name == "NCCL_ALGO" && !is_point_to_point(collective))
      choice.algorithm = only_word(value, nccl_algorithm_names);
    if (name == "NCCL_PROTO" && !is_point_to_point(collective)) choice.protocol = only_word(value, protocol_names);
    if (name == tuned_variable(collective)) take_tuned_algorithm(value, collective, choice);
    if (name == tuned_rules_variable || name == tuned_priority_variable) ++of_choice;
  }
  const std::size_t forced = (choice.algorithm || !choice.tuned_number.empty() ? 1 : 0) + (choice.protocol ? 1 : 0);
  choice.is_all = forced > 0 && forced + of_choice == setting.size();
  return choice;
}

bool is_tuned_variable(std::string_view name) {
  constexpr auto of_nccl = std::to_array<std::string_view>(
      {"NCCL_ALGO", "NCCL_PROTO", "NCCL_MIN_NCHANNELS", "NCCL_MAX_NCHANNELS", "NCCL_NVLS_ENABLE", "NCCL_COLLNET_ENABLE",
       "NCCL_P2P_LEVEL", "NCCL_NET_GDR_LEVEL"});
  return std::ranges::count(of_nccl, name) > 0 ||
         (name.starts_with("OMPI_MCA_coll_tuned_") && name.ends_with("_algorithm"));
}

std::string assignments(const Variables& variables) {
  std::string text;
  for (const auto& [name, value] : variables)
    text.append(text.empty() ? "" : " ").append(name).append("=").append(CommandLine{{value}}.text());
  return text;
}

}  // namespace ringside
