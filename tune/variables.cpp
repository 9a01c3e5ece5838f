#include "tune/variables.hpp"

#include <algorithm>

#include "measure/launch/command.hpp"

namespace ringside {
namespace {

/// From NCCL 2.24, a value may name its collective: "allreduce:tree".
std::string_view value_for(std::string_view value, Collective collective) {
  const std::size_t colon = value.find(':');
  const bool names_it = colon != std::string_view::npos &&
                        normalized_name(value.substr(0, colon)) == normalized_name(collective_names[collective]);
  return names_it ? value.substr(colon + 1) : value;
}

/// Names ignore punctuation, but here it makes a list or an exclusion.
template <class Enum, std::size_t Count>
std::optional<Enum> only_word(std::string_view value, const Names<Enum, Count>& names) {
  return value.find_first_of("^,;:") == std::string_view::npos ? names.find(value) : std::nullopt;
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

ForcedChoice choice_forced_by(const Variables& setting, Collective collective) {
  ForcedChoice choice;
  for (const auto& [name, value] : setting) {
    bool is_choice = name == tuned_rules_variable || name == tuned_priority_variable;
    if (name == "NCCL_ALGO") {
      choice.algorithm = only_word(value_for(value, collective), algorithm_names.up_to<Algorithm::pat>());
      is_choice = choice.algorithm.has_value();
    } else if (name == "NCCL_PROTO") {
      choice.protocol = only_word(value_for(value, collective), protocol_names);
      is_choice = choice.protocol.has_value();
    } else if (name == "NCCL_NVLS_ENABLE") {
      // Beside another forced algorithm it changes nothing. The map has NCCL_ALGO first.
      is_choice = value == "0" && choice.algorithm <= Algorithm::ring && choice.algorithm.has_value();
    }
    for (const TunedAlgorithm& tuned : tuned_algorithms) {
      if (tuned.collective != collective || name != tuned_variable(collective) ||
          (value != tuned.number && value != tuned.name))
        continue;
      choice.algorithm = algorithm_names.find(tuned.algorithm);
      choice.tuned_number = tuned.number;
      is_choice = true;
    }
    choice.is_all = choice.is_all && is_choice;
  }
  choice.is_all = choice.is_all && (choice.algorithm || choice.protocol);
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
