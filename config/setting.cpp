#include "config/setting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/version.hpp"

namespace ringside {
namespace {

std::string joined_path(std::string_view parent, std::string_view key) {
  return parent.empty() ? std::string{key} : fmt::format("{}.{}", parent, key);
}

void rename(Setting& setting, std::string_view parent_path, std::string key) {
  setting.path = joined_path(parent_path, key);
  setting.key = std::move(key);
  for (Setting& child : setting.children) rename(child, setting.path, child.key);
}

}  // namespace

void Setting::allow_only(std::span<const std::string_view> keys) const {
  for (const Setting& child : entries()) {
    if (std::ranges::find(keys, child.key) != keys.end()) continue;
    const std::string table = path.empty() ? "at the top level" : fmt::format("in [{}]", path);
    throw InputError{child.place,
                     fmt::format("unknown key '{}' {}; {}", child.key, table, suggestion(child.key, keys))};
  }
}

const Setting* Setting::find(std::string_view name) const {
  const auto match = std::ranges::find(entries(), name, &Setting::key);
  return match == children.end() ? nullptr : &*match;
}

const Setting& Setting::table_or_empty(std::string_view name) const {
  static const Setting empty;
  const Setting* table = find(name);
  return table != nullptr ? *table : empty;
}

const Setting* Setting::find_path(std::string_view dotted_path) const {
  const Setting* setting = this;
  for (const std::string_view name : split(dotted_path, ".")) {
    if (setting != nullptr) setting = setting->kind == Kind::table ? setting->find(name) : nullptr;
  }
  return setting;
}

const Setting& Setting::require(std::string_view name, std::string_view example) const {
  if (const Setting* child = find(name)) return *child;
  throw InputError{place, fmt::format("[{}] lacks '{}'; add a line such as {} = {}", path, name, name, example)};
}

const std::vector<Setting>& Setting::entries() const {
  if (kind != Kind::table) refuse(fmt::format("must be a table; start it with the line [{}]", path));
  return children;
}

std::span<const Setting> Setting::items() const {
  return kind == Kind::list ? std::span{children} : std::span{this, 1};
}

const std::string& Setting::text() const {
  if (kind == Kind::table || kind == Kind::list) refuse("must be a single value, not a table or a list");
  return spelling;
}

bool Setting::boolean() const {
  const std::string word = lower_case(text());
  if (word != "true" && word != "false") refuse(fmt::format("is '{}'; give true or false", spelling));
  return word == "true";
}

NameList Setting::names() const {
  NameList list{{}, origin()};
  for (const Setting& item : items()) list.value.push_back(item.text_value());
  return list;
}

void Setting::refuse_newer_than(int newest_format) const {
  if (integer(1, std::numeric_limits<int>::max()) <= newest_format) return;
  refuse(fmt::format("is {}, but Ringside {} reads format {}; use a newer predict-cli", spelling, ringside_version,
                     newest_format));
}

void Setting::assign(std::string_view dotted_path, Setting value) {
  const std::vector<std::string_view> names = split(dotted_path, ".");
  if (names.size() > deepest_nesting)
    throw InputError{value.place, fmt::format("keys nest deeper than the limit of {}; check the key", deepest_nesting)};
  Setting* target = this;
  for (const std::string_view name : names) {
    if (target->kind != Kind::table && target->kind != Kind::list) {
      throw InputError{value.place, fmt::format("{} is a single value and has no key '{}'", target->path, name)};
    }
    if (name == "0" && target->children.empty()) target->kind = Kind::list;
    const auto match = std::ranges::find(target->children, name, &Setting::key);
    if (match != target->children.end()) {
      target = &*match;
    } else if (target->kind == Kind::list && name != std::to_string(target->children.size())) {
      throw InputError{value.place, fmt::format("{} is a list of {}, numbered from 0; it has no '{}'", target->path,
                                                counted(std::ssize(target->children), "item"), name)};
    } else {
      target->children.push_back(
          {.key = std::string{name}, .path = joined_path(target->path, name), .place = value.place});
      target = &target->children.back();
    }
  }
  if (target == this) throw InputError{value.place, "the key is empty; write KEY=VALUE, as in cluster.nodes=4"};
  value.key = target->key;
  value.path = target->path;
  for (Setting& child : value.children) rename(child, value.path, child.key);
  *target = std::move(value);
}

void Setting::erase(std::string_view name) {
  std::erase_if(children, [name](const Setting& child) { return child.key == name; });
}

}  // namespace ringside
