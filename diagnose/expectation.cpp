#include "diagnose/expectation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/percent.hpp"
#include "core/toml.hpp"
#include "model/analytic/wire_time.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

/// A rank that has its part of a rooted collective goes on without the others, and the times of all are averaged.
constexpr double rooted_head_start = 2;
/// What-ifs build the job's graph again for each, which takes too long beyond this.
constexpr int most_ranks_for_what_ifs = 8192;

Scenario read(Setting root, const Scenario& whole, const std::optional<Calibration>& calibration, Warnings& warnings) {
  return calibration ? read_calibrated_scenario(std::move(root), *calibration, warnings, &whole)
                     : read_scenario(std::move(root), warnings, &whole);
}

struct Alteration {
  Fault fault;
  std::string condition;
  std::string key;
  std::string value;
};

std::vector<Alteration> alterations_of(const JobModel& model) {
  const Scenario& scenario = model.scenario();
  std::vector<Alteration> all;
  if (scenario.job.backend == Backend::nccl) {
    all = {{Fault::gdr_off, "no GPUDirect RDMA", "job.env.NCCL_NET_GDR_LEVEL", "LOC"},
           {Fault::sockets, "TCP sockets", "job.env.NCCL_NET", "Socket"},
           {Fault::p2p_off, "no P2P", "job.env.NCCL_P2P_DISABLE", "1"},
           {Fault::nvls_off, "no NVLS", "job.env.NCCL_NVLS_ENABLE", "0"}};
  }
  if (model.reach() != Reach::network) return all;
  const int nics = scenario.cluster.nics_per_node();
  for (int fewer = nics / 2; fewer > 0; fewer /= 2) {
    all.push_back({Fault::fewer_nics, fmt::format("{} of {} NICs", fewer, nics), "cluster.network.nics_per_node",
                   std::to_string(fewer)});
  }
  // Links train down by halves.
  for (const double health : {0.5, 0.25}) {
    all.push_back(
        {Fault::slow_link, fmt::format("one NIC at {} of its rate", percent(health)), "fault",
         fmt::format("[{{link = {}, efficiency = {}}}]",
                     toml_string(scenario.cluster.names.name(scenario.placement.hosts.front()) + "/nic0"), health)});
  }
  return all;
}

}  // namespace

Expectation::Expectation(Setting root, const Scenario& whole, const std::optional<Calibration>& calibration,
                         Warnings& warnings)
    : scenario_{read(std::move(root), whole, calibration, warnings)},
      model_{scenario_},
      predictor_{model_, scenario_.job.collectives.front(), warnings} {}

const Prediction& Expectation::at(Bytes size) {
  const auto [entry, is_new] = predictions_.try_emplace(size.value());
  if (is_new) entry->second = predictor_.predict(size, scenario_.parameters);
  return entry->second;
}

Seconds Expectation::least_time(Bytes size) {
  // The library may use more NICs than the model gives a job on part of a host.
  const double nics_used =
      model_.reach() == Reach::network
          ? std::min(1.0, static_cast<double>(model_.nics_per_island()) / scenario_.cluster.nics_per_node() /
                              scenario_.cluster.hosts_per_domain())
          : 1;
  std::optional<Seconds> least;
  for (const Candidate& candidate : predictor_.candidates()) {
    const CompiledSchedule& schedule = predictor_.compiled(candidate.option.algorithm);
    Seconds time = wire_time(schedule, LinkClass::network, size) * nics_used;
    for (const LinkClass link : {LinkClass::nvswitch, LinkClass::xgmi})
      time = std::max(time, wire_time(schedule, link, size));
    least = std::min(time, least.value_or(time));
  }
  Seconds time = least.value_or(Seconds{});
  // The ways through PCIe and a mesh are assumptions, so only a gross excess over them is beyond belief.
  constexpr double leeway = 3;
  if (scenario_.job.backend == Backend::nccl) time = std::max(time, at(size).timing.wire / leeway);
  return is_rooted(scenario_.job.collectives.front()) ? time / rooted_head_start : time;
}

Expectations::Expectations(const Scenario& scenario, std::optional<Calibration> calibration, Warnings& warnings)
    : scenario_{scenario}, calibration_{std::move(calibration)}, warnings_{warnings}, jobs_{scenario, {}, warnings} {}

JobSpec Expectations::describe(const RunCurve& curve) const {
  JobSpec spec = jobs_.describe(*curve.run);
  spec["datatype"] = datatype_names[curve.datatype];
  spec["op"] = reduction_names[curve.reduction];
  return spec;
}

Expectation& Expectations::of(const JobSpec& spec) {
  std::unique_ptr<Expectation>& model = models_[spec];
  if (model == nullptr)
    model = std::make_unique<Expectation>(jobs_.scenario_of(spec), scenario_, calibration_, warnings_);
  return *model;
}

std::vector<WhatIf> Expectations::what_ifs(const JobSpec& spec, Bytes size) {
  // A calibration's correction belongs to the healthy job, so the physical times are compared.
  Expectation& healthy = of(spec);
  const Scenario& scenario = healthy.model().scenario();
  std::vector<WhatIf> all;
  for (const auto& [fault, condition, key, value] : alterations_of(healthy.model())) {
    Setting root = scenario.source;
    Warnings unheard;
    try {
      root.assign(key, parse_toml_value(value, {}));
      Scenario altered = read_scenario(std::move(root), unheard, &scenario);
      altered.parameters = scenario.parameters;
      const JobModel model{altered};
      Predictor predictor{model, altered.job.collectives.front(), unheard};
      all.push_back({fault, condition,
                     std::log(predictor.predict(size, altered.parameters).time() / healthy.at(size).timing.total())});
    } catch (const InputError&) {
      // With this fault the job would not have run at all.
      continue;
    }
  }
  return all;
}

void Expectations::inform(Symptom& symptom, const JobSpec& spec, Bytes size) {
  const JobModel& model = of(spec).model();
  symptom.crosses_network = model.reach() == Reach::network;
  if (scenario_.cluster.network) symptom.nics = scenario_.cluster.nics_per_node();
  if (model.scenario().job.ranks() > most_ranks_for_what_ifs) return;
  const auto [entry, is_new] = what_ifs_.try_emplace({spec, size.value()});
  if (is_new) entry->second = what_ifs(spec, size);
  symptom.what_ifs = entry->second;
}

void Expectations::inform(Symptom& symptom, const RunCurve& curve, Bytes size) {
  try {
    inform(symptom, describe(curve), size);
  } catch (const InputError& error) {
    warnings_.add({}, fmt::format("the scenario does not help with the causes for {}, because {}", job_name(curve),
                                  error.what()));
  }
}

}  // namespace ringside
