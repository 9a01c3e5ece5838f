#pragma once

// Charts of bus bandwidth and time against message size, which several HTML reports share.

#include "diagnose/expectation.hpp"
#include "render/page.hpp"

namespace ringside {

/// Beyond so many jobs, a page draws only the first.
inline constexpr std::size_t most_galleries = 12;

[[nodiscard]] inline Axis size_axis() { return {"Message size (bytes)", Axis::Scale::bytes}; }
[[nodiscard]] inline Axis busbw_axis() { return {"Bus bandwidth (GB/s)", Axis::Scale::logarithmic}; }
[[nodiscard]] inline Axis time_axis() { return {"Time of one call (µs)", Axis::Scale::logarithmic}; }

/// A horizontal line across what a plot already has.
void add_level(Plot& plot, double level, std::string name);

/// Busbw and time against size: the predicted band, with the changes of algorithm.
[[nodiscard]] Gallery sweep_gallery(std::string title, const Job& job, Collective collective,
                                    std::span<const Prediction> predictions);

/// The same for launches of one job, with their points over the band, and the residuals.
[[nodiscard]] Gallery sweep_gallery(std::string title, std::span<const RunCurve> curves, Expectations& expectations);

/// Tells the reader of a page that has drawn only some of so many jobs.
void note_jobs_not_drawn(std::size_t jobs, Page& page);

}  // namespace ringside
