#pragma once

// Applies a calibration to a scenario, and warns where it was made under other conditions.

#include "model/job_model.hpp"

namespace ringside {

[[nodiscard]] Hardware hardware_of(const Cluster& cluster);
/// "nic_rate was 200 Gb/s and is 400 Gb/s", for each key that both have.
[[nodiscard]] std::vector<std::string> hardware_changes(const Hardware& before, const Hardware& now);

[[nodiscard]] JobKey key_of(const JobModel& model, Collective collective);

/// The defaults, under a calibration's values, under a scenario's [parameters] table.
[[nodiscard]] Parameters parameters_under(const Calibration& calibration, std::span<const ParameterValue> own);

/// The scenario's parameters for a job at some `novelty`. Parameters that act alike trade off in a fit, and would then
/// move jobs unlike the measured ones. So each keeps the share move^2 / (move^2 + novelty x standard error^2) of its
/// move.
[[nodiscard]] Parameters carried_over(const Scenario& scenario, const Calibration& calibration, double novelty);

/// Gives a scenario the calibration's parameters and evidence, but not its software.
void apply_calibration(Scenario& scenario, Calibration calibration, Warnings& warnings);

inline constexpr const char* gdr_level_variable = "NCCL_NET_GDR_LEVEL";

/// The NCCL release and assumptions of a calibration, as far as they go with this job on this hardware.
[[nodiscard]] AssumedSoftware software_for(const ScenarioDescription& asked, const Calibration& calibration);
/// The job's MPI library. One that a calibration only assumed holds for the collectives that it saw.
[[nodiscard]] MpiLibrary library_for(const Scenario& scenario, Collective collective);
/// Applies those assumptions to a job, except where it states its own.
void adopt_software(const AssumedSoftware& software, const Place& place, JobDescription& job, Warnings& warnings);

/// With the software and the parameters of the calibration, if there is one. Warns where that was made on other
/// hardware, with other settings, or on a sick cluster.
[[nodiscard]] Scenario make_scenario(ScenarioDescription asked, const std::optional<Calibration>& calibration,
                                     Warnings& warnings);

}  // namespace ringside
