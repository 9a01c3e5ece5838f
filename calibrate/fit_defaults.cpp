// The numerical half of scripts/fit_defaults.py, which prepares the input and writes up the result.
//
// Standard input: {"leave_one_out": bool, "systems": [[{"scenario", "times_us", "weights"}, ...], ...]}, where each
// scenario has one collective and a list of sizes. Standard output: the fitted parameters, and a record for each point.

#include <fmt/core.h>

#include <deque>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>

#include "calibrate/fit.hpp"
#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "model/predictor.hpp"

namespace ringside {
namespace {

using Json = nlohmann::json;

/// One job of one system, compiled.
struct Run {
  Run(std::size_t system_index, const Json& job)
      : system{system_index},
        scenario{read_scenario(parse_toml(job.at("scenario").get<std::string>(), "job"), warnings)},
        model{scenario},
        predictor{model, scenario.job.collectives.front(), warnings} {
    for (const Bytes size : scenario.job.sweep.sizes) {
      const Option option = predictor.choose(size, scenario.parameters);
      const auto predict = [this, size, option,
                            &schedule = predictor.compiled(option.algorithm)](const Parameters& parameters) {
        return evaluate(schedule, option.protocol, size, model.conditions(), parameters).total();
      };
      curve.push_back({predict, microseconds(job.at("times_us").at(curve.size())), job.at("weights").at(curve.size())});
    }
  }

  std::size_t system;
  Warnings warnings;
  Scenario scenario;
  JobModel model;
  Predictor predictor;
  Curve curve;
};

Parameters fit_without(const std::deque<Run>& runs, std::optional<std::size_t> left_out) {
  std::vector<Curve> curves;
  for (const Run& run : runs) {
    if (run.system != left_out) curves.push_back(run.curve);
  }
  return fit_parameters(default_parameters(), curves);
}

void describe_points(Run& run, const Parameters& fitted, const Parameters& left_out, Json& points) {
  for (const Bytes size : run.scenario.job.sweep.sizes) {
    const Prediction prediction = run.predictor.predict(size, fitted);
    const IntervalSides powers = interval_powers(run.model, {run.predictor.is_near_crossover(size, fitted)}, fitted);
    points.push_back(
        {{"fitted_us", in_microseconds(prediction.time())},
         {"left_out_us", in_microseconds(run.predictor.predict(size, left_out).time())},
         {"interval", run.scenario.job.backend == Backend::mpi
                          ? "mpi.interval"
                          : fmt::format("interval.{}.{}", reach_names[run.model.reach()],
                                        regime_names[regime_of(prediction.timing)])},
         {"faster_power", powers.faster},
         {"slower_power", powers.slower},
         {"how", fmt::format("{}/{} x{} {}", algorithm_names[prediction.algorithm.value_or(Algorithm::ring)],
                             protocol_names[prediction.timing.protocol], prediction.timing.channels,
                             bottleneck_names[prediction.timing.bottleneck])}});
  }
}

Json fit_defaults(const Json& input) {
  const Json& systems = input.at("systems");
  std::deque<Run> runs;
  for (std::size_t system = 0; system < systems.size(); ++system) {
    for (const Json& job : systems[system]) runs.emplace_back(system, job);
  }
  const Parameters fitted = fit_without(runs, std::nullopt);
  std::vector<std::shared_future<Parameters>> left_out;
  for (std::size_t system = 0; input.at("leave_one_out") && system < systems.size(); ++system) {
    left_out.emplace_back(std::async(std::launch::async, fit_without, std::cref(runs), system));
  }

  Json output{{"parameters", Json::array()}, {"points", Json::array()}};
  for (std::size_t index = 0; index < fitted.registry().size(); ++index) {
    const ParameterSpec& spec = fitted.registry()[index];
    if (spec.spread > 0)
      output["parameters"].push_back({{"name", spec.name}, {"value", fitted.at(index)}, {"prior", spec.prior}});
  }
  for (Run& run : runs)
    describe_points(run, fitted, left_out.empty() ? fitted : left_out[run.system].get(), output["points"]);
  return output;
}

}  // namespace
}  // namespace ringside

int main() {
  try {
    std::cout << ringside::fit_defaults(nlohmann::json::parse(std::cin)) << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
