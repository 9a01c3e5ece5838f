#pragma once

// Answers a capacity question: studies the designs, settles the goal and advises one.

#include "capacity/advice.hpp"

namespace ringside {

/// A study with its answer.
struct CapacityPlan {
  Study study;
  Goal goal;
  Advice advice;
  /// The design that is taken apart: the best, or else the most efficient. Empty where none has a forecast.
  std::optional<std::size_t> focus;

  [[nodiscard]] const Design& design(std::size_t index) const { return study.designs[index]; }
  /// Requires that it has one.
  [[nodiscard]] const Forecast& forecast(std::size_t index) const;
  /// Those with a forecast that differ from this design in at most one variation, or in the nodes.
  [[nodiscard]] std::vector<std::size_t> neighbours(std::size_t index, std::size_t variation) const;
  [[nodiscard]] std::vector<std::size_t> sizes_of(std::size_t index) const;
};

/// Without an `aim`, the limits of the goal and the scenario's prices suggest one.
[[nodiscard]] CapacityPlan plan_capacity(StudyRequest request, Goal limits, std::optional<Aim> aim, Warnings& warnings);

}  // namespace ringside
