#include "core/collective.hpp"

namespace ringside {

using enum Collective;

Collective parse_collective(std::string_view word, const Place& place) {
  constexpr std::string_view program_suffix = "_perf";
  if (word.ends_with(program_suffix)) word.remove_suffix(program_suffix.size());
  if (const auto named = collective_names.find(word); named && moves_tokens(*named))
    throw InputError{place, std::string{word} + " can be predicted from a [job.experts] table, but not used here"};
  return benchmark_names.parse(word, place);
}

bool reduces(Collective collective) {
  return collective == all_reduce || collective == reduce_scatter || collective == reduce;
}

bool is_rooted(Collective collective) {
  return collective == broadcast || collective == reduce || collective == scatter || collective == gather;
}

bool splits_by_rank(Collective collective) {
  return collective != all_reduce && collective != broadcast && collective != reduce && collective != sendrecv;
}

bool is_point_to_point(Collective collective) { return collective >= alltoall; }

Bytes rounded_size(Collective collective, Bytes requested, Bytes element, int ranks) {
  /// nccl-tests rounds each rank's share down to a multiple of this many bytes.
  constexpr std::int64_t share_alignment = 16;
  const std::int64_t unit = splits_by_rank(collective) ? share_alignment * ranks : whole_bytes(element);
  return bytes(whole_bytes(requested) / unit * unit);
}

std::int64_t element_count(Collective collective, Bytes size, Bytes element, int ranks) {
  return whole_bytes(size) / whole_bytes(element) / (splits_by_rank(collective) ? ranks : 1);
}

Bandwidth algorithm_bandwidth(Collective collective, Bytes size, Seconds time, int ranks) {
  return size / time * (collective == hypercube ? (ranks - 1.0) / ranks : 1.0);
}

double bus_factor(Collective collective, int ranks) {
  const double others = (ranks - 1.0) / ranks;
  if (collective == all_reduce) return 2 * others;
  return splits_by_rank(collective) && collective != hypercube ? others : 1;
}

Bandwidth bus_bandwidth(Collective collective, Bytes size, Seconds time, int ranks) {
  return algorithm_bandwidth(collective, size, time, ranks) * bus_factor(collective, ranks);
}

}  // namespace ringside
