#include <fmt/core.h>

#include "config/toml.hpp"
#include "config/training.hpp"

namespace ringside {
namespace {

constexpr std::string_view built_in_models =
#include "config/models.toml.inc"
    ;

constexpr int most_layers = 10'000;
constexpr int largest_dimension = 100'000'000;

const Setting& preset_named(const Setting& name) {
  static const Setting presets = parse_toml(built_in_models, "models.toml");
  std::string wanted = normalized_name(name.text());
  if (wanted == "gpt3") wanted = "gpt3175b";
  // Llama 3.1 has the shapes of Llama 3.
  if (wanted.starts_with("llama31")) wanted.erase(std::string_view{"llama3"}.size(), 1);
  std::vector<std::string_view> known;
  for (const Setting& preset : presets.entries()) {
    if (normalized_name(preset.key) == wanted) return preset;
    known.emplace_back(preset.key);
  }
  throw InputError{name.place, fmt::format("unknown model '{}'; {}", name.text(), suggestion(name.text(), known))};
}

}  // namespace

Transformer read_transformer(const Setting& workload) {
  Setting table = workload;
  if (const Setting* name = workload.find("model")) {
    for (Setting entry : preset_named(*name).entries()) {
      entry.place = name->place;
      if (workload.find(entry.key) == nullptr) table.assign(std::string{entry.key}, entry);
    }
  } else if (workload.find("layers") == nullptr) {
    workload.refuse(R"(names no model; give model = "llama3-70b", or layers, hidden, heads, vocab and seq_len, or a )"
                    "compute_time with [[workload.collective]] tables");
  }
  const auto count = [&](std::string_view key, int usual, int most) {
    const Setting* setting = table.find(key);
    return setting != nullptr ? setting->integer(1, most) : usual;
  };
  Transformer model{.layers = table.require("layers", "32").integer(1, most_layers),
                    .hidden = table.require("hidden", "4096").integer(1, largest_dimension)};
  model.ffn = count("ffn", 4 * model.hidden, largest_dimension);
  if (const Setting* gated = table.find("gated_mlp")) model.gated_mlp = gated->boolean();
  model.heads = table.require("heads", "32").integer(1, model.hidden);
  model.kv_heads = count("kv_heads", model.heads, model.heads);
  model.vocab = table.require("vocab", "128256").integer(1, largest_dimension);
  model.seq_len = table.require("seq_len", "4096").integer(1, largest_dimension);
  model.experts = count("experts", 1, largest_dimension);
  if (model.experts > 1 || table.find("top_k") != nullptr)
    model.top_k = table.require("top_k", "2").integer(1, model.experts);
  return model;
}

}  // namespace ringside
