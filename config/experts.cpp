#include "config/experts.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ringside {
namespace {

constexpr int most_routed_experts = 4096;
constexpr int most_experts_of_token = 64;
constexpr int widest_token = 1 << 20;
constexpr int most_tokens_of_rank = 1 << 24;
constexpr int most_sms = 1024;
/// DeepEP's benchmarks of decoding and of training.
constexpr std::array usual_tokens{1, 128, 4096};

ExpertMode read_mode(const Setting& table, KernelLibrary library, Warnings& warnings) {
  if (library == KernelLibrary::nccl) {
    if (const Setting* idle = table.find("mode"))
      warnings.add(idle->place, R"(mode has no effect with NCCL; set job.library to "deepep" or "trtllm")");
    return {};
  }
  const bool deepep = library == KernelLibrary::deepep;
  const Setting& key = table.require("mode", deepep ? R"("low_latency")" : R"("one_sided")");
  const ExpertMode mode = key.choice(expert_mode_names);
  if (deepep != (mode <= ExpertMode::normal)) {
    key.refuse(fmt::format("is no mode of {}; use {}", kernel_library_titles[library],
                           deepep ? "low_latency or normal" : "one_sided or two_sided"));
  }
  return mode;
}

ExpertRouting read_routing(const Setting& table, KernelLibrary library) {
  ExpertRouting routing{table.require("experts", "256").integer(1, most_routed_experts)};
  routing.top_k = table.require("top_k", "8").integer(1, std::min(routing.experts, most_experts_of_token));
  if (const Setting* key = table.find("max_nodes")) routing.max_nodes = key->integer(1, most_routed_experts);
  if (const Setting* key = table.find("imbalance")) routing.imbalance = key->real(1, most_routed_experts);
  // As each library's own benchmark routes.
  if (library == KernelLibrary::trtllm) routing.choice = ExpertChoice::spread;
  if (const Setting* key = table.find("routing")) routing.choice = key->choice(expert_choice_names);
  return routing;
}

void read_expert_layer(const Setting& table, KernelLibrary library, JobDescription& job, Warnings& warnings) {
  table.allow_only(
      {"mode", "tokens", "hidden", "experts", "top_k", "dtype", "max_nodes", "sms", "imbalance", "routing"});
  ExpertLayer layer{.routing = read_routing(table, library),
                    .hidden = table.require("hidden", "7168").integer(1, widest_token),
                    .mode = read_mode(table, library, warnings)};
  if (const Setting* key = table.find("dtype")) layer.format = key->choice(token_format_names);
  if (const Setting* key = table.find("sms")) {
    layer.sms = key->integer(1, most_sms);
    if (layer.mode != ExpertMode::normal) warnings.add(key->place, "sms has no effect outside DeepEP's normal mode");
  }
  job.experts = table.given(layer);
  const Setting* list = table.find("tokens");
  if (list == nullptr) {
    job.tokens.assign(usual_tokens.begin(), usual_tokens.end());
    return;
  }
  if (list->items().empty() || list->items().size() > most_sweep_points)
    list->refuse(fmt::format("must list 1 to {} counts, as in [1, 128]", most_sweep_points));
  for (const Setting& item : list->items()) job.tokens.push_back(item.integer(1, most_tokens_of_rank));
}

}  // namespace

void read_library(const Setting& table, JobDescription& job, Warnings& warnings) {
  if (const Setting* key = table.find("library")) job.library = key->given(key->choice(kernel_library_names));
  const KernelLibrary library = job.library ? job.library->value : KernelLibrary::nccl;
  const Setting* experts = table.find("experts");
  if (experts != nullptr && job.collectives.empty())
    job.collectives = {{Collective::dispatch, experts->origin()}, {Collective::combine, experts->origin()}};
  const auto of_tokens = [](const auto& each) { return each.value && moves_tokens(*each.value); };
  const auto first = std::ranges::find_if(job.collectives, of_tokens);
  if (first == job.collectives.end()) {
    if (experts != nullptr) warnings.add(experts->place, "job.experts has no effect without dispatch or combine");
    return;
  }
  if (experts == nullptr)
    first->origin.refuse("has dispatch or combine; add a [job.experts] table with hidden, experts and top_k");
  if (job.library && library == KernelLibrary::vllm)
    job.library->origin.refuse("is vllm, which dispatches through another library; use deepep, trtllm or nccl");
  if (const Setting* sizes = table.find("sizes"); sizes != nullptr && std::ranges::all_of(job.collectives, of_tokens))
    warnings.add(sizes->place, "sizes have no effect on dispatch and combine; set job.experts.tokens");
  read_expert_layer(*experts, library, job, warnings);
}

}  // namespace ringside
