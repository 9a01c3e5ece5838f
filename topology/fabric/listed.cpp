// A fabric given switch by switch and cable by cable.

#include <fmt/core.h>

#include <algorithm>

#include "core/digits.hpp"
#include "topology/cluster.hpp"
#include "topology/fabric/designs.hpp"

namespace ringside {
namespace {

constexpr DeviceId unplugged = -1;

class ListedFabric final : public Fabric {
 public:
  explicit ListedFabric(const FabricRequest& request)
      : hosts_{request.names},
        nodes_{request.nodes},
        nics_{request.nics_per_node},
        sockets_(static_cast<std::size_t>(nodes_) * nics_, NicPort{unplugged}) {
    for (const NameList& list : request.design.switches) add_switches(list);
    const auto& [lists, links] = request.design.links;
    for (const CableList& list : lists) add_cables(list, request);
    number_parallel_cables();
    const auto loose = std::ranges::find(sockets_, unplugged, &NicPort::edge) - sockets_.begin();
    if (loose < std::ssize(sockets_)) {
      links.refuse(fmt::format("leaves {}/nic{} unplugged; give each NIC one link",
                               hosts_.name(static_cast<int>(loose / nics_)), loose % nics_));
    }
    description_ = fmt::format("as listed, with {} between switches", counted(std::ssize(wiring_.links) / 2, "cable"));
  }

  [[nodiscard]] NicPort socket(int host, int nic) const override { return sockets_[host * nics_ + nic]; }
  [[nodiscard]] bool lists_cables() const override { return true; }
  [[nodiscard]] bool is_searched() const override { return true; }

 private:
  DeviceId add_switch(const std::string& name, const Origin& origin) {
    const auto id = static_cast<DeviceId>(wiring_.switches.size());
    if (wiring_.switches.size() == most_listed_switches) {
      origin.refuse(
          fmt::format("brings the switches above {}; describe the fabric by its topology", most_listed_switches));
    }
    wiring_.switches.push_back({DeviceKind::plain_switch, no_host, id});
    wiring_.switch_names[id] = name;
    return id;
  }

  void add_switches(const NameList& list) {
    for (const std::string& name : names_in(list, most_gpus)) {
      check_switch_name(name, list.origin, hosts_);
      if (!ids_.emplace(name, add_switch(name, list.origin)).second)
        list.origin.refuse(fmt::format("has '{}' twice", name));
    }
  }

  void add_cables(const CableList& cable, const FabricRequest& request) {
    const std::vector<std::string> lower = names_in(cable.from, most_gpus);
    const std::vector<std::string> upper = names_in(cable.to, most_gpus);
    request.check_cables(static_cast<double>(lower.size() * upper.size()) * cable.count +
                         0.5 * static_cast<double>(wiring_.links.size()));
    for (const std::string& from : lower) {
      for (const std::string& to : upper) join(from, to, cable, request);
    }
  }

  void join(const std::string& from, const std::string& to, const CableList& cable, const FabricRequest& request) {
    const Origin& entry = cable.origin;
    if (from == to) return;
    const bool from_nic = contains(from, "/");
    const bool to_nic = contains(to, "/");
    if (!from_nic && !to_nic) {
      for (int lane = 0; lane < cable.count; ++lane) {
        const LinkId id =
            wiring_.connect(switch_named(from, entry), switch_named(to, entry), cable.rate.value_or(request.link_rate));
        wiring_.links[id].delay = wiring_.links[reversed(id)].delay = cable.delay;
      }
      return;
    }
    if (cable.count > 1) entry.refuse("gives a NIC several cables; remove count");
    if (from_nic && to_nic) {
      // A cable between two NICs is a switch of two ports.
      const NicPort middle{add_switch(from + "-" + to, entry), cable.rate, cable.delay / 2};
      plug(from, middle, entry);
      plug(to, middle, entry);
    } else {
      plug(from_nic ? from : to, {switch_named(from_nic ? to : from, entry), cable.rate, cable.delay}, entry);
    }
  }

  [[nodiscard]] DeviceId switch_named(const std::string& name, const Origin& entry) const {
    if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
    entry.refuse(
        fmt::format("names '{}', which is not among the switches; add it there, or name a NIC as node0/nic0", name));
  }

  void plug(std::string_view name, const NicPort& socket, const Origin& entry) {
    const std::size_t slash = name.find('/');
    const auto host = hosts_.find(name.substr(0, slash));
    const auto nic = number_after("/nic", name.substr(slash));
    // A cluster that is cut down to its first hosts keeps its list of cables.
    if (host && *host >= nodes_ && *host < hosts_.given()) return;
    if (!host || !nic || *host >= nodes_ || *nic >= nics_) {
      entry.refuse(fmt::format("names '{}', but the NICs are {}/nic0 to {}/nic{}", name, hosts_.name(0),
                               hosts_.name(nodes_ - 1), nics_ - 1));
    }
    NicPort& port = sockets_[static_cast<std::size_t>(*host) * nics_ + *nic];
    if (port.edge != unplugged) entry.refuse(fmt::format("plugs in {} a second time; give each NIC one link", name));
    port = socket;
  }

  void number_parallel_cables() {
    std::map<std::pair<DeviceId, DeviceId>, std::vector<LinkId>> parallel;
    std::vector<Link>& links = wiring_.links;
    for (LinkId id = 0; id < std::ssize(links); id += 2)
      parallel[std::minmax(links[id].from, links[id].to)].push_back(id);
    for (const auto& [ends, ids] : parallel) {
      for (int lane = 0; ids.size() > 1 && lane < std::ssize(ids); ++lane)
        links[ids[lane]].lane = links[reversed(ids[lane])].lane = lane;
    }
  }

  HostNames hosts_;
  int nodes_;
  int nics_;
  std::vector<NicPort> sockets_;
  std::map<std::string, DeviceId> ids_;
};

}  // namespace

std::shared_ptr<const Fabric> build_listed_fabric(const FabricRequest& request) {
  return std::make_shared<ListedFabric>(request);
}

}  // namespace ringside
