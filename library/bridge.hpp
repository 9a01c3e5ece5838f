#pragma once

// Turns the types of the model into those of the public header.

#include <ringside/ringside.hpp>

#include "api/commands.hpp"
#include "core/interruption.hpp"
#include "render/format.hpp"

namespace ringside {

/// Gives exceptions their public types.
template <class Action>
auto publicly(Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw api::Error{error.what()};
  } catch (const Interrupted&) {
    throw api::Stopped{};
  }
}

[[nodiscard]] api::Prediction public_prediction(const Scenario& scenario, Collective collective,
                                                const Prediction& prediction);
[[nodiscard]] std::optional<api::Verdict> public_verdict(PartVerdict verdict);
[[nodiscard]] api::Judgement public_judgement(std::span<const Finding> findings, const Warnings& warnings = {});
[[nodiscard]] std::vector<api::Run> public_runs(std::span<const Observation> runs);

}  // namespace ringside
