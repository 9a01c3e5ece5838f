#include "api/context.hpp"

#include <fmt/core.h>

#include "config/calibration_file.hpp"
#include "core/parallel.hpp"
#include "diagnose/copies.hpp"
#include "measure/launch/hosts.hpp"

namespace ringside {
namespace {

constexpr int most_threads = 1024;

}  // namespace

std::vector<KeyOverride> overrides_of(std::span<const api::Override> set) {
  std::vector<KeyOverride> overrides;
  for (const auto& [key, value] : set) overrides.push_back({key, value, {fmt::format("--set {}={}", key, value)}});
  return overrides;
}

Setting load_settings(const api::ScenarioInput& input, std::span<const KeyOverride> more) {
  std::vector<KeyOverride> overrides = overrides_of(input.set);
  overrides.insert(overrides.end(), more.begin(), more.end());
  return overridden(input.scenario.empty() ? Setting{} : read_scenario_file(input.scenario), input.gpus, overrides);
}

std::optional<Calibration> load_calibration(const std::string& file) {
  return file.empty() ? std::nullopt : std::optional{read_calibration(file)};
}

Data load_unguarded_data(const api::DataInput& input, Context& context, bool debug_logs_suffice) {
  if (input.data.empty()) throw InputError{{}, "name the measurements: a file, a folder, or - for standard input"};
  Hints hints{.ranks = checked_count(input.ranks, "--ranks", most_ranks),
              .nodes = checked_count(input.nodes, "--nodes", most_ranks),
              .debug_logs_suffice = debug_logs_suffice};
  if (!input.collective.empty()) hints.collective = parse_collective(input.collective, {"--collective"});
  if (!input.run_hosts.empty()) hints.hosts = parse_hosts(input.run_hosts, {"--run-hosts"}).names;
  return read_data(input.data, hints, context.input(), context.warnings);
}

Data load_data(const api::DataInput& input, Context& context, bool debug_logs_suffice) {
  Data data = load_unguarded_data(input, context, debug_logs_suffice);
  if (const std::optional<WrittenFile> clash = source_among(context.written, data.runs))
    throw InputError{{clash->option}, fmt::format("'{}' holds some of the measurements; give a new name", clash->file)};
  drop_copies(data.runs, context.warnings);
  return data;
}

std::filesystem::path program_of(const api::Caller& caller) {
  return caller.program.empty() ? std::filesystem::read_symlink("/proc/self/exe")
                                : std::filesystem::path{caller.program};
}

std::optional<int> checked_count(std::optional<int> count, const char* option, int most) {
  if (count) std::ignore = at_most({*count, {{option}, "the value"}}, most);
  return count;
}

double checked_number(double number, const Origin& origin, double least, double most) {
  return TextValue{fmt::format("{}", number), origin}.real(least, most);
}

EngineKind engine_of(const std::string& name) {
  return name.empty() ? EngineKind::analytic : engine_names.parse(name, {"--engine"});
}

int thread_count(std::optional<int> threads) {
  return checked_count(threads, "--threads", most_threads).value_or(usable_cores());
}

}  // namespace ringside
