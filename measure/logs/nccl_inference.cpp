#include "measure/logs/nccl_inference.hpp"

#include <algorithm>
#include <cmath>

#include "measure/observation.hpp"

namespace ringside {
namespace {

using enum Collective;

struct Range {
  double low = 0;
  double high = 0;

  [[nodiscard]] bool holds(double value) const { return value >= low - 1e-9 && value <= high + 1e-9; }
};

/// The row with the most digits in its bandwidths, if any has them.
const NcclRow* clearest(std::span<const NcclRow> rows) {
  const auto clarity = [](const NcclRow& row) {
    return std::pair{row.halves.empty() ? -1 : row.halves.front().algbw.value, row.count};
  };
  const auto best = std::ranges::max_element(rows, {}, clarity);
  return best == rows.end() || best->halves.empty() ? nullptr : &*best;
}

Range ratio(PrintedNumber above, PrintedNumber below) {
  if (below.value <= below.rounding) return {0, HUGE_VAL};
  return {(above.value - above.rounding) / (below.value + below.rounding),
          (above.value + above.rounding) / (below.value - below.rounding)};
}

/// size / (count x element size): the number of ranks if the collective splits its buffer by rank, and else 1.
std::optional<std::int64_t> shares(const NcclRow& row) {
  if (row.count == 0 || !row.datatype) return std::nullopt;
  return whole_bytes(row.size) / row.count / whole_bytes(element_size(*row.datatype));
}

bool columns_fit(Collective collective, const NcclRow& row, const NcclColumns& columns) {
  if (row.rooted != is_rooted(collective)) return false;
  // sendrecv prints an op that it does not use, once every test has the column.
  const bool may_print_op = reduces(collective) || (collective == sendrecv && columns.has_root);
  if (row.reduction ? !may_print_op : reduces(collective)) return false;
  if (columns.has_redop && !columns.has_root && !reduces(collective) && collective != alltoall) return false;
  if (!columns.has_redop && collective == alltoall) return false;
  if (row.halves.size() < 2 || !row.halves[0].wrong) return true;
  const bool lacks_in_place = collective == alltoall || collective == sendrecv;
  return row.halves[1].wrong ? !lacks_in_place || !columns.counts_wrong : lacks_in_place;
}

bool figures_fit(Collective collective, const NcclRow& row, const NcclColumns& columns, int ranks) {
  if (const auto parts = shares(row); parts && *parts != (splits_by_rank(collective) ? ranks : 1)) return false;
  const Range factor = ratio(row.halves.front().busbw, row.halves.front().algbw);
  // Old releases printed busbw in both bandwidth columns for these two.
  const bool old_convention = !columns.counts_wrong && (collective == all_gather || collective == reduce_scatter);
  return factor.holds(bus_factor(collective, ranks)) || (old_convention && factor.holds(1));
}

}  // namespace

std::vector<Collective> collectives_fitting(std::span<const NcclRow> rows, const NcclColumns& columns,
                                            std::optional<int> ranks) {
  const NcclRow* best = clearest(rows);
  std::vector<Collective> fitting;
  for (const Collective collective : benchmark_names.values()) {
    if (best != nullptr) {
      const NcclRow& row = *best;
      if (!columns_fit(collective, row, columns)) continue;
      if (ranks && !figures_fit(collective, row, columns, *ranks)) continue;
      if (!ranks && shares(row) == 1 && splits_by_rank(collective)) continue;
      const bool above_one = ratio(row.halves.front().busbw, row.halves.front().algbw).low > 1;
      if (above_one && collective != all_reduce) continue;
    }
    fitting.push_back(collective);
  }
  return fitting;
}

std::optional<int> ranks_implied(std::span<const NcclRow> rows, const NcclColumns& columns) {
  const NcclRow* best = clearest(rows);
  if (best == nullptr) return std::nullopt;
  const NcclRow& row = *best;
  if (const std::int64_t parts = shares(row).value_or(1); parts > 1 && parts <= most_ranks)
    return static_cast<int>(parts);
  const auto [low, high] = ratio(row.halves.front().busbw, row.halves.front().algbw);
  if (!columns_fit(all_reduce, row, columns) || high >= 2) return std::nullopt;
  // A ratio of 1 is also what sendrecv has on any number of ranks.
  if (low <= 1 && high >= 1 && columns_fit(sendrecv, row, columns)) return std::nullopt;
  // busbw / algbw = 2(n-1)/n.
  const double fewest = std::max(1.0, std::ceil(2 / (2 - low) - 1e-9));
  const double most = std::floor(2 / (2 - high) + 1e-9);
  return fewest == most && most <= most_ranks ? std::optional{static_cast<int>(most)} : std::nullopt;
}

std::optional<Collective> collective_mentioned(std::string_view name) {
  // Longer names first, since they contain the shorter ones.
  constexpr auto spellings = std::to_array<std::pair<std::string_view, Collective>>({{"reducescatter", reduce_scatter},
                                                                                     {"allreduce", all_reduce},
                                                                                     {"allgather", all_gather},
                                                                                     {"alltoall", alltoall},
                                                                                     {"all2all", alltoall},
                                                                                     {"sendrecv", sendrecv},
                                                                                     {"hypercube", hypercube},
                                                                                     {"broadcast", broadcast},
                                                                                     {"bcast", broadcast},
                                                                                     {"scatter", scatter},
                                                                                     {"gather", gather},
                                                                                     {"reduce", reduce}});
  std::string text = normalized_name(name);
  std::optional<Collective> found;
  for (const auto& [spelling, collective] : spellings) {
    for (std::size_t start = text.find(spelling); start != std::string::npos; start = text.find(spelling)) {
      if (found && found != collective) return std::nullopt;
      found = collective;
      text.replace(start, spelling.size(), " ");
    }
  }
  return found;
}

}  // namespace ringside
