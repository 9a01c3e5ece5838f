#pragma once

// What all commands share: their caller, their warnings, and reading the files that requests name.

#include <ringside/commands.hpp>
#include <sstream>

#include "api/file_safety.hpp"
#include "config/overrides.hpp"
#include "measure/data.hpp"
#include "model/sweep.hpp"

namespace ringside {

struct Context {
  api::Caller caller;
  std::vector<WrittenFile> written;
  Warnings warnings;
  std::istringstream no_input;
  std::ostream no_progress{nullptr};

  [[nodiscard]] std::istream& input() { return caller.input != nullptr ? *caller.input : no_input; }
  [[nodiscard]] std::ostream& progress() { return caller.progress != nullptr ? *caller.progress : no_progress; }
};

[[nodiscard]] std::vector<KeyOverride> overrides_of(std::span<const api::Override> set);
/// The scenario's file, if one is named, under its overrides and then under `more`.
[[nodiscard]] Setting load_settings(const api::ScenarioInput& input, std::span<const KeyOverride> more = {});
/// Nothing for an empty name.
[[nodiscard]] std::optional<Calibration> load_calibration(const std::string& file);
/// Refuses to go on if the command would write over one of the files. Copies of a run are dropped.
[[nodiscard]] Data load_data(const api::DataInput& input, Context& context, bool debug_logs_suffice = false);
/// All runs, without that care.
[[nodiscard]] Data load_unguarded_data(const api::DataInput& input, Context& context, bool debug_logs_suffice = false);

/// The path of predict-cli.
[[nodiscard]] std::filesystem::path program_of(const api::Caller& caller);

/// Refuses a count below 1 or above `most`.
std::optional<int> checked_count(std::optional<int> count, const char* option, int most);
[[nodiscard]] double checked_number(double number, const Origin& origin, double least, double most);
/// The analytic one, unless another is named.
[[nodiscard]] EngineKind engine_of(const std::string& name);
/// One for each core, unless a number is given.
[[nodiscard]] int thread_count(std::optional<int> threads);

}  // namespace ringside
