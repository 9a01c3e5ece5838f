#include "tune/exports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/percent.hpp"

namespace ringside {
namespace {

constexpr int plugin_rules_format = 1;

std::string gain_comment(const TuningRule& rule) {
  return fmt::format("# {} less time", percent(-std::expm1(-rule.gain)));
}

std::string plugin_text(std::span<const TuningRule> rules, int hosts_per_domain) {
  std::string text = fmt::format(
      "ringside-tuner-rules {}\n# Sizes are in bytes, and both are included. A - is left to NCCL.\n"
      "# {:12} {:>5} {:>6} {:>12} {:>12} {:13} protocol\n",
      plugin_rules_format, "collective", "nodes", "ranks", "from", "to", "algorithm");
  for (const TuningRule& rule : rules) {
    const ForcedChoice& choice = rule.choice;
    text += fmt::format("{:14} {:5} {:6} {:12} {:12} {:13} {:8} {}\n", collective_names[rule.collective],
                        (rule.nodes + hosts_per_domain - 1) / hosts_per_domain, rule.ranks, whole_bytes(rule.from),
                        whole_bytes(rule.to), choice.algorithm ? algorithm_names[*choice.algorithm] : "-",
                        choice.protocol ? protocol_names[*choice.protocol] : "-", gain_comment(rule));
  }
  return text;
}

/// Open MPI takes the last entry that is not above the communicator's ranks, and in that the last that is not above the
/// size. Algorithm 0 is its own choice, so entries of 0 fence in each rule.
std::string open_mpi_text(std::span<const TuningRule> rules, Warnings& warnings) {
  // Its numbers for the collectives, in the order of ours.
  constexpr EnumArray<Collective, int, 8> ids{{2, 0, 12, 7, 11, 3, 15, 9}};
  using BySize = std::map<std::int64_t, std::string>;
  const std::string own_choice = "0 0 0";
  std::map<Collective, std::map<int, BySize>> entries;
  std::map<std::pair<Collective, int>, int> nodes;
  for (const TuningRule& rule : rules) {
    if (nodes.try_emplace({rule.collective, rule.ranks}, rule.nodes).first->second != rule.nodes) {
      warnings.add({"-o"},
                   fmt::format("Open MPI's rules go by ranks alone, so those for {} ranks on {} nodes are left out",
                               rule.ranks, rule.nodes));
      continue;
    }
    auto& by_ranks = entries[rule.collective];
    for (const int ranks : {1, rule.ranks, rule.ranks + 1}) by_ranks[ranks].try_emplace(0, own_choice);
    by_ranks[rule.ranks][whole_bytes(rule.from)] =
        fmt::format("{} 0 0 {}", rule.choice.tuned_number, gain_comment(rule));
    by_ranks[rule.ranks].try_emplace(whole_bytes(rule.to) + 1, own_choice);
  }
  std::string text = fmt::format("{} # collectives\n", entries.size());
  for (const auto& [collective, by_ranks] : entries) {
    text += fmt::format("{} # {}\n{} # sizes of communicator\n", ids[collective], collective_names[collective],
                        by_ranks.size());
    for (const auto& [ranks, by_size] : by_ranks) {
      text +=
          fmt::format("{} # ranks\n{} # lines of first bytes, algorithm, fan-out and segment\n", ranks, by_size.size());
      for (const auto& [size, entry] : by_size) text += fmt::format("{} {}\n", size, entry);
    }
  }
  return text;
}

}  // namespace

RulesFormat rules_format_of(const std::string& file, Backend backend) {
  if (file.ends_with(".env") || file.ends_with(".sh")) return RulesFormat::variables;
  return backend == Backend::mpi ? RulesFormat::open_mpi : RulesFormat::plugin;
}

Variables plain_variables(const Tuning& tuning) {
  Variables all;
  for (const auto& [collective, setting] : tuning.throughout) {
    const auto rule = std::ranges::find(tuning.rules, collective, &TuningRule::collective);
    if (rule == tuning.rules.end()) continue;
    for (const auto& [name, value] : setting) {
      const bool is_listed = (name == "NCCL_ALGO" || name == "NCCL_PROTO") && has_lists_by_collective(*rule);
      const std::string own =
          is_listed ? fmt::format("{}:{}", normalized_name(collective_names[collective]), value) : value;
      const auto [entry, is_new] = all.try_emplace(name, own);
      if (is_new || entry->second == own) continue;
      if (!is_listed) return {};
      entry->second += ";" + own;
    }
  }
  return all;
}

std::string measured_range(const Tuning& tuning) {
  return fmt::format("measured only from {} to {}, on {} ranks", format_size(tuning.smallest),
                     format_size(tuning.largest), fmt::join(tuning.ranks, ", "));
}

std::string rules_text(const Tuning& tuning, RulesFormat format, int hosts_per_domain, Warnings& warnings) {
  std::string text = fmt::format("{}, from measurements. Measure again after an upgrade.\n", rules_mark);
  if (format == RulesFormat::variables) {
    const Variables variables = plain_variables(tuning);
    if (variables.empty() && !tuning.rules.empty()) {
      warnings.add({"-o"},
                   "no one setting wins at all sizes, so the file sets nothing; for rules by size, name a file such as "
                   "rules.conf");
    }
    if (!variables.empty()) text += "# They apply to all calls, but were " + measured_range(tuning) + ".\n";
    for (const auto& each : variables) text += fmt::format("export {}\n", assignments({each}));
    return text;
  }
  std::vector<TuningRule> by_size;
  for (const TuningRule& rule : tuning.rules) {
    if (rule.choice.is_all) {
      by_size.push_back(rule);
    } else {
      warnings.add(
          {"-o"}, fmt::format("a file of rules cannot hold {}; set that for the job, or write a file such as tuned.env",
                              assignments(rule.setting)));
    }
  }
  return text +
         (format == RulesFormat::plugin ? plugin_text(by_size, hosts_per_domain) : open_mpi_text(by_size, warnings));
}

Variables variables_to_load(RulesFormat format, const std::string& file) {
  const std::string path = std::filesystem::absolute(file).lexically_normal();
  if (format == RulesFormat::variables) return {};
  if (format == RulesFormat::plugin)
    return {{"NCCL_TUNER_PLUGIN", "libnccl-tuner-ringside.so"}, {"RINGSIDE_TUNER_RULES", path}};
  return {{std::string{tuned_rules_variable}, "1"},
          {std::string{tuned_priority_variable}, "100"},
          {"OMPI_MCA_coll_tuned_dynamic_rules_filename", path}};
}

}  // namespace ringside
