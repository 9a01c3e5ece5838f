#include "capacity/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "capacity/training_plan.hpp"

namespace ringside {
namespace {

constexpr double most_tokens = 1e18;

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
  std::vector<std::string_view> keys{"anchor", "tokens"};
  keys.insert(keys.end(), training_keys.begin(), training_keys.end());
  keys.insert(keys.end(), listed_step_keys.begin(), listed_step_keys.end());
  if (const Setting* degree = table.find("dp")) degree->refuse("follows from the GPUs over tp x pp x cp; remove it");
  table.allow_only(keys);
  for (const Setting& entry : table.entries()) {
    if (listed && std::ranges::count(training_keys, entry.key) > 0)
      entry.refuse("describes a model, and this workload is a compute_time with collectives; keep one of the two");
  }
}

}  // namespace

Workload read_workload(const Setting& table, Warnings& warnings) {
  const bool listed =
      std::ranges::any_of(listed_step_keys, [&](std::string_view key) { return table.find(key) != nullptr; });
  check_keys(table, listed);
  Workload workload{.place = table.place};
  if (listed) {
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

StepPlan plan_step(const Workload& workload, const Scenario& scenario) {
  const int gpus = scenario.job.ranks();
  if (const auto* listed = std::get_if<ListedStep>(&workload.job)) return plan_step(*listed, gpus);
  return plan_step(std::get<Training>(workload.job), gpus, scenario.cluster.host, scenario.parameters, workload.place);
}

}  // namespace ringside
