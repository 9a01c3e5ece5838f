#include "config/toml.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <tuple>

#include "config/toml_limits.hpp"
#include "core/file.hpp"

namespace ringside {
namespace {

constexpr std::size_t longest_key = 256;

/// Converts a tree of toml++, which no other file includes because it is slow to compile.
class Converter {
 public:
  Converter(std::string_view source, bool has_lines) : source_{source}, has_lines_{has_lines} {}

  [[nodiscard]] Setting convert(const toml::node& node, std::string key, std::string path, int depth) const {
    Setting setting{.key = std::move(key), .path = std::move(path), .place = place_of(node.source())};
    if (depth > deepest_nesting) {
      throw InputError{setting.place, fmt::format("keys nest deeper than the limit of {}", deepest_nesting)};
    }
    if (setting.key.size() > longest_key) {
      throw InputError{setting.place,
                       fmt::format("a key is longer than the limit of {} bytes; shorten it", longest_key)};
    }
    const auto add_child = [&](const toml::node& child, const std::string& name) {
      setting.children.push_back(convert(child, name, depth == 0 ? name : setting.path + "." + name, depth + 1));
    };
    if (const auto* table = node.as_table()) {
      setting.children.reserve(table->size());
      for (const auto& [name, child] : *table) add_child(child, std::string{name.str()});
      std::ranges::sort(setting.children, {},
                        [](const Setting& child) { return std::tie(child.place.line, child.key); });
    } else if (const auto* list = node.as_array()) {
      setting.kind = Setting::Kind::list;
      setting.children.reserve(list->size());
      for (const toml::node& child : *list) add_child(child, std::to_string(setting.children.size()));
    } else {
      convert_scalar(node, setting);
    }
    return setting;
  }

  [[nodiscard]] Place place_of(const toml::source_region& region) const {
    return {std::string{source_}, has_lines_ ? static_cast<int>(region.begin.line) : 0};
  }

 private:
  static void convert_scalar(const toml::node& node, Setting& setting) {
    if (const auto* text = node.as_string()) {
      setting.kind = Setting::Kind::text;
      setting.spelling = text->get();
    } else if (const auto* integer = node.as_integer()) {
      setting.kind = Setting::Kind::integer;
      setting.spelling = std::to_string(integer->get());
    } else if (const auto* real = node.as_floating_point()) {
      setting.kind = Setting::Kind::real;
      setting.spelling = fmt::format("{}", real->get());
    } else if (const auto* boolean = node.as_boolean()) {
      setting.kind = Setting::Kind::boolean;
      setting.spelling = boolean->get() ? "true" : "false";
    } else {
      setting.refuse("is a date or a time of day, which no key takes; put text in quotes");
    }
  }

  std::string_view source_;
  bool has_lines_;
};

/// Advice on stray characters from pasted text, which the parser reports only by their code.
std::string_view advice_on_line(std::string_view text, std::size_t line) {
  for (; line > 1; --line) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  text = trimmed(text.substr(0, text.find('\n')));
  if (text.starts_with("```")) return "Remove the lines of ``` around the text";
  if (contains(text, "\xC2\xA0")) return "This line has a no-break space; type its spaces again";
  if (contains(text, "\r")) return "Save the file with LF or CRLF at the ends of its lines";
  return R"(The file must be UTF-8 text with one key = value a line, each key once; words and rates go in straight )"
         R"(quotes, as in nic_rate = "400 Gb/s")";
}

Setting parse(std::string_view text, const Converter& converter) {
  check_toml_limits(text, converter.place_of({}));
  try {
    return converter.convert(toml::parse(text), {}, {}, 0);
  } catch (const toml::parse_error& error) {
    throw InputError{converter.place_of(error.source()), fmt::format("not valid TOML: {}. {}", error.description(),
                                                                     advice_on_line(text, error.source().begin.line))};
  }
}

}  // namespace

Setting parse_toml(std::string_view text, std::string_view source) { return parse(text, Converter{source, true}); }

Setting read_toml(const std::filesystem::path& file) {
  const Place place{file.string()};
  std::ifstream stream = open_file(file);
  std::string text;
  for (std::array<char, 4096> chunk{}; stream;) {
    stream.read(chunk.data(), chunk.size());
    text.append(chunk.data(), stream.gcount());
    if (bytes(std::ssize(text)) > largest_toml_file) {
      throw InputError{
          place, fmt::format("is larger than the limit of {}; is it the right file?", format_size(largest_toml_file))};
    }
  }
  if (!stream.eof()) throw InputError{place, "cannot be read to its end; check the file and its disk"};
  return parse_toml(text, place.source);
}

std::string toml_string(std::string_view text) {
  // TOML's strings are JSON's, except that they forbid DEL.
  std::string quoted = nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  std::ranges::replace(quoted, '\x7f', '?');
  return quoted;
}

Setting parse_toml_value(std::string_view text, const Place& place) {
  text = trimmed(text);
  if (text.find_first_of("[{\"'") != 0) return text_setting(std::string{text}, place);
  return std::move(parse(fmt::format("value = {}", text), Converter{place.source, false}).children.front());
}

}  // namespace ringside
