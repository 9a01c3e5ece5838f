#include "model/analytic/engine.hpp"

#include "model/analytic/stage_timing.hpp"
#include "model/kernels/timing.hpp"
#include "model/mpi/timing.hpp"

namespace ringside {
namespace {

Timing time_kernel(const CompiledSchedule& schedule, const Stage& stage, Bytes size, const Conditions& conditions,
                   const Parameters& parameters) {
  return cost_kernel(schedule, stage, size, conditions, parameters).timing;
}

/// How a stage is timed, which depends on whose code runs it.
struct StageFormulas {
  decltype(&time_stage) time;
  decltype(&cost_stage) cost;
};

/// Gives a formula that knows no protocols the arguments of one that does.
template <auto Formula>
auto without_protocol(const CompiledSchedule& schedule, const Stage& stage, Protocol /*protocol*/, Bytes size,
                      const Conditions& conditions, const Parameters& parameters) {
  return Formula(schedule, stage, size, conditions, parameters);
}

const StageFormulas& formulas_for(const CompiledSchedule& schedule, const Conditions& conditions) {
  static constexpr StageFormulas of_nccl{time_stage, cost_stage};
  static constexpr StageFormulas of_mpi{without_protocol<time_mpi_stage>, without_protocol<cost_mpi_stage>};
  static constexpr StageFormulas of_library{without_protocol<time_kernel>, without_protocol<cost_kernel>};
  if (is_library_kernel(schedule.algorithm)) return of_library;
  return conditions.backend == Backend::mpi ? of_mpi : of_nccl;
}

Seconds copy_time(Bytes size, const Conditions& conditions, const Parameters& parameters) {
  return 2 * size / (conditions.memory_bandwidth * parameters[catalog().copy_efficiency]);
}

/// Calls that are queued back to back overlap their launches with the GPUs' work, so the host sets only a floor.
void add_launch(Timing& timing, Seconds per_gpu, const Conditions& conditions, const Parameters& parameters) {
  const Seconds host = per_gpu * conditions.gpus_per_thread;
  const Seconds device = timing.total();
  timing.launch =
      conditions.back_to_back ? soft_max(host, device, parameters[catalog().launch_sharpness]) - device : host;
  if (host > device) timing.bottleneck = Bottleneck::launch;
}

}  // namespace

Timing evaluate(const CompiledSchedule& schedule, Protocol protocol, Bytes size, const Conditions& conditions,
                const Parameters& parameters) {
  StageSum sum;
  const StageFormulas& formulas = formulas_for(schedule, conditions);
  for (const Stage& stage : schedule.stages)
    sum.add(formulas.time(schedule, stage, protocol, size, conditions, parameters));
  Timing timing = sum.timing();
  add_host_work(timing, schedule, size, conditions, parameters);
  return timing;
}

StageCosts stage_costs(const CompiledSchedule& schedule, const Stage& stage, Protocol protocol, Bytes size,
                       const Conditions& conditions, const Parameters& parameters) {
  return formulas_for(schedule, conditions).cost(schedule, stage, protocol, size, conditions, parameters);
}

void add_host_work(Timing& timing, const CompiledSchedule& schedule, Bytes size, const Conditions& conditions,
                   const Parameters& parameters) {
  const Catalog& ids = catalog();
  if (conditions.backend == Backend::mpi) {
    timing.launch = parameters[ids.mpi.call_overhead];
    return;
  }
  // A CUDA graph launches them.
  if (is_library_kernel(schedule.algorithm)) return;
  Seconds launches;
  for (const Stage& stage : schedule.stages) {
    launches += parameters[ids.launch_per_gpu] +
                parameters[ids.launch_per_peer] * (has_nccl_kernel(schedule.algorithm) ? 0 : stage.peers);
  }
  // The hypercube test copies its own share into place before its first round.
  if (schedule.collective == Collective::hypercube)
    timing.transfer += copy_time(size / schedule.ranks, conditions, parameters);
  add_launch(timing, launches, conditions, parameters);
}

Timing evaluate_local(Bytes size, const Conditions& conditions, const Parameters& parameters) {
  if (conditions.backend == Backend::mpi) return evaluate_mpi_local(size, parameters);
  const Catalog& ids = catalog();
  if (size == Bytes{}) return {.launch = parameters[ids.launch_empty] * conditions.gpus_per_thread};
  Timing timing{.transfer = copy_time(size, conditions, parameters),
                .limit = Bottleneck::memory,
                .bottleneck = Bottleneck::memory};
  add_launch(timing, parameters[ids.launch_per_gpu], conditions, parameters);
  return timing;
}

}  // namespace ringside
