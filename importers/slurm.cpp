#include "importers/slurm.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/name_ranges.hpp"
#include "core/text.hpp"
#include "topology/cluster.hpp"

namespace ringside {
namespace {

using Fields = std::map<std::string, std::string>;

/// Without its comment, quotes, and blanks round '=' or after ','.
std::string tightened(std::string_view line) {
  std::string text;
  for (const std::string_view word : split(line.substr(0, line.find('#')), " \t\"")) {
    const bool joins =
        text.empty() || text.ends_with('=') || word.starts_with('=') || (text.ends_with(',') && !contains(word, "="));
    text.append(joins ? "" : " ").append(word);
  }
  return text;
}

Fields fields_of(const std::string& text, const Place& place) {
  Fields fields;
  for (const std::string_view word : split(text, " ")) {
    const std::size_t sign = word.find('=');
    const std::string key = lower_case(word.substr(0, sign));
    if (sign == std::string_view::npos || !fields.emplace(key, word.substr(sign + 1)).second) {
      throw InputError{place,
                       fmt::format("cannot read '{}'; write a line as SwitchName=leaf0 Nodes=node[01-16],other", word)};
    }
  }
  return fields;
}

/// `room` is how many more names the file may have.
std::vector<std::string> names_of(const std::string& list, std::size_t& room, const Place& place) {
  std::vector<std::string> names;
  for (const std::string& pattern : list_entries(list == "(null)" ? "" : list)) {
    for (std::string& name : expand_ranges(pattern, room - names.size(), place)) {
      if (!is_plain_name(name)) {
        throw InputError{
            place, fmt::format("'{}' is no name; use letters, digits, '.', '-' and '_', and ranges such as node[01-16]",
                               name)};
      }
      names.push_back(std::move(name));
    }
  }
  room -= names.size();
  return names;
}

void add_switch(Fields fields, const Place& place, std::size_t& room, SlurmTopology& topology) {
  const bool is_block = fields.contains("blockname");
  SlurmTopology::Switch each{
      fields[is_block ? "blockname" : "switchname"], {}, names_of(fields["switches"], room, place), place};
  // scontrol also lists the nodes below the switches of higher levels.
  if (each.switches.empty()) each.hosts = names_of(fields["nodes"], room, place);
  topology.has_blocks = topology.has_blocks || is_block;
  if (is_block && each.hosts.empty()) return;
  if (!is_plain_name(each.name) || (each.hosts.empty() && each.switches.empty()))
    throw InputError{place, "needs a plain name, and Nodes= or Switches=, as in SwitchName=leaf0 Nodes=node[01-16]"};
  topology.switches.push_back(std::move(each));
}

/// Whether a line in lower case names hosts or switches, itself or in another file.
bool lists_members(const std::string& line) {
  return line.starts_with("include ") || contains(line, "nodes=") || contains(line, "switches=");
}

}  // namespace

std::optional<SlurmTopology> read_slurm(const SourceText& source) {
  SlurmTopology topology{source.name};
  const std::optional<std::vector<SourceLine>> of_yaml = slurm_lines_of_yaml(source);
  // A host may be under a leaf for each of its NICs.
  std::size_t room = 2 * static_cast<std::size_t>(most_gpus);
  std::optional<Place> stray;
  for (const auto& [line, place] : of_yaml ? *of_yaml : source.lines) {
    const std::string text = tightened(line);
    const std::string lower = lower_case(text);
    // scontrol lists the blocks of each higher size too.
    if (contains(lower, "aggregatedblock=")) continue;
    if (lower.starts_with("ringname=")) {
      throw InputError{
          place, "is a ring, which says nothing of switches; leave this file out, or give the output of ibnetdiscover"};
    }
    const std::size_t start = std::min(lower.find("switchname="), lower.find("blockname="));
    if (start == std::string::npos) {
      if (!stray && lists_members(lower)) stray = place;
      continue;
    }
    add_switch(fields_of(text.substr(start), place), place, room, topology);
  }
  if (topology.switches.empty()) return std::nullopt;
  if (stray) {
    throw InputError{
        *stray,
        "belongs to no SwitchName or BlockName; join it to its line, or give the output of 'scontrol show topology'"};
  }
  return topology;
}

std::map<std::string, std::string> read_leaves(const std::string& file) {
  std::map<std::string, std::string> leaves;
  const SlurmTopology topology = read_slurm(read_source(file)).value_or(SlurmTopology{});
  for (const SlurmTopology::Switch& each : topology.switches) {
    for (const std::string& host : each.hosts) leaves.try_emplace(host, each.name);
  }
  if (leaves.empty()) {
    throw InputError{{file},
                     "has no line such as 'SwitchName=leaf0 Nodes=node[01-16]'; give Slurm's topology.conf, in UTF-8"};
  }
  return leaves;
}

}  // namespace ringside
