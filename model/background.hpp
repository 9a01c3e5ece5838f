#pragma once

// Background traffic: a scenario's other jobs, each of which repeats one call without a pause.

#include <memory>

#include "model/job_model.hpp"

namespace ringside {

/// One call of a job, with its algorithm chosen.
struct JobCall {
  const JobModel* model = nullptr;
  const CompiledSchedule* schedule = nullptr;
  Protocol protocol = Protocol::simple;
  Bytes size;
  int trial = 0;  ///< of the hashing's seeds
};

class Background {
 public:
  Background(const Scenario& scenario, Warnings& warnings);

  [[nodiscard]] std::span<const JobCall> calls() const { return calls_; }
  /// What they put on each link when each runs alone; empty if there are none.
  [[nodiscard]] std::span<const OtherTraffic> traffic() const { return traffic_; }

 private:
  void add(const Scenario& job, const Parameters& parameters, Warnings& warnings);

  std::vector<std::unique_ptr<const JobModel>> models_;
  std::vector<std::unique_ptr<const CompiledSchedule>> schedules_;
  std::vector<JobCall> calls_;
  std::vector<OtherTraffic> traffic_;
};

}  // namespace ringside
