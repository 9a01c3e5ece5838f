#include "trace/matching.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/statistics.hpp"
#include "trace/alignment.hpp"
#include "trace/thresholds.hpp"

namespace ringside {
namespace {

struct Member {
  int index = 0;  ///< among the job's ranks
  std::vector<TracedCall*> calls;
  Seconds clock_lead;  ///< over the first member's
};

/// Matches the calls of one group.
class GroupMatcher {
 public:
  GroupMatcher(const TracedJob& job, int group, std::vector<Member> members, Matching& matching)
      : job_{job},
        number_{group},
        group_{job.groups[group]},
        members_{std::move(members)},
        matching_{matching},
        first_match_{matching.calls.size()} {}

  void match() {
    // The longest is the reference.
    std::ranges::stable_sort(members_, std::greater{}, [](const Member& member) { return member.calls.size(); });
    const bool is_one_group = (group_.is_named || !group_.ranks.empty()) && (group_.is_pair || !group_.sends);
    if (const std::optional<Mismatch> absent = find_absent_rank()) {
      give_up(*absent);
    } else if (is_one_group && job_.has_times() && members_.size() > 1) {
      const auto is_numbered = [](const Member& member) {
        return std::ranges::all_of(member.calls, [](const TracedCall* call) { return call->sequence != no_index; });
      };
      const std::optional<Mismatch> mismatch =
          !group_.sends && std::ranges::all_of(members_, is_numbered) ? match_by_number() : match_by_order();
      if (mismatch) give_up(*mismatch);
    }
    for_each_call(
        [&](const Member&, TracedCall& call) { call.match = call.match == no_index ? new_match() : call.match; });
    for_each_call([&](const Member& member, const TracedCall& call) { add_part(member, call); });
    for_each_call([&](const Member&, const TracedCall& call) { add_overlaps(call); });
    mark_start_up();
    if (job_.ranks.front().has_clock) find_last_by_clocks();
  }

 private:
  template <class Visit>
  void for_each_call(Visit visit) {
    for (const Member& member : members_) {
      for (TracedCall* call : member.calls) visit(member, *call);
    }
  }

  [[nodiscard]] int rank_of(const Member& member) const { return job_.ranks[member.index].rank; }

  int new_match() {
    matching_.calls.push_back({.group = number_});
    return static_cast<int>(matching_.calls.size()) - 1;
  }

  std::optional<Mismatch> match_by_number() {
    // The Inspector counts each collective by itself, and a coalesced call may have several kernels.
    using Number = std::tuple<std::optional<Collective>, std::int64_t, int>;
    std::map<Number, std::pair<const TracedCall*, int>> firsts;
    for (const Member& member : members_) {
      std::map<Number, int> repeats;
      for (TracedCall* call : member.calls) {
        const int repeat = repeats[{call->collective, call->sequence, 0}]++;
        const auto [entry, is_new] =
            firsts.try_emplace({call->collective, call->sequence, repeat}, call, rank_of(member));
        const auto [first, rank] = entry->second;
        if (!agree(*first, *call)) return Mismatch{number_, rank, rank_of(member)};
        call->match = is_new ? new_match() : first->match;
      }
    }
    return job_.ranks.front().has_clock ? check_numbered_times() : std::nullopt;
  }

  /// Numbers begin again in every run, so they would also match a file that an earlier run left.
  [[nodiscard]] std::optional<Mismatch> check_numbered_times() const {
    const std::vector<TracedCall*>& reference = members_.front().calls;
    for (const Member& member : std::span{members_}.subspan(1)) {
      std::vector<TracedCall*> own;
      std::vector<TracedCall*> others;
      for (TracedCall* call : member.calls) {
        // The reference's calls were matched first, in their order.
        if (call->match - first_match_ >= reference.size()) continue;
        own.push_back(call);
        others.push_back(reference[call->match - first_match_]);
      }
      if (own.empty() || !ran_together(own, others))
        return Mismatch{number_, rank_of(members_.front()), rank_of(member), true};
    }
    return std::nullopt;
  }

  /// A rank of the group whose whole trace has none of its calls.
  [[nodiscard]] std::optional<Mismatch> find_absent_rank() const {
    if (group_.members != TracedGroup::Members::known || !group_.is_named || !job_.ranks.front().has_clock)
      return std::nullopt;
    std::set<int> present;
    for (const Member& member : members_) present.insert(rank_of(member));
    for (const int rank : group_.ranks) {
      const auto traced = std::ranges::lower_bound(job_.ranks, rank, {}, &TracedRank::rank);
      // One call may have fallen outside of its recording.
      if (traced != job_.ranks.end() && traced->rank == rank && !traced->is_cut_off && !present.contains(rank) &&
          members_.front().calls.size() > 1)
        return Mismatch{number_, rank_of(members_.front()), rank};
    }
    return std::nullopt;
  }

  /// The group's first call, if it waits far longer than any other does.
  void mark_start_up() {
    Seconds in_first;
    Seconds in_others;
    const auto is_first = [](const Member& member, const TracedCall& call) { return &call == member.calls.front(); };
    for_each_call([&](const Member& member, const TracedCall& call) {
      Seconds& longest = is_first(member, call) ? in_first : in_others;
      longest = std::max(longest, call.duration - matching_.calls[call.match].transfer);
    });
    if (in_first <= in_others * start_up_wait_ratio) return;
    for (const Member& member : members_) matching_.calls[member.calls.front()->match].is_start_up = true;
  }

