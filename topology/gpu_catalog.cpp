#include "topology/gpu_catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/digits.hpp"
#include "core/toml.hpp"

namespace ringside {
namespace {

constexpr std::string_view built_in_presets =
#include "topology/gpus.toml.inc"
    ;

constexpr int most_links = 256;
constexpr double most_teraflops = 1e7;

/// Vendors, product lines, editions and memory sizes do not change how a GPU communicates.
bool is_decoration(std::string_view word) {
  constexpr std::array words{"nvidia", "tesla", "geforce", "rtx",       "amd",    "instinct",    "hgx", "dgx",
                             "gpu",    "gb",    "edition", "blackwell", "server", "workstation", "max", "q",
                             "oam",    "vf",    "ac",      "pc",        "h",      "ls",          "n"};
  const std::size_t digits = word.find_first_not_of("0123456789");
  const bool memory_size =
      digits != 0 && digits != std::string_view::npos && (word.substr(digits) == "gb" || word.substr(digits) == "g");
  return memory_size || word.starts_with("hbm") || std::ranges::find(words, word) != words.end();
}

/// "NVIDIA A100-SXM4-80GB" gives "a100sxm4".
std::string model_of(std::string_view name) {
  const std::string lower = lower_case(name);
  // A name that was pasted from a web page may have no-break spaces.
  const std::vector<std::string_view> words = split(lower, " -_\u00A0");
  std::string model;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const bool counts_gigabytes = index + 1 < words.size() && words[index + 1] == "gb";
    if (!counts_gigabytes && !is_decoration(words[index])) model += folded(words[index]);
  }
  return model.starts_with("rtx") ? model.substr(3) : model;
}

void read_gpu_keys(const Setting& entry, GpuPreset& preset) {
  if (const Setting* key = entry.find("generation")) preset.generation = key->choice(generation_names);
  if (const Setting* key = entry.find("memory_bandwidth")) preset.memory_bandwidth = key->bandwidth();
  if (const Setting* key = entry.find("links")) preset.links = key->integer(0, most_links);
  if (const Setting* key = entry.find("link_rate")) preset.link_rate = key->bandwidth();
  if (const Setting* key = entry.find("c2c_rate")) preset.c2c_rate = key->bandwidth();
  if (const Setting* key = entry.find("memory")) preset.memory = key->size();
  if (const Setting* key = entry.find("tflops")) preset.peak = teraflops(key->real(0, most_teraflops));
  if (const Setting* key = entry.find("fp8_tflops")) preset.fp8_peak = teraflops(key->real(0, most_teraflops));
  if (const Setting* key = entry.find("measured")) preset.measured = key->boolean();
  if (const Setting* key = entry.find("aliases")) {
    for (const Setting& alias : key->items()) preset.aliases.push_back(alias.text());
  }
}

}  // namespace

std::optional<Bytes> memory_in_name(std::string_view name) {
  const std::string lower = lower_case(name);
  const std::vector<std::string_view> words = split(lower, " -_\u00A0");
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::size_t digits = std::min(words[index].find_first_not_of("0123456789"), words[index].size());
    const bool unit_follows = digits == words[index].size() && index + 1 < words.size();
    const std::string_view unit = unit_follows ? words[index + 1] : words[index].substr(digits);
    const auto count = number_after("", words[index].substr(0, digits));
    if (count && (unit == "gb" || unit == "g")) return gibibytes(static_cast<double>(*count));
  }
  return std::nullopt;
}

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

const GpuCatalog& GpuCatalog::built_in() {
  static const GpuCatalog catalog = [] {
    GpuCatalog presets;
    presets.extend(parse_toml(built_in_presets, "gpus.toml"));
    return presets;
  }();
  return catalog;
}

void GpuCatalog::extend(const Setting& table) {
  for (const Setting& entry : table.entries()) add(entry);
}

void GpuCatalog::add(const Setting& entry) {
  entry.allow_only(
      {"base",     "aliases", "generation",    "memory_bandwidth", "links",         "link_rate", "c2c_rate",
       "measured", "intra",   "gpus_per_node", "bridge_size",      "nvlink_domain", "pcie_gen",  "pcie_lanes",
       "p2p",      "cpu",     "gpus_per_cpu",  "memory",           "tflops",        "fp8_tflops"});
  if (model_of(entry.key).empty()) entry.refuse("names no model; use Latin letters or digits, as in [gpus.\"X100\"]");
  // With a base, "V100-SXM3" is a preset of its own; without, "A100-SXM4-80GB" overrides the preset that it names.
  const GpuPreset* known = entry.find("base") != nullptr ? find_model(model_of(entry.key)) : find(entry.key);
  GpuPreset preset;
  if (const Setting* base = entry.find("base")) {
    preset = require(*base);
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
  read_host_keys(entry, preset);
  if (preset.links > 0 && preset.link_rate == Bandwidth{})
    entry.refuse("has links; add link_rate = \"25 GB/s\" or the like");

  const std::size_t index = known != nullptr ? known - presets_.data() : presets_.size();
  index_by_model_[model_of(preset.name)] = index;
  for (const std::string& alias : preset.aliases) index_by_model_[model_of(alias)] = index;
  presets_.resize(std::max(presets_.size(), index + 1));
  presets_[index] = std::move(preset);
}

const GpuPreset* GpuCatalog::find_model(const std::string& model) const {
  const auto match = index_by_model_.find(model);
  return match == index_by_model_.end() ? nullptr : &presets_[match->second];
}

const GpuPreset* GpuCatalog::find(std::string_view name) const {
  const std::string model = model_of(name);
  if (const GpuPreset* exact = find_model(model)) return exact;
  // The socket's number (SXM4, SXM5) follows from the GPU, except where a preset spells it out.
  const std::size_t socket = model.find("sxm");
  return socket != std::string::npos && socket + 4 == model.size() ? find_model(model.substr(0, socket + 3)) : nullptr;
}

const GpuPreset& GpuCatalog::require(const Setting& name) const {
  if (const GpuPreset* preset = find(name.text())) return *preset;
  std::vector<std::string_view> names;
  for (const GpuPreset& preset : presets_) {
    names.emplace_back(preset.name);
    names.insert(names.end(), preset.aliases.begin(), preset.aliases.end());
  }
  const auto near = closest(model_of(name.text()), names);
  throw InputError{name.place,
                   fmt::format("unknown GPU '{0}'; {1}'predict-cli presets' lists the known ones, and a table "
                               "[gpus.\"{0}\"] with base = \"<a similar GPU>\" adds it",
                               name.text(), near ? fmt::format("did you mean '{}'? ", *near) : "")};
}

}  // namespace ringside
