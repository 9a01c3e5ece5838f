// The communication and the memory of inference, in words and as a table.

#include <fmt/core.h>

#include <algorithm>

#include "core/rounded.hpp"
#include "report/capacity/design_words.hpp"
#include "report/capacity/plan_report.hpp"

namespace ringside {
namespace {

/// Of all calls of a stage, or of those of one kind. Nothing is taken to overlap them.
Seconds time_in(const StepPlan& plan, CallStage stage, std::optional<Parallelism> kind = std::nullopt,
                Seconds CallTime::* estimate = &CallTime::time) {
  Seconds sum;
  for (const StepCall& call : plan.calls) {
    if (call.stage == stage && call.kind == kind.value_or(call.kind)) sum += call.each.*estimate * call.count;
  }
  const bool is_transfer = stage == CallStage::kv_transfer && sum > Seconds{};
  return is_transfer ? sum + plan.serving.value_or(Serving{}).transfer_latency : sum;
}

std::string ranged(const StepPlan& plan, CallStage stage) {
  if (time_in(plan, stage) == Seconds{}) return "no time";
  return fmt::format("{} (likely {} to {})", rounded(time_in(plan, stage)),
                     rounded(time_in(plan, stage, std::nullopt, &CallTime::low)),
                     rounded(time_in(plan, stage, std::nullopt, &CallTime::high)));
}

std::string cache_words(const StepPlan& plan, const Inference& inference) {
  const MemoryFootprint memory = plan.memory.value_or(MemoryFootprint{});
  const auto gib = [](Bytes size) { return rounded(size / gibibytes(1)); };
  const double most = plan.serving.value_or(Serving{}).most_requests;
  return fmt::format("A GPU holds {} GiB of weights and {} GiB of KV cache for {}, and has {} GiB available. {}",
                     gib(memory.weights), gib(memory.kv_cache), counted(inference.batch, "request"),
                     gib(memory.available),
                     most > 0 ? fmt::format("Up to {} requests fit.", grouped(most))
                              : "Not one request fits: spread the model over more GPUs, or use a narrower precision.");
}

}  // namespace

std::string decode_words(const Forecast& forecast) {
  std::string words = fmt::format("A decode step spends {} on communication.", ranged(forecast.plan, CallStage::step));
  if (!forecast.has_step_time()) return words;
  return fmt::format("{} With your compute time it takes {}: {} tokens a second on {} GPUs.", words,
                     rounded(forecast.step.total()), rounded(forecast.speed()), grouped(forecast.plan.gpus));
}

std::vector<Statement> inference_statements(const Forecast& forecast) {
  const StepPlan& plan = forecast.plan;
  const auto& inference = std::get<Inference>(forecast.workload.job);
  std::string prefill = fmt::format("A prompt of {} tokens spends {} on communication.", grouped(inference.prompt),
                                    ranged(plan, CallStage::prefill));
  if (const auto compute = plan.serving.value_or(Serving{}).prefill_compute) {
    prefill +=
        fmt::format(" With your compute time it takes {}.", rounded(*compute + time_in(plan, CallStage::prefill)));
  }
  const std::string transfer =
      time_in(plan, CallStage::kv_transfer) > Seconds{}
          ? fmt::format("If another copy of the model does the prefill, sending one prompt's cache takes {}.",
                        ranged(plan, CallStage::kv_transfer))
          : "The cluster has no second node with a copy of the model, so no cache is sent.";
  const bool is_backed =
      std::ranges::all_of(plan.calls, [](const StepCall& call) { return call.each.is_kernel_backed; });
  return {
      {"Prefill", prefill},
      {"KV cache", transfer},
      {"Memory", cache_words(plan, inference)},
      {"How sure",
       fmt::format(
           "No published run of a whole engine backs this, {}. Communication is counted in full, though an engine "
           "may hide a part behind compute. Compute is never predicted, and a time that you give for one GPU ranks no "
           "other.",
           is_backed ? "but the times of single kernels do" : "and its kernels were not measured on such hardware")}};
}

Table inference_table(const CapacityPlan& plan) {
  Table table{.key = "inference",
              .title = "Communication and memory of inference",
              .columns = choice_columns(plan.study.variations)};
  table.columns.insert(table.columns.end(), {{"decode_tp_us", "decode TP", "us", 0},
                                             {"decode_ep_us", "decode EP", "us", 0},
                                             {"decode_us", "in all", "us", 0},
                                             {"prefill_tp_us", "prefill TP", "us", 0},
                                             {"prefill_ep_us", "prefill EP", "us", 0},
                                             {"prefill_us", "in all", "us", 0},
                                             {"kv_transfer_us", "KV transfer", "us", 0},
                                             {"weights_GiB", "weights", "GiB", 1},
                                             {"kv_cache_GiB", "cache", "GiB", 1},
                                             {"most_requests", "fitting requests", "", 0}});
  for (std::size_t index = 0; index < plan.study.designs.size(); ++index) {
    const Design& design = plan.design(index);
    if (!design.forecast || !design.forecast->plan.serving) continue;
    const StepPlan& step = design.forecast->plan;
    std::vector<Cell>& row = table.rows.emplace_back(choice_cells(plan.study.variations, design.choices, index));
    for (const CallStage stage : {CallStage::step, CallStage::prefill}) {
      row.insert(row.end(),
                 {in_microseconds(time_in(step, stage, Parallelism::tp)),
                  in_microseconds(time_in(step, stage, Parallelism::ep)), in_microseconds(time_in(step, stage))});
    }
    const Seconds transfer = time_in(step, CallStage::kv_transfer);
    const MemoryFootprint memory = step.memory.value_or(MemoryFootprint{});
    row.insert(row.end(),
               {transfer > Seconds{} ? Cell{in_microseconds(transfer)} : Cell{}, memory.weights / gibibytes(1),
                memory.kv_cache / gibibytes(1), step.serving.value_or(Serving{}).most_requests});
  }
  return table;
}

}  // namespace ringside
