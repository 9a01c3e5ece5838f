#include "model/schedule/patterns.hpp"

#include <algorithm>
#include <utility>

namespace ringside {

void RingPass::send_round(int step, const TransferSink& sink) const {
  const std::vector<Rank>& order = *order_;
  const int count = static_cast<int>(order.size());
  // A share is gathered starting from its owner, and reduced ending there.
  const int lag = reduces_ ? 1 : 0;
  for (int place = 0; place < count; ++place) {
    const Blocks block{.first = order[(place - step - lag + count) % count], .stripe = stripe_};
    sink({{order[place]}, {order[(place + 1) % count]}, block, reduces_, step, nic_});
  }
}

void RingPass::transfers(const TransferSink& sink) const {
  for (int step = 0; step < rounds(); ++step) send_round(step, sink);
}

Chain RingPass::demand(DemandSink& sink) const {
  Chain lap;
  if (rounds() == 0) return lap;
  Chain quickest;
  Rank from = order_->back();
  for (const Rank to : *order_) {
    const Chain hop = sink.add({{std::exchange(from, to)}, {to}, 1, rounds(), reduces_, nic_, stripe_});
    lap += hop;
    if (to == order_->front() || hop.typical_time() < quickest.typical_time()) quickest = hop;
  }
  // Each block crosses every edge but one.
  return lap.add(quickest, -1);
}

int Tree::add(Rank rank, int parent) {
  vertices_.push_back({rank, parent, vertices_.at(parent).depth + 1});
  return static_cast<int>(vertices_.size()) - 1;
}

Transfer TreePass::across_edge(const Tree::Vertex& child) const {
  Transfer transfer{{tree_->vertices()[child.parent].rank}, {child.rank}, blocks_, reduces_, child.depth - 1, nic_};
  if (reduces_) std::swap(transfer.from, transfer.to);
  return transfer;
}

void TreePass::transfers(const TransferSink& sink) const {
  std::vector children(tree_->vertices().begin() + 1, tree_->vertices().end());
  std::ranges::sort(children, {}, [](const Tree::Vertex& child) { return std::pair{child.depth, child.rank}; });
  if (reduces_) std::ranges::reverse(children);
  for (const Tree::Vertex& child : children) {
    Transfer transfer = across_edge(child);
    if (reduces_) transfer.step = children.front().depth - child.depth;
    sink(transfer);
  }
}

Chain TreePass::demand(DemandSink& sink) const {
  const auto& vertices = tree_->vertices();
  std::vector<Chain> from_root(1);
  from_root.reserve(vertices.size());
  std::pair<Seconds, std::size_t> farthest;
  for (std::size_t child = 1; child < vertices.size(); ++child) {
    const Rank above = vertices[vertices[child].parent].rank;
    const Rank below = vertices[child].rank;
    // Builds the Flow directly: going through a Transfer would add a tenth to a large cluster's compile time.
    const Chain hop = sink.add(
        {{reduces_ ? below : above}, {reduces_ ? above : below}, blocks_.count, 1, reduces_, nic_, blocks_.stripe});
    const Seconds time = from_root.emplace_back(from_root[vertices[child].parent] + hop).typical_time();
    if (time > farthest.first) farthest = {time, child};
  }
  return from_root[farthest.second];
}

void Exchange::transfers(const TransferSink& sink) const {
  for (int index = 0; index < count_; ++index) {
    const Send send = send_(index);
    if (send.from != send.to && send.blocks.count > 0)
      sink({{send.from}, {send.to}, send.blocks, reduces_, 0, nic_, send.lands_in});
  }
}

Chain Exchange::demand(DemandSink& sink) const {
  Chain longest;
  for (int index = 0; index < count_; ++index) {
    const Send send = send_(index);
    if (send.from == send.to || send.blocks.count <= 0) continue;
    const Flow flow{{send.from}, {send.to}, send.blocks.count, 1, reduces_, nic_, send.blocks.stripe};
    longest = longer(longest, sink.add(flow));
  }
  return longest;
}

void AllPairs::transfers(const TransferSink& sink) const {
  for (Rank from = 0; from < ranks_; ++from) {
    for (Rank to = 0; to < ranks_; ++to) {
      if (to != from) sink({{from}, {to}, {.first = to}, false, 0, NicChoice::rail_by_relay, from});
    }
  }
}

Chain AllPairs::demand(DemandSink& sink) const { return sink.add_all_pairs(NicChoice::rail_by_relay); }

Phase InEachIsland::patterns_of(int island) const {
  Phase phase;
  add_(phase, island);
  return phase;
}

void InEachIsland::transfers(const TransferSink& sink) const {
  for (int island = 0; island < std::ssize(islands_); ++island) {
    const Phase inside = patterns_of(island);
    for (const auto& pattern : inside.patterns) pattern->transfers(sink);
  }
}

Chain InEachIsland::demand(DemandSink& sink) const {
  return sink.add_islands(islands_, [&](int island) {
    const Phase inside = patterns_of(island);
    Chain longest;
    for (const auto& pattern : inside.patterns) longest = longer(longest, pattern->demand(sink));
    return longest;
  });
}

void SwitchPass::transfers(const TransferSink& sink) const {
  for (const Port& sender : senders_) sink({{sender.rank}, hub_, sender.blocks, reduces_, 0});
  for (const Port& receiver : receivers_) sink({hub_, {receiver.rank}, receiver.blocks, false, 1});
}

Chain SwitchPass::demand(DemandSink& sink) const {
  // The way in and the way out together make one hop.
  Chain longest;
  transfers([&](const Transfer& each) {
    longest = longer(longest,
                     sink.add({each.from, each.to, each.blocks.count, 1, each.reduces, each.nic, each.blocks.stripe}));
  });
  return longest;
}

}  // namespace ringside
