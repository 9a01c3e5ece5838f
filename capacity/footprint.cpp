#include "capacity/footprint.hpp"

#include <algorithm>

namespace ringside {
namespace {

/// A 32-bit copy of the weight, and two moments of 32 or 16 bits.
constexpr Bytes adam_state{12};
constexpr Bytes narrow_adam_state{8};
/// FSDP holds the layer in use and the next one whole.
constexpr double gathered_layers = 2;
/// Of each element of an attention matrix: the softmax, the dropout's mask and its result.
constexpr Bytes score_state{5};
/// Of the activations. The most in NVIDIA's recipes for Grace CPUs: 95 of the 126 layers of Llama 3.1 405B.
constexpr double most_offloaded = 0.75;

/// What one layer keeps of one token for the backward pass. `is_lean` drops all that is cheap to compute again: the
/// results of norms, of the MLP's activation and of MLA's up-projections.
Bytes kept_activations(const Training& training, bool is_lean) {
  const Transformer& model = training.model;
  // What a matrix product takes in is kept in that product's precision.
  const Bytes operand = training.precision >= Precision::fp8 ? value_size / 2 : value_size;
  const Bytes recomputable = is_lean ? Bytes{} : operand;
  // Models with a gated MLP are younger than dropout, whose two masks have a byte for each value.
  const Bytes between_blocks =
      (2 * value_size + 2 * recomputable + (model.gated_mlp ? Bytes{} : value_size)) * model.hidden;
  const double attention = model.latent && is_lean
                               ? model.heads * model.value_dim + model.latent->query_rank + model.latent->key_value_rank
                               : model.query_and_output_width() + model.key_and_value_width();
  const Bytes mlp =
      ((model.gated_mlp ? 2 : 1) * value_size + recomputable) * (model.common_width() + model.routed_width());
  const Bytes routed_copies = operand * model.routed_share() * model.top_k * model.hidden;
  Bytes kept = between_blocks / (training.sequence_parallel ? training.tp : 1) +
               (value_size * attention + mlp + routed_copies) / training.tp;
  if (!training.flash_attention && training.recompute != Recompute::selective)
    kept += score_state * model.heads * model.seq_len / training.tp;
  return kept;
}

Bytes activations(const Training& training, const WorkSplit& work_split, const MemorySavings& savings) {
  const double stages = training.pp;
  const double interleaving = training.vp > 1 ? (stages - 1) / training.vp : 0;
  const double layers = work_split.layers * std::min(work_split.micro_batches, stages + interleaving);
  const bool is_lean = savings.contains(MemorySaving::cheap_recompute) ||
                       (training.recompute == Recompute::selective && training.model.experts > 1);
  Bytes kept = kept_activations(training, is_lean) * layers;
  if (training.recompute == Recompute::full) {
    const Bytes input = value_size * training.model.hidden / (training.sequence_parallel ? training.tp : 1);
    kept = input * layers + layer_activations(training);
  }
  if (savings.contains(MemorySaving::offload)) kept = kept * (1 - most_offloaded);
  // The logits and their gradients are on the last stage, which is the fullest only where it is also the first.
  if (training.pp == 1) kept += 2 * value_size * training.model.vocab / training.tp;
  return kept * work_split.tokens;
}

MemoryFootprint footprint_with(const MemorySavings& savings, const Training& training, const WorkSplit& work_split) {
  const double whole = work_split.dense.parameters + work_split.experts.parameters;
  const double divided = work_split.dense.parameters / work_split.dense.sharers +
                         work_split.experts.parameters / work_split.experts.sharers;
  const auto held = [&](DpMode divided_from) { return training.dp_mode >= divided_from ? divided : whole; };
  const double gathered =
      training.dp_mode >= DpMode::fsdp ? std::min(whole - divided, gathered_layers * whole / work_split.layers) : 0;
  return {.weights = training.gathers_each_layer() ? value_size * (divided + gathered) : value_size * whole,
          .gradients = training.gradient_size * (held(DpMode::zero2) + gathered),
          .optimizer =
              (savings.contains(MemorySaving::bf16_moments) ? narrow_adam_state : adam_state) * held(DpMode::zero1),
          .activations = activations(training, work_split, savings),
          .savings = savings};
}

}  // namespace

Bytes layer_activations(const Training& training) { return kept_activations(training, false); }

MemoryFootprint footprint_of(const Training& training, const WorkSplit& work_split, Bytes available, bool can_offload) {
  MemorySavings savings = training.memory_savings.value_or(MemorySavings{});
  MemoryFootprint memory = footprint_with(savings, training, work_split);
  for (const MemorySaving saving : memory_saving_names.values()) {
    if (training.memory_savings || memory.total() <= available) break;
    if (saving == MemorySaving::offload && !can_offload) continue;
    savings.insert(saving);
    memory = footprint_with(savings, training, work_split);
  }
  memory.available = available;
  return memory;
}

}  // namespace ringside
