#include "topology/host_names.hpp"

#include <fmt/core.h>

#include "core/digits.hpp"
#include "core/name_ranges.hpp"
#include "topology/cluster.hpp"

namespace ringside {
namespace {

/// Without its domain; an address stays whole.
std::string short_name(const std::string& name) {
  const std::string first = name.substr(0, name.find('.'));
  return number_after("", first) ? name : first;
}

}  // namespace

HostNames::HostNames(const NameList& list) {
  auto known = std::make_shared<Known>(Known{names_in(list, most_gpus)});
  for (int host = 0; host < std::ssize(known->names); ++host) {
    const std::string& name = known->names[host];
    if (name.find_first_of("/#") != std::string::npos)
      list.origin.refuse(fmt::format("has '{}'; a host's name must not hold '/' or '#'", name));
    if (!known->by_name.emplace(lower_case(name), host).second)
      list.origin.refuse(fmt::format("has '{}' twice; remove one", name));
    const auto [entry, is_new] = known->by_short_name.emplace(short_name(lower_case(name)), host);
    if (!is_new) entry->second.reset();
  }
  known_ = std::move(known);
}

std::string HostNames::name(int host) const {
  return host < given() ? known_->names[host] : fmt::format("node{}", host);
}

std::optional<int> HostNames::find(std::string_view name) const {
  if (known_) {
    const std::string lower = lower_case(name);
    if (const auto exact = known_->by_name.find(lower); exact != known_->by_name.end()) return exact->second;
    const auto alike = known_->by_short_name.find(short_name(lower));
    // Two names that both have a domain must agree in it.
    if (alike != known_->by_short_name.end() && (!contains(lower, ".") || known_->by_name.contains(alike->first)))
      return alike->second;
  }
  const auto index = number_after("node", name);
  return index && *index >= given() && *index <= most_gpus ? std::optional{static_cast<int>(*index)} : std::nullopt;
}

std::string HostNames::ranges(std::span<const int> hosts) const {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const int host : hosts) names.push_back(name(host));
  return brief_ranges(names);
}

}  // namespace ringside
