#include "diagnose/expectation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "core/percent.hpp"
#include "diagnose/thresholds.hpp"
#include "model/analytic/wire_time.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

struct SimulatedFault {
  Fault fault;
  std::string condition;
  std::function<void(ScenarioDescription&)> edit;
};

auto setting(const char* variable, const char* value) {
  return [=](ScenarioDescription& asked) { asked.job.env.set(variable, value); };
}

auto changing_cluster(auto edit) {
  return [edit = std::move(edit)](ScenarioDescription& asked) {
    ClusterDescription cluster = asked.cluster->description();
    edit(cluster);
    Warnings ignored;
    asked.cluster = model_cluster(std::move(cluster), ignored);
  };
}

std::vector<SimulatedFault> simulated_faults_for(const JobModel& model) {
  const Scenario& scenario = model.scenario();
  std::vector<SimulatedFault> all;
  if (scenario.job.backend == Backend::nccl) {
    all = {{Fault::gdr_off, "no GPUDirect RDMA", setting("NCCL_NET_GDR_LEVEL", "LOC")},
           {Fault::sockets, "TCP sockets", setting("NCCL_NET", "Socket")},
           {Fault::p2p_off, "no P2P", setting("NCCL_P2P_DISABLE", "1")},
           {Fault::nvls_off, "no NVLS", setting("NCCL_NVLS_ENABLE", "0")},
           {Fault::bad_choice, "Ring", setting("NCCL_ALGO", "Ring")},
           {Fault::bad_choice, "Tree", setting("NCCL_ALGO", "Tree")},
           {Fault::bad_choice, "the protocol LL", setting("NCCL_PROTO", "LL")}};
  }
  const auto slow_down = [&](Fault kind, const char* link, const char* words) {
    // Links train down by halves.
    for (const double health : {0.5, 0.25}) {
      const FaultDescription fault{
          {scenario.cluster().names.name(scenario.placement.hosts.front()) + link}, false, health};
      all.push_back({kind, fmt::format("{} at {} of its rate", words, percent(health)),
                     changing_cluster([=](ClusterDescription& cluster) { cluster.faults = {fault}; })});
    }
  };
  if (model.reach() != Reach::gpu_link && scenario.job.backend == Backend::nccl)
    slow_down(Fault::narrow_pcie, "/gpu0/pcie", "one GPU's slot");
  if (model.reach() != Reach::network) return all;
  const int nics = scenario.cluster().nics_per_node();
  for (int fewer = nics / 2; fewer > 0; fewer /= 2) {
    const auto remove_nics = [=](ClusterDescription& cluster) {
      if (!cluster.hardware.network) return;
      cluster.hardware.network->nics_per_node = fewer;
      cluster.hardware.network->nic_names.clear();
    };
    all.push_back({Fault::fewer_nics, fmt::format("{} of {} NICs", fewer, nics), changing_cluster(remove_nics)});
  }
  slow_down(Fault::slow_link, "/nic0", "one NIC");
  return all;
}

}  // namespace

Expectation::Expectation(Scenario scenario, Warnings& warnings)
    : model_{std::move(scenario)}, predictor_{model_.predictor(model_.scenario().job.collectives.front(), warnings)} {}

const Prediction& Expectation::at(Bytes size) {
  const auto [entry, is_new] = predictions_.try_emplace(size.value());
  if (is_new) entry->second = predictor_.predict(size, predictor_.parameters());
  return entry->second;
}

Seconds Expectation::least_time(Bytes size) {
  // The library may use more NICs than the model gives a job on part of a host.
  const double nics_used =
      model_.reach() == Reach::network
          ? std::min(1.0, static_cast<double>(model_.nics_per_island()) / model_.scenario().cluster().nics_per_node() /
                              model_.scenario().cluster().hosts_per_domain())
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
  if (model_.scenario().job.backend == Backend::nccl) time = std::max(time, at(size).timing.wire / assumed_link_leeway);
  return is_rooted(model_.scenario().job.collectives.front()) ? time / rooted_collective_leeway : time;
}

Expectations::Expectations(Scenario scenario, std::optional<Calibration> calibration)
    : calibration_{std::move(calibration)}, jobs_{std::move(scenario), {}} {}

Expectation& Expectations::of(const RunJob& spec) {
  std::unique_ptr<Expectation>& model = models_[spec];
  if (model == nullptr) {
    model = std::make_unique<Expectation>(make_scenario(jobs_.scenario_of(spec, warnings_), calibration_, warnings_),
                                          warnings_);
  }
  return *model;
}

std::vector<WhatIf> Expectations::what_ifs(const RunJob& spec, Bytes size) {
  // A calibration's correction belongs to the healthy job, so the physical times are compared.
  Expectation& healthy = of(spec);
  const Scenario& scenario = healthy.model().scenario();
  std::vector<WhatIf> all;
  for (const auto& [fault, condition, edit] : simulated_faults_for(healthy.model())) {
    ScenarioDescription asked = scenario.asked;
    Warnings ignored;
    try {
      edit(asked);
      Scenario altered = make_scenario(std::move(asked), ignored);
      altered.parameters = healthy.model().predictor(spec.collective, ignored).parameters();
      const JobModel model{std::move(altered)};
      Predictor& predictor = model.predictor(spec.collective, ignored);
      all.push_back(
          {fault, condition,
           std::log(predictor.predict(size, predictor.parameters()).time() / healthy.at(size).timing.total())});
    } catch (const InputError&) {
      // With this fault the job would not have run at all.
      continue;
    }
  }
  return all;
}

void Expectations::add_model_evidence(Symptom& symptom, const RunJob& spec, Bytes size) {
  const JobModel& model = of(spec).model();
  symptom.crosses_network = model.reach() == Reach::network;
  if (scenario().cluster().network) symptom.nics = scenario().cluster().nics_per_node();
  if (spec.backend == Backend::nccl && !is_point_to_point(spec.collective))
    symptom.channels = of(spec).at(size).timing.channels;
  if (model.scenario().job.ranks() > most_ranks_for_what_ifs) return;
  const auto [entry, is_new] = what_ifs_.try_emplace({spec, size.value()});
  if (is_new) entry->second = what_ifs(spec, size);
  symptom.what_ifs = entry->second;
}

void Expectations::add_model_evidence(Symptom& symptom, const RunCurve& curve, Bytes size) {
  try {
    add_model_evidence(symptom, describe(curve), size);
  } catch (const InputError& error) {
    warnings_.add({}, fmt::format("the scenario does not help with the causes for {}, because {}", job_name(curve),
                                  error.what()));
  }
}

}  // namespace ringside
