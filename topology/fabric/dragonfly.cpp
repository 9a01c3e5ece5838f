// Dragonfly (Kim et al., 2008): the switches of a group are all joined, and so are all groups. Routes are minimal: to
// the switch that has the global link, across it, and on to the target.

#include <fmt/core.h>

#include <algorithm>

#include "core/hashing.hpp"
#include "topology/fabric/designs.hpp"

namespace ringside {
namespace {

class Dragonfly final : public Fabric {
 public:
  explicit Dragonfly(const FabricRequest& request)
      : nodes_per_switch_{request.design.nodes_per_switch},
        size_{request.design.switches_per_group},
        groups_{divide_up(divide_up(request.nodes, nodes_per_switch_), size_)},
        lanes_{request.design.links_between_groups} {
    const double cables = 0.5 * groups_ * (size_ * (size_ - 1.0) + (groups_ - 1.0) * lanes_);
    request.check_cables(cables);
    wiring_.links.reserve(static_cast<std::size_t>(2 * cables));
    for (int index = 0; index < groups_ * size_; ++index)
      wiring_.switches.push_back({DeviceKind::plain_switch, no_host, index});
    for (DeviceId upper = 0; upper < groups_ * size_; ++upper) {
      for (DeviceId lower = upper / size_ * size_; lower < upper; ++lower)
        wiring_.connect(lower, upper, request.link_rate);
    }
    first_global_ = static_cast<LinkId>(wiring_.links.size());
    for (int upper = 0; upper < groups_; ++upper) {
      for (int lower = 0; lower < upper; ++lower) join_groups(lower, upper, request.link_rate);
    }
    description_ =
        fmt::format("dragonfly of {} with {} switch{} of {}; {} x {:g} Gb/s between two groups",
                    counted(groups_, "group"), size_, size_ == 1 ? "" : "es", counted(nodes_per_switch_, "node"),
                    lanes_, 8 * in_gigabytes_per_second(request.link_rate));
  }

  [[nodiscard]] NicPort socket(int host, int /*nic*/) const override { return {host / nodes_per_switch_}; }

  void route(DeviceId from, DeviceId to, PathHash hash, double weight, std::vector<LinkShare>& links) const override {
    if (from / size_ == to / size_) {
      links.emplace_back(local_link(from, to), weight);
      return;
    }
    const int first = hash ? pick(*hash, lanes_) : 0;
    const int count = hash ? 1 : lanes_;
    for (int lane = first; lane < first + count; ++lane) {
      const DeviceId out = gateway(from / size_, to / size_, lane);
      const DeviceId in = gateway(to / size_, from / size_, lane);
      if (out != from) links.emplace_back(local_link(from, out), weight / count);
      links.emplace_back(global_link(from / size_, to / size_, lane), weight / count);
      if (in != to) links.emplace_back(local_link(in, to), weight / count);
    }
  }

  void load(const AllPairsDemand& demand, std::span<double> links) const override {
    const auto& [sent, received] = demand;
    AllPairsDemand of_group{std::vector<double>(groups_), std::vector<double>(groups_)};
    for (std::size_t index = 0; index < sent.size(); ++index) {
      of_group.sent[index / size_] += sent[index];
      of_group.received[index / size_] += received[index];
    }
    // To its own group, a switch also stands for the groups that it is the gateway to.
    AllPairsDemand beyond{std::vector<double>(sent.size()), std::vector<double>(sent.size())};
    for (std::size_t id = first_global_; id < links.size(); ++id) {
      const Link& link = wiring_.links[id];
      const double out = of_group.sent[link.from / size_];
      const double in = of_group.received[link.to / size_];
      links[id] += out * in / lanes_;
      beyond.received[link.from] += in / lanes_;
      beyond.sent[link.to] += out / lanes_;
    }
    for (LinkId id = 0; id < first_global_; ++id) {
      const Link& link = wiring_.links[id];
      links[id] +=
          sent[link.from] * (received[link.to] + beyond.received[link.to]) + beyond.sent[link.from] * received[link.to];
    }
  }

 private:
  /// Connections among members are made in the order 01, 02, 12, 03, ...
  static int pair_index(int a, int b) { return std::max(a, b) * (std::max(a, b) - 1) / 2 + std::min(a, b); }

  [[nodiscard]] LinkId local_link(DeviceId from, DeviceId to) const {
    return from / size_ * size_ * (size_ - 1) + 2 * pair_index(from % size_, to % size_) + (from > to ? 1 : 0);
  }

  [[nodiscard]] LinkId global_link(int from, int to, int lane) const {
    return first_global_ + 2 * (pair_index(from, to) * lanes_ + lane) + (from > to ? 1 : 0);
  }

  /// The switch of a group that has this link to another. A group deals its global links to its switches in turn.
  [[nodiscard]] DeviceId gateway(int group, int other, int lane) const {
    return group * size_ + ((other > group ? other - 1 : other) * lanes_ + lane) % size_;
  }

  void join_groups(int lower, int upper, Bandwidth rate) {
    for (int lane = 0; lane < lanes_; ++lane) {
      wiring_.connect(gateway(lower, upper, lane), gateway(upper, lower, lane), rate,
                      lanes_ > size_ ? lane / size_ : -1);
    }
  }

  int nodes_per_switch_;
  int size_;
  int groups_;
  int lanes_;
  LinkId first_global_ = 0;
};

}  // namespace

std::shared_ptr<const Fabric> build_dragonfly(const FabricRequest& request) {
  return std::make_shared<Dragonfly>(request);
}

}  // namespace ringside
