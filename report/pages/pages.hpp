#pragma once

// What each command shows in HTML. The `draw_` functions add charts to the page of a verdict or a calibration.

#include "diagnose/accept.hpp"
#include "diagnose/check.hpp"
#include "diagnose/locate.hpp"
#include "diagnose/trend.hpp"
#include "model/sweep.hpp"
#include "render/page.hpp"

namespace ringside {

[[nodiscard]] Page prediction_page(const JobModel& model, std::span<const CollectiveSweep> sweeps);

void draw_check(const CheckResult& checked, Expectations& expectations, Page& page);
/// Draws the physical model: a correction would repeat the measurements, and so hide the residuals.
void draw_calibration(const Scenario& scenario, Calibration calibration, std::span<const Observation> runs, Page& page);

void draw_comparison(const Comparison& comparison, Page& page);
void draw_trend(const Trend& trend, Page& page);

void draw_fleet(std::span<const Observation> runs, const Location& location, Page& page);
void draw_fleet(const Acceptance& acceptance, Page& page);

}  // namespace ringside
