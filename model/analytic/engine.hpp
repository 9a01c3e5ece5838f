#pragma once

// The analytic engine: the time of one call in closed form, from a compiled schedule, a size and the parameters.

#include "core/job.hpp"
#include "model/analytic/stage_costs.hpp"
#include "model/nccl/channels.hpp"
#include "model/parameters/catalog.hpp"

namespace ringside {

/// The hardware, and how the calls are issued: all that the engine needs besides a compiled schedule.
struct Conditions {
  ChannelRules channels;
  Generation generation = Generation::volta;
  int pcie_gen = oldest_pcie_gen;
  NetworkKind network = NetworkKind::ib;
  Bandwidth memory_bandwidth;
  bool domain_spans_hosts = false;
  bool fetches_work_from_host = false;  ///< before NCCL 2.13, each channel reads its work from host memory
  int gpus_per_thread = 1;
  bool back_to_back = true;
  Backend backend = Backend::nccl;
  double doublings_of_hosts = 0;  ///< log2 of the job's hosts
  bool device_buffers = false;    ///< MPI's
  KernelLibrary library = KernelLibrary::nccl;
  ExpertLayer experts;
  bool is_superchip = false;
};

/// The mean time of one call; docs/model.md gives the equations. Links are taken to be shared fairly and without loss.
/// `protocol` does not apply to algorithms made of sends and receives, which choose their own.
[[nodiscard]] Timing evaluate(const CompiledSchedule& schedule, Protocol protocol, Bytes size,
                              const Conditions& conditions, const Parameters& parameters);

[[nodiscard]] StageCosts stage_costs(const CompiledSchedule& schedule, const Stage& stage, Protocol protocol,
                                     Bytes size, const Conditions& conditions, const Parameters& parameters);

/// Adds what a call takes besides its stages: launches, and any copy before them.
void add_host_work(Timing& timing, const CompiledSchedule& schedule, Bytes size, const Conditions& conditions,
                   const Parameters& parameters);

/// A call that moves nothing between GPUs: one of size 0, or one on a single rank, which copies its input.
[[nodiscard]] Timing evaluate_local(Bytes size, const Conditions& conditions, const Parameters& parameters);

}  // namespace ringside
