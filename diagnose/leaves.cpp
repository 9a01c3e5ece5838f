#include "diagnose/leaves.hpp"

#include <fstream>

#include "measure/launch/hosts.hpp"
#include "measure/logs/input.hpp"

namespace ringside {

Leaves read_leaves(const std::string& file) {
  std::ifstream stream{file, std::ios::binary};
  if (!stream) throw InputError{{file}, "cannot be read; check the path"};
  Input input{stream, file};
  Leaves leaves;
  std::string joined;
  while (const auto line = input.next_line()) {
    joined += trimmed(line->substr(0, line->find('#')));
    if (joined.ends_with('\\')) {
      joined.pop_back();
      continue;
    }
    std::erase(joined, '"');
    Variables fields;
    for (const std::string_view word : split(joined, " \t"))
      fields[lower_case(word.substr(0, word.find('=')))] = word.substr(word.find('=') + 1);
    joined.clear();
    const std::string name = fields["switchname"] + fields["blockname"];
    // scontrol also lists the nodes below the switches of higher levels.
    if (name.empty() || fields["nodes"].empty() || fields.contains("switches")) continue;
    if (fields["nodes"].starts_with('@')) throw InputError{input.place(), "Nodes= takes names, such as node[01-16]"};
    for (const std::string& host : parse_hosts(fields["nodes"], input.place()).names) leaves.try_emplace(host, name);
  }
  if (leaves.empty()) {
    throw InputError{{file},
                     "has no line such as 'SwitchName=leaf0 Nodes=node[01-16]'; give Slurm's topology.conf, in UTF-8"};
  }
  return leaves;
}

}  // namespace ringside
