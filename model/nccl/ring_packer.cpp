#include "model/nccl/ring_packer.hpp"

#include <algorithm>

namespace ringside {
namespace {

/// Search budgets, both judgements. The first is enough to split an 8-GPU full mesh into its seven rings; behind an
/// NVSwitch, backtracking gains little.
constexpr int most_steps = 30'000;
constexpr int most_steps_when_switched = 600;
/// A ring's first and last GPU are fewer than this many ranks apart. A judgement, to bound the search in an NVLink
/// domain of many hosts.
constexpr int farthest_exit = 16;

}  // namespace

class RingPacker::Attempt {
 public:
  Attempt(const RingPacker& packer, Bandwidth rate, PathType worst_local)
      : packer_{packer},
        size_{packer.island_.size},
        rate_{rate},
        worst_local_{worst_local},
        steps_left_{packer.switched_ ? most_steps_when_switched : most_steps},
        target_{upper_bound()} {}

  std::vector<std::vector<int>> run(int to_beat) && {
    if (target_ > to_beat) add_ring(0);
    return std::move(best_);
  }

 private:
  struct Draft {
    std::vector<int> order;
    std::vector<bool> visited;
    std::size_t ends = 0;
  };

  [[nodiscard]] int rings_through(const Hop& hop) const {
    double rings = hop.type <= worst_local_ || hop.type == PathType::net ? most_rings : 0;
    for (const auto& [link, weight] : hop.links) rings = std::min(rings, packer_.capacities_[link] / (rate_ * weight));
    return static_cast<int>(rings + rounding);
  }

  /// Every ring needs a way in, and every GPU but a ring's last needs a way on.
  [[nodiscard]] int upper_bound() const {
    std::map<LinkId, int> entrances;
    for (const Ends& ends : packer_.ends_) {
      int& rings = entrances[ends.closure.links.empty() ? 0 : ends.closure.links.front().link];
      rings = std::max(rings, rings_through(ends.closure));
    }
    int ways_in = 0;
    for (const auto& [link, rings] : entrances) ways_in += rings;
    if (size_ == 1) return std::min(most_rings, ways_in);
    return std::min({most_rings, ways_in, ways_on() / (packer_.closed_ ? size_ : size_ - 1)});
  }

  [[nodiscard]] int ways_on() const {
    if (packer_.switched_) return size_ * rings_through(packer_.hop(0, 1));
    int ways = 0;
    for (int from = 0; from < size_; ++from) {
      std::map<LinkId, int> first_links;
      for (int to = 0; to < size_; ++to) {
        const Hop& hop = packer_.hop(from, to);
        if (hop.links.empty()) continue;
        first_links[hop.links.front().link] = std::max(first_links[hop.links.front().link], rings_through(hop));
      }
      for (const auto& [link, rings] : first_links) ways += rings;
    }
    return ways;
  }

  void release(const Hop& hop) {
    for (const auto& [link, weight] : hop.links) used_[link] += rate_ * -weight;
  }

  bool reserve(const Hop& hop) {
    --steps_left_;
    used_.resize(packer_.capacities_.size());
    bool fits = hop.type <= worst_local_ || (hop.type == PathType::net && !hop.links.empty());
    for (const auto& [link, weight] : hop.links) {
      used_[link] += rate_ * weight;
      fits = fits && used_[link] <= packer_.capacities_[link] * (1 + rounding);
    }
    if (!fits) release(hop);
    return fits;
  }

  [[nodiscard]] bool done() const { return steps_left_ <= 0 || std::ssize(best_) >= target_; }

  void add_ring(std::size_t first_choice) {
    if (rings_.size() > best_.size()) best_ = rings_;
    const std::size_t choices = packer_.ends_.size();
    for (std::size_t tried = 0; tried < choices && !done(); ++tried) {
      // Starting after the last ring's choice spreads the rings over the NICs.
      Draft draft{.ends = (first_choice + tried) % choices};
      const Ends& ends = packer_.ends_[draft.ends];
      if (!reserve(ends.closure)) continue;
      draft.order = {ends.entry};
      draft.visited.resize(size_);
      draft.visited[ends.entry] = draft.visited[ends.exit] = true;
      packer_.switched_ ? fill_in_order(draft) : extend(draft);
      release(ends.closure);
    }
  }

  void finish(const Draft& draft) {
    rings_.push_back(draft.order);
    add_ring(packer_.closed_ ? draft.ends : draft.ends + 1);
    rings_.pop_back();
  }

  void extend(Draft& draft) {
    const int length = static_cast<int>(draft.order.size());
    if (length == size_) {
      finish(draft);
      return;
    }
    const int here = draft.order.back();
    for (int distance = 1; distance < size_ && !done(); ++distance) {
      const int next = (here + distance) % size_;
      const bool allowed = length == size_ - 1 ? next == packer_.ends_[draft.ends].exit : !draft.visited[next];
      if (!allowed || !reserve(packer_.hop(here, next))) continue;
      draft.order.push_back(next);
      draft.visited[next] = true;
      extend(draft);
      draft.visited[next] = length == size_ - 1;
      draft.order.pop_back();
      release(packer_.hop(here, next));
    }
  }

