#include "config/designs.hpp"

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

class VariedScenario final : public DesignSource {
 public:
  VariedScenario(Setting root, std::vector<Variation> variations)
      : root_{std::move(root)}, variations_{std::move(variations)} {}

  [[nodiscard]] ScenarioDescription scenario(const DesignChoice& design, Warnings& warnings) const override {
    return describe_scenario(varied(design), warnings);
  }
  [[nodiscard]] Workload workload(const DesignChoice& design, Warnings& warnings) const override {
    return read_workload(varied(design).require("workload", "{}"), warnings);
  }
  [[nodiscard]] Prices prices(const DesignChoice& design) const override { return read_prices(varied(design)); }
  [[nodiscard]] bool has_anchor(const DesignChoice& design) const override {
    return varied(design).table_or_empty("workload").find("anchor") != nullptr;
  }

 private:
  [[nodiscard]] Setting varied(const DesignChoice& design) const {
    Setting root = root_;
    for (std::size_t index = 0; index < design.choices.size(); ++index) {
      const Variation& variation = variations_[index];
      const std::size_t choice = design.choices[index];
      if (!design.counts || design.counts(variation))
        root.assign(variation.key, parse_toml_value(variation.values[choice], variation.place_of(choice)));
    }
    return root;
  }

  Setting root_;
  std::vector<Variation> variations_;
};

}  // namespace

Variation parse_variation(std::string_view text) {
  const std::size_t sign = text.find('=');
  Variation variation{std::string{text.substr(0, sign)}};
  if (sign != std::string_view::npos) variation.values = split_values(text.substr(sign + 1));
  return variation;
}

StudyRequest read_study(Setting root, std::vector<Variation> variations) {
  variations = checked(std::move(variations));
  return {std::make_shared<VariedScenario>(std::move(root), variations), variations};
}

}  // namespace ringside