  std::optional<Mismatch> match_by_order() {
    const std::vector<TracedCall*>& reference = members_.front().calls;
    for (TracedCall* call : reference) call->match = new_match();
    for (const Member& member : std::span{members_}.subspan(1)) {
      const Alignment alignment = align(member.calls, reference, job_.ranks[member.index].has_clock);
      if (!alignment.shift)
        return Mismatch{number_, rank_of(members_.front()), rank_of(member), alignment.agrees_in_names};
      for (std::ptrdiff_t place = *alignment.shift; TracedCall* call : member.calls) {
        if (place >= 0 && place < std::ssize(reference)) call->match = reference[place]->match;
        ++place;
      }
    }
    return std::nullopt;
  }

  void give_up(const Mismatch& mismatch) {
    matching_.calls.resize(first_match_);
    for_each_call([](const Member&, TracedCall& call) { call.match = no_index; });
    // Sends, other libraries' kernels and nameless ones are only tried: they may well be of other groups than assumed.
    const auto is_named_collective = [](const TracedCall* call) {
      return call->collective && call->library == CallLibrary::nccl;
    };
    if (!group_.sends && std::ranges::any_of(members_.front().calls, is_named_collective))
      matching_.mismatches.push_back(mismatch);
  }

  void add_part(const Member& member, const TracedCall& call) {
    MatchedCall& whole = matching_.calls[call.match];
    if (++whole.present == 1 || call.duration < whole.transfer) {
      whole.transfer = call.duration;
      whole.last_rank = call.is_barrier || group_.is_pair ? rank_of(member) : no_index;
    }
    whole.is_complete = whole.present == group_.size;
    whole.step = std::max(whole.step, call.step);
    whole.library = call.library;
    if (call.collective) whole.collective = call.collective;
    if (call.size_known == SizeKnown::no) return;
    const bool is_uneven = whole.size_known != SizeKnown::no && call.size != whole.size;
    whole.size_known =
        whole.size_known == SizeKnown::no ? call.size_known : std::min(whole.size_known, call.size_known);
    if (is_uneven) whole.size_known = std::min(whole.size_known, SizeKnown::roughly);
    whole.size = std::max(whole.size, call.size);
  }

  void add_overlaps(const TracedCall& call) {
    MatchedCall& whole = matching_.calls[call.match];
    if (whole.transfer <= Seconds{}) return;
    if (call.after_compute < whole.transfer) {
      const double hidden = 1 - exposed_part(call, whole.transfer) / whole.transfer;
      whole.beside_compute = std::max(whole.beside_compute, static_cast<float>(hidden));
    }
    whole.beside_traffic =
        std::max(whole.beside_traffic, static_cast<float>(std::min(1.0, call.beside_traffic / whole.transfer)));
  }

  /// A root can end before others begin, so the shortest kernel need not be the last. Barriers end together on all
  /// ranks, which tells how their clocks differ.
  void find_last_by_clocks() {
    const std::size_t count = matching_.calls.size() - first_match_;
    std::vector<std::optional<Seconds>> reference_ends(count);
    for (const TracedCall* call : members_.front().calls) {
      if (call->is_barrier) reference_ends[call->match - first_match_] = call->end();
    }
    for (Member& member : members_) {
      std::vector<double> leads;
      for (const TracedCall* call : member.calls) {
        if (const auto end = reference_ends[call->match - first_match_]) leads.push_back((call->end() - *end).value());
      }
      if (leads.empty()) return;
      member.clock_lead = Seconds{median(std::move(leads))};
    }
    std::vector latest(count, Seconds{-HUGE_VAL});
    for_each_call([&](const Member& member, const TracedCall& call) {
      const Seconds start = call.start - member.clock_lead;
      if (call.is_barrier || start <= latest[call.match - first_match_]) return;
      latest[call.match - first_match_] = start;
      matching_.calls[call.match].last_rank = rank_of(member);
    });
  }

  const TracedJob& job_;
  int number_;
  const TracedGroup& group_;
  std::vector<Member> members_;
  Matching& matching_;
  std::size_t first_match_;
};

}  // namespace

Matching match_calls(TracedJob& job) {
  std::vector<std::vector<Member>> members(job.groups.size());
  Matching matching;
  matching.ranks_of_group.resize(job.groups.size());
  for (int index = 0; index < std::ssize(job.ranks); ++index) {
    for (TracedCall& call : job.ranks[index].calls) {
      std::vector<Member>& own = members[call.group];
      if (own.empty() || own.back().index != index) {
        own.push_back({index});
        matching.ranks_of_group[call.group].push_back(index);
      }
      own.back().calls.push_back(&call);
    }
  }
  for (int group = 0; group < std::ssize(members); ++group)
    GroupMatcher{job, group, std::move(members[group]), matching}.match();
  return matching;
}

Seconds exposed_part(const TracedCall& call, Seconds transfer) {
  if (transfer <= call.after_compute) return std::min(transfer, call.exposed);
  // Before its bare end, only the kernel's total is known.
  const Seconds bare = std::min(call.after_compute, call.exposed);
  const Seconds rest = call.duration - call.after_compute;
  return rest <= Seconds{} ? bare
                           : bare + (call.exposed - bare) * std::min(1.0, (transfer - call.after_compute) / rest);
}

}  // namespace ringside
