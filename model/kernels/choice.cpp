#include "model/kernels/choice.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ringside {
namespace {

/// The buffer that both engines keep for their own all-reduce.
constexpr Bytes engine_buffer = mebibytes(8);
/// Compiling the traffic of experts takes time with the square of the ranks: about a second here.
constexpr int most_expert_ranks = 2048;

/// Where vLLM changes over to PyTorch's kernels on symmetric memory, and from those to NCCL. The limits for 8 ranks are
/// vLLM's published ones; those for fewer are where its measured times change their slope.
struct SymmetricSizes {
  Bytes from;
  Bytes to;
  Algorithm kernel = Algorithm::multimem;
};

SymmetricSizes symmetric_sizes(Generation generation, int ranks) {
  constexpr Algorithm two_shot = Algorithm::symmetric_two_shot;
  if (generation == Generation::hopper) {
    if (ranks == 2) return {engine_buffer, mebibytes(64), two_shot};
    return ranks == 4 ? SymmetricSizes{engine_buffer, mebibytes(32)} : SymmetricSizes{kibibytes(256), mebibytes(64)};
  }
  if (generation != Generation::blackwell) return {engine_buffer};
  if (ranks > 4) return {mebibytes(1), mebibytes(128)};
  return {mebibytes(2), mebibytes(ranks == 2 ? 8 : 32), two_shot};
}

bool multicasts(const JobModel& model) {
  return has_multicast(model.conditions().generation) && model.graphs().nvls.channels > 0;
}

std::optional<Algorithm> vllm_choice(const JobModel& model, Bytes size) {
  const int ranks = model.scenario().job.ranks();
  SymmetricSizes symmetric = symmetric_sizes(model.conditions().generation, ranks);
  if (!multicasts(model)) symmetric = {engine_buffer};
  if (size >= symmetric.from) return size <= symmetric.to ? std::optional{symmetric.kernel} : std::nullopt;
  return ranks == 2 || size < kibibytes(ranks <= 4 ? 512 : 256) ? Algorithm::one_shot : Algorithm::two_shot;
}

/// Why the engine's own all-reduce cannot run; empty if it can.
std::string_view all_reduce_obstacle(const JobModel& model) {
  constexpr int most_vllm_ranks = 8;
  const Job& job = model.scenario().job;
  if (job.nodes > 1) return "runs within one node";
  if (job.library == KernelLibrary::vllm && (job.ranks() % 2 != 0 || job.ranks() > most_vllm_ranks))
    return "runs on 2, 4, 6 or 8 ranks";
  for (Rank from = 0; from < job.ranks(); ++from) {
    for (Rank to = 0; to < from; ++to) {
      const Transport transport = model.router().transport(from, to);
      if (transport != Transport::gpu_link && (transport != Transport::pcie || job.ranks() > 2))
        return "needs a GPU link between all ranks, or P2P between two";
    }
  }
  return "";
}

void check_experts(const JobModel& model, const Given<ExpertLayer>& layer, Warnings& warnings) {
  const Job& job = model.scenario().job;
  const ExpertRouting& routing = layer.value.routing;
  if (job.backend == Backend::mpi) layer.origin.refuse(R"(needs GPUs and backend = "nccl")");
  if (job.ranks() > std::min(routing.experts, most_expert_ranks)) {
    layer.origin.refuse(fmt::format("has {} for {} ranks, and at most {} ranks can share a layer; set job.group_size",
                                    counted(routing.experts, "expert"), job.ranks(),
                                    std::min(routing.experts, most_expert_ranks)));
  }
  if (routing.imbalance > job.ranks())
    layer.origin.refuse(fmt::format("has an imbalance above its {} ranks; 2 means twice the mean load", job.ranks()));
  if (routing.experts % job.ranks() != 0) {
    warnings.add(layer.origin.place, fmt::format("{} experts do not divide by {} ranks; they are taken to be spread "
                                                 "evenly, as redundant experts would make them",
                                                 routing.experts, job.ranks()));
  }
  if (job.library == KernelLibrary::trtllm && model.reach() != Reach::gpu_link)
    layer.origin.refuse("is for TensorRT-LLM, whose all-to-all needs NVLink between all ranks; use deepep or nccl");
}

}  // namespace

void add_library_kernels(const JobModel& model, Collective collective, std::vector<Candidate>& candidates,
                         Warnings& warnings) {
  using enum Algorithm;
  const Scenario& scenario = model.scenario();
  const KernelLibrary library = scenario.job.library;
  const auto add = [&](Algorithm kernel) { candidates.push_back({.option = {kernel}, .eligible = true}); };
  if (const auto& layer = scenario.asked.job.experts; layer && moves_tokens(collective)) {
    check_experts(model, *layer, warnings);
    if (library == KernelLibrary::nccl) return;
    candidates.clear();
    add(layer->value.mode == ExpertMode::low_latency ? per_expert : per_gpu);
    return;
  }
  if (library == KernelLibrary::nccl) return;
  const Place& place = scenario.place_of(scenario.asked.job.library);
  if (scenario.job.backend == Backend::mpi) throw InputError{place, R"(library needs GPUs and backend = "nccl")"};
  const std::string_view obstacle = collective != Collective::all_reduce || library == KernelLibrary::deepep
                                        ? "does not exist"
                                        : all_reduce_obstacle(model);
  if (!obstacle.empty()) {
    warnings.add(place, fmt::format("{}'s own {} {}, so NCCL runs it", kernel_library_titles[library],
                                    collective_names[collective], obstacle));
    return;
  }
  add(one_shot);
  add(two_shot);
  if (library == KernelLibrary::vllm && multicasts(model))
    add(symmetric_sizes(model.conditions().generation, scenario.job.ranks()).kernel);
  if (scenario.selection.mode != AlgorithmSelection::Mode::named) return;
  for (Candidate& candidate : candidates) {
    if (is_library_kernel(candidate.option.algorithm))
      candidate.eligible = std::ranges::count(scenario.selection.named, candidate.option.algorithm) > 0;
  }
}

bool engine_considers(const JobModel& model, Algorithm kernel, Bytes size) {
  if (model.scenario().job.library == KernelLibrary::vllm) return vllm_choice(model, size) == kernel;
  return size <= engine_buffer;
}

}  // namespace ringside
