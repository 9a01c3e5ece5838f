#include <fmt/core.h>

#include "config/model_config.hpp"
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
  throw InputError{name.place, fmt::format("unknown model '{}'; {}. A file's name must end in .json", name.text(),
                                           suggestion(name.text(), known))};
}

int count_in(const Setting& table, std::string_view key, int usual, int most = largest_dimension, int least = 1) {
  const Setting* setting = table.find(key);
  return setting != nullptr ? setting->integer(least, most) : usual;
}

void read_attention(const Setting& table, Transformer& model) {
  model.kv_heads = count_in(table, "kv_heads", model.heads, model.heads);
  model.head_dim =
      table.find("head_dim") != nullptr ? count_in(table, "head_dim", 0) : 1.0 * model.hidden / model.heads;
  model.value_dim = table.find("v_head_dim") != nullptr ? count_in(table, "v_head_dim", 0) : model.head_dim;
  if (const int rank = count_in(table, "kv_lora_rank", 0, largest_dimension, 0); rank > 0) {
    model.latent = {count_in(table, "q_lora_rank", 0, largest_dimension, 0), rank,
                    count_in(table, "qk_rope_head_dim", 0, static_cast<int>(model.head_dim), 0)};
  }
  model.window = count_in(table, "window", 0, largest_dimension, 0);
  // A preset may be cut to fewer layers.
  if (model.window > 0)
    model.window_layers = std::min(model.layers, count_in(table, "window_layers", model.layers, most_layers, 0));
}

void read_experts(const Setting& table, Transformer& model) {
  constexpr int most_experts = 100'000;
  model.experts = count_in(table, "experts", 1);
  if (model.experts > 1 || table.find("top_k") != nullptr)
    model.top_k = table.require("top_k", "2").integer(1, std::min(model.experts, most_experts));
  if (model.experts == 1) return;
  if (const Setting* key = table.find("shared_experts")) model.shared_experts = key->real(0, most_experts);
  model.max_nodes = count_in(table, "max_nodes", 0, most_experts, 0);
  model.dense_layers = std::min(model.layers, count_in(table, "dense_layers", 0, most_layers, 0));
  model.dense_ffn = count_in(table, "dense_ffn", model.ffn);
}

}  // namespace

Transformer read_transformer(const Setting& workload) {
  Setting table = workload;
  if (const Setting* name = workload.find("model")) {
    const bool is_file = lower_case(name->text()).ends_with(".json");
    // A file lies beside the scenario that names it.
    const auto folder = std::filesystem::path{name->place.line > 0 ? name->place.source : ""}.parent_path();
    const Setting shape = is_file ? read_model_config(folder / name->text()) : preset_named(*name);
    for (Setting entry : shape.entries()) {
      if (!is_file) entry.place = name->place;
      if (workload.find(entry.key) == nullptr) table.assign(std::string{entry.key}, entry);
    }
  } else if (workload.find("layers") == nullptr) {
    workload.refuse(R"(names no model; give model = "llama3-70b", or layers, hidden, heads, vocab and seq_len, or a )"
                    "compute_time with [[workload.collective]] tables");
  }
  Transformer model{.layers = table.require("layers", "32").integer(1, most_layers),
                    .hidden = table.require("hidden", "4096").integer(1, largest_dimension)};
  model.ffn = count_in(table, "ffn", 4 * model.hidden, largest_dimension);
  if (const Setting* gated = table.find("gated_mlp")) model.gated_mlp = gated->boolean();
  model.heads = table.require("heads", "32").integer(1, model.hidden);
  read_attention(table, model);
  model.vocab = table.require("vocab", "128256").integer(1, largest_dimension);
  model.seq_len = table.require("seq_len", "4096").integer(1, largest_dimension);
  read_experts(table, model);
  model.mtp_layers = count_in(table, "mtp_layers", 0, most_layers, 0);
  return model;
}

}  // namespace ringside
