#include "library/output.hpp"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "core/date.hpp"
#include "core/version.hpp"
#include "library/bridge.hpp"
#include "measure/launch/command.hpp"
#include "render/page.hpp"

namespace ringside {
namespace {

constexpr std::uintmax_t longest_scenario_shown = 16'384;
constexpr std::size_t most_inputs_shown = 20;

void add_origin(const api::Result::State& result, Page& page) {
  const NamedFiles& files = result.files;
  CommandLine command{files.hides_folders ? std::vector<std::string>{} : result.command_line};
  if (!command.words.empty()) command.words.insert(command.words.begin(), "predict-cli");
  for (const auto& [role, name] : {std::pair{"Scenario", files.scenario},
                                   {"GPU presets", files.gpus},
                                   {"Calibration", files.calibration},
                                   {"Earlier calibration", files.previous},
                                   {"Switches", files.switches},
                                   {"Files", abridged(files.descriptions, most_inputs_shown)},
                                   {"Measurements", abridged(files.measurements, most_inputs_shown)},
                                   {"Command", command.text()},
                                   {"Version", fmt::format("Ringside {}", ringside_version)},
                                   {"Made", date_now()}}) {
    if (!name.empty()) page.origin.push_back({role, name.substr(files.hides_folders ? name.rfind('/') + 1 : 0)});
  }
  page.scenario = result.scenario_text;
}

}  // namespace

Format require_format(Format format, SpecialFormats special) {
  if (format == Format::dot && special != SpecialFormats::graph)
    throw InputError{{}, "dot is for topology; use text, csv, json or html"};
  if ((format == Format::prometheus || format == Format::junit) && special != SpecialFormats::verdict) {
    throw InputError{{},
                     fmt::format("{} is for check, compare, locate, accept and trace; use text, csv, json or html",
                                 format_names[format])};
  }
  return format;
}

std::string scenario_to_show(const std::string& file) {
  std::error_code no_file;
  if (std::filesystem::file_size(file, no_file) > longest_scenario_shown) return "";
  std::ifstream stream{file};
  return {std::istreambuf_iterator<char>{stream}, {}};
}

void write_result(std::ostream& out, api::Result::State& result, Format format) {
  const std::scoped_lock lock{result.mutex};
  Report made = result.report(require_format(format, result.special));
  if (made.verbatim) {
    out << *made.verbatim;
    return;
  }
  Document& document = made.document;
  document.warnings = result.warnings;
  if (format == Format::html) {
    if (!document.page) {
      document.page =
          std::make_shared<Page>(Page{.title = "predict-cli " + result.command, .conditions = document.heading});
    }
    add_origin(result, *document.page);
  }
  write_document(out, document, format, made.judgement);
}

std::string render_result(api::Result::State& result, Format format) {
  std::ostringstream out;
  write_result(out, result, format);
  return std::move(out).str();
}

api::Result::Result(std::shared_ptr<State> state) : state_{std::move(state)} {}

int api::Result::exit_status() const { return state_->exit_status; }

const std::vector<std::string>& api::Result::warnings() const { return state_->warnings; }

std::string api::Result::render(std::string_view format) const {
  return publicly([&] { return render_result(*state_, format_names.parse(format, {"--format"})); });
}

void api::Result::write(std::ostream& out, std::string_view format) const {
  publicly([&] { write_result(out, *state_, format_names.parse(format, {"--format"})); });
}

}  // namespace ringside
