#include "tests/support/synthetic.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "model/calibration/use.hpp"

namespace ringside {

std::vector<Observation> simulate(const std::string& scenario, const std::vector<int>& nodes, Disturbance disturbance) {
  std::mt19937 random{disturbance.seed};
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  Warnings warnings;
  std::vector<Observation> runs;
  for (const int count : nodes) {
    Setting root = parse_toml(scenario, "truth");
    root.assign("job.nodes", text_setting(std::to_string(count), {}));
    const Scenario truth = read_scenario(root, warnings);
    const JobModel model{truth};
    for (const Collective collective : truth.job.collectives) {
      Observation& run = runs.emplace_back(Observation{
          .backend = truth.job.backend, .collective = collective, .nodes = count, .ranks = truth.job.ranks()});
      Predictor predictor{model, collective, warnings};
      for (const Bytes size : truth.job.sizes(collective)) {
        const double noise = std::exp(disturbance.noise * normal(random));
        const double spike = uniform(random) < disturbance.outliers ? 1.5 + 3.5 * uniform(random) : 1;
        run.points.push_back({size, predictor.predict(size, truth.parameters).time() * noise * spike});
      }
    }
  }
  return runs;
}

CalibrationResult calibrate_on(const std::string& scenario, std::span<const Observation> runs,
                               CalibrationOptions options) {
  Warnings warnings;
  return calibrate(read_scenario(parse_toml(scenario, "cluster.toml"), warnings), runs, options, warnings);
}

const ParameterEstimate& estimate_named(const Calibration& calibration, std::string_view name) {
  const auto match =
      std::ranges::find(calibration.estimates, default_parameters().find(name), &ParameterEstimate::index);
  if (match == calibration.estimates.end()) throw std::invalid_argument{std::string{name}};
  return *match;
}

Prediction predict_with(const Calibration& calibration, const std::string& scenario, Bytes size) {
  Warnings warnings;
  const Scenario calibrated =
      make_scenario(describe_scenario(parse_toml(scenario, "job.toml"), warnings), calibration, warnings);
  const JobModel model{calibrated};
  Predictor predictor{model, calibrated.job.collectives.front(), warnings};
  return predictor.predict(size, predictor.parameters());
}

}  // namespace ringside