  void fill_in_order(Draft& draft) {
    const Ends& ends = packer_.ends_[draft.ends];
    for (int distance = 1; distance < size_; ++distance) {
      if (const int next = (ends.entry + distance) % size_; next != ends.exit) draft.order.push_back(next);
    }
    draft.order.push_back(ends.exit);
    const int steps_before = steps_left_;
    int reserved = 0;
    while (reserved + 1 < size_ && reserve(packer_.hop(draft.order[reserved], draft.order[reserved + 1]))) ++reserved;
    steps_left_ = steps_before;
    if (reserved + 1 == size_) finish(draft);
    for (; reserved > 0; --reserved) release(packer_.hop(draft.order[reserved - 1], draft.order[reserved]));
  }

  const RingPacker& packer_;
  int size_;
  Bandwidth rate_;
  PathType worst_local_;
  int steps_left_;
  int target_;
  std::vector<Bandwidth> used_;
  std::vector<std::vector<int>> rings_;
  std::vector<std::vector<int>> best_;
};

RingPacker::RingPacker(const Router& router, const LinkAssumptions& assumptions, const Island& island, Exit exit)
    : router_{router},
      assumptions_{assumptions},
      island_{island},
      closed_{exit == Exit::none},
      switched_{island.size > 1 && router.joined_by_nvswitch(island.first, island.first + 1)},
      hops_(static_cast<std::size_t>(island.size) * island.size) {
  if (island.size == 1) add_ends(0, 0, exit);
  // Ends that are next to each other come first, so that rings follow rank order where they can. A closed ring can
  // start anywhere.
  for (int distance = 1; distance < std::min(island.size, farthest_exit); ++distance) {
    for (int entry = 0; entry < (closed_ ? 1 : island.size); ++entry) {
      add_ends(entry, (entry - distance + island.size) % island.size, exit);
    }
  }
}

NicChoice RingPacker::nic_choice(Exit exit) {
  return exit == Exit::none || exit == Exit::near_any_nic ? NicChoice::own : NicChoice::rail;
}

void RingPacker::add_ends(int entry, int last, Exit exit) {
  if (closed_) {
    ends_.push_back({entry, last, entry == last ? Hop{.type = PathType::loc} : hop(last, entry)});
    return;
  }
  const Communicator& communicator = router_.communicator();
  const int entry_slot = communicator.slot_of(island_.first + entry);
  const int last_slot = communicator.slot_of(island_.first + last);
  Route way_out;
  router_.trace_exit(island_.first + last, router_.slot_on_rail(island_.first + last, island_.first + entry),
                     nic_choice(exit), way_out);
  Route own_way_out;
  router_.trace_exit(island_.first + entry, entry_slot, NicChoice::own, own_way_out);
  const bool near_exit = exit == Exit::near_any_nic ? router_.nics(island_.first + last).is_near(last_slot)
                                                    : way_out.type == own_way_out.type;
  const bool relayed = exit == Exit::relay_to_same_nic && way_out.type == PathType::pxn;
  const bool may_exit = near_exit || relayed || exit == Exit::anywhere;
  if (!router_.nics(island_.first + entry).is_near(entry_slot) || !may_exit) return;

  Route both_ways;
  router_.trace_entry(island_.first + entry, both_ways);
  both_ways.links.insert(both_ways.links.end(), way_out.links.begin(), way_out.links.end());
  ends_.push_back({entry, last, {compact(both_ways).links, PathType::net}});
}

RingPacker::Hop RingPacker::compact(const Route& route) const {
  Hop hop{.type = route.type};
  for (const auto& [link, weight] : route.links) {
    const auto [entry, is_new] = index_of_link_.emplace(link, static_cast<LinkId>(capacities_.size()));
    if (is_new) capacities_.push_back(assumptions_.capacity(router_.topology().link(link)));
    const auto repeat = std::ranges::find(hop.links, entry->second, &LinkShare::link);
    (repeat != hop.links.end() ? *repeat : hop.links.emplace_back(LinkShare{entry->second, 0})).weight += weight;
  }
  return hop;
}

const RingPacker::Hop& RingPacker::hop(int from, int to) const {
  Hop& cached = hops_[static_cast<std::size_t>(from) * island_.size + to];
  const Rank sender = island_.first + from;
  const Rank receiver = island_.first + to;
  if (cached.links.empty() && from != to && router_.transport(sender, receiver) != Transport::network) {
    Route route;
    router_.trace({sender}, {receiver}, NicChoice::own, route);
    cached = compact(route);
  }
  return cached;
}

std::vector<std::vector<int>> RingPacker::pack(Bandwidth rate, PathType worst_local, int to_beat) const {
  return Attempt{*this, rate, worst_local}.run(to_beat);
}

}  // namespace ringside
