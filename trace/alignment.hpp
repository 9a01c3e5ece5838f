#pragma once

// Lines up two ranks' calls on one group, where the traces do not number them. Their recordings may begin at different
// calls, and their clocks may differ and drift.

#include <span>

#include "trace/traced_job.hpp"

namespace ringside {

using CallSeries = std::span<TracedCall* const>;

struct Alignment {
  std::optional<std::ptrdiff_t> shift;  ///< call i is the reference's i + shift; empty if no shift fits
  bool agrees_in_names = false;         ///< at some shift, whatever the times say
};

/// Whether they can be the same call, by collective and size.
[[nodiscard]] bool agree(const TracedCall& first, const TracedCall& second);

/// Whether each call can have run with the one at its place in `reference`, by one offset between their clocks.
[[nodiscard]] bool ran_together(CallSeries calls, CallSeries reference);

/// Requires a call, and a reference with at least as many.
[[nodiscard]] Alignment align(CallSeries calls, CallSeries reference, bool has_clocks);

}  // namespace ringside
