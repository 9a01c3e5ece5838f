#include <fmt/core.h>

#include <bit>
#include <mutex>

#include "api/bridge.hpp"
#include "cli/overrides.hpp"
#include "cli/prediction_table.hpp"
#include "core/toml.hpp"
#include "core/version.hpp"
#include "model/calibration/file.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

Setting under(Setting root, const api::ScenarioOptions& options) {
  Arguments arguments{.gpus_file = options.gpus};
  for (const std::string& text : options.overrides) arguments.overrides.push_back(override_of(text, text));
  return overridden(std::move(root), arguments);
}

}  // namespace

std::string_view api::version() { return ringside_version; }

struct api::Scenario::State {
  State(Setting root, const ScenarioOptions& options)
      : calibration{options.calibration.empty() ? std::nullopt : std::optional{read_calibration(options.calibration)}},
        described{read_scenario(under(std::move(root), options), warnings)},
        calibrated{calibration ? read_calibrated_scenario(described.source, *calibration, warnings, &described)
                               : described},
        model{calibrated} {}

  Predictor& predictor_of(Collective collective) {
    const std::scoped_lock lock{mutex};
    return predictors.try_emplace(collective, model, collective, warnings).first->second;
  }

  Prediction predict(Collective collective, Bytes size) {
    const Job& job = calibrated.job;
    const ringside::Prediction found = predictor_of(collective).predict(size, calibrated.parameters);
    return {.collective = std::string{collective_names[collective]},
            .size_bytes = whole_bytes(size),
            .time = Duration{found.time().value()},
            .low = Duration{found.low.value()},
            .high = Duration{found.high.value()},
            .algbw_bytes_per_second = algorithm_bandwidth(collective, size, found.time(), job.ranks()).value(),
            .busbw_bytes_per_second = bus_bandwidth(collective, size, found.time(), job.ranks()).value(),
            .algorithm = algorithm_of(found),
            .protocol = protocol_of(found, job),
            .bottleneck = bottleneck_of(found, calibrated.topology)};
  }

  std::mutex mutex;  ///< for the warnings and the map; a Predictor guards itself
  Warnings warnings;
  std::optional<Calibration> calibration;
  ringside::Scenario described;
  ringside::Scenario calibrated;
  JobModel model;
  std::map<Collective, Predictor> predictors;
};

api::Scenario::Scenario(std::shared_ptr<State> state) : state_{std::move(state)} {}

api::Scenario api::Scenario::load(const std::filesystem::path& file, const ScenarioOptions& options) {
  return publicly([&] { return Scenario{std::make_shared<State>(read_toml(file), options)}; });
}

api::Scenario api::Scenario::parse(std::string_view toml, const ScenarioOptions& options) {
  return publicly([&] { return Scenario{std::make_shared<State>(parse_toml(toml, "scenario"), options)}; });
}

int api::Scenario::nodes() const { return state_->calibrated.job.nodes; }

int api::Scenario::ranks() const { return state_->calibrated.job.ranks(); }

api::Prediction api::Scenario::predict(std::string_view collective, std::int64_t size_bytes) const {
  return publicly([&] {
    const Collective named = parse_collective(collective, {});
    if (size_bytes < 0 || bytes(size_bytes) > largest_size) {
      throw Error{
          fmt::format("the size {} is out of range; give one from 0 to {}", size_bytes, format_size(largest_size))};
    }
    if (named == Collective::hypercube && !std::has_single_bit(static_cast<unsigned>(ranks())))
      throw Error{fmt::format("hypercube needs a power of two of ranks, and the job has {}; use all_gather", ranks())};
    return state_->predict(named, bytes(size_bytes));
  });
}

std::vector<api::Prediction> api::Scenario::sweep() const {
  return publicly([&] {
    const Job& job = state_->calibrated.job;
    std::vector<Prediction> predictions;
    for (const Collective collective : job.collectives) {
      for (const Bytes size : job.sizes(collective)) predictions.push_back(state_->predict(collective, size));
    }
    return predictions;
  });
}

api::Judgement api::Scenario::check(const Paths& data) const {
  return publicly([&] { return check_paths(state_->described, state_->calibration, data); });
}

std::vector<std::string> api::Scenario::warnings() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->warnings.messages();
}

}  // namespace ringside
