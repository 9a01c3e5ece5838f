#pragma once

#include "model/analytic/engine.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// A scenario's job placed on its cluster: the routes, and what NCCL would find there. The scenario must outlive it.
class JobModel {
 public:
  /// Throws an InputError where the ranks cannot reach each other.
  explicit JobModel(const Scenario& scenario);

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

 private:
  [[nodiscard]] NcclGraphs place_groups();

  const Scenario& scenario_;
  std::vector<Group> groups_;
  NcclGraphs graphs_;
  Conditions conditions_;
};

}  // namespace ringside
