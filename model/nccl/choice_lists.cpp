#include "model/nccl/choice_lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace ringside {
namespace {

bool take(std::string_view& text, char mark) {
  const bool marked = text.starts_with(mark);
  if (marked) text.remove_prefix(1);
  return marked;
}

unsigned read_mask(std::string_view list, const EnvVariable& variable, std::span<const std::string_view> words,
                   bool strict, Warnings& warnings) {
  const bool inverted = take(list, '^');
  unsigned mask = 0;
  for (const std::string_view word : split(list, ",")) {
    // Before NCCL 2.14 there was one CollNet, which the prefix gives to both.
    const bool prefix = !strict && normalized_name(word) == "collnet";
    unsigned matches = 0;
    for (std::size_t id = 0; id < words.size(); ++id) {
      const std::string known = normalized_name(words[id]);
      if (prefix ? known.starts_with(normalized_name(word)) : known == lower_case(word)) matches |= 1U << id;
    }
    mask |= matches;
    if (matches != 0) continue;
    const std::string complaint = fmt::format("{} has the unknown word '{}', which NCCL {}; {}", variable.name, word,
                                              strict ? "refuses" : "ignores before 2.24", suggestion(word, words));
    if (strict) throw InputError{variable.origin.place, complaint};
    warnings.add(variable.origin.place, complaint);
  }
  return inverted ? ~mask : mask;
}

Collective governed_collective(std::string_view word, const EnvVariable& variable) {
  // In the order of Collective, and in NCCL's spelling, which has no underscores.
  static constexpr auto words =
      std::to_array<std::string_view>({"allreduce", "allgather", "reducescatter", "broadcast", "reduce"});
  const auto* match = std::ranges::find(words, lower_case(word));
  if (match == words.end()) {
    variable.origin.refuse(
        fmt::format("names the collective '{}', which NCCL refuses; {}", word, suggestion(word, words)));
  }
  return static_cast<Collective>(match - words.begin());
}

struct NicFilter {
  bool excludes = false;
  bool exact = false;
  std::vector<std::string_view> entries;

  [[nodiscard]] bool matches(std::string_view entry, std::string_view name) const {
    return exact ? name == entry : name.starts_with(entry);
  }

  [[nodiscard]] std::vector<int> apply(std::span<const std::string> names) const {
    std::vector<int> selected;
    for (int nic = 0; nic < std::ssize(names); ++nic) {
      const bool listed =
          std::ranges::any_of(entries, [&](std::string_view entry) { return matches(entry, names[nic]); });
      if (listed != excludes) selected.push_back(nic);
    }
    return selected;
  }
};

NicFilter read_filter(std::string_view list) {
  NicFilter filter;
  filter.excludes = take(list, '^');
  filter.exact = take(list, '=');
  for (const std::string_view entry : split(list, ",")) filter.entries.push_back(entry.substr(0, entry.find(':')));
  return filter;
}

/// Without the NICs' names: the usual ones if they fit the list, else one NIC for each name in it.
std::vector<int> guess_nics(const NicFilter& filter, int count) {
  std::vector<std::string> usual(count);
  for (int nic = 0; nic < count; ++nic) usual[nic] = fmt::format("mlx5_{}", nic);
  const auto is_usual = [&](std::string_view entry) {
    return std::ranges::any_of(usual, [&](const std::string& name) { return filter.matches(entry, name); });
  };
  // A list that would exclude them all must be about other NICs than the scenario's.
  if (filter.excludes && filter.apply(usual).empty()) return NicFilter{.excludes = true}.apply(usual);
  if (filter.excludes || std::ranges::all_of(filter.entries, is_usual)) return filter.apply(usual);

  const bool names_a_family = !filter.exact && std::ranges::any_of(filter.entries, [](std::string_view entry) {
    return entry.empty() || std::isdigit(static_cast<unsigned char>(entry.back())) == 0;
  });
  std::vector<int> selected(names_a_family ? count : std::min<std::size_t>(count, filter.entries.size()));
  for (std::size_t index = 0; index < selected.size(); ++index)
    selected[index] = static_cast<int>(index * count / selected.size());
  return selected;
}

}  // namespace

ChoiceList::ChoiceList(const EnvVariable& variable, std::span<const std::string_view> words, NcclVersion version,
                       Warnings& warnings) {
  const bool strict = version.since(24);
  if (strict && contains(variable.value, " ")) {
    variable.origin.refuse(
        fmt::format("is '{}', and from 2.24 NCCL fails to start on a blank in it; remove the blanks", variable.value));
  }
  bool first = true;
  for (const std::string_view entry : split(variable.value, strict ? ";" : "")) {
    const std::size_t colon = strict ? entry.find(':') : std::string_view::npos;
    if (colon != std::string_view::npos) {
      const Collective collective = governed_collective(entry.substr(0, colon), variable);
      masks_[collective] = read_mask(entry.substr(colon + 1), variable, words, strict, warnings);
    } else if (first) {
      masks_.items.fill(read_mask(entry, variable, words, strict, warnings));
    } else {
      variable.origin.refuse(
          fmt::format("has '{0}' after a ';'; name its collective, as in allreduce:{0}, or use a comma", entry));
    }
    first = false;
  }
}

std::vector<int> select_nics(const EnvVariable& variable, std::span<const std::string> names, int count,
                             Warnings& warnings) {
  const NicFilter filter = read_filter(variable.value);
  std::vector<int> selected = names.empty() ? guess_nics(filter, count) : filter.apply(names);
  if (selected.empty()) {
    variable.origin.refuse("leaves no NIC; change it, or name the NICs in cluster.network.nic_names");
  }
  // Adapters are listed, and interfaces excluded, mostly to keep NCCL away from NICs that the scenario does not count.
  const bool routine = filter.excludes != (variable.name == "NCCL_IB_HCA");
  if (names.empty() && (std::ssize(selected) < count || (!routine && (count > 1 || filter.excludes)))) {
    warnings.add(variable.origin.place,
                 fmt::format("{} is taken to leave {} of {} NICs; name them in cluster.network.nic_names to be sure",
                             variable.name, selected.size(), count));
  }
  return selected;
}

}  // namespace ringside
