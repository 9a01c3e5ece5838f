#include <fmt/core.h>

#include "measure/launch/command.hpp"
#include "report/heading.hpp"
#include "report/reports.hpp"

namespace ringside {

Report report_of(const InitOutcome& outcome, Format format) {
  const auto& [made, file] = outcome;
  if (file.empty() && format == Format::text) return {.verbatim = made.text};
  Document document{
      .heading = {"Ringside scenario" + (file.empty() ? "" : ", written to " + file), cluster_line(made.cluster)},
      .facts = {{"kind", "scenario"},
                {"file", unless_empty(file)},
                {"assumptions", made.assumptions},
                {"notes", made.notes},
                {"scenario", made.text}}};
  std::vector<std::string>& lines = document.heading;
  for (const std::string& note : made.notes) lines.push_back("Note: " + note);
  for (const std::string& assumption : made.assumptions) lines.push_back("Assumed: " + assumption);
  if (!file.empty()) {
    lines.push_back(fmt::format("Next: '{}' shows it, and '{}' predicts",
                                CommandLine{{"predict-cli", "topology", file}}.text(),
                                CommandLine{{"predict-cli", file}}.text()));
  }
  return {std::move(document)};
}

}  // namespace ringside
