#pragma once

// The communication patterns from which algorithms are built: a pass round a ring, along a tree or through a switch, a
// pairwise exchange, and all-to-all.

#include <memory>
#include <vector>

#include "model/schedule/schedule.hpp"

namespace ringside {

/// n - 1 steps round a ring, in which each rank passes one block on. With `reduces`, rank r ends with share r summed
/// over all ranks; without, it starts with share r and ends with all.
class RingPass final : public Pattern {
 public:
  RingPass(std::shared_ptr<const std::vector<Rank>> order, int stripe, bool reduces, NicChoice nic)
      : order_{std::move(order)}, stripe_{stripe}, reduces_{reduces}, nic_{nic} {}

  void transfers(const TransferSink& sink) const override;
  Chain demand(DemandSink& sink) const override;

  [[nodiscard]] int rounds() const override { return static_cast<int>(order_->size()) - 1; }
  void first_round(const TransferSink& sink) const override { send_round(0, sink); }

 private:
  void send_round(int step, const TransferSink& sink) const;

  std::shared_ptr<const std::vector<Rank>> order_;
  int stripe_;
  bool reduces_;
  NicChoice nic_;
};

/// A rooted tree, built from the root down. A chain and a star are trees too.
class Tree {
 public:
  struct Vertex {
    Rank rank = 0;
    int parent = 0;  ///< an earlier vertex
    int depth = 0;
  };

  explicit Tree(Rank root) : vertices_{{root}} {}
  void reserve(int vertices) { vertices_.reserve(vertices); }
  /// Returns the new vertex; the root is vertex 0.
  int add(Rank rank, int parent);
  [[nodiscard]] const std::vector<Vertex>& vertices() const { return vertices_; }

 private:
  std::vector<Vertex> vertices_;
};

/// Blocks reduced up a tree, or broadcast down it.
class TreePass final : public Pattern {
 public:
  TreePass(std::shared_ptr<const Tree> tree, Blocks blocks, bool reduces, NicChoice nic = NicChoice::own)
      : tree_{std::move(tree)}, blocks_{blocks}, reduces_{reduces}, nic_{nic} {}

  void transfers(const TransferSink& sink) const override;
  Chain demand(DemandSink& sink) const override;

 private:
  [[nodiscard]] Transfer across_edge(const Tree::Vertex& child) const;

  std::shared_ptr<const Tree> tree_;
  Blocks blocks_;
  bool reduces_;
  NicChoice nic_;
};

/// One step of independent sends, such as a pairwise exchange. `send(i)` describes the i-th of them; a rank's
/// send to itself is no transfer, and nor is one of no blocks.
class Exchange final : public Pattern {
 public:
  struct Send {
    Rank from = 0;
    Rank to = 0;
    Blocks blocks;
    std::optional<int> lands_in;
  };
  using Sends = std::function<Send(int)>;

  Exchange(int count, Sends send, bool reduces, NicChoice nic = NicChoice::rail_by_relay)
      : count_{count}, send_{std::move(send)}, reduces_{reduces}, nic_{nic} {}

  void transfers(const TransferSink& sink) const override;
  Chain demand(DemandSink& sink) const override;

 private:
  int count_;
  Sends send_;
  bool reduces_;
  NicChoice nic_;
};

/// Every rank sends share r to rank r, all at once.
class AllPairs final : public Pattern {
 public:
  explicit AllPairs(int ranks) : ranks_{ranks} {}

  void transfers(const TransferSink& sink) const override;
  Chain demand(DemandSink& sink) const override;

 private:
  int ranks_;
};

/// The same patterns inside each island. They are made only when they are needed, since a cluster has thousands.
class InEachIsland final : public Pattern {
 public:
  /// Adds those of the island with this index.
  using AddPatterns = std::function<void(Phase&, int)>;

  InEachIsland(std::vector<Island> islands, AddPatterns add) : islands_{std::move(islands)}, add_{std::move(add)} {}

  void transfers(const TransferSink& sink) const override;
  Chain demand(DemandSink& sink) const override;

 private:
  [[nodiscard]] Phase patterns_of(int island) const;

  std::vector<Island> islands_;
  AddPatterns add_;
};

/// Blocks go into a switch, which reduces them or not, and come out again, multicast where several ranks take the same.
class SwitchPass final : public Pattern {
 public:
  struct Port {
    Rank rank = 0;
    Blocks blocks;
  };

  SwitchPass(Endpoint hub, std::vector<Port> senders, std::vector<Port> receivers, bool reduces)
      : hub_{hub}, senders_{std::move(senders)}, receivers_{std::move(receivers)}, reduces_{reduces} {}

  void transfers(const TransferSink& sink) const override;
  Chain demand(DemandSink& sink) const override;

 private:
  Endpoint hub_;
  std::vector<Port> senders_;
  std::vector<Port> receivers_;
  bool reduces_;
};

}  // namespace ringside
