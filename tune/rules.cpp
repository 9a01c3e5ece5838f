#include "tune/rules.hpp"

#include <algorithm>
#include <set>

#include "core/statistics.hpp"
#include "model/nccl/version.hpp"
#include "tune/limits.hpp"

namespace ringside {
namespace {

TuningRule rule_over(const Standings& standings, std::size_t other, std::size_t first, std::size_t end) {
  const Contest& contest = *standings.contest;
  const Contestant& winner = contest.others[other];
  TuningRule rule{contest.backend,        contest.collective,
                  contest.nodes,          contest.ranks,
                  standings.sizes[first], standings.sizes[end - 1],
                  winner.setting,         choice_forced_by(winner.setting, contest.collective)};
  // The sizes of one launch share much of their noise, so the error does not shrink with their number.
  for (std::size_t size = first; size < end; ++size) {
    const SizeGain each = standings.gains[other][size].value_or(SizeGain{});
    rule.gain += each.gain / static_cast<double>(end - first);
    rule.error += each.error / static_cast<double>(end - first);
  }
  rule.launches = winner.launches.size();
  rule.nccl = winner.launches.front().run->nccl;
  return rule;
}

/// One rule for each stretch of sizes with the same leader. `passes(contestant, gain, size)` says who may lead.
template <class Passes>
void add_rules(const Standings& standings, Passes passes, std::vector<TuningRule>& rules) {
  const auto leader_at = [&](std::size_t size) {
    return standings.leader(size, [&](std::size_t other, const SizeGain& gain) { return passes(other, gain, size); });
  };
  for (std::size_t first = 0, end = 1; first < standings.sizes.size(); first = end++) {
    const std::optional<std::size_t> winner = leader_at(first);
    if (!winner) continue;
    // It keeps a size at which another is ahead only slightly.
    const auto keeps = [&, own = *winner](std::size_t size) {
      const std::optional<SizeGain>& gain = standings.gains[own][size];
      const SizeGain best = standings.gains[leader_at(size).value_or(own)][size].value_or(SizeGain{});
      return gain && passes(own, *gain, size) && gain->gain > best.gain - least_gain / 2 &&
             standings.sizes[size] <= standings.sizes[size - 1] * widest_size_gap;
    };
    while (end < standings.sizes.size() && keeps(end)) ++end;
    rules.push_back(rule_over(standings, *winner, first, end));
  }
}

bool is_choice(const Standings& standings, std::size_t other) {
  return choice_forced_by(standings.contest->others[other].setting, standings.contest->collective).is_all;
}

/// Whether a setting was measured at every size, and is nowhere clearly behind the default or a proven winner.
bool is_best_throughout(const Standings& standings, const Variables& setting) {
  const std::vector<Contestant>& others = standings.contest->others;
  const auto own = std::ranges::find(others, setting, &Contestant::setting);
  if (own == others.end() || !own->failure.empty()) return false;
  std::vector<double> leads;
  for (std::size_t size = 0; size < standings.sizes.size(); ++size) {
    const std::optional<SizeGain>& gain = standings.gains[own - others.begin()][size];
    const auto leader = standings.leader(size, [](std::size_t, const SizeGain& each) { return each.is_proven; });
    const double best = leader ? standings.gains[*leader][size].value_or(SizeGain{}).gain : 0;
    if (!gain || gain->gain < best - std::max(least_gain, 2 * gain->error)) return false;
    leads.push_back(gain->gain - best);
  }
  return median(std::move(leads)) > -least_gain;
}

bool loses_clearly(const std::optional<SizeGain>& gain) {
  return gain && gain->gain < -std::max(least_gain, promising_errors * gain->error);
}

/// The gains of a setting in a contest, by size; none where it did not take part.
std::span<const std::optional<SizeGain>> gains_of(const Standings& standings, const Variables& setting) {
  const std::vector<Contestant>& others = standings.contest->others;
  const auto own = std::ranges::find(others, setting, &Contestant::setting);
  if (own == others.end()) return {};
  return standings.gains[own - others.begin()];
}

/// Whether it lost at this size on another job that the same rule would hit. Open MPI's rules know no nodes.
bool is_vetoed(std::span<const Standings> all, const Contest& contest, const Variables& setting, Bytes size) {
  return std::ranges::any_of(all, [&](const Standings& each) {
    const Contest& other = *each.contest;
    const auto place = static_cast<std::size_t>(std::ranges::find(each.sizes, size) - each.sizes.begin());
    const auto gains = gains_of(each, setting);
    return other.collective == contest.collective && other.ranks == contest.ranks &&
           (other.nodes == contest.nodes || contest.backend == Backend::mpi) && place < gains.size() &&
           loses_clearly(gains[place]);
  });
}

void note_what_was_compared(std::span<const Standings> standings, Tuning& tuning) {
  std::vector<double> errors;
  for (const Standings& each : standings) {
    for (std::size_t other = 0; other < each.gains.size(); ++other) {
      for (std::size_t size = 0; size < each.sizes.size(); ++size) {
        const std::optional<SizeGain>& gain = each.gains[other][size];
        if (!gain) continue;
        errors.push_back(gain->error);
        tuning.smallest = std::min(tuning.smallest, each.sizes[size]);
        tuning.largest = std::max(tuning.largest, each.sizes[size]);
        tuning.ranks.insert(each.contest->ranks);
        const Contestant& own = each.contest->others[other];
        if (gain->is_proven &&
            (!own.failure.empty() || is_vetoed(standings, *each.contest, own.setting, each.sizes[size])))
          tuning.has_barred_win = true;
      }
    }
  }
  tuning.compared = errors.size();
  if (!errors.empty()) tuning.resolution = std::max(least_gain, promising_errors * median(std::move(errors)));
}

/// A choice can be set for one collective. Any other setting bears on all, and must be the best for all.
std::optional<Variables> setting_for_all_sizes(std::span<const Standings> all, Collective collective) {
  std::vector<TuningRule> wins;
  for (const Standings& standings : all) {
    if (standings.contest->collective != collective) continue;
    add_rules(standings, [](std::size_t, const SizeGain& gain, std::size_t) { return gain.is_proven; }, wins);
  }
  std::ranges::stable_sort(wins, std::greater{}, &TuningRule::gain);
  const auto found = std::ranges::find_if(wins, [&](const TuningRule& win) {
    return std::ranges::all_of(all, [&](const Standings& standings) {
      if (!win.choice.is_all || standings.contest->collective == collective)
        return is_best_throughout(standings, win.setting);
      return has_lists_by_collective(win) || std::ranges::none_of(gains_of(standings, win.setting), loses_clearly);
    });
  });
  return found == wins.end() ? std::nullopt : std::optional{found->setting};
}

}  // namespace

bool has_lists_by_collective(const TuningRule& rule) {
  Warnings told_by_its_reader;
  try {
    return rule.nccl.empty() || parse_nccl_version({rule.nccl, {}}, told_by_its_reader).since(24);
  } catch (const InputError&) {
    return true;
  }
}

bool Tuning::is_too_noisy() const {
  return rules.empty() && !has_barred_win && unusable.empty() && resolution > widest_conclusive_noise;
}

Tuning tuning_from(std::span<const Standings> standings) {
  Tuning tuning;
  std::set<Collective> collectives;
  for (const Standings& each : standings) collectives.insert(each.contest->collective);
  for (const Collective collective : collectives) {
    if (auto setting = setting_for_all_sizes(standings, collective))
      tuning.throughout[collective] = std::move(*setting);
  }
  for (const Standings& each : standings) {
    if (each.contest->is_witness) continue;
    const auto plain = tuning.throughout.find(each.contest->collective);
    const auto may_rule = [&](std::size_t other) {
      return plain == tuning.throughout.end() ? is_choice(each, other)
                                              : each.contest->others[other].setting == plain->second;
    };
    const auto is_ruled = [&](std::size_t size) {
      return each
          .leader(size, [&](std::size_t other, const SizeGain& gain) { return gain.is_proven && may_rule(other); })
          .has_value();
    };
    add_rules(
        each,
        [&](std::size_t other, const SizeGain& gain, std::size_t size) {
          return gain.is_proven && may_rule(other) &&
                 !is_vetoed(standings, *each.contest, each.contest->others[other].setting, each.sizes[size]);
        },
        tuning.rules);
    add_rules(
        each,
        [&](std::size_t other, const SizeGain& gain, std::size_t) {
          return gain.is_proven && !may_rule(other) && !is_choice(each, other);
        },
        tuning.unusable);
    add_rules(
        each,
        [&](std::size_t, const SizeGain& gain, std::size_t size) {
          return !gain.is_proven && gain.gain > std::max(least_gain, promising_errors * gain.error) && !is_ruled(size);
        },
        tuning.unproven);
  }
  note_what_was_compared(standings, tuning);
  const auto has_no_plain_form = [&](const TuningRule& rule) { return !tuning.throughout.contains(rule.collective); };
  if (std::ranges::any_of(tuning.rules, has_no_plain_form)) tuning.throughout.clear();
  return tuning;
}

}  // namespace ringside
