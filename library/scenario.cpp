// The public Scenario, and the functions beside it in <ringside/model.hpp>.

#include <fmt/core.h>

#include <bit>
#include <mutex>

#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "core/version.hpp"
#include "library/bridge.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

ScenarioDescription describe_under(Setting root, const api::ScenarioOptions& options, Warnings& warnings) {
  std::vector<KeyOverride> overrides;
  overrides.reserve(options.overrides.size());
  for (const std::string& text : options.overrides) overrides.push_back(parse_override(text, {text}));
  return describe_scenario(overridden(std::move(root), options.gpus, overrides), warnings);
}

api::DataInput input_of(const api::Paths& paths) {
  if (paths.empty()) throw InputError{{}, "name the measurements: a file or a folder"};
  return {{paths.begin(), paths.end()}};
}

}  // namespace

std::string_view api::version() { return ringside_version; }

struct api::Scenario::State {
  State(Setting root, const ScenarioOptions& options)
      : calibration{load_calibration(options.calibration)},
        described{make_scenario(describe_under(std::move(root), options, warnings), warnings)},
        model{make_scenario(described.asked, calibration, warnings)} {}

  Prediction predict(Collective collective, Bytes size) {
    std::unique_lock lock{mutex};
    Predictor& predictor = model.predictor(collective, warnings);
    lock.unlock();
    return public_prediction(model.scenario(), collective, predictor.predict(size, predictor.parameters()));
  }

  std::mutex mutex;  ///< for the warnings
  Warnings warnings;
  std::optional<Calibration> calibration;
  ringside::Scenario described;  ///< without the calibration
  JobModel model;
};

api::Scenario::Scenario(std::shared_ptr<State> state) : state_{std::move(state)} {}

api::Scenario api::Scenario::load(const std::filesystem::path& file, const ScenarioOptions& options) {
  return publicly([&] { return Scenario{std::make_shared<State>(read_toml(file), options)}; });
}

api::Scenario api::Scenario::parse(std::string_view toml, const ScenarioOptions& options) {
  return publicly([&] { return Scenario{std::make_shared<State>(parse_toml(toml, "scenario"), options)}; });
}

int api::Scenario::nodes() const { return state_->described.job.nodes; }

int api::Scenario::ranks() const { return state_->described.job.ranks(); }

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
    const Job& job = state_->described.job;
    std::vector<Prediction> predictions;
    for (const Collective collective : job.collectives) {
      for (const Bytes size : job.sizes(collective)) predictions.push_back(state_->predict(collective, size));
    }
    return predictions;
  });
}

api::Judgement api::Scenario::check(const Paths& data) const {
  return publicly([&] {
    Context context;
    Expectations expectations{state_->described, state_->calibration};
    const Data runs = load_data(input_of(data), context);
    const CheckResult checked = check_data(runs, expectations, {});
    context.warnings.add(expectations.warnings());
    return public_judgement(checked.findings, context.warnings);
  });
}

std::vector<std::string> api::Scenario::warnings() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->warnings.messages();
}

api::Judgement api::compare(const Paths& before, const Paths& after) {
  return publicly([&] {
    Context context;
    const Data earlier = load_data(input_of(before), context);
    const Data later = load_data(input_of(after), context);
    return public_judgement(compare_data(earlier, later, {}, nullptr).findings, context.warnings);
  });
}

std::vector<api::Run> api::read_runs(const Paths& data) {
  return publicly([&] {
    Context context;
    return public_runs(load_unguarded_data(input_of(data), context).runs);
  });
}

}  // namespace ringside
