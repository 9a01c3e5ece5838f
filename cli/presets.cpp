#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/overrides.hpp"
#include "model/scenario.hpp"

namespace ringside {

namespace {

Cell teraflops_of(FlopRate peak) { return peak > FlopRate{} ? Cell{peak.value() / 1e12} : Cell{}; }

}  // namespace

Document list_presets(const Arguments& arguments) {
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
                          {"fp8_tflops"}},
              .notes = {"Rates are in one direction. A preset that is not measured rests on its data sheet and on its",
                        "generation, and gets wider intervals. A table [gpus.NAME] overrides a preset or adds one."}};
  const GpuCatalog gpus = read_gpus(load_settings(arguments));
  for (const GpuPreset& gpu : gpus.presets()) {
    table.rows.push_back({gpu.name, std::string{generation_names[gpu.generation]}, std::string{intra_names[gpu.intra]},
                          gpu.gpus_per_node, gpu.links, in_gigabytes_per_second(gpu.link_rate * gpu.links),
                          gpu.nvlink_domain > 0 ? Cell{gpu.nvlink_domain} : Cell{}, gpu.pcie_gen, gpu.p2p,
                          std::string{cpu_names[gpu.cpu]}, in_gigabytes_per_second(gpu.memory_bandwidth), gpu.measured,
                          fmt::format("{}", fmt::join(gpu.aliases, ", ")),
                          gpu.memory > Bytes{} ? Cell{whole_bytes(gpu.memory)} : Cell{}, teraflops_of(gpu.peak),
                          teraflops_of(gpu.fp8_peak)});
  }
  return {.tables = {table}};
}

}  // namespace ringside
