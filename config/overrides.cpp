#include "config/overrides.hpp"

#include <algorithm>

#include "config/scenario.hpp"
#include "config/toml.hpp"

namespace ringside {
namespace {

constexpr std::string_view range_prefix = "job.sizes.";

/// Makes room for one key of a range: a list becomes the range between its ends, and a step and a factor displace each
/// other.
void prepare_range(Setting& root, std::string_view key) {
  const Setting* job = root.find("job");
  const Setting* sizes = job != nullptr ? job->find("sizes") : nullptr;
  if (sizes == nullptr) return;
  Setting range = sizes->kind == Setting::Kind::table ? *sizes : Setting{.place = sizes->place};
  if (sizes->kind != Setting::Kind::table && !sizes->items().empty()) {
    const auto [smallest, largest] = std::ranges::minmax_element(sizes->items(), {}, &Setting::size);
    range.assign("min", *smallest);
    range.assign("max", *largest);
  }
  const std::string_view rival = key == "step" ? "factor" : "step";
  const Setting* displaced = range.find(rival);
  const bool from_file = displaced != nullptr && displaced->place.line > 0;
  if (from_file && (key == "step" || key == "factor")) range.erase(rival);
  root.assign("job.sizes", std::move(range));
}

/// A shared file's presets go first, so that the scenario's own can build on them.
void add_gpus(Setting& root, const Setting& file) {
  file.allow_only({"gpus"});
  const Setting* shared = file.find("gpus");
  if (shared == nullptr) throw InputError{file.place, "has no presets; add a table such as [gpus.\"My GPU\"]"};
  Setting gpus = *shared;
  if (const Setting* own = root.find("gpus"))
    gpus.children.insert(gpus.children.end(), own->entries().begin(), own->entries().end());
  root.assign("gpus", std::move(gpus));
}

}  // namespace

/// Users often pass a log, a topology file or a folder of measurements in place of the scenario.
Setting read_scenario_file(const std::filesystem::path& file) {
  try {
    return read_toml(file);
  } catch (const InputError& error) {
    std::error_code absent;
    if (file.extension() == ".toml" || !std::filesystem::exists(file, absent)) throw;
    throw InputError{{},
                     std::string{error.what()} +
                         ". Is it a scenario? That comes before any measurements, and 'predict-cli init FILE' writes "
                         "one from a log or a topology file"};
  }
}

KeyOverride parse_override(const std::string& assignment, Place place) {
  const std::size_t sign = assignment.find('=');
  if (sign == std::string::npos) throw InputError{place, "write KEY=VALUE, as in cluster.nodes=4"};
  return {assignment.substr(0, sign), assignment.substr(sign + 1), std::move(place)};
}

Setting overridden(Setting root, const std::filesystem::path& gpus_file, std::span<const KeyOverride> overrides) {
  check_scenario_format(root);
  if (!gpus_file.empty()) add_gpus(root, read_toml(gpus_file));
  for (const auto& [key, value, place] : overrides) {
    if (key.starts_with(range_prefix)) prepare_range(root, std::string_view{key}.substr(range_prefix.size()));
    root.assign(key, parse_toml_value(value, place));
  }
  return root;
}

}  // namespace ringside
