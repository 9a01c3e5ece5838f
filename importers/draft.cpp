#include "importers/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <utility>

#include "config/toml.hpp"
#include "core/name_ranges.hpp"
#include "importers/source.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

using Kind = Setting::Kind;

constexpr std::string_view assumption_mark = "assumption: ";
constexpr std::size_t widest_value = 72;
constexpr std::size_t remark_column = 32;

std::string key_text(const std::string& key) {
  return is_plain_name(key) && !contains(key, ".") ? key : toml_string(key);
}

/// On one line, and valid in TOML whatever a file is called.
std::string comment(const std::string& text) {
  const std::string escaped = toml_string(text);
  std::string line = "# " + escaped.substr(1, escaped.size() - 2);
  for (std::size_t at = line.find("\\\""); at != std::string::npos; at = line.find("\\\"", at)) line.erase(at, 1);
  return line;
}

/// The command line gives numbers and flags as text.
bool reads_as_number(const Setting& setting) {
  const std::string& text = setting.spelling;
  const bool is_word = setting.key == "nccl" || setting.path.starts_with("job.env") || contains(setting.path, "hosts");
  const auto number = to_number(text);
  return !is_word && (text == "true" || text == "false" || (number && fmt::format("{}", *number) == text));
}

/// The parser sorts the keys of an inline table.
std::vector<Setting> in_reading_order(std::vector<Setting> entries) {
  constexpr auto leading = std::to_array<std::string_view>({"from", "to", "min", "max"});
  std::ranges::stable_sort(entries, {}, [&](const Setting& entry) { return std::ranges::find(leading, entry.key); });
  return entries;
}

std::string value_text(const Setting& setting) {
  if (setting.kind != Kind::table && setting.kind != Kind::list)
    return setting.kind == Kind::text && !reads_as_number(setting) ? toml_string(setting.spelling) : setting.spelling;
  std::vector<std::string> items;
  items.reserve(setting.children.size());
  for (const Setting& child : in_reading_order(setting.children))
    items.push_back((setting.kind == Kind::table ? key_text(child.key) + " = " : "") + value_text(child));
  return setting.kind == Kind::table ? fmt::format("{{ {} }}", fmt::join(items, ", "))
                                     : fmt::format("[{}]", fmt::join(items, ", "));
}

bool has_own_heading(const Setting& setting) {
  return (setting.kind == Kind::table && setting.key != "sizes") || setting.path == "fault";
}

std::string entry_text(const Setting& entry, const std::string& remark) {
  const auto with_remark = [&](const std::string& line) {
    return remark.empty() ? line + "\n" : fmt::format("{:<{}}  {}\n", line, remark_column, remark);
  };
  const std::string value = value_text(entry);
  if (entry.kind != Kind::list || value.size() <= widest_value) return with_remark(key_text(entry.key) + " = " + value);
  std::string text = with_remark(key_text(entry.key) + " = [");
  std::string line;
  for (const Setting& item : entry.children) {
    line += " " + value_text(item) + ",";
    if (item.kind == Kind::table || line.size() > widest_value || &item == &entry.children.back())
      text += " " + std::exchange(line, "") + "\n";
  }
  return text + "]\n";
}

}  // namespace

const Setting* Draft::find(std::string_view key) const {
  const Setting* own = root_.find_path(key);
  return own != nullptr ? own : given_.find_path(key);
}

void Draft::put(const std::string& key, const std::string& value, const KeyOrigin& origin) {
  put(key, parse_toml_value(value, {origin.is_assumed ? "an assumption" : origin.text}), origin);
}

void Draft::put(const std::string& key, Setting value, const KeyOrigin& origin) {
  if (root_.find_path(key) != nullptr) return;
  const Setting* given = given_.find_path(key);
  // A key given within a table joins the table's others later.
  if (given != nullptr && given->kind != Kind::table) value = *given;
  origins_[key] = given != nullptr && given->kind != Kind::table ? from("--set") : origin;
  root_.assign(key, std::move(value));
}

void Draft::add_fault(const std::string& link, double efficiency, const KeyOrigin& origin) {
  faults_.emplace_back(
      parse_toml_value(fmt::format("{{link = {}, efficiency = {:.3g}}}", toml_string(link), efficiency), {origin.text}),
      origin);
}

