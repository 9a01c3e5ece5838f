// Reads JSON files of measurements: Ringside's own here, and those of nccl-tests through nccl_json.hpp.

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/version.hpp"
#include "measure/logs/formats.hpp"
#include "measure/logs/json_salvage.hpp"
#include "measure/logs/nccl_json.hpp"

namespace ringside {
namespace {

using Json = nlohmann::json;

constexpr int schema = 1;
/// More than Ringside writes in a file of that length.
constexpr int most_values = 16'000'000;

template <class Value>
Value get(const Json& object, const char* key, Value otherwise = {}) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<Value>() : std::move(otherwise);
}

std::optional<int> count(const Json& run, const char* key, const Place& place) {
  if (!run.contains(key) || run[key].is_null()) return std::nullopt;
  if (!run[key].is_number_integer() || run[key] < 1 || run[key] > most_ranks) {
    throw InputError{place, fmt::format("'{}' must be a whole number from 1 to {}, or null", key, most_ranks)};
  }
  return run[key].get<int>();
}

std::optional<int> integer(const Json& object, const char* key) {
  return get<Json>(object, key).is_null() ? std::nullopt : std::optional{object[key].get<int>()};
}

Seconds time_at(const Json& object, const char* key) { return microseconds(object.at(key).get<double>()); }

std::optional<Batches> read_batches(const Json& point, const Place& place) {
  if (!is_plausible(microseconds(get<double>(point, "median_us")))) return std::nullopt;
  return Batches{.count = count(point, "batches", place).value_or(1),
                 .iterations = integer(point, "iterations").value_or(1),
                 .median = time_at(point, "median_us"),
                 .fastest = time_at(point, "fastest_us"),
                 .slowest = time_at(point, "slowest_us"),
                 .slowest_rank = integer(point, "slowest_rank").value_or(0),
                 .slowest_host = get<std::string>(point, "slowest_host"),
                 .slowest_rank_time = time_at(point, "slowest_rank_us")};
}

Overhead read_overhead(const Json& json, const Place& place) {
  const Overhead overhead{.construct = construct_names.parse(json.at("name").get<std::string>(), place),
                          .size = Bytes{get<double>(json, "size_bytes")},
                          .threads = count(json, "threads", place).value_or(1),
                          .time = time_at(json, "time_us"),
                          .deviation = microseconds(get<double>(json, "deviation_us"))};
  if (overhead.size >= Bytes{} && overhead.size <= largest_size) return overhead;
  throw InputError{place, fmt::format("the overhead {} has an impossible size; correct or remove it", json.dump())};
}

Point read_point(const Json& json, const Place& place) {
  Point point{.size = Bytes{json.at("size_bytes").get<double>()},
              .time = time_at(json, "time_us"),
              .datatype = find_datatype(get<std::string>(json, "type")),
              .reduction = reduction_names.find(get<std::string>(json, "redop")),
              .algorithm = get<std::string>(json, "algorithm"),
              .protocol = get<std::string>(json, "protocol"),
              .root = integer(json, "root"),
              .batches = read_batches(json, place)};
  if (point.size < Bytes{} || point.size > largest_size || !is_plausible(point.time)) {
    throw InputError{place,
                     fmt::format("the point {} has an impossible size or time; correct or remove it", json.dump())};
  }
  if (const Seconds time = microseconds(get<double>(json, "in_place_time_us")); is_plausible(time))
    point.in_place_time = time;
  return point;
}

Observation read_run(const Json& json, const Place& place) {
  using Texts = std::vector<std::string>;
  const auto text = [&](const char* key) { return get<std::string>(json, key); };
  Observation run{
      .name = text("run"),
      .tool = get<std::string>(json, "tool", "json"),
      .test = text("test"),
      .date = text("date"),
      .backend = parse_backend(get<std::string>(json, "backend", "nccl"), place),
      .backend_is_known = !text("backend").empty(),
      .nodes = count(json, "nodes", place),
      .ranks = count(json, "ranks", place),
      .groups = count(json, "groups", place).value_or(1),
      .group_stride = count(json, "group_stride", place),
      .evenly_spread = get(json, "evenly_spread", true),
      .sizes_per_rank = get(json, "sizes_per_rank", false),
      .hosts = get<Texts>(json, "hosts"),
      .leaves = get<Variables>(json, "leaves"),
      .rail = text("rail"),
      .gpu = text("gpu"),
      .gpus_per_thread = count(json, "gpus_per_thread", place),
      .device_buffers = get(json, "device_buffers", false),
      .pacing = pacing_names.parse(get<std::string>(json, "pacing", "back_to_back"), place),
      .test_options = get<Variables>(json, "test_options"),
      .nccl = text("nccl"),
      .transports = get<std::set<std::string>>(json, "transports"),
      .channels = count(json, "channels", place),
      .notes = get<Texts>(json, "notes"),
      .stack = get<Variables>(json, "stack"),
      .launch = {text("command"), integer(json, "exit_status"), integer(json, "signal"), text("error_output")}};
  if (!text("collective").empty()) {
    run.collective = parse_collective(text("collective"), place);
  } else {
    for (const std::string& name :
         get(json, "could_be", Texts(benchmark_names.words.begin(), benchmark_names.words.end()))) {
      run.possible_collectives.push_back(parse_collective(name, place));
    }
  }
  for (const auto& [name, value] : get<Variables>(json, "env")) record_variable(name, value, run.env);
  for (const auto& [name, words] : get<Variables>(json, "log_signs")) {
    if (const auto sign = log_sign_names.find(name)) run.signs[*sign] = words;
  }
  run.mark(text("status"), text("problem"));
  for (const Json& point : json.at("points")) run.points.push_back(read_point(point, place));
  for (const Json& each : get(json, "overheads", Json::array())) run.overheads.push_back(read_overhead(each, place));
  return run;
}

FileContents read_own(const Salvage& file, const std::string& name) {
  if (file.broken_at) {
    throw InputError{{name},
                     fmt::format("is not whole, valid JSON (see byte {}); copy or write it again", *file.broken_at)};
  }
  FileContents contents{.why_none = "its list of runs is empty"};
  for (const Json& json : file.root.at("runs")) {
    const std::string label = fmt::format("{}: runs[{}]", name, contents.runs.size());
    try {
      Observation& run = contents.runs.emplace_back(read_run(json, {label}));
      run.source = {name};
      if (run.name.empty()) run.name = label;
    } catch (const Json::exception& error) {
      throw InputError{{label}, fmt::format("is not a run as 'predict-cli read' writes it ({})", error.what())};
    }
  }
  return contents;
}

void refuse_newer(const Json& root, const Place& place) {
  if (get<double>(root, "schema") <= schema) return;
  throw InputError{place, fmt::format("has schema {}, but Ringside {} reads schema {}; use a newer predict-cli",
                                      root["schema"].dump(), ringside_version, schema)};
}

FileContents read_object(const Salvage& file, std::string_view text, const Place& place) {
  const Json& root = file.root;
  if (root.value("kind", Json{}) == "prediction") return {.why_none = "it is a prediction, not a measurement"};
  const bool of_nccl_tests =
      (root.contains("args") && root.contains("version")) || (root.contains("config") && root.contains("results"));
  const bool is_own = !of_nccl_tests && contains(text, R"("runs")") && contains(text, R"("points")") &&
                      (root.contains("runs") || file.broken_at);
  if (is_own || root.value("kind", Json{}) == "measurements") refuse_newer(root, place);
  if (is_own) return read_own(file, place.source);
  if (!of_nccl_tests) return {.why_none = "it is JSON that holds no runs"};
  Observation run = nccl_json_run(root, place);
  if (file.broken_at <= trimmed(text).size() && file.broken_at && run.status != Status::ok) {
    run.mark(Status::failed,
             fmt::format("it is not valid JSON at byte {}, so the rest cannot be read; correct or remove what is there",
                         *file.broken_at));
  }
  return {.runs = {std::move(run)}};
}

}  // namespace

bool is_json_of_runs(std::string_view head) {
  head = trimmed(head);
  if (!head.starts_with('{') || !trimmed(head.substr(1)).starts_with('"')) return false;
  const auto has = [=](std::string_view key) { return contains(head, key); };
  return has(R"("schema")") || (has(R"("runs")") && has(R"("points")")) || has(R"("nccl_version")") ||
         (has(R"("start_time")") && has(R"("args")")) || has(R"("out_of_place")");
}

FileContents read_json(Input& input) {
  const Place place{input.name()};
  const std::string text = input.rest(largest_json_file);
  if (std::ranges::count(text, ',') > most_values)
    throw InputError{place, fmt::format("holds more values than the limit of {}; split it", most_values)};
  FileContents all;
  for (std::string_view rest = text; !rest.empty();) {
    const Salvage file = salvage_json(rest, place);
    try {
      FileContents contents = read_object(file, rest, place);
      std::ranges::move(contents.runs, std::back_inserter(all.runs));
      all.why_none = std::move(contents.why_none);
    } catch (const Json::exception& error) {
      throw InputError{place,
                       fmt::format("has a value of the wrong type ({}); use the file as it was written", error.what())};
    }
    rest = file.rest;
  }
  return all;
}

}  // namespace ringside
