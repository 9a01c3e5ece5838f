#include "config/designs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/cluster.hpp"
#include "config/prices.hpp"
#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "config/workload.hpp"

namespace ringside {
namespace {

/// At the commas outside of quotes, lists and inline tables.
std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  bool quoted = false;
  for (const char letter : text) {
    if (letter == '"') quoted = !quoted;
    if (!quoted && (letter == '[' || letter == '{')) ++depth;
    if (!quoted && (letter == ']' || letter == '}')) --depth;
    if (letter == ',' && depth == 0 && !quoted) {
      values.emplace_back();
    } else {
      values.back() += letter;
    }
  }
  for (std::string& value : values) value = std::string{trimmed(value)};
  return values;
}

/// Another GPU may come in nodes of another size. The GPUs, and the NICs of each, then stay as many.
void keep_gpu_count(const Setting& as_written, std::span<const Variation> variations, Setting& root,
                    Warnings& warnings) {
  const auto is_varied = [&](std::string_view key) { return std::ranges::count(variations, key, &Variation::key) > 0; };
  if (!is_varied(gpu_key) || is_varied("cluster.gpus_per_node")) return;
  Warnings told_later;
  const Cluster now = read_cluster(root, told_later).hardware;
  const Setting* gpu = as_written.find_path(gpu_key);
  if (gpu == nullptr) return;
  Setting usual = root;
  usual.assign(gpu_key, *gpu);
  const int before = read_cluster(usual, told_later).hardware.host.gpus_per_node;
  const int slots = now.host.gpus_per_node;
  const Place place{"--vary cluster.gpu"};
  if (now.hosts_per_domain() > 1 && as_written.find_path("cluster.gpus_per_node") != nullptr) {
    warnings.add(place,
                 fmt::format("{} gets the scenario's {} a node; remove cluster.gpus_per_node for its usual nodes",
                             now.host.name, counted(slots, "GPU")));
  }
  if (slots == before || slots == 0 || before == 0) return;
  const std::string cause = fmt::format("a node of {} has {}, not {}", now.host.name, counted(slots, "GPU"), before);
  if (is_varied(nodes_key)) {
    warnings.add(place, cause + ", so designs with as many nodes differ in their GPUs");
    return;
  }
  const int nodes = (now.nodes * before + slots - 1) / slots;
  root.assign(nodes_key, text_setting(std::to_string(nodes), place));
  constexpr std::string_view nics_key = "cluster.network.nics_per_node";
  const int nics = is_varied(nics_key) ? now.nics_per_node() : (now.nics_per_node() * slots + before - 1) / before;
  if (nics != now.nics_per_node()) root.assign(nics_key, text_setting(std::to_string(nics), place));
  warnings.add(place, fmt::format("{}, so it gets {} with {} each, for {} GPUs", cause, counted(nodes, "node"),
                                  counted(nics, "NIC"), nodes * slots));
}

class VariedScenarios final : public DesignSource {
 public:
  VariedScenarios(std::vector<NamedScenario> options, std::vector<Variation> variations)
      : options_{std::move(options)}, variations_{std::move(variations)} {}

  [[nodiscard]] ScenarioDescription scenario(const DesignChoice& design, Warnings& warnings) const override {
    Setting root = varied(design);
    if (!design.choices.empty() && !design.is_measured)
      keep_gpu_count(options_[option_of(design)].root, variations_, root, warnings);
    return describe_scenario(root, warnings);
  }
  [[nodiscard]] Workload workload(const DesignChoice& design, Warnings& warnings) const override {
    Workload workload = read_workload(varied(design), warnings);
    if (auto* served = std::get_if<Inference>(&workload.job)) {
      // A time that names no GPU is that of the scenario in which it stands.
      const Setting& home = options_[options_[option_of(design)].lender.value_or(option_of(design))].root;
      Warnings told_elsewhere;
      for (ByHardware<Seconds>* compute : {&served->decode_compute, &served->prefill_compute}) {
        if (const auto time = std::exchange(compute->flat, std::nullopt))
          compute->tiers = {{*time, read_cluster(home, told_elsewhere).hardware.host.name}};
        if (changes_compute(design)) compute->tiers.clear();
      }
    }
    return workload;
  }
  [[nodiscard]] Prices prices(const DesignChoice& design) const override { return read_prices(varied(design)); }
  [[nodiscard]] bool has_anchor(const DesignChoice& design) const override {
    return varied({design.choices, design.counts, true}).find_path("workload.anchor") != nullptr;
  }

