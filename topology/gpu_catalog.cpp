#include "topology/gpu_catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/digits.hpp"

namespace ringside {
namespace {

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
    if (!counts_gigabytes && !is_decoration(words[index])) model += normalized_name(words[index]);
  }
  return model.starts_with("rtx") ? model.substr(3) : model;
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

GpuPreset GpuPreset::as_named(std::string_view full_name) const {
  GpuPreset named = *this;
  named.memory = memory_in_name(full_name).value_or(memory);
  for (const GpuEdition& edition : editions) {
    if (!contains(normalized_name(full_name), normalized_name(edition.word))) continue;
    named.memory = edition.memory.value_or(named.memory);
    named.memory_bandwidth = edition.memory_bandwidth.value_or(memory_bandwidth);
    named.peak = edition.peak.value_or(peak);
    named.fp8_peak = edition.fp8_peak.value_or(fp8_peak);
  }
  return named;
}

bool names_a_model(std::string_view name) { return !model_of(name).empty(); }

void GpuCatalog::put(GpuPreset preset, const GpuPreset* replaced) {
  const std::size_t index = replaced != nullptr ? replaced - presets_.data() : presets_.size();
  index_by_model_[model_of(preset.name)] = index;
  for (const std::string& alias : preset.aliases) index_by_model_[model_of(alias)] = index;
  presets_.resize(std::max(presets_.size(), index + 1));
  presets_[index] = std::move(preset);
}

const GpuPreset* GpuCatalog::find_exactly(std::string_view name) const { return find_model(model_of(name)); }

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

const GpuPreset& GpuCatalog::require(const TextValue& name) const {
  if (const GpuPreset* preset = find(name.text)) return *preset;
  std::vector<std::string_view> names;
  for (const GpuPreset& preset : presets_) {
    names.emplace_back(preset.name);
    names.insert(names.end(), preset.aliases.begin(), preset.aliases.end());
  }
  const auto near = closest(model_of(name.text), names);
  throw InputError{name.origin.place,
                   fmt::format("unknown GPU '{0}'; {1}'predict-cli presets' lists the known ones, and a table "
                               "[gpus.\"{0}\"] with base = \"<a similar GPU>\" adds it",
                               name.text, near ? fmt::format("did you mean '{}'? ", *near) : "")};
}

}  // namespace ringside
