#pragma once

// The collectives of nccl-tests, with its conventions for size, count, algbw and busbw, and those of expert layers.

#include <cstdint>

#include "core/names.hpp"
#include "core/units.hpp"

namespace ringside {

enum class Collective : std::uint8_t {
  all_reduce,
  all_gather,
  reduce_scatter,
  broadcast,
  reduce,
  alltoall,
  scatter,
  gather,
  sendrecv,
  hypercube,
  dispatch,  ///< of tokens to their experts
  combine,   ///< of the experts' outputs, back at the tokens' ranks
};

inline constexpr Names<Collective, 12> collective_names{
    "collective",
    {"all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce", "alltoall", "scatter", "gather", "sendrecv",
     "hypercube", "dispatch", "combine"}};
/// Those that nccl-tests has, and that can so be measured.
inline constexpr auto benchmark_names = collective_names.up_to<Collective::hypercube>();

/// One of the benchmarks. Also takes the name of the program, such as "all_reduce_perf".
[[nodiscard]] Collective parse_collective(std::string_view word, const Place& place);

[[nodiscard]] constexpr bool moves_tokens(Collective collective) { return collective >= Collective::dispatch; }
[[nodiscard]] bool reduces(Collective collective);
[[nodiscard]] bool is_rooted(Collective collective);
/// Whether the size is made of one equal share for each rank.
[[nodiscard]] bool splits_by_rank(Collective collective);
/// Whether NCCL runs it as sends and receives, outside its choice of algorithm.
[[nodiscard]] bool is_point_to_point(Collective collective);

/// The `size` column for a requested size: whole elements, and shares that are multiples of 16 bytes.
[[nodiscard]] Bytes rounded_size(Collective collective, Bytes requested, Bytes element, int ranks);
/// The `count` column.
[[nodiscard]] std::int64_t element_count(Collective collective, Bytes size, Bytes element, int ranks);

[[nodiscard]] Bandwidth algorithm_bandwidth(Collective collective, Bytes size, Seconds time, int ranks);
/// busbw / algbw. A convention that ignores the algorithm, so busbw need not be the rate of any wire.
[[nodiscard]] double bus_factor(Collective collective, int ranks);
[[nodiscard]] Bandwidth bus_bandwidth(Collective collective, Bytes size, Seconds time, int ranks);

}  // namespace ringside
