#pragma once

// The parameter and FLOP counts of a decoder-only transformer. Biases, norms and routers are too small to count. Where
// layers differ, the counts are those of the mean layer.

#include <algorithm>
#include <cmath>
#include <optional>

#include "topology/hardware.hpp"

namespace ringside {

/// Multi-head latent attention (MLA) makes its queries, keys and values from narrow vectors.
struct LatentAttention {
  int query_rank = 0;  ///< 0 where the queries are not compressed
  int key_value_rank = 0;
  int rope_dim = 0;  ///< the part of a key that all heads share

  bool operator==(const LatentAttention&) const = default;
};

struct Transformer {
  int layers = 1;
  int hidden = 1;
  int ffn = 1;  ///< of one expert
  bool gated_mlp = false;
  int heads = 1;
  int kv_heads = 1;
  double head_dim = 1;  ///< of queries and keys
  double value_dim = 1;
  std::optional<LatentAttention> latent;
  int window = 0;  ///< the tokens that the `window_layers` attend to
  int window_layers = 0;
  int vocab = 1;
  int seq_len = 1;
  int experts = 1;
  int top_k = 1;
  double shared_experts = 0;  ///< that every token passes
  int max_nodes = 0;          ///< to which the router sends one token; 0 for any number
  int dense_layers = 0;       ///< the first ones of a mixture of experts, which have one MLP
  int dense_ffn = 0;
  int mtp_layers = 0;  ///< of multi-token prediction; each is a further layer and a further pass through the head

  [[nodiscard]] int trained_layers() const { return layers + mtp_layers; }
  [[nodiscard]] double dense_share() const { return 1.0 * dense_layers / trained_layers(); }
  /// Of the layers.
  [[nodiscard]] double routed_share() const { return experts > 1 ? 1 - dense_share() : 0; }

  // Values of one token.
  [[nodiscard]] double query_and_output_width() const { return heads * (head_dim + value_dim); }
  [[nodiscard]] double key_and_value_width() const { return kv_heads * (head_dim + value_dim); }
  [[nodiscard]] double routed_width() const { return routed_share() * top_k * ffn; }
  /// Of the MLPs that every token passes.
  [[nodiscard]] double common_width() const {
    return experts > 1 ? dense_share() * dense_ffn + routed_share() * shared_experts * ffn : ffn;
  }

  [[nodiscard]] double attention_parameters() const {
    if (!latent) return hidden * (query_and_output_width() + key_and_value_width());
    const auto [query_rank, rank, rope_dim] = *latent;
    const double queries = query_rank > 0 ? query_rank * (hidden + heads * head_dim) : hidden * heads * head_dim;
    return queries + 1.0 * hidden * (rank + rope_dim) + 1.0 * rank * heads * (head_dim - rope_dim + value_dim) +
           hidden * heads * value_dim;
  }
  [[nodiscard]] double mlp_parameters(double width) const { return (gated_mlp ? 3.0 : 2.0) * hidden * width; }
  /// Of a layer, but for its routed experts.
  [[nodiscard]] double common_parameters() const { return attention_parameters() + mlp_parameters(common_width()); }
  [[nodiscard]] double expert_parameters() const { return mlp_parameters(routed_share() * experts * ffn); }
  [[nodiscard]] double embedding_parameters() const { return static_cast<double>(vocab) * hidden; }
  /// With an embedding at each end.
  [[nodiscard]] double parameters() const {
    return trained_layers() * (common_parameters() + expert_parameters()) + 2 * embedding_parameters();
  }

  // The forward pass of one token. The backward pass takes twice as much.
  [[nodiscard]] Flops common_work() const { return Flops{2 * common_parameters()}; }
  [[nodiscard]] Flops expert_work() const { return Flops{2 * mlp_parameters(routed_width())}; }
  /// Counted in full, though a causal mask saves half. It saves nothing of a short window.
  [[nodiscard]] Flops score_work() const {
    const double windowed = 1.0 * window_layers / trained_layers();
    return Flops{2 * query_and_output_width() *
                 std::lerp(1.0 * seq_len, std::min(1.0 * seq_len, 2.0 * window), windowed)};
  }
  [[nodiscard]] Flops head_work() const { return Flops{2 * embedding_parameters() * (1 + mtp_layers)}; }

  bool operator==(const Transformer&) const = default;
};

}  // namespace ringside
