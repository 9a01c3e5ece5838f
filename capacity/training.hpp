#pragma once

// A training job: the model, its precision, and its data, tensor, pipeline, context and expert parallelism.

#include <array>
#include <optional>
#include <set>

#include "capacity/transformer.hpp"

namespace ringside {

enum class Precision : std::uint8_t { bf16, fp16, fp8, fp4 };
inline constexpr Names<Precision, 4> precision_names{"precision", {"bf16", "fp16", "fp8", "fp4"}};

enum class Recompute : std::uint8_t { none, selective, full };
inline constexpr Names<Recompute, 3> recompute_names{"recompute", {"none", "selective", "full"}};

/// Each shards more than the one before, and HSDP as FSDP does.
enum class DpMode : std::uint8_t { ddp, zero1, zero2, fsdp, hsdp };
inline constexpr Names<DpMode, 5> dp_mode_names{"dp_mode", {"ddp", "zero1", "zero2", "fsdp", "hsdp"}};

/// What carries tokens to their experts. All but NCCL's all-to-all send a token once to each GPU or node that needs it.
enum class Dispatcher : std::uint8_t { nccl, deepep, hybridep, trtllm };
inline constexpr Names<Dispatcher, 4> dispatcher_names{"dispatcher", {"nccl", "deepep", "hybridep", "trtllm"}};

/// What recipes do to fit, at little cost in time. In the order in which they are tried.
enum class MemorySaving : std::uint8_t { cheap_recompute, bf16_moments, offload };
inline constexpr Names<MemorySaving, 3> memory_saving_names{"memory saving",
                                                            {"cheap_recompute", "bf16_moments", "offload"}};
using MemorySavings = std::set<MemorySaving>;

/// The ways in which work is divided, and so the kinds of traffic.
enum class Parallelism : std::uint8_t { dp, tp, pp, cp, ep, other };
inline constexpr Names<Parallelism, 6> parallelism_names{"kind", {"dp", "tp", "pp", "cp", "ep", "other"}};
template <class Item>
using PerParallelism = EnumArray<Parallelism, Item, parallelism_names.words.size()>;

/// Activations and gradients travel in 16 bits, in FP8 training too.
inline constexpr Bytes value_size{2};

struct Batch {
  int sequences = 1;
  bool per_replica = false;  ///< so that it grows with the cluster

  bool operator==(const Batch&) const = default;
};

/// A model, and how it is laid out over any number of GPUs.
struct Training {
  Transformer model;
  Precision precision = Precision::bf16;
  Recompute recompute = Recompute::none;
  bool flash_attention = true;
  bool sequence_parallel = true;
  bool overlap = true;
  Bytes gradient_size = value_size;
  Batch batch;
  int micro_batch = 1;
  int tp = 1;
  int pp = 1;
  int vp = 1;
  int cp = 1;
  int ep = 1;
  std::optional<int> expert_tp;
  Dispatcher dispatcher = Dispatcher::nccl;
  std::optional<bool> dispatch_overlap;         ///< empty for where recipes turn it on
  std::optional<MemorySavings> memory_savings;  ///< empty for as many as it takes
  DpMode dp_mode = DpMode::zero1;
  int fsdp_shard = 1;
  /// From neighbouring ranks to far ones. Experts are spread over the nearest ranks of a stage.
  std::array<Parallelism, 4> rank_order{Parallelism::tp, Parallelism::cp, Parallelism::dp, Parallelism::pp};
  std::optional<double> efficiency;

  /// In a pipeline, FSDP keeps the weights that it has gathered until the step ends.
  [[nodiscard]] bool gathers_each_layer() const { return dp_mode >= DpMode::fsdp && pp == 1; }

  bool operator==(const Training&) const = default;
};

}  // namespace ringside
