#include "capacity/listed_step.hpp"

#include <fmt/core.h>

#include <bit>

#include "topology/cluster.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_calls = 1000;
constexpr double largest_count = 1e9;
constexpr Seconds longest_step{86'400};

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

}  // namespace

Seconds read_step_duration(const Setting& setting) {
  const Seconds time = setting.duration();
  if (time < microseconds(1) || time > longest_step)
    setting.refuse(fmt::format("is '{}'; give a time from 1 us to {:g} s", setting.text(), longest_step.value()));
  return time;
}

ListedStep read_listed_step(const Setting& workload) {
  // An anchor scales whatever stands here.
  const bool anchored = workload.find("compute_time") == nullptr && workload.find("anchor") != nullptr;
  ListedStep step{anchored ? Seconds{1} : read_step_duration(workload.require("compute_time", "\"0.8 s\""))};
  if (const Setting* key = workload.find("tokens_per_gpu")) step.tokens_per_gpu = key->real(1, largest_count);
  if (const Setting* list = workload.find("collective")) {
    if (list->items().size() > most_calls)
      list->refuse(fmt::format("has over {} entries; give like calls as one, with a count", most_calls));
    for (const Setting& table : list->items()) step.calls.push_back(read_call(table));
  }
  return step;
}

StepPlan plan_step(const ListedStep& step, int gpus) {
  StepPlan plan{.gpus = gpus, .compute = step.compute};
  if (step.tokens_per_gpu) plan.tokens = *step.tokens_per_gpu * gpus;
  for (const ListedStep::Call& listed : step.calls) {
    StepCall call = listed.call;
    RankGroup& group = call.group;
    require_multiple(gpus, "GPUs", static_cast<double>(group.size) * group.stride, "group_size x group_stride",
                     listed.place);
    if (listed.fills_job) group.size = gpus / group.stride;
    if (call.collective == Collective::hypercube && !std::has_single_bit(static_cast<unsigned>(group.size))) {
      throw Infeasible{listed.place,
                       fmt::format("hypercube needs a power of two of ranks, and a group has {}", group.size)};
    }
    if (group.size > 1) plan.calls.push_back(call);
  }
  return plan;
}

}  // namespace ringside
