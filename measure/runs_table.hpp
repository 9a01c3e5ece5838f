#pragma once

// Turns runs into the result tables from which their text, CSV and JSON are printed.

#include <span>

#include "core/document.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// The JSON's `runs[]`, with the points inside each run. `read_data` reads it back without loss.
[[nodiscard]] Table runs_table(std::span<const Observation> runs);

/// A row for each point, as the CSV that `read_data` takes. A run without points has one row.
[[nodiscard]] Table measurements_table(std::span<const Observation> runs);

/// One run's points, with their bandwidths where the collective and the ranks are known.
[[nodiscard]] Table points_table(const Observation& run);

[[nodiscard]] Table overheads_table(const Observation& run);

/// The JSON file of some runs.
[[nodiscard]] Document runs_document(std::span<const Observation> runs);

/// Without a collective and ranks, the size over the time.
[[nodiscard]] Bandwidth bus_bandwidth(const Observation& run, Bytes size, Seconds time);

/// "all_reduce, 16 ranks on 2 nodes", as far as that is known.
[[nodiscard]] std::string job_name(const Observation& run);

/// "file:line", or the name that the source gives the run.
[[nodiscard]] std::string run_name(const Observation& run);

}  // namespace ringside
