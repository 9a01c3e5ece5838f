#include "config/model_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "config/toml.hpp"
#include "core/file.hpp"

namespace ringside {
namespace {

using ModelConfig = nlohmann::json;
using Spellings = std::initializer_list<const char*>;

ModelConfig parsed_config(const std::filesystem::path& file) {
  std::ifstream stream = open_file(file);
  std::error_code no_file;
  if (std::cmp_greater(std::filesystem::file_size(file, no_file), whole_bytes(largest_toml_file))) {
    throw InputError{
        {file},
        fmt::format("is no plain file of up to {}; name a model's config.json", format_size(largest_toml_file))};
  }
  const auto limit_depth = [&](int depth, auto&&...) {
    if (depth > deepest_nesting) {
      throw InputError{{file},
                       fmt::format("nests deeper than the limit of {}; name a model's config.json", deepest_nesting)};
    }
    return true;
  };
  try {
    const ModelConfig config = ModelConfig::parse(stream, limit_depth, true, true);
    // A model that also sees images keeps its language model apart.
    return config.contains("text_config") ? config["text_config"] : config;
  } catch (const ModelConfig::exception& error) {
    const std::string_view reason = error.what();
    throw InputError{{file},
                     fmt::format("is no valid JSON ({}); download it again", reason.substr(reason.find("] ") + 2))};
  }
}

class ShapeReader {
 public:
  explicit ShapeReader(const std::filesystem::path& file) : config_(parsed_config(file)), shape_{.place = {file}} {}

  Setting read() && {
    refuse_other_architectures();
    require("layers", {"num_hidden_layers", "n_layer", "n_layers", "num_layers"});
    require("hidden", {"hidden_size", "n_embd", "d_model"});
    require("heads", {"num_attention_heads", "n_head", "n_heads"});
    require("vocab", {"vocab_size"});
    copy("kv_heads", {"num_key_value_heads", "num_kv_heads"});
    copy("head_dim", {"head_dim"});
    copy("ffn", {"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"});
    // No key says whether the MLP is gated. These families are from before that became usual, or do without.
    constexpr std::string_view ungated =
        " bloom falcon gpt2 gpt_bigcode gpt_neo gpt_neox gptj mpt nemotron opt phi starcoder2 ";
    const bool is_gated = !contains(ungated, fmt::format(" {} ", text_of("model_type")));
    shape_.assign("gated_mlp", text_setting(is_gated ? "true" : "false", shape_.place));
    read_latent_attention();
    read_window();
    read_experts();
    return std::move(shape_);
  }

 private:
  [[nodiscard]] std::string text_of(const char* key) const {
    if (!config_.contains(key)) return "";
    return config_[key].is_string() ? config_[key].get<std::string>() : config_[key].dump();
  }

  /// 0 for a key that is absent or null.
  [[nodiscard]] double number(Spellings keys) const {
    for (const char* key : keys) {
      if (config_.contains(key) && !config_[key].is_null())
        return TextValue{text_of(key), {shape_.place, key}}.real(0, 1e9);
    }
    return 0;
  }

  void put(const char* key, double value) {
    if (value > 0) shape_.assign(key, text_setting(fmt::format("{:.12g}", value), shape_.place));
  }

  void copy(const char* key, Spellings spellings) { put(key, number(spellings)); }

  void require(const char* key, Spellings spellings) {
    if (number(spellings) == 0) {
      throw InputError{
          shape_.place,
          fmt::format("has no {}; name a model's config.json, or give the shape in [workload]", *spellings.begin())};
    }
    copy(key, spellings);
  }

  void refuse_other_architectures() const {
    const bool has_other_layers = config_.contains("hybrid_override_pattern") || config_.contains("mamba_d_state") ||
                                  config_.contains("state_size") || config_.contains("linear_attn_config") ||
                                  contains(text_of("layer_types"), "linear_attention");
    if (has_other_layers || text_of("is_encoder_decoder") == "true") {
      throw InputError{shape_.place,
                       "is not a decoder with attention in every layer, which is all that Ringside models; describe "
                       "the step by its compute_time"};
    }
  }

  void read_latent_attention() {
    if (number({"kv_lora_rank"}) == 0) return;
    for (const char* key : {"q_lora_rank", "kv_lora_rank", "qk_rope_head_dim", "v_head_dim"}) copy(key, {key});
    put("head_dim", number({"qk_nope_head_dim"}) + number({"qk_rope_head_dim"}));
  }

  void read_window() {
    if (text_of("use_sliding_window") == "false" || number({"sliding_window"}) == 0) return;
    const double layers = number({"num_hidden_layers"});
    double windowed = layers;
    if (config_.contains("layer_types")) {
      windowed = static_cast<double>(std::ranges::count_if(
          config_["layer_types"], [](const ModelConfig& type) { return type == "sliding_attention"; }));
    } else if (const double period = number({"sliding_window_pattern"}); period > 0) {
      windowed = layers - std::floor(layers / period);
    }
    if (windowed > 0) copy("window", {"sliding_window"});
    put("window_layers", windowed);
  }

  void read_experts() {
    const double experts = number({"n_routed_experts", "num_local_experts", "num_experts", "moe_num_experts"});
    if (experts <= 1) return;
    put("experts", experts);
    require("top_k", {"num_experts_per_tok", "experts_per_token", "moe_topk", "moe_k"});
    const double width = number({"moe_intermediate_size", "intermediate_size"});
    put("ffn", width);
    copy("dense_ffn", {"intermediate_size_mlp", "intermediate_size"});
    // Only their number matters, not their places.
    const double layers = number({"num_hidden_layers"});
    const double period = std::max(1.0, number({"interleave_moe_layer_step", "decoder_sparse_step"}));
    const double listed =
        config_.contains("mlp_only_layers") ? static_cast<double>(config_["mlp_only_layers"].size()) : 0;
    put("dense_layers", number({"first_k_dense_replace"}) + listed + layers - std::floor(layers / period));
    const double shared =
        number({"n_shared_experts", "num_shared_experts"}) + (text_of("model_type") == "llama4_text" ? 1 : 0);
    put("shared_experts", shared > 0 ? shared : number({"shared_expert_intermediate_size"}) / std::max(1.0, width));
    if (number({"n_group"}) > 1) copy("max_nodes", {"topk_group"});
    copy("mtp_layers", {"num_nextn_predict_layers"});
  }

  const ModelConfig config_;
  Setting shape_;
};

}  // namespace

Setting read_model_config(const std::filesystem::path& file) { return ShapeReader{file}.read(); }

}  // namespace ringside
