#pragma once

// The parameter and FLOP counts of a decoder-only transformer whose layers are all alike. Biases and norms are too
// small to count.

#include "core/given.hpp"
#include "topology/hardware.hpp"

namespace ringside {

struct Transformer {
  int layers = 1;
  int hidden = 1;
  int ffn = 1;  ///< of one expert
  bool gated_mlp = false;
  int heads = 1;
  int kv_heads = 1;
  int vocab = 1;
  int seq_len = 1;
  int experts = 1;
  int top_k = 1;

  [[nodiscard]] double kv_hidden() const { return static_cast<double>(hidden) * kv_heads / heads; }
  [[nodiscard]] double attention_parameters() const { return 2.0 * hidden * (hidden + kv_hidden()); }
  [[nodiscard]] double mlp_parameters() const { return (gated_mlp ? 3.0 : 2.0) * hidden * ffn; }
  [[nodiscard]] double embedding_parameters() const { return static_cast<double>(vocab) * hidden; }
  /// With an embedding at each end.
  [[nodiscard]] double parameters() const {
    return layers * (attention_parameters() + experts * mlp_parameters()) + 2 * embedding_parameters();
  }

  // The forward pass of one token. The backward pass takes twice as much.

  [[nodiscard]] Flops weight_work() const { return Flops{2 * (attention_parameters() + top_k * mlp_parameters())}; }
  /// Counted in full, though a causal mask saves half.
  [[nodiscard]] Flops score_work() const { return Flops{4.0 * seq_len * hidden}; }
  [[nodiscard]] Flops head_work() const { return Flops{2 * embedding_parameters()}; }

  bool operator==(const Transformer&) const = default;
};

}  // namespace ringside
