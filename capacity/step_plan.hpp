#pragma once

// The work of one training step: its compute, its collective calls and its memory.

#include <optional>
#include <string>
#include <vector>

#include "capacity/training.hpp"
#include "core/experts.hpp"

namespace ringside {

/// A design that is well described, but cannot run the workload.
class Infeasible : public InputError {
 public:
  using InputError::InputError;
};

/// Ranks a stride apart. All such groups of the job communicate at once.
struct RankGroup {
  int size = 1;
  int stride = 1;

  auto operator<=>(const RankGroup&) const = default;
};

/// The part of a step's compute that a call can overlap.
enum class OverlapPhase : std::uint8_t { whole_step, first_forward, last_backward };

/// Only inference has calls outside of its step, which is one of decoding.
enum class CallStage : std::uint8_t { step, prefill, kv_transfer };
inline constexpr Names<CallStage, 3> call_stage_names{"stage", {"step", "prefill", "kv_transfer"}};

/// One call's time, with its 90% interval.
struct CallTime {
  Seconds time;
  Seconds low;
  Seconds high;
  Seconds scattered;  ///< were the job scattered over the fabric
  bool crosses_network = false;
  bool on_substitute_groups = false;  ///< its groups span nodes unevenly, so even ones were timed
  bool is_kernel_backed = true;       ///< false for another library's kernel on hardware that was not measured
  std::string algorithm;
  std::string limit;  ///< a link's name, or what else bounds it
};

/// Calls of one size that the busiest GPU makes in a step.
struct StepCall {
  Parallelism kind = Parallelism::other;
  Collective collective = Collective::all_reduce;
  RankGroup group;
  Bytes size;
  double count = 1;
  double hideable = 0;  ///< the share of their time that nothing has to wait for
  OverlapPhase phase = OverlapPhase::whole_step;
  double window = 1;  ///< the share of the step's compute that can hide them
  CallTime each;
  CallStage stage = CallStage::step;
  KernelLibrary library = KernelLibrary::nccl;
  std::optional<ExpertLayer> experts;
};

/// What the fullest GPU holds.
struct MemoryFootprint {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;
  Bytes activations;
  Bytes available;
  MemorySavings savings;
  Bytes kv_cache;

  [[nodiscard]] Bytes total() const { return weights + gradients + optimizer + activations + kv_cache; }
  [[nodiscard]] bool fits() const { return total() <= available; }
};

/// What inference has besides its step.
struct Serving {
  std::optional<Seconds> prefill_compute;
  Seconds transfer_latency;  ///< the engine's, on top of the KV cache's call
  double most_requests = 0;  ///< whose caches fit beside the weights
};

/// The work of one step of the optimiser, or of decoding, on so many GPUs.
struct StepPlan {
  int gpus = 1;
  Seconds compute;       ///< of the mean GPU, before an anchor corrects it
  Seconds update;        ///< the optimiser's
  double imbalance = 0;  ///< what the slowest stage of the pipeline adds, as a share of the compute
  double bubble = 0;     ///< as a share of the time that the pipeline is full
  double interference = 0;
  double straggling = 0;        ///< what the slowest GPU adds, as a share of the compute
  std::vector<StepCall> calls;  ///< those that come first have the first claim on a link
  std::optional<double> tokens;

  // Of a transformer only.
  std::optional<MemoryFootprint> memory;
  std::optional<double> efficiency;  ///< the share of the peak at which `compute` was taken
  Seconds at_peak;                   ///< the model's own work, without recomputation
  int replicas = 1;
  std::optional<Serving> serving;
};

/// Throws Infeasible unless `count` is a multiple of `divisor`. The names complete "48 GPUs do not divide by tp = 5".
void require_multiple(double count, std::string_view what, double divisor, std::string_view by, const Place& place);

}  // namespace ringside
