#include <fmt/format.h>

#include "report/reports.hpp"

namespace ringside {

namespace {

Cell teraflops_of(FlopRate peak) { return peak > FlopRate{} ? Cell{peak.value() / 1e12} : Cell{}; }

}  // namespace

Report report_of(const GpuCatalog& gpus, Format /*format*/) {
  Table table{.key = "presets",
              .columns = {{"name", "name"},
                          {"generation", "generation"},
                          {"intra", "intra"},
                          {"gpus_per_node", "GPUs", "a node"},
                          {"links", "links"},
                          {"links_GBps", "all links", "GB/s", 0},
                          {"nvlink_domain", "domain"},
                          {"pcie_gen", "PCIe"},
                          {"p2p", "P2P"},
                          {"cpu", "cpu"},
                          {"memory_bandwidth_GBps"},
                          {"measured", "measured"},
                          {"aliases", "also named"},
                          {"memory_bytes"},
                          {"tflops"},
                          {"fp8_tflops"},
                          {"source"},
                          {"fp4_tflops"}},
              .notes = {"Rates are in one direction. A preset that is not measured rests on its data sheet and on its",
                        "generation, and gets wider intervals. A table [gpus.NAME] overrides a preset or adds one.",
                        "CSV and JSON add the memory, the peak arithmetic and the source of the figures."}};
  for (const GpuPreset& gpu : gpus.presets()) {
    table.rows.push_back({gpu.name, std::string{generation_names[gpu.generation]}, std::string{intra_names[gpu.intra]},
                          gpu.gpus_per_node, gpu.links, in_gigabytes_per_second(gpu.link_rate * gpu.links),
                          gpu.nvlink_domain > 0 ? Cell{gpu.nvlink_domain} : Cell{}, gpu.pcie_gen, gpu.p2p,
                          std::string{cpu_names[gpu.cpu]}, in_gigabytes_per_second(gpu.memory_bandwidth), gpu.measured,
                          fmt::format("{}", fmt::join(gpu.aliases, ", ")),
                          gpu.memory > Bytes{} ? Cell{whole_bytes(gpu.memory)} : Cell{}, teraflops_of(gpu.peak),
                          teraflops_of(gpu.fp8_peak), gpu.source, teraflops_of(gpu.fp4_peak)});
  }
  return {{.tables = {table}}};
}

Report report_of(const ParametersOutcome& outcome, Format /*format*/) {
  Table table{
      .key = "parameters",
      .columns = {{"name", "name"},
                  {"value", "value"},
                  {"source", "source"},
                  {"prior", "prior"},
                  {"least"},
                  {"most"},
                  {"prior_origin"},
                  {"meaning", "meaning"}},
      .notes = {"CSV and JSON add the bounds and each prior's origin. A table [parameters] overrides a value."}};
  const Parameters& calibrated = outcome.calibrated;
  const Parameters& parameters = outcome.in_use;
  for (std::size_t index = 0; index < parameters.registry().size(); ++index) {
    const ParameterSpec& spec = parameters.registry()[index];
    const auto text = [&](double value) { return format_parameter(spec.unit, value); };
    std::string source = spec.value == spec.prior ? "prior" : "fitted";
    if (text(calibrated.at(index)) != text(spec.value)) source = "calibration";
    if (parameters.at(index) != calibrated.at(index)) source = "scenario";
    if (spec.is_retired) source = "retired";
    table.rows.push_back({spec.name, text(parameters.at(index)), source, text(spec.prior), text(spec.least),
                          text(spec.most), std::string{spec.origin}, std::string{spec.meaning}});
  }
  return {{.tables = {table}}};
}

}  // namespace ringside
