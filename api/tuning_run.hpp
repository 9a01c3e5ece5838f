#pragma once

// Runs the race of `tune --measure`.

#include "api/commands.hpp"

namespace ringside {

/// Launches the default and each proposal once, and then the close calls beside the default, until none is left or the
/// budget is spent. Adds the runs and the summary to the outcome.
void run_race(const api::TuneRequest& request, std::span<const Proposals> proposals, const Variables& intended,
              Context& context, TuneOutcome& outcome);

}  // namespace ringside
