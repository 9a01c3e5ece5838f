#pragma once

// Writes a command's outcome in a format, with where it came from.

#include <ringside/commands.hpp>

#include <functional>
#include <mutex>

#include "api/file_safety.hpp"
#include "report/reports.hpp"

namespace ringside {

/// Some formats fit only some commands.
enum class SpecialFormats : std::uint8_t { none, verdict, graph };

template <class Request>
constexpr SpecialFormats special_formats_of() {
  if (std::is_base_of_v<api::JudgeRequest, Request> || std::is_same_v<Request, api::TraceRequest>)
    return SpecialFormats::verdict;
  return std::is_same_v<Request, api::TopologyRequest> ? SpecialFormats::graph : SpecialFormats::none;
}

/// Refuses a format that the command does not have.
Format require_format(Format format, SpecialFormats special);

/// The files that a request names.
struct NamedFiles {
  std::string scenario;
  std::string gpus;
  std::string calibration;
  std::string previous;
  std::string switches;
  std::vector<std::string> measurements;
  std::vector<std::string> descriptions;  ///< those of `init`
  std::vector<WrittenFile> written;
  bool hides_folders = false;  ///< a page then shows no path, which may name a user
};

struct api::Result::State {
  std::string command;
  SpecialFormats special = SpecialFormats::none;
  NamedFiles files;
  std::vector<std::string> command_line;
  std::string scenario_text;  ///< as it was when the command ran
  std::vector<std::string> warnings;
  int exit_status = exit_done;
  std::function<Report(Format)> report;
  std::mutex mutex;  ///< charts fill the caches of the outcome's models
};

void write_result(std::ostream& out, api::Result::State& result, Format format);
[[nodiscard]] std::string render_result(api::Result::State& result, Format format);

/// Empty for a pipe, and for a file so long that it lists a fabric's links, which nobody reads on a page.
[[nodiscard]] std::string scenario_to_show(const std::string& file);

}  // namespace ringside
