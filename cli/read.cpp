#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/data.hpp"
#include "cli/runs_report.hpp"

namespace ringside {

Document read(const Arguments& arguments, std::istream& in, Warnings& warnings) {
  Arguments completed = arguments;
  if (completed.data.empty() && isatty(STDIN_FILENO) == 0) completed.data = {"-"};
  const Data data = load_data(completed, in, warnings);
  Document document = runs_report(data.runs, Output{arguments}, warnings);
  document.tables.push_back(skipped_table(data));
  return document;
}

}  // namespace ringside
