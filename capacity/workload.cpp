#include "capacity/workload.hpp"

#include "capacity/training_plan.hpp"

namespace ringside {

StepPlan plan_step(const Workload& workload, const Scenario& scenario) {
  const int gpus = scenario.job.ranks();
  if (const auto* listed = std::get_if<ListedStep>(&workload.job)) return plan_step(*listed, gpus);
  if (const auto* served = std::get_if<Inference>(&workload.job))
    return plan_step(*served, gpus, scenario.cluster(), scenario.parameters, workload.place);
  return plan_step(std::get<Training>(workload.job), gpus, scenario.cluster().host, scenario.parameters,
                   workload.place);
}

}  // namespace ringside
