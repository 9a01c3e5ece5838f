#pragma once

// Infers the collective and the number of ranks of an nccl-tests log that does not state them, from its columns, from
// size / count, and from busbw / algbw.

#include <optional>
#include <span>
#include <vector>

#include "core/collective.hpp"
#include "measure/logs/nccl_row.hpp"

namespace ringside {

/// The collectives whose test prints such rows: by its columns, its count, and its ratio of busbw to algbw.
[[nodiscard]] std::vector<Collective> collectives_fitting(std::span<const NcclRow> rows, const NcclColumns& columns,
                                                          std::optional<int> ranks);

/// The number of ranks, where the counts or the bandwidths leave only one.
[[nodiscard]] std::optional<int> ranks_implied(std::span<const NcclRow> rows, const NcclColumns& columns);

/// The one collective that a name such as "AllReduce-2n.log" mentions.
[[nodiscard]] std::optional<Collective> collective_mentioned(std::string_view name);

}  // namespace ringside
