#pragma once

// Reads the keys of [workload] that describe a model and how it is trained.

#include "capacity/training.hpp"
#include "config/setting.hpp"

namespace ringside {

/// The model's shape, and the part of its layout that inference has too.
inline constexpr auto model_keys = std::to_array<std::string_view>(
    {"model",       "layers",       "hidden",           "ffn",        "gated_mlp",     "heads",
     "kv_heads",    "vocab",        "experts",          "top_k",      "head_dim",      "v_head_dim",
     "q_lora_rank", "kv_lora_rank", "qk_rope_head_dim", "window",     "window_layers", "shared_experts",
     "max_nodes",   "dense_layers", "dense_ffn",        "mtp_layers", "precision",     "tp",
     "pp",          "ep",           "dispatcher"});
inline constexpr auto training_only_keys = std::to_array<std::string_view>(
    {"seq_len", "recompute", "flash_attention", "sequence_parallel", "overlap", "gradient_precision", "global_batch",
     "replica_batch", "micro_batch", "vp", "cp", "dp_mode", "fsdp_shard", "rank_order", "efficiency", "expert_tp",
     "dispatch_overlap", "memory_savings"});

inline constexpr int largest_batch = 100'000'000;
[[nodiscard]] Training read_training(const Setting& workload, Warnings& warnings);

/// Over the preset or the config.json that `model` names.
[[nodiscard]] Transformer read_transformer(const Setting& workload);

}  // namespace ringside
