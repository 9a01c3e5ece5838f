#include "capacity/listed_step.hpp"

#include <fmt/core.h>

#include <bit>

namespace ringside {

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
