#pragma once

// Experimental design: which further benchmark would narrow the fitted parameters most.

#include <optional>

#include "calibrate/estimation.hpp"
#include "calibrate/series.hpp"

namespace ringside {

/// The job that would teach the model most.
struct NextMeasurement {
  Collective collective = Collective::all_reduce;
  int nodes = 1;
  int ranks = 1;
  std::string command;
  std::vector<std::string> sharpens;  ///< parameters, the most narrowed first
};

/// Full sweeps of a few collectives on one node, on two, and on more than were measured. They have no times.
[[nodiscard]] std::vector<std::unique_ptr<JobMeasurements>> candidate_jobs_for(const Scenario& scenario,
                                                                               const AssumedSoftware& assumed,
                                                                               const Measurements& measured);

[[nodiscard]] std::optional<NextMeasurement> most_informative_job(
    std::span<const std::unique_ptr<JobMeasurements>> jobs, std::span<const InformationGain> gains);

}  // namespace ringside
