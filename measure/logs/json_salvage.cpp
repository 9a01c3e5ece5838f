#include "measure/logs/json_salvage.hpp"

#include "core/given.hpp"

namespace ringside {
namespace {

using Json = nlohmann::json;

/// Builds a tree from the parser's events. The library's own builder gives nothing for a broken text, and its variant
/// with a callback takes a time that is quadratic in a list's length.
class Builder final : public nlohmann::json_sax<Json> {
 public:
  explicit Builder(const Place& place) : place_{place} {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*spelling*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*length*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*length*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    open_.back().key = std::move(name);
    return true;
  }

  // The library's message quotes the text, which may hold a secret.
  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& error) override {
    if (dynamic_cast<const Json::out_of_range*>(&error) != nullptr)
      throw InputError{place_, "holds a number too large for any measurement; correct it"};
    stop_ = position;
    return false;
  }

  [[nodiscard]] Salvage finish(std::string_view text) && {
    if (open_.empty()) {
      const std::string_view rest = text.substr(stop_ ? std::min(*stop_ - 1, text.size()) : text.size());
      return {std::move(whole_), std::nullopt, rest.starts_with('{') ? rest : ""};
    }
    Level& top = open_.front();
    if (open_.size() > 1 && top.key == "results" && open_[1].value.is_array() && !open_[1].value.empty())
      top.value[top.key] = std::move(open_[1].value);
    return {std::move(top.value), stop_};
  }

 private:
  struct Level {
    Json value;
    std::string key;  ///< of the member that is being read
  };

  bool add(Json value) {
    if (open_.empty()) {
      whole_ = std::move(value);
    } else if (Level& level = open_.back(); level.value.is_array()) {
      level.value.push_back(std::move(value));
    } else {
      level.value[level.key] = std::move(value);
    }
    return true;
  }

  bool open(Json empty) {
    if (open_.size() > deepest_nesting)
      throw InputError{place_, "is nested too deeply to be a measurement; is it the right file?"};
    open_.push_back({std::move(empty)});
    return true;
  }

  bool close() {
    Json value = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(value));
  }

  const Place& place_;
  std::vector<Level> open_;
  Json whole_ = Json::object();
  std::optional<std::size_t> stop_;
};

}  // namespace

Salvage salvage_json(std::string_view text, const Place& place) {
  Builder builder{place};
  Json::sax_parse(text, &builder);
  return std::move(builder).finish(text);
}

}  // namespace ringside
