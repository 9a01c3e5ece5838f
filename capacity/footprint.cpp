#include "capacity/footprint.hpp"

#include <algorithm>

namespace ringside {
namespace {

/// A 32-bit copy of the weight, and two moments.
constexpr Bytes adam_state{12};
/// FSDP holds the layer in use and the next one whole.
constexpr double gathered_layers = 2;
/// Of each element of an attention matrix: the softmax, the dropout's mask and its result.
constexpr Bytes score_state{5};

/// What one layer keeps of one token for the backward pass.
Bytes layer_activations(const Training& training) {
  const Transformer& model = training.model;
  // The inputs of two norms and two blocks, and two dropout masks of half the size.
  const double between_blocks = 5.0 * model.hidden;
  const double attention = 2 * (model.hidden + model.kv_hidden());
  const double mlp = model.top_k * (model.gated_mlp ? 3.0 : 2.0) * model.ffn;
  Bytes kept =
      value_size * (between_blocks / (training.sequence_parallel ? training.tp : 1) + (attention + mlp) / training.tp);
  if (!training.flash_attention && training.recompute != Recompute::selective)
    kept += score_state * model.heads * model.seq_len / training.tp;
  return kept;
}

Bytes activations(const Training& training, const WorkSplit& work_split) {
  const double stages = training.pp;
  const double interleaving = training.vp > 1 ? (stages - 1) / training.vp : 0;
  const double layers = work_split.layers * std::min(work_split.micro_batches, stages + interleaving);
  Bytes kept = layer_activations(training) * layers;
  if (training.recompute == Recompute::full) {
    const Bytes input = value_size * training.model.hidden / (training.sequence_parallel ? training.tp : 1);
    kept = input * layers + layer_activations(training);
  }
  // The logits and their gradients are on the last stage, which is the fullest only where it is also the first.
  if (training.pp == 1) kept += 2 * value_size * training.model.vocab / training.tp;
  return kept * work_split.tokens;
}

}  // namespace

MemoryFootprint footprint_of(const Training& training, const WorkSplit& work_split) {
  const double whole = work_split.dense.parameters + work_split.experts.parameters;
  const double divided = work_split.dense.parameters / work_split.dense.sharers +
                         work_split.experts.parameters / work_split.experts.sharers;
  const auto held = [&](DpMode divided_from) { return training.dp_mode >= divided_from ? divided : whole; };
  const double gathered =
      training.dp_mode >= DpMode::fsdp ? std::min(whole - divided, gathered_layers * whole / work_split.layers) : 0;
  return {value_size * (held(DpMode::fsdp) + gathered), training.gradient_size * (held(DpMode::zero2) + gathered),
          adam_state * held(DpMode::zero1), activations(training, work_split)};
}

}  // namespace ringside
