#pragma once

#include "model/job_model.hpp"

namespace ringside {

[[nodiscard]] Hardware hardware_of(const Cluster& cluster);
/// "nic_rate was 200 Gb/s and is 400 Gb/s", for each key that both have.
[[nodiscard]] std::vector<std::string> hardware_changes(const Hardware& before, const Hardware& now);

[[nodiscard]] JobKey key_of(const JobModel& model, Collective collective);

/// The defaults, under a calibration's values, under a scenario's [parameters] table.
[[nodiscard]] Parameters read_parameters(const Setting& root, const Calibration& calibration);

/// Gives a scenario the calibration's parameters and evidence, but not its software.
void apply_calibration(Scenario& scenario, Calibration calibration, Warnings& warnings);

/// As read_scenario, with the calibration's parameters. A job that is silent on them takes the
/// calibration's NCCL release and assumptions. Warns where the calibration was made on other hardware, with other
/// settings, or on a sick cluster.
[[nodiscard]] Scenario read_calibrated_scenario(Setting root, Calibration calibration, Warnings& warnings,
                                                const Scenario* built = nullptr);

}  // namespace ringside
