#pragma once

// The model of one job: its routes, the rings and trees that NCCL would find, and a predictor for each collective.

#include <mutex>

#include "model/analytic/engine.hpp"
#include "model/scenario.hpp"

namespace ringside {

class Predictor;

/// It owns its scenario and its predictors, and threads may share it.
class JobModel {
 public:
  /// Throws an InputError where the ranks cannot reach each other.
  explicit JobModel(Scenario scenario);
  JobModel(const JobModel&) = delete;
  JobModel& operator=(const JobModel&) = delete;
  ~JobModel();

  /// Made when it is first asked for, which is when it warns.
  [[nodiscard]] Predictor& predictor(Collective collective, Warnings& warnings) const;

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  [[nodiscard]] std::span<const Group> groups() const { return groups_; }
  /// Those of the first group, which decides the algorithm and the channels of all.
  [[nodiscard]] const Router& router() const { return groups_.front().router; }
  [[nodiscard]] const NcclGraphs& graphs() const { return graphs_; }
  [[nodiscard]] const Conditions& conditions() const { return conditions_; }
  [[nodiscard]] Reach reach() const;
  /// The NICs that the first island's ranks use. Requires a network.
  [[nodiscard]] int nics_per_island() const;
  /// The seeds to try: more than one only where hashing routes the job's traffic.
  [[nodiscard]] int trials() const;
  /// The same job on the other PCIe layouts that its hosts may have, where the scenario does not say and it matters.
  [[nodiscard]] std::span<const std::unique_ptr<JobModel>> on_other_layouts() const;

 private:
  [[nodiscard]] NcclGraphs place_groups();

  Scenario scenario_;
  std::vector<Group> groups_;
  NcclGraphs graphs_;
  Conditions conditions_;
  mutable std::once_flag layouts_made_;
  mutable std::vector<std::unique_ptr<JobModel>> other_layouts_;
  mutable std::mutex mutex_;
  mutable EnumArray<Collective, std::unique_ptr<Predictor>, collective_names.words.size()> predictors_;
};

}  // namespace ringside
