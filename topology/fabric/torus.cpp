// Torus and hypercube. A route corrects one coordinate after another, each the shorter way round. Equal paths are the
// choices of the dimension to start with, and of the way where both are as long.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/hashing.hpp"
#include "topology/fabric/designs.hpp"

namespace ringside {
namespace {

struct Dimension {
  int side = 2;
  int stride = 1;

  [[nodiscard]] int place(DeviceId device) const { return device / stride % side; }
  [[nodiscard]] DeviceId moved(DeviceId device, int to) const { return device + (to - place(device)) * stride; }
  /// The share of the traffic to the switch so many steps ahead that goes forward.
  [[nodiscard]] double forward_share(int ahead) const {
    if (2 * ahead == side && side > 2) return 0.5;
    return 2 * ahead <= side ? 1 : 0;
  }
};

std::vector<int> sides_of(const FabricRequest& request, int switches) {
  if (request.design.kind == FabricKind::hypercube)
    return std::vector<int>(std::max<std::size_t>(1, std::bit_width(static_cast<unsigned>(switches - 1))), 2);
  const auto& [sides, list] = request.design.dimensions;
  double product = 1;
  for (const int side : sides) product *= side;
  request.check_cables(product * static_cast<double>(sides.size()));
  if (product < switches || sides.empty()) {
    list.refuse(fmt::format("gives {:g} switches, and the nodes need {}; enlarge it or raise nodes_per_switch", product,
                            switches));
  }
  return sides;
}

class Torus final : public Fabric {
 public:
  explicit Torus(const FabricRequest& request) : nodes_per_switch_{request.design.nodes_per_switch} {
    const std::vector<int> sides = sides_of(request, divide_up(request.nodes, nodes_per_switch_));
    for (const int side : sides) {
      dimensions_.push_back({side, count_});
      count_ *= side;
    }
    request.check_cables(0.5 * count_ * static_cast<double>(sides.size()));
    for (int index = 0; index < count_; ++index) wiring_.switches.push_back({DeviceKind::plain_switch, no_host, index});
    for (const Dimension& dimension : dimensions_) {
      std::vector<LinkId>& forward = forward_.emplace_back(count_);
      for (DeviceId from = 0; from < count_; ++from) {
        const DeviceId to = dimension.moved(from, (dimension.place(from) + 1) % dimension.side);
        // On a side of 2, one cable serves both switches.
        forward[from] =
            dimension.side == 2 && to < from ? reversed(forward[to]) : wiring_.connect(from, to, request.link_rate);
      }
    }
    description_ = fmt::format("{} {} of switches with {} each, joined at {:g} Gb/s", fmt::join(sides, "x"),
                               fabric_names[request.design.kind], counted(nodes_per_switch_, "node"),
                               8 * in_gigabytes_per_second(request.link_rate));
  }

  [[nodiscard]] NicPort socket(int host, int /*nic*/) const override { return {host / nodes_per_switch_}; }

  void route(DeviceId from, DeviceId to, PathHash hash, double weight, std::vector<LinkShare>& links) const override {
    // A route that starts with a dimension in which the ends agree is that of the next in which they differ.
    const int all = static_cast<int>(dimensions_.size());
    std::vector<int> differing;
    for (int axis = 0; axis < all; ++axis) {
      if (dimensions_[axis].place(from) != dimensions_[axis].place(to)) differing.push_back(axis);
    }
    const int count = static_cast<int>(differing.size());
    for (int first = 0; first < count; ++first) {
      if (hash && first != pick(*hash, count)) continue;
      const int starts = differing[first] - (first > 0 ? differing[first - 1] : differing.back() - all);
      DeviceId at = from;
      for (int step = 0; step < count; ++step) {
        const int axis = differing[(first + step) % count];
        const DeviceId next = dimensions_[axis].moved(at, dimensions_[axis].place(to));
        add_leg(axis, at, next, hash, hash ? weight : weight * starts / all, links);
        at = next;
      }
    }
  }

