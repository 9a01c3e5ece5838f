#include "cli/data.hpp"

#include "cli/file_safety.hpp"

namespace ringside {

Data load_data(const Arguments& arguments, std::istream& in, Warnings& warnings) {
  if (arguments.data.empty()) throw InputError{{}, "name the measurements: a file, a folder, or - for standard input"};
  Hints hints{.ranks = arguments.ranks, .nodes = arguments.nodes};
  if (!arguments.collective.empty()) hints.collective = parse_collective(arguments.collective, {"--collective"});
  Data data = read_data(arguments.data, hints, in, warnings);
  protect_measurements(arguments, data.runs, warnings);
  return data;
}

Table skipped_table(const Data& data) {
  Table table{.key = "skipped",
              .title = "Files skipped",
              .columns = {{"file", "file"}, {"reason", "because"}},
              .in_text = !data.skipped.empty()};
  for (const SkippedFile& file : data.skipped) table.rows.push_back({file.name, file.reason});
  return table;
}

}  // namespace ringside
