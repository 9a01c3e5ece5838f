#include "model/calibration/use.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/statistics.hpp"

namespace ringside {
namespace {

std::string library_setting(MpiLibrary library) { return fmt::format("mpi={}", mpi_library_names[library]); }

std::vector<std::string> settings_of(const Scenario& scenario) {
  std::vector<std::string> settings = scenario.nccl.modelled;
  for (const EnvVariable& variable : scenario.asked.job.env.variables) {
    if (scenario.job.backend == Backend::mpi && variable.name.starts_with("OMPI_MCA_coll_tuned"))
      settings.push_back(fmt::format("{}={}", variable.name, variable.value));
  }
  if (scenario.job.mpi != MpiLibrary::other) settings.push_back(library_setting(scenario.job.mpi));
  if (scenario.job.device_buffers) settings.emplace_back("buffers=device");
  if (scenario.selection.mode == AlgorithmSelection::Mode::best) settings.emplace_back("algorithm=best");
  for (const Algorithm named : scenario.selection.named)
    settings.push_back(fmt::format("algorithm={}", algorithm_names[named]));
  if (const auto protocol = scenario.selection.protocol)
    settings.push_back(fmt::format("protocol={}", protocol_names[*protocol]));
  if (!scenario.job.back_to_back && scenario.job.backend == Backend::nccl) settings.emplace_back("back_to_back=false");
  for (const LinkId id : scenario.topology().faulty_links()) {
    if (const double health = scenario.topology().link(id).health; health < 1)
      settings.push_back(fmt::format("{}={:g}", scenario.topology().link_name(id), health));
  }
  std::ranges::sort(settings);
  return settings;
}

/// The release assumed for the runs that named none, or else the one that all of them named.
std::string usual_release(const Calibration& calibration) {
  if (!calibration.assumed.nccl.empty() || calibration.jobs.empty()) return calibration.assumed.nccl;
  const std::string& release = calibration.jobs.front().key.nccl;
  const auto same = [&](const MeasuredJob& measured) { return measured.key.nccl == release; };
  return std::ranges::all_of(calibration.jobs, same) ? release : "";
}

/// The one that all MPI jobs ran on, whether their runs named it or it was assumed.
std::optional<MpiLibrary> usual_library(const Calibration& calibration) {
  for (const MpiLibrary library : mpi_library_names.values()) {
    const auto differs = [&](const MeasuredJob& job) {
      return job.key.backend == Backend::mpi && std::ranges::count(job.key.settings, library_setting(library)) == 0;
    };
    if (std::ranges::none_of(calibration.jobs, differs)) return library;
  }
  return calibration.assumed.mpi;
}

void warn_about_settings(const Scenario& scenario, const Calibration& calibration, Warnings& warnings) {
  const std::vector<std::string> own = settings_of(scenario);
  std::vector<std::string> lacking;
  for (const std::string& setting : calibration.jobs.front().key.settings) {
    const auto had_it = [&](const MeasuredJob& job) { return std::ranges::count(job.key.settings, setting) > 0; };
    const auto sets_it = [&](const std::string& other) {
      return other.starts_with(setting.substr(0, setting.find('=') + 1));
    };
    if (std::ranges::all_of(calibration.jobs, had_it) && std::ranges::none_of(own, sets_it)) lacking.push_back(setting);
  }
  if (lacking.empty()) return;
  warnings.add(
      {calibration.file},
      fmt::format(
          "every measured job had {}, and this one does not; add it to the scenario unless that is the question",
          fmt::join(lacking, ", ")));
}

}  // namespace

Hardware hardware_of(const Cluster& cluster) {
  const GpuPreset& host = cluster.host;
  Hardware hardware{{"gpu", host.name}, {"pcie_gen", std::to_string(host.pcie_gen)}};
  if (cluster.has_gpus()) {
    hardware.insert({{"gpus_per_node", std::to_string(host.gpus_per_node)},
                     {"intra", std::string{intra_names[host.intra]}},
                     {"nvlink_domain", std::to_string(cluster.hosts_per_domain() * host.gpus_per_node)},
                     {"p2p", host.p2p ? "true" : "false"}});
  }
  if (cluster.network) {
    hardware.insert({{"network", std::string{network_names[cluster.network->kind]}},
                     {"nics_per_node", std::to_string(cluster.network->nics_per_node)},
                     {"nic_rate", fmt::format("{:g} Gb/s", 8 * in_gigabytes_per_second(cluster.network->nic_rate))}});
  }
  return hardware;
}

std::vector<std::string> hardware_changes(const Hardware& before, const Hardware& now) {
  std::vector<std::string> changes;
  for (const auto& [key, was] : before) {
    const auto is = now.find(key);
    if (is != now.end() && is->second != was)
      changes.push_back(fmt::format("{} was {} and is {}", key, was, is->second));
  }
  return changes;
}

JobKey key_of(const JobModel& model, Collective collective) {
  const Scenario& scenario = model.scenario();
  const Job& job = scenario.job;
  const bool has_release = job.backend == Backend::nccl && scenario.asked.job.nccl;
  return {job.backend,
          collective,
          job.nodes,
          job.ranks(),
          job.backend == Backend::nccl ? job.gpus_per_thread : 1,
          has_release ? scenario.nccl.version.text() : "",
          settings_of(scenario),
          model.reach()};
}

Parameters parameters_under(const Calibration& calibration, std::span<const ParameterValue> own) {
  Parameters parameters = default_parameters();
  for (const ParameterEstimate& estimate : calibration.estimates) parameters.set(estimate.index, estimate.value);
  parameters.apply(own);
  return parameters;
}

Parameters carried_over(const Scenario& scenario, const Calibration& calibration, double novelty) {
  Parameters parameters = scenario.parameters;
  for (const ParameterEstimate& estimate : calibration.estimates) {
    const double usual = parameters.registry()[estimate.index].value;
    if (novelty == 0 || usual <= 0 || estimate.low <= 0 || estimate.value == usual) continue;
    const double move = std::log(estimate.value / usual);
    // A bound may have cut the other side short.
    const double error = std::log(std::max(estimate.high / estimate.value, estimate.value / estimate.low)) / z_90;
    parameters.set(estimate.index, usual * std::exp(move / (1 + novelty * std::pow(error / move, 2))));
  }
  parameters.apply(scenario.asked.parameters);
  return parameters;
}

AssumedSoftware software_for(const ScenarioDescription& asked, const Calibration& calibration) {
  Warnings unheard;
  const Scenario plain = make_scenario(asked, unheard);
  if (!hardware_changes(calibration.hardware, hardware_of(plain.cluster())).empty()) return {};
  if (plain.job.backend == Backend::mpi) return {.mpi = usual_library(calibration)};
  // The level was assumed only of runs without any setting.
  return {usual_release(calibration), plain.nccl.modelled.empty() ? calibration.assumed.gdr_level : ""};
}

MpiLibrary library_for(const Scenario& scenario, Collective collective) {
  const auto& calibration = scenario.calibration;
  const auto& given = scenario.asked.job.mpi;
  const bool is_assumed =
      calibration && calibration->assumed.mpi && given && given->origin.place.source == calibration->file;
  const auto ran_it = [&](const MeasuredJob& job) { return job.key.collective == collective; };
  return is_assumed && std::ranges::none_of(calibration->jobs, ran_it) ? MpiLibrary::other : scenario.job.mpi;
}

void adopt_software(const AssumedSoftware& software, const Place& place, JobDescription& job, Warnings& warnings) {
  if (!software.nccl.empty() && !job.nccl) {
    const Origin origin{place, "job.nccl"};
    job.nccl = Given{parse_nccl_version({software.nccl, origin}, warnings), origin};
  }
  if (software.mpi && !job.mpi) job.mpi = Given{*software.mpi, {place, "job.mpi"}};
  if (!software.gdr_level.empty() && job.env.find(gdr_level_variable) == nullptr)
    job.env.set(gdr_level_variable, software.gdr_level, place);
}

Scenario make_scenario(ScenarioDescription asked, const std::optional<Calibration>& calibration, Warnings& warnings) {
  if (calibration) adopt_software(software_for(asked, *calibration), {calibration->file}, asked.job, warnings);
  Scenario scenario = make_scenario(std::move(asked), warnings);
  if (calibration) apply_calibration(scenario, *calibration, warnings);
  return scenario;
}

void apply_calibration(Scenario& scenario, Calibration calibration, Warnings& warnings) {
  scenario.parameters = parameters_under(calibration, scenario.asked.parameters);
  const Place place{calibration.file};
  for (const std::string& concern : calibration.concerns)
    warnings.add(place, "the cluster may not have been healthy when it was measured: " + concern);

  if (calibration.is_outdated) {
    warnings.add(place,
                 "was fitted to the model of an earlier release, so the intervals are those without a calibration; "
                 "run 'predict-cli calibrate' again on the same data");
  }

  const std::vector<std::string> changes = hardware_changes(calibration.hardware, hardware_of(scenario.cluster()));
  if (!changes.empty()) {
    warnings.add(place, fmt::format("was made on other hardware ({}); its parameters are used, but without its "
                                    "correction and with the uncalibrated intervals",
                                    fmt::join(changes, "; ")));
    calibration.jobs.clear();
  }
  std::erase_if(calibration.jobs, [&](const MeasuredJob& job) { return job.key.backend != scenario.job.backend; });
  const auto crossed_network = [](const MeasuredJob& job) { return job.key.reach == Reach::network; };
  const bool stays_local =
      scenario.job.nodes <= scenario.cluster().hosts_per_domain() && scenario.job.backend == Backend::nccl;
  if (stays_local && !calibration.jobs.empty() && std::ranges::all_of(calibration.jobs, crossed_network)) {
    // Such a fit cannot tell the network's costs from the host's, and may have put them in either.
    warnings.add(place,
                 "saw only jobs that cross the network, so this one is predicted with the default parameters; "
                 "calibrate with a run on one node too");
    calibration.jobs.clear();
    calibration.estimates.clear();
    scenario.parameters = parameters_under(calibration, scenario.asked.parameters);
  } else if (!calibration.jobs.empty()) {
    warn_about_settings(scenario, calibration, warnings);
  } else if (changes.empty()) {
    warnings.add(place, fmt::format("saw no job with the backend {}, so this prediction is in effect uncalibrated",
                                    backend_names[scenario.job.backend]));
  }
  scenario.calibration = std::move(calibration);
}

}  // namespace ringside
