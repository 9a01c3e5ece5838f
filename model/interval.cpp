#include "model/interval.hpp"

#include <algorithm>
#include <cmath>

namespace ringside {

Regime regime_of(const Timing& timing) {
  // Shares of the time spent moving bytes. A judgement: beyond them, one term is over five times the other.
  constexpr double mostly_latency = 0.15;
  constexpr double mostly_bandwidth = 0.85;
  const double moving = (timing.transfer + timing.reduction) / timing.total();
  if (moving < mostly_latency) return Regime::latency;
  return moving < mostly_bandwidth ? Regime::mixed : Regime::bandwidth;
}

IntervalSides interval_powers(const JobModel& model, IntervalWidening widening, const Parameters& parameters) {
  const Catalog& ids = catalog();
  const double unmeasured = widening.backed ? 1 : parameters[ids.unmeasured_widening];
  IntervalSides powers{unmeasured, unmeasured};
  if (widening.near_switch) {
    powers.faster *= parameters[ids.near_switch_widening.faster];
    powers.slower *= parameters[ids.near_switch_widening.slower];
  }
  if (model.reach() == Reach::network) {
    powers.slower *= 1 + parameters[ids.scale_widening] * std::max(0.0, model.conditions().doublings_of_hosts - 1);
  }
  return powers;
}

IntervalSides interval_factors(const JobModel& model, const Timing& timing, IntervalWidening widening,
                               const std::optional<LocalCalibration>& local, const Parameters& parameters) {
  const Catalog& ids = catalog();
  const IntervalParameters& bin = ids.interval[model.reach()][regime_of(timing)];
  const IntervalSides powers = interval_powers(model, widening, parameters);
  const Conditions& conditions = model.conditions();
  const double mpi_power = conditions.device_buffers ? parameters[ids.unmeasured_widening] : 1;
  const auto factor = [&](Ratio side, double power) {
    const double blind = conditions.backend == Backend::mpi ? mpi_power * std::log(parameters[ids.mpi.interval])
                                                            : power * std::log(parameters[side]);
    if (!local) return std::exp(blind);
    const double seen =
        std::hypot(parameters[ids.evidence.floor], parameters[ids.evidence.error_multiple] * local->error);
    return std::exp(std::hypot(seen, blind * std::sqrt(local->novelty)));
  };
  return {factor(bin.faster, powers.faster), factor(bin.slower, powers.slower)};
}

}  // namespace ringside
