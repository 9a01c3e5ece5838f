#pragma once

#include <ringside/ringside.hpp>

#include "diagnose/expectation.hpp"

namespace ringside {

/// Gives bad input the public type of exception.
template <class Action>
auto publicly(Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw api::Error{error.what()};
  }
}

/// The scenario is without the calibration.
[[nodiscard]] api::Judgement check_paths(const Scenario& scenario, const std::optional<Calibration>& calibration,
                                         const api::Paths& paths);

}  // namespace ringside
