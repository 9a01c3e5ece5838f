#include "capacity/compute_time.hpp"

#include <cmath>

#include "model/parameters/catalog.hpp"

namespace ringside {
namespace {

double weight_passes(const Training& training) {
  return training_passes + (training.recompute == Recompute::full ? 1 : 0);
}

/// For a mixture of experts, selective recomputation names cheap modules and not the attention.
double score_passes(const Training& training) {
  const bool repeats = training.recompute == Recompute::full ||
                       (training.recompute == Recompute::selective && training.model.experts == 1);
  return training_passes + (repeats ? 1 : 0);
}

}  // namespace

FlopRate peak_of(const GpuPreset& gpu, Precision precision) {
  if (precision == Precision::fp4) return gpu.fp4_peak;
  return precision == Precision::fp8 ? gpu.fp8_peak : gpu.peak;
}

TokenTime token_time(const Training& training, const WorkSplit& work_split, const GpuPreset& gpu,
                     const Parameters& parameters) {
  const TrainingParameters& ids = catalog().training;
  const Transformer& model = training.model;
  const double efficiency =
      parameters[ids.efficiency] * (gpu.generation == Generation::blackwell ? parameters[ids.blackwell_share] : 1);
  const double ultra_gain = gpu.ultra ? parameters[ids.ultra_gain] : 1;
  const FlopRate usual = gpu.peak * efficiency * ultra_gain;
  // Only a layer's weights are multiplied in fewer bits.
  FlopRate of_weights = usual;
  if (training.precision == Precision::fp8)
    of_weights = gpu.fp8_peak * efficiency * ultra_gain * parameters[ids.fp8_share];
  // Ultra's gain is already in this peak.
  if (training.precision == Precision::fp4) of_weights = gpu.fp4_peak * efficiency * parameters[ids.fp4_share];
  const FlopRate of_scores =
      usual * parameters[ids.attention_share] * (gpu.ultra ? parameters[ids.ultra_attention_gain] : 1);

  const Seconds scores = model.score_work() * score_passes(training) / of_scores;
  const Seconds products =
      (model.common_work() + model.expert_work() * (1 + parameters[ids.half_rate_width] / model.ffn)) *
      weight_passes(training) / of_weights;
  const Bytes moved = layer_activations(training) * training.tp * parameters[ids.activation_traffic] *
                      weight_passes(training) / training_passes;
  // A GPU goes through all of its experts' weights for each micro-batch, however few tokens each gets.
  const Bytes weights = parameters[ids.weight_traffic] * value_size * model.expert_parameters() / training.ep /
                        work_split.tokens * (training.tp / work_split.expert_tp);
  const Seconds on_gpu = scores + products + (moved + weights) / gpu.memory_bandwidth;
  // With a small micro-batch, the GPU waits for the CPU to sort tokens and to launch each expert's kernels.
  const Seconds on_cpu = parameters[ids.expert_layer_launch] * model.routed_share() * training.tp / work_split.tokens;
  return {Seconds{std::hypot(on_gpu.value(), on_cpu.value())}, scores, model.head_work() * training_passes / usual};
}

Flops token_work(const Training& training, bool as_run) {
  const Transformer& model = training.model;
  const Flops layer =
      (model.common_work() + model.expert_work()) * (as_run ? weight_passes(training) : training_passes) +
      model.score_work() * (as_run ? score_passes(training) : training_passes);
  return layer * model.trained_layers() + model.head_work() * training_passes;
}

}  // namespace ringside
