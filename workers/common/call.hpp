#pragma once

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
  /// NCCL has no in-place exchange, though nccl-tests times one.
  [[nodiscard]] bool has_defined_result() const;
};

/// The pointers that one rank passes.
struct Buffers {
  std::byte* send = nullptr;
  std::byte* receive = nullptr;
};

/// Given two areas of the call's span. In place, both buffers lie in the second.
[[nodiscard]] Buffers buffers_of(const Call& call, int rank, Buffers areas);

/// What a rank's send buffer starts with.
[[nodiscard]] Stretch input_of(const Call& call, int rank, std::uint64_t seed);
/// What its receive buffer must then hold, one stretch after the other.
[[nodiscard]] std::vector<Stretch> output_of(const Call& call, int rank, std::uint64_t seed);

/// A swap of `distance` shares in the hypercube test, in bytes from the start of the receive buffer.
struct HypercubeRound {
  int peer = 0;
  std::int64_t own = 0;
  std::int64_t theirs = 0;
};

[[nodiscard]] HypercubeRound hypercube_round(const Call& call, int rank, int distance);

}  // namespace ringside
