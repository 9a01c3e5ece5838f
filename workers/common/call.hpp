#pragma once

// One collective call as nccl-tests defines it: where its buffers lie, what each rank sends, and what it must receive.
// A share is one rank's part of the buffer of an all-gather, a reduce-scatter or the like.

#include <cstddef>
#include <vector>

#include "core/backend.hpp"
#include "core/collective.hpp"
#include "workers/common/payload.hpp"

namespace ringside {

/// One operation, the same on every rank of a communicator.
struct Call {
  Backend backend = Backend::nccl;
  Collective collective = Collective::all_reduce;
  Datatype datatype = Datatype::float32;
  Reduction reduction = Reduction::sum;
  int root = 0;
  int ranks = 1;
  std::int64_t count = 0;  ///< elements, of one share where the collective has shares
  bool in_place = false;

  /// The bytes of `count` elements.
  [[nodiscard]] std::int64_t share() const { return count * whole_bytes(element_size(datatype)); }
  /// The bytes of the larger buffer, which nccl-tests calls the size.
  [[nodiscard]] std::int64_t span() const { return share() * (splits_by_rank(collective) ? ranks : 1); }
  /// False for NCCL's in-place alltoall and sendrecv: nccl-tests times them, but they cannot be validated.
  [[nodiscard]] bool has_defined_result() const;
};

/// The pointers that one rank passes.
struct Buffers {
  std::byte* send = nullptr;
  std::byte* receive = nullptr;
};

/// `areas` are two allocations of at least `span()` bytes. In place, both buffers lie in the second.
[[nodiscard]] Buffers buffers_of(const Call& call, int rank, Buffers areas);

/// What a rank's send buffer starts with.
[[nodiscard]] PayloadRange input_of(const Call& call, int rank, std::uint64_t seed);
/// What its receive buffer must hold after the call, as consecutive ranges.
[[nodiscard]] std::vector<PayloadRange> output_of(const Call& call, int rank, std::uint64_t seed);

/// A swap of `distance` shares in the hypercube test, in bytes from the start of the receive buffer.
struct HypercubeRound {
  int peer = 0;
  std::int64_t own = 0;
  std::int64_t theirs = 0;
};

[[nodiscard]] HypercubeRound hypercube_round(const Call& call, int rank, int distance);

}  // namespace ringside
