#include "diagnose/changes.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "calibrate/run_curve.hpp"

namespace ringside {
namespace {

using Facts = std::map<std::pair<Difference::Kind, std::string>, std::set<std::string>>;

Difference::Kind kind_of_fact(std::string_view name) {
  if (name == "cpu" || name == "gpu" || name == "nics") return Difference::Kind::hardware;
  if (name == "nvls") return Difference::Kind::transport;
  return name == "binding" ? Difference::Kind::setting : Difference::Kind::version;
}

Facts facts_of(const Runs& runs) {
  Facts facts;
  const auto add = [&](Difference::Kind kind, const std::string& name, const std::string& value) {
    if (!value.empty()) facts[{kind, name}].insert(value);
  };
  for (const Observation* run : runs) {
    for (const auto& [name, value] : run->stack) add(kind_of_fact(name), name, value);
    for (const auto& [name, value] : settings_of(*run)) add(Difference::Kind::setting, name, value);
    for (const std::string& transport : run->transports) add(Difference::Kind::transport, "transports", transport);
    for (const std::string& host : run->hosts) add(Difference::Kind::hardware, "hosts", host);
    if (run->channels) add(Difference::Kind::transport, "channels", std::to_string(*run->channels));
    add(Difference::Kind::version, "nccl", run->nccl);
    add(Difference::Kind::hardware, "gpu", run->gpu);
  }
  return facts;
}

/// A short list in full; for a long one, its length and the values that `others` lacks.
std::string listed(const std::set<std::string>& values, const std::set<std::string>& others) {
  constexpr std::size_t most_shown = 4;
  std::vector<std::string> shown{values.begin(), values.end()};
  if (values.size() <= most_shown) return fmt::format("{}", fmt::join(shown, ", "));
  std::erase_if(shown, [&](const std::string& value) { return others.contains(value); });
  return fmt::format("{} in all{}{}", values.size(), shown.empty() ? "" : ", with ", abridged(shown));
}

}  // namespace

Runs runs_of(std::span<const Observation> runs) {
  Runs pointers;
  for (const Observation& run : runs) pointers.push_back(&run);
  return pointers;
}

std::string Difference::text() const {
  const auto shown = [](const std::string& value) { return value.empty() ? "(not set)" : value; };
  return fmt::format("{} {} -> {}", name, shown(before), shown(after));
}

std::vector<Difference> changes_between(const Runs& before, const Runs& after) {
  Facts earlier = facts_of(before);
  Facts later = facts_of(after);
  for (const auto& [key, values] : later) earlier.try_emplace(key);
  std::vector<Difference> differences;
  for (const auto& [key, was] : earlier) {
    const auto& [kind, name] = key;
    const std::set<std::string>& is = later[key];
    const bool may_be_unset = kind == Difference::Kind::setting && name != "binding";
    if (was != is && (may_be_unset || (!was.empty() && !is.empty())))
      differences.push_back({kind, name, listed(was, is), listed(is, was)});
  }
  return differences;
}

}  // namespace ringside
