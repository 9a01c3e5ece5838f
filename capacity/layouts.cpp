#include "capacity/layouts.hpp"

#include <algorithm>
#include <cmath>

#include "capacity/plan_settings.hpp"
#include "capacity/step_time.hpp"

namespace ringside {
namespace {

std::vector<int> divisors_of(int count, int most) {
  std::vector<int> divisors;
  for (int each = 1; each <= std::min(count, most); ++each) {
    if (count % each == 0) divisors.push_back(each);
  }
  return divisors;
}

/// Replaces each layout by one for each value that `values_for` gives it.
template <class Value, class ValuesFor>
void branch(std::vector<Training>& layouts, Value Training::* key, ValuesFor values_for) {
  std::vector<Training> more;
  for (const Training& layout : layouts) {
    for (const Value value : values_for(layout)) more.emplace_back(layout).*key = value;
  }
  layouts = std::move(more);
}

/// Those that recipes use. `plan_step` refuses the ones that do not divide the job.
std::vector<Training> layouts_to_try(Training given, int gpus, const GpuPreset& gpu) {
  const Transformer model = given.model;
  given.expert_tp.reset();
  std::vector layouts{given};
  branch(layouts, &Training::tp, [&](const Training&) {
    return divisors_of(std::gcd(gpus, model.heads), std::min(most_tp, std::max(gpu.gpus_per_node, gpu.nvlink_domain)));
  });
  branch(layouts, &Training::cp, [&](const Training& so_far) {
    return divisors_of(std::gcd(gpus / so_far.tp, model.seq_len), std::max(1, model.seq_len / least_tokens_of_cp_rank));
  });
  const int most_stages = std::max(1, model.layers / least_layers_of_chunk);
  branch(layouts, &Training::pp,
         [&](const Training& so_far) { return divisors_of(gpus / so_far.tp / so_far.cp, most_stages); });
  branch(layouts, &Training::vp, [&](const Training& so_far) {
    const int most = so_far.pp > 1 ? std::min(most_vp, most_stages / so_far.pp) : 1;
    return std::set{1, std::max(1, most / 2), most};
  });
  branch(layouts, &Training::ep,
         [&](const Training& so_far) { return divisors_of(std::gcd(gpus / so_far.pp, model.experts), most_ep); });
  branch(layouts, &Training::micro_batch, [](const Training&) { return micro_batches_to_try; });
  branch(layouts, &Training::dp_mode, [&](const Training& so_far) {
    return so_far.pp > 1 || given.dp_mode == DpMode::hsdp
               ? std::set{given.dp_mode == DpMode::fsdp ? DpMode::zero1 : given.dp_mode}
               : std::set{DpMode::zero1, DpMode::fsdp};
  });
  branch(layouts, &Training::recompute, [&](const Training&) { return std::set{given.recompute, Recompute::full}; });
  return layouts;
}

/// An interleaved pipeline takes whole rounds of micro-batches, as Megatron-LM demands.
int sequences_of_round(const Training& layout) { return layout.micro_batch * (layout.vp > 1 ? layout.pp : 1); }

bool fills_pipeline(const Training& layout) { return layout.batch.sequences % sequences_of_round(layout) == 0; }

struct PlannedLayout {
  Training layout;
  StepPlan plan;
  double most_speed = 0;  ///< if its calls took no time
  double handicap = 1;
};

double tokens_a_second(const StepPlan& plan) { return plan.tokens.value_or(0) / time_step(plan).total().value(); }

}  // namespace

void round_batch(Training& training, int gpus) {
  const int replicas = gpus / (training.tp * training.pp * training.cp);
  if (training.batch.per_replica || replicas == 0) return;
  const int unit = replicas * sequences_of_round(training);
  training.batch.sequences = unit * std::max(1, static_cast<int>(std::lround(1.0 * training.batch.sequences / unit)));
}

Workload with_best_layout(Workload workload, const Scenario& scenario, CallTimes& times) {
  auto* training = std::get_if<Training>(&workload.job);
  if (training == nullptr)
    throw InputError{{"--layout"}, "is for the training of a model; for other workloads, try layouts with --vary"};
  const Training given = *training;
  const int gpus = scenario.job.ranks();
  std::vector<PlannedLayout> planned;
  for (Training& layout : layouts_to_try(given, gpus, scenario.cluster().host)) {
    round_batch(layout, gpus);
    const double growth = 1.0 * layout.batch.sequences / given.batch.sequences;
    if (!fills_pipeline(layout) || std::abs(growth - 1) > most_batch_change) continue;
    *training = layout;
    try {
      StepPlan plan = plan_step(workload, scenario);
      const double handicap = layout.batch == given.batch ? 1 : least_gain_of_other_batch;
      const double most_speed = tokens_a_second(plan) / handicap;
      planned.push_back({layout, std::move(plan), most_speed, handicap});
    } catch (const Infeasible&) {
      continue;
    }
  }
  *training = given;
  if (planned.empty()) return workload;
  const auto memory = [](const PlannedLayout& each) { return each.plan.memory.value_or(MemoryFootprint{}); };
  *training = std::ranges::min(planned, {}, [&](const PlannedLayout& each) { return memory(each).total(); }).layout;
  std::ranges::stable_sort(planned, std::greater{}, &PlannedLayout::most_speed);
  double best = 0;
  for (PlannedLayout& each : planned) {
    if (each.most_speed <= best) break;
    if (!memory(each).fits()) continue;
    Warnings of_a_trial;
    times.fill_in(each.plan, of_a_trial);
    if (const double speed = tokens_a_second(each.plan) / each.handicap; speed > best) {
      best = speed;
      *training = each.layout;
    }
  }
  return workload;
}

}  // namespace ringside
