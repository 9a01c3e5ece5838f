#include "model/schedule/checker.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

namespace ringside {
namespace {

/// The (rank, share) pairs of the input that a block combines.
using Content = std::multiset<std::pair<Rank, int>>;

struct Slot {
  Endpoint holder;
  int share = 0;
  int stripe = 0;

  auto operator<=>(const Slot&) const = default;
};

Rank owner_of_token(const Schedule& schedule, int share) { return share / (schedule.shares / schedule.ranks); }

bool has_expert_for(const Schedule& schedule, Rank rank, int share) {
  const int place = share % (schedule.shares / schedule.ranks) - schedule.tokens_for[rank].first;
  return place >= 0 && place < schedule.tokens_for[rank].count;
}

bool holds_at_start(const Schedule& schedule, Rank rank, int share) {
  switch (schedule.collective) {
    case Collective::dispatch: return rank == owner_of_token(schedule, share);
    case Collective::combine: return has_expert_for(schedule, rank, share);
    case Collective::all_gather:
    case Collective::hypercube:
    case Collective::gather: return share == rank;
    case Collective::broadcast:
    case Collective::scatter: return rank == 0;
    default: return true;
  }
}

/// What a block must end as; empty where the collective does not say.
Content required(const Schedule& schedule, Rank rank, int share) {
  Content sum;
  for (Rank source = 0; source < schedule.ranks; ++source) sum.emplace(source, share);
  switch (schedule.collective) {
    case Collective::all_reduce: return sum;
    case Collective::reduce_scatter: return share == rank ? sum : Content{};
    case Collective::reduce: return rank == 0 ? sum : Content{};
    case Collective::broadcast: return {{0, share}};
    case Collective::scatter: return share == rank ? Content{{0, share}} : Content{};
    case Collective::gather: return rank == 0 ? Content{{share, share}} : Content{};
    case Collective::alltoall: return {{share, rank}};
    case Collective::sendrecv: return {{(rank + schedule.ranks - 1) % schedule.ranks, share}};
    case Collective::dispatch:
      return has_expert_for(schedule, rank, share) ? Content{{owner_of_token(schedule, share), share}} : Content{};
    case Collective::combine:
      std::erase_if(sum, [&](const auto& output) { return !has_expert_for(schedule, output.first, share); });
      return rank == owner_of_token(schedule, share) ? sum : Content{};
    default: return {{share, share}};
  }
}

class Execution {
 public:
  explicit Execution(const Schedule& schedule) : schedule_{schedule} {
    for_each_rank_slot([&](const Slot& slot) {
      const Rank rank = slot.holder.index;
      if (holds_at_start(schedule, rank, slot.share)) held_[slot] = {{rank, slot.share}};
    });
  }

  void run(const Phase& phase) {
    std::map<int, std::vector<Transfer>> steps;
    for (const auto& pattern : phase.patterns) {
      pattern->transfers([&](const Transfer& transfer) { steps[transfer.step].push_back(transfer); });
    }
    for (const auto& [step, transfers] : steps) run_step(transfers);
    // A switch keeps nothing from one pass to the next.
    std::erase_if(held_, [](const auto& entry) { return !entry.first.holder.is_rank(); });
  }

  /// Moves each block to the share of the rank that it came from.
  void reorder() {
    std::map<Slot, Content> sorted;
    for (auto& [slot, content] : held_) {
      if (!content.empty()) sorted[{slot.holder, content.begin()->first, slot.stripe}].merge(content);
    }
    held_ = std::move(sorted);
  }

  [[nodiscard]] std::optional<std::string> verdict() {
    for_each_rank_slot([&](const Slot& slot) {
      const Content wanted = required(schedule_, slot.holder.index, slot.share);
      if (!flaw_ && !wanted.empty() && held_[slot] != wanted) {
        flaw_ = fmt::format("rank {} ends with the wrong data in share {}, stripe {}: {} contributions for {}",
                            slot.holder.index, slot.share, slot.stripe, held_[slot].size(), wanted.size());
      }
    });
    return flaw_;
  }

 private:
  struct Delivery {
    Slot slot;
    Content content;
    bool reduces = false;
  };

  void run_step(const std::vector<Transfer>& transfers) {
    std::vector<Delivery> deliveries;
    for (const Transfer& transfer : transfers) {
      const Blocks& blocks = transfer.blocks;
      for (int index = 0; index < blocks.count; ++index) {
        const int share = (blocks.first + blocks.offset(index)) % schedule_.shares;
        const Content& content = held_[{transfer.from, share, blocks.stripe}];
        if (content.empty() && !flaw_)
          flaw_ = fmt::format("{} sends share {} before it holds it", transfer.from.index, share);
        const int landing = (transfer.lands_in.value_or(blocks.first) + blocks.offset(index)) % schedule_.shares;
        deliveries.push_back({{transfer.to, landing, blocks.stripe}, content, transfer.reduces});
      }
    }
    for (Delivery& delivery : deliveries) {
      if (!delivery.reduces) held_[delivery.slot].clear();
      held_[delivery.slot].merge(delivery.content);
    }
  }

  void for_each_rank_slot(const std::function<void(const Slot&)>& visit) const {
    for (Rank rank = 0; rank < schedule_.ranks; ++rank) {
      for (int share = 0; share < schedule_.shares; ++share) {
        for (int stripe = 0; stripe < schedule_.stripes; ++stripe) visit({{rank}, share, stripe});
      }
    }
  }

  const Schedule& schedule_;
  std::map<Slot, Content> held_;
  std::optional<std::string> flaw_;
};

}  // namespace

std::optional<std::string> find_flaw(const Schedule& schedule) {
  if (splits_by_rank(schedule.collective) && !moves_tokens(schedule.collective) && schedule.shares != schedule.ranks) {
    return fmt::format("{} shares for {} ranks", schedule.shares, schedule.ranks);
  }
  Execution execution{schedule};
  for (const Phase& phase : schedule.phases) execution.run(phase);
  if (schedule.reorders_at_end) execution.reorder();
  return execution.verdict();
}

}  // namespace ringside
