#include "tests/support/case.hpp"

#include <fmt/core.h>

#include "config/scenario.hpp"
#include "config/toml.hpp"

namespace ringside {

std::string hosts(int nodes, std::string_view gpu, int gpus_per_node, std::string_view more) {
  return fmt::format("[cluster]\nnodes = {}\ngpu = '{}'\ngpus_per_node = {}\n{}\n", nodes, gpu, gpus_per_node, more);
}

std::string nics(int count, int gigabits, std::string_view kind) {
  return fmt::format("[cluster.network]\nkind = '{}'\nnics_per_node = {}\nnic_rate = '{} Gb/s'\n", kind, count,
                     gigabits);
}

std::string job(std::string_view keys, std::string_view env) {
  return fmt::format("[job]\n{}\n[job.env]\n{}\n", keys, env);
}

std::string dgx(int nodes, const std::string& keys) { return hosts(nodes, "H100", 8) + nics(8, 400) + keys + "\n"; }

std::string singles(int nodes, const std::string& keys) { return hosts(nodes, "H100", 1) + nics(1, 400) + keys + "\n"; }

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

Case::Case(const std::string& text)
    : scenario{read_scenario(parse_toml(text, "case.toml"), warnings)}, model{scenario} {}

const JobModel& Case::current_model() { return scenario.others.empty() ? model : remade_.emplace(scenario); }

Case& Case::ideal() {
  constexpr double boundless = 1e30;
  for (const ParameterSpec& spec : scenario.parameters.registry()) {
    const std::string& name = spec.name;
    if (spec.unit == ParameterUnit::time || name.ends_with("_cost") || name.ends_with("forwarding") ||
        name.ends_with("congestion"))
      set(name, 0);
    if (spec.unit == ParameterUnit::rate) set(name, boundless);
    if (name.ends_with("efficiency") || name.ends_with("multicast_share") || name.starts_with("kernel.")) set(name, 1);
  }
  return set("mpi.shm.memory_efficiency", boundless);
}

Case& Case::set(std::string_view parameter, double base_units) {
  const auto index = scenario.parameters.find(parameter);
  if (!index) throw std::invalid_argument{std::string{parameter}};
  scenario.parameters.set(*index, base_units);
  return *this;
}

Prediction Case::predict(Bytes size, Collective collective) {
  return current_model().predictor(collective, warnings).predict(size, scenario.parameters);
}

FlowResult Case::simulate(Bytes size, Collective collective) {
  const JobModel& current = current_model();
  Predictor& predictor = current.predictor(collective, warnings);
  const auto [algorithm, protocol] = predictor.choose(size, scenario.parameters);
  return FlowRun{
      {&current, &predictor.compiled(algorithm), protocol, size}, predictor.background(), scenario.parameters}
      .simulate();
}

double Case::busbw(Bytes size, Collective collective) {
  return in_gigabytes_per_second(
      bus_bandwidth(collective, size, predict(size, collective).time(), scenario.job.ranks()));
}

std::string Case::pick(Bytes size, Collective collective) {
  const Prediction prediction = predict(size, collective);
  if (!prediction.algorithm) return "none";
  return fmt::format("{}/{}", algorithm_names[*prediction.algorithm], protocol_names[prediction.timing.protocol]);
}

}  // namespace ringside
