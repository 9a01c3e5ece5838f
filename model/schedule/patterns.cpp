#include "model/schedule/patterns.hpp"

#include <algorithm>

namespace ringside {
namespace {

Flow flow_of(const Transfer& transfer) {
  return {transfer.from, transfer.to, transfer.blocks.count, 1, transfer.reduces, transfer.nic};
}

/// The demand of a pattern whose transfers together make one hop.
Chain single_hop_demand(const Pattern& pattern, DemandSink& sink) {
  Chain longest;
  pattern.transfers(
      [&](const Transfer& transfer) { longest = longer(longest, Chain::of(sink.add(flow_of(transfer)))); });
  return longest;
}

}  // namespace

void RingPass::transfers(const TransferSink& sink) const {
  const std::vector<Rank>& order = *order_;
  const int count = static_cast<int>(order.size());
  // A share is gathered starting from its owner, and reduced ending there.
  const int lag = reduces_ ? 1 : 0;
  for (int step = 0; step + 1 < count; ++step) {
    for (int place = 0; place < count; ++place) {
      const Blocks block{.first = order[(place - step - lag + count) % count], .stripe = stripe_};
      sink({{order[place]}, {order[(place + 1) % count]}, block, reduces_, step, nic_});
    }
  }
}

Chain RingPass::demand(DemandSink& sink) const {
  const std::vector<Rank>& order = *order_;
  const int count = static_cast<int>(order.size());
  Chain lap;
  if (count == 1) return lap;
  Transport quickest = Transport::network;
  for (int place = 0; place < count; ++place) {
    const Transport transport = sink.add({{order[place]}, {order[(place + 1) % count]}, 1, count - 1, reduces_, nic_});
    ++lap.hops[transport];
    quickest = std::min(quickest, transport);
  }
  // Each block crosses every edge but one.
  --lap.hops[quickest];
  return lap;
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
  std::vector<Chain> from_root(vertices.size());
  Chain longest;
  for (std::size_t child = 1; child < vertices.size(); ++child) {
    from_root[child] = from_root[vertices[child].parent] + Chain::of(sink.add(flow_of(across_edge(vertices[child]))));
    longest = longer(longest, from_root[child]);
  }
  return longest;
}

void Exchange::transfers(const TransferSink& sink) const {
  for (int index = 0; index < count_; ++index) {
    const Send send = send_(index);
    if (send.from != send.to) sink({{send.from}, {send.to}, send.blocks, reduces_, 0, NicChoice::rail_by_relay});
  }
}

Chain Exchange::demand(DemandSink& sink) const { return single_hop_demand(*this, sink); }

void AllPairs::transfers(const TransferSink& sink) const {
  for (int distance = 1; distance < ranks_; ++distance) {
    for (Rank from = 0; from < ranks_; ++from) {
      const Rank to = (from + distance) % ranks_;
      sink({{from}, {to}, {.first = to}, false, 0, NicChoice::rail_by_relay, from});
    }
  }
}

Chain AllPairs::demand(DemandSink& sink) const { return sink.add_all_pairs(NicChoice::rail_by_relay); }

void SwitchPass::transfers(const TransferSink& sink) const {
  for (const Port& sender : senders_) sink({{sender.rank}, hub_, sender.blocks, reduces_, 0});
  for (const Port& receiver : receivers_) sink({hub_, {receiver.rank}, receiver.blocks, false, 1});
}

Chain SwitchPass::demand(DemandSink& sink) const { return single_hop_demand(*this, sink); }

}  // namespace ringside
