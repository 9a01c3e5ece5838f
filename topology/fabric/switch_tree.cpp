// A hierarchy of switches as a scheduler knows it: who is below whom, but not by how many cables.

#include <fmt/core.h>

#include <algorithm>

#include "topology/cluster.hpp"
#include "topology/fabric/designs.hpp"

namespace ringside {
namespace {

/// No real hierarchy comes near it, so a deeper one is a loop.
constexpr int most_tiers = 16;

class SwitchTree final : public Fabric {
 public:
  explicit SwitchTree(const FabricRequest& request) : nics_{request.nics_per_node}, leaves_(request.nodes) {
    const auto& [switches, table] = request.design.tree;
    if (switches.size() > most_listed_switches)
      table.refuse(fmt::format("has over {} switches; describe the fabric by its topology", most_listed_switches));
    for (const TreeSwitch& entry : switches) {
      check_switch_name(entry.name, entry.children.origin, request.names);
      const auto id = static_cast<DeviceId>(wiring_.switches.size());
      ids_[entry.name] = id;
      wiring_.switches.push_back({DeviceKind::plain_switch, no_host, id});
      wiring_.switch_names[id] = entry.name;
    }
    branches_.resize(ids_.size());
    for (const TreeSwitch& entry : switches) add_children(entry, request);
    for (int host = 0; host < request.nodes; ++host) {
      if (leaves_[host].empty())
        table.refuse(fmt::format("leaves {} under no switch; add it to one", request.names.name(host)));
      for (int nic = 0; nic < nics_; ++nic) branches_[leaf_of(host, nic)].below += request.nic_rate;
    }
    if (request.design.oversubscription) ratios_ = request.design.oversubscription->value;
    for (DeviceId id = 0; id < std::ssize(branches_); ++id) wire_below(id, 0, table);
    description_ = fmt::format("a tree of {} switches", branches_.size());
    if (std::ranges::any_of(ratios_, [](double ratio) { return ratio != 1; }))
      description_ += fmt::format(", oversubscribed {:g}:1 at the leaves", ratios_.front());
  }

  [[nodiscard]] NicPort socket(int host, int nic) const override { return {leaf_of(host, nic)}; }
  [[nodiscard]] bool is_searched() const override { return true; }

 private:
  struct Branch {
    std::vector<DeviceId> children;
    int parents = 0;
    Bandwidth below;
    std::size_t tier = 0;
    bool is_wired = false;
  };

  [[nodiscard]] DeviceId leaf_of(int host, int nic) const { return leaves_[host][nic * leaves_[host].size() / nics_]; }

  void add_children(const TreeSwitch& entry, const FabricRequest& request) {
    const DeviceId parent = ids_.at(entry.name);
    if (entry.children.value.size() == 1 && entry.children.value.front().text.empty()) return;
    for (const std::string& name : names_in(entry.children, most_gpus)) {
      if (const auto child = ids_.find(name); child != ids_.end()) {
        branches_[parent].children.push_back(child->second);
        ++branches_[child->second].parents;
        continue;
      }
      const auto host = request.names.find(name);
      if (!host)
        entry.children.origin.refuse(fmt::format("names '{}', which is neither a host nor a key of this table", name));
      if (*host < request.nodes) leaves_[*host].push_back(parent);
    }
  }

  /// One link stands for all cables to a parent.
  void wire_below(DeviceId id, int depth, const Origin& table) {
    if (branches_[id].is_wired) return;
    if (depth > most_tiers)
      table.refuse(fmt::format("has a loop through {}; a switch cannot be below itself", wiring_.switch_names.at(id)));
    Branch& branch = branches_[id];
    for (const DeviceId lower : branch.children) {
      wire_below(lower, depth + 1, table);
      const Branch& child = branches_[lower];
      const Bandwidth rate = child.below / child.parents / (child.tier < ratios_.size() ? ratios_[child.tier] : 1);
      if (rate > Bandwidth{}) wiring_.connect(lower, id, rate);
      branch.below += rate;
      branch.tier = std::max(branch.tier, child.tier + 1);
    }
    branch.is_wired = true;
  }

  int nics_;
  std::vector<std::vector<DeviceId>> leaves_;  ///< of each host, which spreads its NICs over them
  std::map<std::string, DeviceId> ids_;
  std::vector<Branch> branches_;
  std::vector<double> ratios_;
};

}  // namespace

std::shared_ptr<const Fabric> build_switch_tree(const FabricRequest& request) {
  return std::make_shared<SwitchTree>(request);
}

}  // namespace ringside
