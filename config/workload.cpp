#include "config/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "config/inference.hpp"
#include "config/training.hpp"

namespace ringside {
namespace {

constexpr double most_tokens = 1e18;
constexpr double largest_count = 1e9;
constexpr Seconds longest_step{86'400};
constexpr auto listed_step_keys = std::to_array<std::string_view>({"compute_time", "collective", "tokens_per_gpu"});

ListedStep::Call read_call(const Setting& table) {
  if (table.kind != Setting::Kind::table)
    table.refuse(R"(must be a table: write [[workload.collective]], then name = "all_reduce" and size = "1G")");
  table.allow_only({"name", "size", "count", "group_size", "group_stride", "overlap", "kind"});
  const Setting& name = table.require("name", "\"all_reduce\"");
  StepCall call{.collective = parse_collective(name.text(), name.place),
                .size = table.require("size", "\"1G\"").size()};
  if (const Setting* key = table.find("count")) call.count = key->real(0, largest_count);
  if (const Setting* key = table.find("group_size")) call.group.size = key->integer(1, most_gpus);
  if (const Setting* key = table.find("group_stride")) call.group.stride = key->integer(1, most_gpus);
  if (const Setting* key = table.find("overlap")) call.hideable = key->real(0, 1);
  if (const Setting* key = table.find("kind")) call.kind = key->choice(parallelism_names);
  return {call, table.find("group_size") == nullptr, table.place};
}

Seconds read_step_duration(const Setting& setting) {
  const Seconds time = setting.duration();
  if (time < microseconds(1) || time > longest_step)
    setting.refuse(fmt::format("is '{}'; give a time from 1 us to {:g} s", setting.text(), longest_step.value()));
  return time;
}

ListedStep read_listed_step(const Setting& workload) {
  // With an anchor, any compute time will do: it is rescaled to match the measured step.
  const bool anchored = workload.find("compute_time") == nullptr && workload.find("anchor") != nullptr;
  ListedStep step{anchored ? Seconds{1} : read_step_duration(workload.require("compute_time", "\"0.8 s\""))};
  if (const Setting* key = workload.find("tokens_per_gpu")) step.tokens_per_gpu = key->real(1, largest_count);
  if (const Setting* list = workload.find("collective")) {
    if (list->items().size() > most_listed_calls)
      list->refuse(fmt::format("has over {} entries; give like calls as one, with a count", most_listed_calls));
    for (const Setting& table : list->items()) step.calls.push_back(read_call(table));
  }
  return step;
}

/// 15e12, "15T" or "300 B".
double read_tokens(Setting setting) {
  const std::string text = lower_case(setting.text());
  const std::size_t power = text.empty() ? std::string_view::npos : std::string_view{"kmbt"}.find(text.back());
  if (power == std::string_view::npos) return setting.real(1, most_tokens);
  const double unit = std::pow(1000.0, power + 1);
  setting.spelling = trimmed(std::string_view{text}.substr(0, text.size() - 1));
  return unit * setting.real(1 / unit, most_tokens / unit);
}

Anchor read_anchor(const Setting& table, bool has_batch) {
  table.allow_only({"gpus", "global_batch", "step_time"});
  Anchor anchor{.gpus = table.require("gpus", "128").integer(1, most_gpus),
                .step_time = read_step_duration(table.require("step_time", "\"8.3 s\"")),
                .place = table.place};
  if (const Setting* batch = table.find("global_batch")) {
    if (!has_batch)
      batch->refuse("is for a model; a list of collectives is the same on any number of GPUs, so remove it");
    anchor.global_batch = batch->integer(1, largest_batch);
  }
  return anchor;
}

void check_keys(const Setting& table, bool listed) {
  std::vector<std::string_view> keys{"anchor", "tokens", "inference"};
  keys.insert(keys.end(), model_keys.begin(), model_keys.end());
  keys.insert(keys.end(), training_only_keys.begin(), training_only_keys.end());
  keys.insert(keys.end(), listed_step_keys.begin(), listed_step_keys.end());
  if (const Setting* degree = table.find("dp")) degree->refuse("follows from the GPUs over tp x pp x cp; remove it");
  table.allow_only(keys);
  for (const Setting& entry : table.entries()) {
    if (listed && std::ranges::count(model_keys, entry.key) + std::ranges::count(training_only_keys, entry.key) > 0)
      entry.refuse("describes a model, and this workload is a compute_time with collectives; keep one of the two");
  }
}

}  // namespace

Workload read_workload(const Setting& root, Warnings& warnings) {
  const Setting& table = root.require("workload", "{}");
  const bool listed =
      std::ranges::any_of(listed_step_keys, [&](std::string_view key) { return table.find(key) != nullptr; });
  check_keys(table, listed);
  Workload workload{.place = table.place};
  if (table.find("inference") != nullptr) {
    workload.job = read_inference(root, warnings);
  } else if (listed) {
    workload.job = read_listed_step(table);
  } else {
    workload.job = read_training(table, warnings);
  }
  if (const Setting* anchor = table.find("anchor")) {
    workload.anchor = read_anchor(*anchor, !listed);
    if (const Setting* stated = table.find(listed ? "compute_time" : "efficiency"))
      warnings.add({table.place.source}, fmt::format("{} gives way to the anchor; remove one of them", stated->path));
  }
  if (const Setting* tokens = table.find("tokens")) {
    if (listed && table.find("tokens_per_gpu") == nullptr)
      tokens->refuse("needs tokens_per_gpu, the tokens of one GPU in a step");
    workload.tokens = read_tokens(*tokens);
  }
  return workload;
}

}  // namespace ringside
