#pragma once

#include "capacity/advice.hpp"
#include "core/document.hpp"
#include "report/page.hpp"

namespace ringside {

/// A study with its answer.
struct CapacityPlan {
  Study study;
  Goal goal;
  Advice advice;
  /// The design that is taken apart: the best, or else the most efficient. Empty where none has a forecast.
  std::optional<std::size_t> focus;

  [[nodiscard]] const Design& design(std::size_t index) const { return study.designs[index]; }
  /// What counts as 100%.
  [[nodiscard]] std::string_view full_efficiency() const {
    return study.anchors.empty() ? "its speed without any waiting" : "its speed in the measured step";
  }
  /// Requires that it has one.
  [[nodiscard]] const Forecast& forecast(std::size_t index) const;
  /// Those with a forecast that differ from this design in at most one variation, or in the nodes.
  [[nodiscard]] std::vector<std::size_t> neighbours(std::size_t index, std::size_t variation) const;
  [[nodiscard]] std::vector<std::size_t> sizes_of(std::size_t index) const;
};

/// "data-parallel traffic", for a kind of traffic or another of StepTime's bottlenecks.
[[nodiscard]] std::string_view loss_name(std::string_view bottleneck);

/// The conclusion and its statements, in plain words.
[[nodiscard]] Page plan_words(const CapacityPlan& plan);
[[nodiscard]] std::vector<Gallery> plan_galleries(const CapacityPlan& plan);
[[nodiscard]] std::vector<Table> plan_tables(const CapacityPlan& plan);

}  // namespace ringside
