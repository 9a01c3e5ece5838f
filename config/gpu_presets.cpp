#include "config/gpu_presets.hpp"

#include "config/host_wiring.hpp"
#include "config/toml.hpp"

namespace ringside {
namespace {

constexpr std::string_view built_in_presets =
#include "config/gpus.toml.inc"
    ;

constexpr int most_links = 256;
constexpr double most_teraflops = 1e7;

GpuEdition read_edition(const Setting& table) {
  table.allow_only({"named", "memory", "memory_bandwidth", "tflops", "fp8_tflops"});
  GpuEdition edition{table.require("named", "\"40GB\"").text()};
  if (const Setting* key = table.find("memory")) edition.memory = key->size();
  if (const Setting* key = table.find("memory_bandwidth")) edition.memory_bandwidth = key->bandwidth();
  if (const Setting* key = table.find("tflops")) edition.peak = teraflops(key->real(0, most_teraflops));
  if (const Setting* key = table.find("fp8_tflops")) edition.fp8_peak = teraflops(key->real(0, most_teraflops));
  return edition;
}

/// An entry's own figures win over those of the editions that it inherits.
void read_editions(const Setting& entry, GpuPreset& preset) {
  for (GpuEdition& edition : preset.editions) {
    if (entry.find("memory") != nullptr && edition.memory) edition.memory = preset.memory;
    if (entry.find("memory_bandwidth") != nullptr) edition.memory_bandwidth.reset();
    if (entry.find("tflops") != nullptr) edition.peak.reset();
    if (entry.find("fp8_tflops") != nullptr) edition.fp8_peak.reset();
  }
  if (const Setting* list = entry.find("editions")) {
    for (const Setting& table : list->items()) preset.editions.push_back(read_edition(table));
  }
}

void read_gpu_keys(const Setting& entry, GpuPreset& preset) {
  const Setting* source = entry.find("source");
  preset.source = source != nullptr ? source->text() : "the scenario";
  if (const Setting* key = entry.find("generation")) preset.generation = key->choice(generation_names);
  if (const Setting* key = entry.find("memory_bandwidth")) preset.memory_bandwidth = key->bandwidth();
  if (const Setting* key = entry.find("links")) preset.links = key->integer(0, most_links);
  if (const Setting* key = entry.find("link_rate")) preset.link_rate = key->bandwidth();
  if (const Setting* key = entry.find("c2c_rate")) preset.c2c_rate = key->bandwidth();
  if (const Setting* key = entry.find("memory")) preset.memory = key->size();
  if (const Setting* key = entry.find("tflops")) preset.peak = teraflops(key->real(0, most_teraflops));
  if (const Setting* key = entry.find("fp8_tflops")) preset.fp8_peak = teraflops(key->real(0, most_teraflops));
  if (const Setting* key = entry.find("fp4_tflops")) preset.fp4_peak = teraflops(key->real(0, most_teraflops));
  if (const Setting* key = entry.find("ultra")) preset.ultra = key->boolean();
  if (const Setting* key = entry.find("measured")) preset.measured = key->boolean();
  if (const Setting* key = entry.find("aliases")) {
    for (const Setting& alias : key->items()) preset.aliases.push_back(alias.text());
  }
}

void add_preset(const Setting& entry, GpuCatalog& gpus) {
  entry.allow_only({"base",         "aliases",       "generation",  "memory_bandwidth",
                    "links",        "link_rate",     "c2c_rate",    "measured",
                    "intra",        "gpus_per_node", "bridge_size", "nvlink_domain",
                    "pcie_gen",     "pcie_lanes",    "p2p",         "cpu",
                    "gpus_per_cpu", "memory",        "tflops",      "fp8_tflops",
                    "editions",     "gpu_links",     "source",      "fp4_tflops",
                    "ultra"});
  if (!names_a_model(entry.key)) entry.refuse("names no model; use Latin letters or digits, as in [gpus.\"X100\"]");
  // With a base, "V100-SXM3" is a preset of its own; without, "A100-SXM4-80GB" overrides the preset that it names.
  const GpuPreset* known = entry.find("base") != nullptr ? gpus.find_exactly(entry.key) : gpus.find(entry.key);
  GpuPreset preset;
  if (const Setting* base = entry.find("base")) {
    preset = gpus.require(base->text_value());
  } else if (known != nullptr) {
    preset = *known;
  } else if (entry.find("generation") == nullptr || entry.find("memory_bandwidth") == nullptr) {
    entry.refuse("is a new GPU; give it a base, as in base = \"H100\", or a generation and a memory_bandwidth");
  }
  preset.name = known != nullptr ? known->name : entry.key;
  preset.aliases = known != nullptr ? known->aliases : std::vector<std::string>{};
  // Measurements back a preset only as it ships.
  preset.measured = false;
  read_gpu_keys(entry, preset);
  read_editions(entry, preset);
  read_host_keys(entry, preset);
  if (const Setting* list = entry.find("gpu_links")) preset.bonds = read_gpu_bonds(*list, preset);
  if (preset.links > 0 && preset.link_rate == Bandwidth{})
    entry.refuse("has links; add link_rate = \"25 GB/s\" or the like");
  gpus.put(std::move(preset), known);
}

}  // namespace

void read_host_keys(const Setting& table, GpuPreset& preset) {
  if (const Setting* key = table.find("intra")) preset.intra = key->choice(intra_names);
  if (const Setting* key = table.find("gpus_per_node")) preset.gpus_per_node = key->integer(1, most_gpus_per_node);
  if (const Setting* key = table.find("bridge_size")) preset.bridge_size = key->integer(2, most_gpus_per_node);
  if (const Setting* key = table.find("nvlink_domain")) preset.nvlink_domain = key->integer(1, largest_nvlink_domain);
  if (const Setting* key = table.find("pcie_gen")) preset.pcie_gen = key->integer(oldest_pcie_gen, newest_pcie_gen);
  if (const Setting* key = table.find("pcie_lanes")) preset.pcie_lanes = key->integer(1, full_pcie_width);
  if (const Setting* key = table.find("p2p")) preset.p2p = key->boolean();
  if (const Setting* key = table.find("cpu")) preset.cpu = key->choice(cpu_names);
  if (const Setting* key = table.find("gpus_per_cpu")) preset.gpus_per_cpu = key->integer(1, most_gpus_per_node);
}

void add_presets(const Setting& table, GpuCatalog& gpus) {
  for (const Setting& entry : table.entries()) add_preset(entry, gpus);
}

std::shared_ptr<const GpuCatalog> read_gpus(const Setting& root) {
  const auto extended = [](GpuCatalog gpus, const Setting& table) {
    add_presets(table, gpus);
    return std::make_shared<const GpuCatalog>(std::move(gpus));
  };
  static const auto built_in = extended({}, parse_toml(built_in_presets, "gpus.toml"));
  const Setting* own = root.find("gpus");
  return own != nullptr ? extended(*built_in, *own) : built_in;
}

}  // namespace ringside