 private:
  [[nodiscard]] std::size_t option_of(const DesignChoice& design) const {
    return options_.size() > 1 && !design.choices.empty() ? design.choices.front() : 0;
  }

  /// The option itself if it has an anchor or none has. Else the first with one on the same GPU, or the first of all.
  [[nodiscard]] std::size_t anchor_owner(std::size_t option) const {
    Warnings told_elsewhere;
    const auto gpu_of = [&](std::size_t each) {
      return read_cluster(options_[each].root, told_elsewhere).hardware.host.name;
    };
    std::optional<std::size_t> owner;
    for (std::size_t each = 0; each < options_.size(); ++each) {
      if (options_[each].root.find_path("workload.anchor") == nullptr) continue;
      if (!owner || each == option ||
          (owner != option && gpu_of(*owner) != gpu_of(option) && gpu_of(each) == gpu_of(option)))
        owner = each;
    }
    return owner.value_or(option);
  }

  /// Whether a design of inference has another model, batch or layout than the compute time was given for.
  [[nodiscard]] bool changes_compute(const DesignChoice& design) const {
    bool changes = false;
    for (std::size_t index = 0; index < design.choices.size(); ++index) {
      const std::string& key = variations_[index].key;
      if (key.ends_with("_compute")) return false;
      if (!variations_[index].is_under("workload") || key.ends_with(".library") || key.ends_with(".dispatcher"))
        continue;
      const Setting* written = options_[option_of(design)].root.find_path(key);
      changes = changes || written == nullptr || written->spelling != variations_[index].values[design.choices[index]];
    }
    return changes;
  }

  [[nodiscard]] Setting varied(const DesignChoice& design) const {
    Setting root = options_[design.is_measured ? anchor_owner(option_of(design)) : option_of(design)].root;
    for (std::size_t index = options_.size() > 1 ? 1 : 0; index < design.choices.size(); ++index) {
      const Variation& variation = variations_[index];
      const std::size_t choice = design.choices[index];
      if (!design.counts || design.counts(variation))
        root.assign(variation.key, parse_toml_value(variation.values[choice], variation.place_of(choice)));
    }
    return root;
  }

  std::vector<NamedScenario> options_;
  std::vector<Variation> variations_;
};

}  // namespace

Variation parse_variation(std::string_view text) {
  const std::size_t sign = text.find('=');
  Variation variation{std::string{text.substr(0, sign)}};
  if (sign != std::string_view::npos) variation.values = split_values(text.substr(sign + 1));
  return variation;
}

void share_workload(std::span<NamedScenario> options) {
  const auto has_own = [](const NamedScenario& option) {
    const Setting* workload = option.root.find("workload");
    return workload != nullptr && (workload->kind != Setting::Kind::table || workload->children.size() != 1 ||
                                   workload->find("anchor") == nullptr);
  };
  const auto lender = std::ranges::find_if(options, has_own);
  for (NamedScenario& option : options) {
    if (lender == options.end() || has_own(option)) continue;
    Setting shared = *lender->root.find("workload");
    shared.erase("anchor");
    if (const Setting* anchor = option.root.find_path("workload.anchor")) shared.assign("anchor", *anchor);
    option.root.assign("workload", std::move(shared));
    option.lender = lender - options.begin();
  }
}

StudyRequest read_study(std::vector<NamedScenario> options, std::vector<Variation> variations) {
  if (options.size() > 1) {
    Variation named{std::string{option_key}};
    for (const NamedScenario& option : options) {
      // A mistake in one option is bad input, and not a reason to choose another.
      Warnings told_later;
      std::ignore = describe_scenario(option.root, told_later);
      std::ignore = read_prices(option.root);
      if (option.root.find("workload") != nullptr && variations.empty())
        std::ignore = read_workload(option.root, told_later);
      named.values.push_back(option.name);
    }
    variations.insert(variations.begin(), std::move(named));
  }
  variations = checked(std::move(variations));
  return {std::make_shared<VariedScenarios>(std::move(options), variations), variations};
}

}  // namespace ringside
