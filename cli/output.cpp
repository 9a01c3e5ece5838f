#include "cli/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <ostream>

#include "core/date.hpp"
#include "core/file.hpp"
#include "core/version.hpp"
#include "measure/launch/command.hpp"
#include "report/page.hpp"

namespace ringside {
namespace {

/// A longer one lists a fabric's links, which nobody reads on a page.
constexpr std::uintmax_t longest_scenario_shown = 16'384;
constexpr std::size_t most_inputs_shown = 20;

void add_origin(const Arguments& arguments, Page& page) {
  for (const auto& [role, name] :
       {std::pair{"Scenario", arguments.scenario},
        {"GPU presets", arguments.gpus_file},
        {"Calibration", arguments.calibration},
        {"Earlier calibration", arguments.previous},
        {"Switches", arguments.switches},
        {arguments.command == Command::init ? "Files" : "Measurements", abridged(arguments.data, most_inputs_shown)}}) {
    if (!name.empty()) page.origin.push_back({role, name});
  }
  CommandLine command{{"predict-cli"}};
  command.words.insert(command.words.end(), arguments.words.begin(), arguments.words.end());
  page.origin.insert(
      page.origin.end(),
      {{"Command", command.text()}, {"Version", fmt::format("Ringside {}", ringside_version)}, {"Made", date_now()}});
  std::error_code no_file;
  if (std::filesystem::file_size(arguments.scenario, no_file) > longest_scenario_shown) return;
  std::ifstream file{arguments.scenario};
  page.scenario.assign(std::istreambuf_iterator<char>{file}, {});
}

}  // namespace

Output::Output(const Arguments& arguments)
    : arguments_{arguments},
      format_{format_names.parse(arguments.format, {"--format"})},
      report_format_{arguments.report.empty() ? format_ : format_of_file(arguments.report, {"--report"})} {
  const bool has_verdict = arguments.command == Command::check || arguments.command == Command::compare ||
                           arguments.command == Command::locate;
  if (has(Format::dot) && arguments.command != Command::topology)
    throw InputError{{}, "dot is for topology; use text, csv, json or html"};
  for (const Format special : {Format::prometheus, Format::junit}) {
    if (has(special) && !has_verdict) {
      throw InputError{
          {}, std::string{format_names[special]} + " is for check, compare and locate; use text, csv, json or html"};
    }
  }
}

void Output::write(const Result& result, std::ostream& out) const {
  Document with_page;
  if (has(Format::html)) {
    with_page = result.document;
    const Page plain{.title = "predict-cli " + arguments_.words.front(), .conditions = with_page.heading};
    with_page.page = std::make_shared<Page>(with_page.page ? *with_page.page : plain);
    add_origin(arguments_, *with_page.page);
  }
  const auto text_in = [&](Format format) {
    if (result.verbatim.contains(format)) return result.verbatim.at(format);
    return render(format == Format::html ? with_page : result.document, format, result.judgement);
  };
  // The file comes first: a reader that closes the pipe ends the process.
  if (!arguments_.report.empty()) replace_file(arguments_.report, text_in(report_format_), {"--report"});
  out << text_in(format_) << std::flush;
  if (!out) throw InputError{{}, "cannot write to standard output; check the free space where it is redirected"};
}

}  // namespace ringside