void Draft::require(const std::string& key, const std::string& example, const std::string& why) {
  if (find(key) != nullptr) {
    put(key, "", {});
    return;
  }
  missing_.push_back(why);
  remedies_.push_back(fmt::format("--set {0}{1}={2}{0}", contains(example, " ") ? "'" : "", key, example));
}

void Draft::add_given(const Setting& table, Setting& target) {
  for (const Setting& entry : table.children) {
    const auto own = std::ranges::find(target.children, entry.key, &Setting::key);
    if (own == target.children.end()) {
      target.children.push_back(entry);
    } else if (entry.kind == Kind::table && own->kind == Kind::table) {
      // A sweep has a factor or a step.
      if (entry.find("factor") != nullptr || entry.find("step") != nullptr)
        own->erase(entry.find("step") != nullptr ? "factor" : "step");
      add_given(entry, *own);
    } else {
      *own = entry;
    }
  }
}

void Draft::complete() {
  if (!missing_.empty())
    throw InputError{{}, fmt::format("{}; add {}", fmt::join(missing_, ", and "), fmt::join(remedies_, " "))};
  add_given(given_, root_);
  for (auto& [fault, origin] : std::exchange(faults_, {})) {
    const Setting* list = root_.find("fault");
    const std::string key = fmt::format("fault.{}", list != nullptr ? list->children.size() : 0);
    std::ranges::sort(fault.children, std::greater{}, &Setting::key);
    root_.assign(key, std::move(fault));
    origins_[key + ".link"] = origin;
  }
}

std::vector<std::string> Draft::assumptions() const {
  std::vector<std::string> all;
  for (const auto& [key, origin] : origins_) {
    const Setting* setting = root_.find_path(key);
    if (!origin.is_assumed) continue;
    const bool is_short = setting != nullptr && setting->children.empty();
    all.push_back(fmt::format("{}{}: {}", key, is_short ? " = " + value_text(*setting) : "", origin.text));
  }
  return all;
}

std::string Draft::remark_on(const Setting& setting) const {
  const auto found = origins_.find(setting.path);
  if (found == origins_.end())
    return setting.place.source.starts_with("--set") && setting.kind != Kind::table ? "# from --set" : "";
  return comment((found->second.is_assumed ? std::string{assumption_mark} : "from ") + found->second.text);
}

std::string Draft::table_text(const Setting& table, const std::string& name) const {
  std::string text;
  std::string below;
  for (const Setting& entry : table.children) {
    const std::string path = (name.empty() ? "" : name + ".") + key_text(entry.key);
    if (!has_own_heading(entry)) {
      text += entry_text(entry, remark_on(entry));
    } else if (entry.kind == Kind::list) {
      for (const Setting& item : entry.children) below += fmt::format("\n[[{}]]\n{}", path, table_text(item, path));
    } else {
      const std::string remark = remark_on(entry);
      if (!std::ranges::all_of(entry.children, has_own_heading))
        below += fmt::format("\n[{}]{}{}\n", path, remark.empty() ? "" : "  ", remark);
      below += table_text(entry, path);
    }
  }
  return text + below;
}

std::string Draft::text(std::span<const std::string> heading) const {
  std::string text;
  for (const std::string& line : heading) text += comment(line) + "\n";
  return text + "\nformat = 1\n" + table_text(root_, "");
}

std::vector<std::string> keys_marked_as_assumed(std::istream& scenario) {
  const std::string mark = comment(std::string{assumption_mark});
  std::vector<std::string> keys;
  for (std::string line; std::getline(scenario, line);) {
    const std::string_view key = trimmed(std::string_view{line}.substr(0, line.find_first_of("=#")));
    if (contains(line, mark) && !key.empty()) keys.emplace_back(key);
  }
  return keys;
}

std::string toml_list(std::span<const std::string> texts) {
  std::vector<std::string> items;
  std::ranges::transform(texts, std::back_inserter(items), toml_string);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string toml_ranges(std::span<const std::string> names) { return toml_list(as_ranges(names)); }

}  // namespace ringside
