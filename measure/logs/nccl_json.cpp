#include "measure/logs/nccl_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/nccl_code.hpp"
#include "measure/logs/nccl_launch.hpp"

namespace ringside {
namespace {

using Json = nlohmann::json;

/// Half of the last digit: nccl-tests writes its JSON numbers with six decimals.
constexpr double six_decimals = 5e-7;
const Json& member(const Json& object, const char* key) {
  static const Json absent;
  return object.is_object() && object.contains(key) ? object[key] : absent;
}

/// NaN is written as a string.
double number(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.is_number() ? value.get<double>() : 0;
}

int bounded_count(const Json& object, const char* key, int least, int most) {
  return static_cast<int>(std::clamp<double>(number(object, key), least, most));
}

std::string text(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.is_string() ? std::string{trimmed(value.get_ref<const std::string&>())} : "";
}

/// Booleans are written as strings.
bool is(const Json& object, const char* key, bool wanted) {
  return member(object, key) == wanted || member(object, key) == (wanted ? "true" : "false");
}

void read_config(const Json& config, NcclLaunch& launch) {
  const int gpus = bounded_count(config, "ngpus", 1, most_ranks_in_process);
  launch.run.gpus_per_thread = gpus;
  launch.ranks_per_process =
      std::min(gpus * bounded_count(config, "nthreads", 1, most_ranks_in_process), most_ranks_in_process);
  if (is(config, "blocking_collectives", true)) launch.run.pacing = Pacing::one_by_one;
  if (number(config, "graph") > 0 || number(config, "aggregated_iterations") > 1) launch.run.pacing = Pacing::batched;
  // A process lists only the first of its GPUs.
  for (const Json& process : member(config, "devices")) {
    for (int gpu = 0; gpu < launch.ranks_per_process && std::ssize(launch.devices) < most_ranks; ++gpu) {
      launch.devices.push_back({static_cast<int>(launch.devices.size()), bounded_count(process, "group", 0, most_ranks),
                                text(process, "hostname"), text(process, "device_info")});
    }
    launch.run.process_ids.insert(bounded_count(process, "pid", 0, most_ranks));
  }
}

void read_result(const Json& result, NcclLaunch& launch) {
  const double largest = largest_size.value();
  NcclRow& row = launch.rows.emplace_back(NcclRow{
      Bytes{std::clamp(number(result, "size"), 0.0, largest)},
      static_cast<std::int64_t>(std::clamp(number(result, "count"), 0.0, largest)), find_datatype(text(result, "type")),
      reduction_names.find(text(result, "redop")), to_integer(text(result, "root")).has_value()});
  for (const char* key : {"out_of_place", "in_place"}) {
    const Json& half = member(result, key);
    if (!half.is_object()) return;
    launch.columns.host_time = half.contains("cpu_time");
    const auto figure = [&](const char* name) { return PrintedNumber{number(half, name), six_decimals}; };
    row.halves.push_back({figure(launch.columns.host_time ? "cpu_time" : "time"), figure("alg_bw"), figure("bus_bw")});
    if (member(half, "nwrong").is_number()) row.halves.back().wrong = number(half, "nwrong") > 0;
  }
}

}  // namespace

Observation nccl_json_run(const Json& root, const Place& place) {
  NcclLaunch launch{.run = {.source = place, .tool = "nccl-tests", .date = text(root, "start_time")}};
  Observation& run = launch.run;
  run.nccl = nccl_version_text(bounded_count(root, "nccl_version", 0, most_ranks));
  if (const Json& arguments = member(root, "args"); arguments.is_array() && !arguments.empty()) {
    const auto path = arguments.front().get<std::string>();
    if (const std::string program = path.substr(path.rfind('/') + 1); contains(program, "_perf")) run.test = program;
    run.test_options = test_options_in(arguments.get<std::vector<std::string>>());
  }
  for (const Json& variable : member(root, "env")) record_assignment(variable.get<std::string>(), run.env);
  read_config(member(root, "config"), launch);
  for (const Json& result : member(root, "results")) read_result(result, launch);

  const Json& verdict = member(root, "out_of_bounds");
  if (number(verdict, "count") > 0 || is(verdict, "okay", false)) {
    run.mark(Status::wrong_results, "it returned wrong data, as its out_of_bounds says");
  }
  // This is only NCCL's last warning, fatal or not.
  for (const Json& error : member(root, "errors")) {
    const std::string message{trimmed(error.get_ref<const std::string&>())};
    if (message.empty()) continue;
    run.signs[LogSign::warning] = message;
    if (verdict.is_null()) run.mark(Status::crashed, fmt::format("it crashed, and says \"{}\"", message));
    if (!verdict.is_null()) run.note(fmt::format("NCCL's last warning was \"{}\"", message));
  }
  if (verdict.is_null()) run.mark(Status::truncated, "it is truncated: it ends before its out_of_bounds");
  return to_observation(std::move(launch));
}

}  // namespace ringside
