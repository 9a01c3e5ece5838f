#pragma once

// A job as it was asked for, before it is placed on a cluster and its gaps are filled. A what-if is an edited copy.

#include "core/given.hpp"
#include "core/job.hpp"
#include "model/algorithms/algorithm.hpp"
#include "model/nccl/environment.hpp"
#include "model/nccl/version.hpp"
#include "model/routing/communicator.hpp"

namespace ringside {

/// Who chooses the algorithm of each point.
struct AlgorithmSelection {
  enum class Mode : std::uint8_t { nccl, best, named };

  Mode mode = Mode::nccl;
  std::vector<Algorithm> named;  ///< more than one for a family, of which the fastest runs
  std::optional<Protocol> protocol;
};

enum class Packing : std::uint8_t { packed, scattered };
inline constexpr Names<Packing, 2> packing_names{"placement", {"packed", "scattered"}};

struct JobDescription {
  Origin origin;
  /// Empty for all_reduce alone. An empty item stands for all collectives.
  std::vector<Given<std::optional<Collective>>> collectives;
  std::optional<Sweep> sizes;
  std::optional<Datatype> datatype;
  std::optional<Reduction> reduction;
  bool back_to_back = true;

  Stated<int> nodes;
  Stated<int> ranks_per_node;
  Stated<int> gpus_per_thread;
  Stated<std::vector<std::string>> hosts;
  Stated<Packing> placement;
  Stated<int> group_size;
  Stated<int> group_stride;
  /// Any list of GPUs for NCCL, in the place of all counts, hosts and groups above.
  Stated<std::vector<GpuAddress>> members;

  Stated<Backend> backend;
  Stated<NcclVersion> nccl;
  Stated<MpiLibrary> mpi;
  Stated<BufferPlace> buffers;
  Stated<AlgorithmSelection> algorithm;  ///< without a protocol
  Stated<Protocol> protocol;
  EnvTable env;

  Stated<KernelLibrary> library;
  Stated<ExpertLayer> experts;
  std::vector<int> tokens;
};

}  // namespace ringside