  void load(const AllPairsDemand& demand, std::span<double> links) const override {
    const std::size_t all = dimensions_.size();
    // On a line along one axis, traffic comes from anywhere in the axes already corrected, and goes anywhere in the
    // rest.
    for (std::size_t first = 0; first < all; ++first) {
      std::vector<std::vector<double>> received(all, demand.received);
      for (std::size_t step = all - 1; step > 0; --step)
        received[step - 1] = summed_along(dimensions_[(first + step) % all], received[step]);
      std::vector<double> sent = demand.sent;
      for (std::size_t step = 0; step < all; ++step) {
        const std::size_t axis = (first + step) % all;
        for_each_line(dimensions_[axis], [&](DeviceId start) { load_line(axis, start, sent, received[step], links); });
        sent = summed_along(dimensions_[axis], sent);
      }
    }
  }

 private:
  void add_leg(int axis, DeviceId from, DeviceId to, PathHash hash, double weight,
               std::vector<LinkShare>& links) const {
    const Dimension& dimension = dimensions_[axis];
    const int start = dimension.place(from);
    const int ahead = (dimension.place(to) - start + dimension.side) % dimension.side;
    double forward = dimension.forward_share(ahead);
    if (hash && forward > 0 && forward < 1) forward = pick(mixed(*hash, axis), 2);
    const auto link_at = [&](int step) {
      return forward_[axis][dimension.moved(from, (start + step) % dimension.side)];
    };
    for (int step = 0; forward > 0 && step < ahead; ++step) links.push_back({link_at(step), weight * forward});
    for (int step = ahead; forward < 1 && step < dimension.side; ++step)
      links.push_back({reversed(link_at(step)), weight * (1 - forward)});
  }

  template <class Visit>
  void for_each_line(const Dimension& dimension, Visit visit) const {
    for (DeviceId slab = 0; slab < count_; slab += dimension.side * dimension.stride) {
      for (DeviceId start = slab; start < slab + dimension.stride; ++start) visit(start);
    }
  }

  /// Each switch gets the sum over its line.
  [[nodiscard]] std::vector<double> summed_along(const Dimension& dimension, std::vector<double> values) const {
    for_each_line(dimension, [&](DeviceId start) {
      double sum = 0;
      for (int place = 0; place < dimension.side; ++place) sum += values[start + place * dimension.stride];
      for (int place = 0; place < dimension.side; ++place) values[start + place * dimension.stride] = sum;
    });
    return values;
  }

  void load_line(std::size_t axis, DeviceId start, std::span<const double> sent, std::span<const double> received,
                 std::span<double> links) const {
    const Dimension& dimension = dimensions_[axis];
    const int side = dimension.side;
    const auto at = [&](int place) { return start + (place < side ? place : place - side) * dimension.stride; };
    for (int from = 0; from < side; ++from) {
      const double rate = sent[at(from)] / static_cast<double>(dimensions_.size());
      if (rate == 0) continue;
      double passing = 0;
      for (int ahead = side / 2; ahead > 0; --ahead) {
        passing += rate * received[at(from + ahead)] * dimension.forward_share(ahead);
        links[forward_[axis][at(from + ahead - 1)]] += passing;
      }
      passing = 0;
      for (int ahead = side - side / 2; ahead < side; ++ahead) {
        passing += rate * received[at(from + ahead)] * (1 - dimension.forward_share(ahead));
        links[reversed(forward_[axis][at(from + ahead)])] += passing;
      }
    }
  }

  int nodes_per_switch_;
  int count_ = 1;
  std::vector<Dimension> dimensions_;
  std::vector<std::vector<LinkId>> forward_;  ///< [axis][switch]
};

}  // namespace

std::shared_ptr<const Fabric> build_torus(const FabricRequest& request) { return std::make_shared<Torus>(request); }

}  // namespace ringside
