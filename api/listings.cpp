// The commands `presets` and `parameters`.

#include "api/commands.hpp"
#include "config/gpu_presets.hpp"
#include "config/parameters.hpp"
#include "model/calibration/use.hpp"

namespace ringside {

GpuCatalog execute(const api::PresetsRequest& request, Context& /*context*/) {
  return *read_gpus(load_settings(request));
}

ParametersOutcome execute(const api::ParametersRequest& request, Context& /*context*/) {
  const Calibration calibration = load_calibration(request.calibration).value_or(Calibration{});
  return {parameters_under(calibration, {}), parameters_under(calibration, read_parameters(load_settings(request)))};
}

}  // namespace ringside
