#pragma once

// A benchmark job in the terms of nccl-tests: its collectives, ranks, datatype and sizes.

#include <vector>

#include "core/backend.hpp"
#include "core/collective.hpp"
#include "core/datatype.hpp"
#include "core/experts.hpp"
#include "core/mpi_library.hpp"
#include "core/sweep.hpp"

namespace ringside {

inline constexpr int most_processes_per_node = 512;

/// Whose memory holds MPI's buffers.
enum class BufferPlace : std::uint8_t { host, device };
inline constexpr Names<BufferPlace, 2> buffer_place_names{"place of the buffers", {"host", "device"}};

struct Job {
  std::vector<Collective> collectives{Collective::all_reduce};
  bool all_collectives = false;  ///< the list was given as "all"
  int nodes = 1;
  int ranks_per_node = 1;
  int gpus_per_thread = 1;
  Datatype datatype = Datatype::float32;
  Reduction reduction = Reduction::sum;
  /// nccl-tests times a queue of calls; false means one call alone.
  bool back_to_back = true;
  Sweep sweep;
  Backend backend = Backend::nccl;
  /// Where hosts have unequal numbers of ranks, `ranks_per_node` is the largest, and this is the total shortfall.
  int missing_ranks = 0;
  MpiLibrary mpi = MpiLibrary::other;
  bool device_buffers = false;  ///< MPI sends from the GPUs' memory
  /// It runs the collectives for which it has kernels, and NCCL the others.
  KernelLibrary library = KernelLibrary::nccl;
  std::optional<ExpertLayer> experts;
  std::vector<int> tokens;  ///< of one rank; in dispatch and combine they take the place of the sweep

  [[nodiscard]] int ranks() const { return nodes * ranks_per_node - missing_ranks; }
  /// The `size` column of each row.
  [[nodiscard]] std::vector<Bytes> sizes(Collective collective) const;
};

}  // namespace ringside
