#include "config/training.hpp"

#include <algorithm>

#include "topology/cluster.hpp"

namespace ringside {
namespace {

Batch read_batch(const Setting& table) {
  const Setting* per_replica = table.find("replica_batch");
  if (per_replica == nullptr) return {table.require("global_batch", "512").integer(1, largest_batch)};
  if (table.find("global_batch") != nullptr)
    per_replica->refuse("stands beside global_batch; keep the one that stays the same as the cluster grows");
  return {per_replica->integer(1, largest_batch), true};
}

void read_rank_order(const Setting& setting, Training& training) {
  std::vector<Parallelism> order;
  for (const Setting& item : setting.items()) {
    for (const std::string_view word : split(item.text(), "-, "))
      order.push_back(parallelism_names.find(word).value_or(Parallelism::other));
  }
  constexpr std::array experts_first{Parallelism::ep, Parallelism::dp};
  if (const auto pair = std::ranges::search(order, experts_first); !pair.empty()) order.erase(pair.begin());
  if (!std::ranges::is_permutation(order, training.rank_order))
    setting.refuse(R"(must name tp, cp, dp and pp once each, and ep only just before dp, as in "tp-cp-ep-dp-pp")");
  std::ranges::copy(order, training.rank_order.begin());
}

std::optional<MemorySavings> read_savings(const Setting& setting) {
  MemorySavings savings;
  for (const Setting& item : setting.items()) {
    if (item.text() == "auto") return std::nullopt;
    if (item.text() != "none") savings.insert(item.choice(memory_saving_names));
  }
  return savings;
}

void read_sharding(const Setting& table, Training& training, Warnings& warnings) {
  if (const Setting* mode = table.find("dp_mode"))
    training.dp_mode = normalized_name(mode->text()) == "zero3" ? DpMode::fsdp : mode->choice(dp_mode_names);
  if (training.dp_mode == DpMode::hsdp) {
    training.fsdp_shard = table.require("fsdp_shard", "64").integer(1, most_gpus);
  } else if (const Setting* shard = table.find("fsdp_shard")) {
    warnings.add(shard->place, R"(fsdp_shard has no effect unless dp_mode is "hsdp")");
  }
  enum class Gradient : std::uint8_t { bf16, fp16, fp32 };
  constexpr Names<Gradient, 3> gradient_names{"gradient_precision", {"bf16", "fp16", "fp32"}};
  const Setting* gradient = table.find("gradient_precision");
  if (gradient != nullptr && gradient->choice(gradient_names) == Gradient::fp32)
    training.gradient_size = 2 * value_size;
}

}  // namespace

Training read_training(const Setting& workload, Warnings& warnings) {
  Training training{.model = read_transformer(workload), .batch = read_batch(workload)};
  if (const Setting* key = workload.find("precision")) training.precision = key->choice(precision_names);
  if (const Setting* key = workload.find("recompute")) training.recompute = key->choice(recompute_names);
  for (const auto& [name, flag] : {std::pair{"flash_attention", &training.flash_attention},
                                   {"sequence_parallel", &training.sequence_parallel},
                                   {"overlap", &training.overlap}}) {
    if (const Setting* key = workload.find(name)) *flag = key->boolean();
  }
  for (const auto& [name, count] : {std::pair{"micro_batch", &training.micro_batch},
                                    {"tp", &training.tp},
                                    {"pp", &training.pp},
                                    {"vp", &training.vp},
                                    {"cp", &training.cp},
                                    {"ep", &training.ep}}) {
    if (const Setting* key = workload.find(name)) *count = key->integer(1, most_gpus);
  }
  if (training.pp == 1) training.vp = 1;
  if (const Setting* key = workload.find("expert_tp")) training.expert_tp = key->integer(1, most_gpus);
  if (const Setting* key = workload.find("dispatch_overlap")) training.dispatch_overlap = key->boolean();
  if (const Setting* key = workload.find("dispatcher")) training.dispatcher = key->choice(dispatcher_names);
  if (const Setting* key = workload.find("memory_savings")) training.memory_savings = read_savings(*key);
  read_sharding(workload, training, warnings);
  if (const Setting* key = workload.find("rank_order")) read_rank_order(*key, training);
  if (const Setting* key = workload.find("efficiency"))
    training.efficiency = key->text().ends_with('%') ? key->text_value().percentage(1, 100) / 100 : key->real(0.01, 1);
  return training;
}

}  // namespace ringside
