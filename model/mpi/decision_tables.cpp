#include "model/mpi/decision_tables.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace ringside {
namespace {

struct DecisionRow {
  Collective collective;
  int fewest_ranks;
  std::vector<std::pair<int, Algorithm>> from_bytes;
};

/// The thresholds of coll_tuned_decision_fixed.c in Open MPI 4.1.4, which 5.0 keeps. Its binary and k-nomial trees
/// count as Binomial here, its neighbour exchange as Ring, and its butterfly as HalvingDoubling.
const std::vector<DecisionRow>& open_mpi_table() {
  using enum Algorithm;
  using enum Collective;
  static const std::vector<DecisionRow> rows{
      {all_reduce,
       2,
       {{0, recursive_doubling},
        {4 << 10, ring},
        {8 << 10, recursive_doubling},
        {16 << 10, ring},
        {256 << 10, halving_doubling}}},
      {all_reduce, 4, {{0, recursive_doubling}, {8 << 10, halving_doubling}}},
      {all_reduce, 16, {{0, recursive_doubling}, {4 << 10, halving_doubling}}},
      {all_reduce, 32, {{0, recursive_doubling}, {128, halving_doubling}}},
      {all_reduce, 64, {{0, recursive_doubling}, {256 << 10, halving_doubling}}},
      {all_reduce, 128, {{0, binomial}, {128 << 10, recursive_doubling}, {256 << 10, halving_doubling}}},
      {all_reduce, 256, {{0, binomial}, {4 << 10, halving_doubling}}},
      {all_reduce, 512, {{0, binomial}, {2 << 10, recursive_doubling}, {16 << 10, halving_doubling}}},
      {all_reduce, 4096, {{0, binomial}, {2 << 10, recursive_doubling}, {32 << 10, halving_doubling}}},
      {all_gather, 2, {{0, recursive_doubling}}},
      {all_gather, 32, {{0, recursive_doubling}, {1 << 10, ring}}},
      {all_gather, 64, {{0, recursive_doubling}, {512, ring}}},
      {all_gather, 256, {{0, recursive_doubling}, {1 << 10, ring}}},
      {all_gather, 512, {{0, recursive_doubling}, {2 << 10, ring}}},
      {all_gather, 1024, {{0, recursive_doubling}, {4 << 10, ring}}},
      {reduce_scatter, 2, {{0, ring}, {64 << 10, halving_doubling}, {128 << 10, ring}}},
      {reduce_scatter, 4, {{0, halving_doubling}, {256 << 10, ring}}},
      {reduce_scatter, 32, {{0, halving_doubling}, {512 << 10, ring}}},
      {reduce_scatter, 64, {{0, halving_doubling}}},
      {broadcast, 2, {{0, binomial}}},
      {broadcast, 4, {{0, binomial}, {8 << 10, direct}, {1 << 20, binomial}}},
      {broadcast, 8, {{0, binomial}, {32 << 10, direct}}},
      {broadcast, 16, {{0, binomial}, {1 << 20, halving_doubling}}},
      {broadcast, 32, {{0, binomial}}},
      {broadcast, 128, {{0, binomial}, {16 << 10, direct}, {32 << 10, binomial}}},
      {broadcast, 256, {{0, binomial}}},
      {broadcast, 1024, {{0, binomial}, {512 << 10, halving_doubling}}},
      {broadcast, 2048, {{0, binomial}, {256 << 10, halving_doubling}}},
      {reduce, 2, {{0, binomial}}},
      {reduce, 4, {{0, binomial}, {256 << 10, direct}, {512 << 10, binomial}, {1 << 20, direct}}},
      {reduce, 8, {{0, binomial}}},
      {alltoall, 2, {{0, direct}}},
      {alltoall, 16, {{0, bruck}, {512, direct}}},
      {alltoall, 64, {{0, bruck}, {1 << 10, direct}}},
      {alltoall, 512, {{0, bruck}, {512, direct}}},
      {alltoall, 2048, {{0, bruck}, {1 << 10, direct}}},
      {alltoall, 4096, {{0, bruck}, {2 << 10, direct}}},
      {gather, 2, {{0, binomial}}},
      {gather, 4, {{0, binomial}, {1 << 10, direct}, {8 << 10, binomial}, {32 << 10, direct}}},
      {gather, 8, {{0, binomial}}},
      {gather, 256, {{0, binomial}, {2 << 10, direct}, {8 << 10, binomial}}},
      {gather, 512, {{0, binomial}}},
      {scatter, 2, {{0, direct}}},
      {scatter, 4, {{0, binomial}, {2 << 10, direct}, {4 << 10, binomial}, {8 << 10, direct}}},
      {scatter, 8, {{0, binomial}, {16 << 10, direct}}},
      {scatter, 32, {{0, binomial}, {512, direct}, {8 << 10, binomial}, {16 << 10, direct}}},
      {scatter, 64, {{0, binomial}, {512, direct}}},
  };
  return rows;
}

std::optional<Algorithm> tuned_choice(Collective collective, int ranks, Bytes size) {
  const Bytes counted = splits_by_rank(collective) && collective != Collective::reduce_scatter ? size / ranks : size;
  std::optional<Algorithm> choice;
  for (const DecisionRow& row : open_mpi_table()) {
    if (row.collective != collective || row.fewest_ranks > ranks) continue;
    for (const auto& [first, algorithm] : row.from_bytes) {
      if (counted >= bytes(first)) choice = algorithm;
    }
  }
  return choice;
}

/// HAN pipelines segments of 64 KiB through both levels, which spreads the work much as halving does.
Algorithm han_choice(Collective collective, Bytes size) {
  return collective == Collective::all_gather || size <= kibibytes(64) ? Algorithm::node_aware
                                                                       : Algorithm::node_aware_halving;
}

Algorithm mpich_broadcast(const Job& job, Bytes size) {
  if (job.ranks() < 8 || size < kibibytes(12)) return has_two_levels(job) ? Algorithm::node_aware : Algorithm::binomial;
  const bool composes = std::has_single_bit(static_cast<unsigned>(job.ranks())) && size < kibibytes(512);
  return has_two_levels(job) && composes ? Algorithm::node_aware_halving : Algorithm::halving_doubling;
}

/// The thresholds of maint/tuning/coll/ch4/generic.json and mpir/generic.json in MPICH 4.0.2.
std::optional<Algorithm> mpich_choice(const Job& job, Collective collective, Bytes size) {
  using enum Algorithm;
  const int ranks = job.ranks();
  const Algorithm composed = size <= kibibytes(2) ? node_aware : node_aware_halving;
  switch (collective) {
    case Collective::all_reduce:
      if (has_two_levels(job)) return composed;
      return size <= bytes(8) || size < element_size(job.datatype) * std::bit_floor(static_cast<unsigned>(ranks))
                 ? recursive_doubling
                 : halving_doubling;
    case Collective::reduce:
      if (has_two_levels(job)) return composed;
      return size <= kibibytes(2) ? binomial : halving_doubling;
    case Collective::broadcast: return mpich_broadcast(job, size);
    case Collective::all_gather:
      return size < kibibytes(std::has_single_bit(static_cast<unsigned>(ranks)) ? 512 : 80) ? recursive_doubling : ring;
    case Collective::reduce_scatter: return size < kibibytes(512) ? halving_doubling : ring;
    case Collective::alltoall: return ranks >= 8 && size <= bytes(256) * ranks ? bruck : direct;
    case Collective::gather:
    case Collective::scatter: return binomial;
    default: return std::nullopt;
  }
}

}  // namespace

bool han_takes(const Job& job, MpiLibrary library, Collective collective) {
  return library == MpiLibrary::open_mpi_5 && has_two_levels(job) &&
         implements(Algorithm::node_aware, collective, Backend::mpi);
}

std::optional<Option> library_choice(const Job& job, MpiLibrary library, Collective collective, Bytes size) {
  if (library == MpiLibrary::other) return std::nullopt;
  if (han_takes(job, library, collective)) return Option{han_choice(collective, size)};
  const auto algorithm =
      library == MpiLibrary::mpich ? mpich_choice(job, collective, size) : tuned_choice(collective, job.ranks(), size);
  return algorithm ? std::optional{Option{*algorithm}} : std::nullopt;
}

}  // namespace ringside
