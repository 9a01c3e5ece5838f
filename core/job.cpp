#include "core/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace ringside {
namespace {

constexpr int most_processes = 262'144;

Backend read_backend(const Setting* setting, JobLimits limits) {
  const Backend usual = limits.gpus_per_node > 0 ? Backend::nccl : Backend::mpi;
  if (setting == nullptr) return usual;
  const Backend backend = parse_backend(setting->text(), setting->place);
  if (backend == Backend::nccl && usual == Backend::mpi)
    setting->refuse("is nccl, but the cluster has no GPUs; use \"mpi\" or name a GPU");
  return backend;
}

int read_share(const Setting* setting, int available, std::string_view cluster_key) {
  if (setting == nullptr) return available;
  const int count = setting->integer(1, std::numeric_limits<int>::max());
  if (count > available) {
    setting->refuse(
        fmt::format("is {}, but {} is {}; lower the first or raise the second", count, cluster_key, available));
  }
  return count;
}

void read_collectives(const Setting& list, Job& job, Warnings& warnings) {
  const int ranks = job.ranks();
  const bool hypercube_runs = std::has_single_bit(static_cast<unsigned>(ranks));
  const std::string obstacle = fmt::format("hypercube needs a power of two of ranks, and the job has {}", ranks);
  std::vector<Collective> collectives;
  const auto add = [&](Collective collective) {
    if (std::ranges::find(collectives, collective) == collectives.end()) collectives.push_back(collective);
  };
  for (const Setting& item : list.items()) {
    for (const std::string_view word : split(item.text(), ", ")) {
      if (folded(word) != "all") {
        add(parse_collective(word, item.place));
        if (hypercube_runs || collectives.back() != Collective::hypercube) continue;
        throw InputError{item.place, obstacle + "; change the job's size or use all_gather"};
      }
      job.all_collectives = true;
      for (const Collective collective : collective_names.values()) {
        if (hypercube_runs || collective != Collective::hypercube) add(collective);
      }
      if (!hypercube_runs) warnings.add(item.place, obstacle + "; it is left out");
    }
  }
  if (collectives.empty()) list.refuse("is empty; name at least one, as in [\"all_reduce\"]");
  job.collectives = std::move(collectives);
}

}  // namespace

std::vector<Bytes> Job::sizes(Collective collective) const {
  std::vector<Bytes> result = sweep.sizes;
  if (sweep.exact) return result;
  for (Bytes& size : result) size = rounded_size(collective, size, element_size(datatype), ranks());
  return result;
}

Job read_job(const Setting& table, JobLimits limits, Warnings& warnings) {
  Job job;
  job.nodes = read_share(table.find("nodes"), limits.nodes, "cluster.nodes");
  job.backend = read_backend(table.find("backend"), limits);
  const Setting* ranks = table.find("ranks_per_node");
  if (job.backend == Backend::nccl) {
    job.ranks_per_node = read_share(ranks, limits.gpus_per_node, "cluster.gpus_per_node");
  } else {
    const int most = std::min(most_processes_per_node, most_processes / job.nodes);
    job.ranks_per_node = ranks != nullptr ? ranks->integer(1, most) : std::max(1, limits.gpus_per_node);
  }
  if (const Setting* threads = table.find("gpus_per_thread")) {
    job.gpus_per_thread = threads->integer(1, std::numeric_limits<int>::max());
    if (job.ranks_per_node % job.gpus_per_thread != 0) {
      threads->refuse(fmt::format("is {}, which does not divide the {} on a node; use 1{}", job.gpus_per_thread,
                                  counted(job.ranks_per_node, "rank"),
                                  job.ranks_per_node > 1 ? fmt::format(" or {}", job.ranks_per_node) : ""));
    }
  }
  if (const Setting* list = table.find("collectives")) read_collectives(*list, job, warnings);
  if (const Setting* type = table.find("datatype")) job.datatype = parse_datatype(type->text(), type->place);
  if (const Setting* op = table.find("op")) job.reduction = op->choice(reduction_names);
  if (const Setting* queued = table.find("back_to_back")) job.back_to_back = queued->boolean();
  const Setting* sizes = table.find("sizes");
  job.sweep = read_sweep(sizes != nullptr ? *sizes : Setting{});
  return job;
}

}  // namespace ringside
