#pragma once

// Reads the keys of [workload] that describe a model and how it is trained.

#include "capacity/training.hpp"
#include "config/setting.hpp"

namespace ringside {

inline constexpr auto training_keys = std::to_array<std::string_view>({"model",
                                                                       "layers",
                                                                       "hidden",
                                                                       "ffn",
                                                                       "gated_mlp",
                                                                       "heads",
                                                                       "kv_heads",
                                                                       "vocab",
                                                                       "seq_len",
                                                                       "experts",
                                                                       "top_k",
                                                                       "precision",
                                                                       "recompute",
                                                                       "flash_attention",
                                                                       "sequence_parallel",
                                                                       "overlap",
                                                                       "gradient_precision",
                                                                       "global_batch",
                                                                       "replica_batch",
                                                                       "micro_batch",
                                                                       "tp",
                                                                       "pp",
                                                                       "vp",
                                                                       "cp",
                                                                       "ep",
                                                                       "dp_mode",
                                                                       "fsdp_shard",
                                                                       "rank_order",
                                                                       "efficiency"});

inline constexpr int largest_batch = 100'000'000;
[[nodiscard]] Training read_training(const Setting& workload, Warnings& warnings);

/// Over the preset that `model` names.
[[nodiscard]] Transformer read_transformer(const Setting& workload);

}  // namespace ringside
