#include "trace/accounts.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/statistics.hpp"
#include "trace/thresholds.hpp"

namespace ringside {
namespace {

using CallType = std::tuple<int, CallLibrary, std::optional<Collective>, SizeKnown>;

CallType type_of(const MatchedCall& call) { return {call.group, call.library, call.collective, call.size_known}; }

CallKind kind_of(std::span<const MatchedCall* const> calls) {
  const MatchedCall& first = *calls.front();
  CallKind kind{first.group, first.collective, first.library, {}, first.size_known};
  kind.is_complete = std::ranges::any_of(calls, &MatchedCall::is_complete);
  std::vector<double> times;
  for (const MatchedCall* call : calls) {
    if (call->is_complete != kind.is_complete) continue;
    times.push_back(call->transfer.value());
    kind.size += call->size;
    kind.beside_compute += call->beside_compute;
    kind.beside_traffic += call->beside_traffic;
  }
  kind.samples = static_cast<int>(times.size());
  kind.size = Bytes{std::round(kind.size.value() / kind.samples)};
  kind.beside_compute /= kind.samples;
  kind.beside_traffic /= kind.samples;
  // Calls without a size may differ, so the shortest says nothing of the others.
  const bool takes_shortest = !kind.is_complete && kind.size_known != SizeKnown::no;
  kind.transfer = Seconds{takes_shortest ? std::ranges::min(times) : median(times)};
  kind.mean_transfer = takes_shortest ? kind.transfer : Seconds{mean(times)};
  return kind;
}

/// Returns the kind of each matched call within the steps.
std::vector<int> find_kinds(const Matching& matching, std::vector<CallKind>& kinds) {
  std::map<CallType, std::set<Bytes>> sizes;
  for (const MatchedCall& call : matching.calls) {
    if (std::set<Bytes>& seen = sizes[type_of(call)]; seen.size() <= most_exact_sizes) seen.insert(call.size);
  }
  std::map<std::pair<CallType, double>, std::vector<const MatchedCall*>> by_kind;
  for (const MatchedCall& call : matching.calls) {
    if (call.step == no_index) continue;
    const bool is_pooled = call.size_known == SizeKnown::roughly || sizes[type_of(call)].size() > most_exact_sizes;
    const double size = call.size.value();
    by_kind[{type_of(call), is_pooled ? std::floor(std::log1p(size) / std::log(size_class_ratio)) : size}].push_back(
        &call);
  }
  std::vector kind_of_call(matching.calls.size(), no_index);
  for (const auto& [key, calls] : by_kind) {
    for (const MatchedCall* call : calls) kind_of_call[call - matching.calls.data()] = static_cast<int>(kinds.size());
    kinds.push_back(kind_of(calls));
  }
  return kind_of_call;
}

void add_to_mean(const StepAccount& rank, double weight, StepAccount& mean) {
  mean.step += rank.step * weight;
  mean.compute += rank.compute * weight;
  for (const auto part :
       {&StepAccount::transfer, &StepAccount::waiting, &StepAccount::unsplit, &StepAccount::other_libraries})
    (mean.*part).add(rank.*part, weight);
}

CommunicationTime& moving_part(StepAccount& account, const MatchedCall& call) {
  return call.is_complete ? account.transfer : account.unsplit;
}

}  // namespace

Seconds Accounts::scale() const {
  if (mean.step > start_up.exposed) return mean.step - start_up.exposed;
  return (mean.communication() - start_up.total) / assumed_share_of_communication;
}

Accounts account_for(const TracedJob& job, const Matching& matching) {
  Accounts accounts;
  accounts.kind_of_call = find_kinds(matching, accounts.kinds);
  const double rank_weight = 1.0 / static_cast<double>(job.ranks.size());
  for (const TracedRank& rank : job.ranks) {
    const double weight = 1 / job.steps_of(rank);
    StepAccount& account = accounts.ranks.emplace_back(StepAccount{rank.elapsed() * weight, rank.compute * weight});
    for (const TracedCall& call : rank.calls) {
      if (call.step == no_index) continue;
      const MatchedCall& whole = matching.calls[call.match];
      const CommunicationTime moving{whole.transfer, exposed_part(call, whole.transfer)};
      const CommunicationTime waiting{call.duration - moving.total, call.exposed - moving.exposed};
      if (call.library == CallLibrary::nccl) {
        moving_part(account, whole).add(moving, weight);
        account.waiting.add(waiting, weight);
        if (whole.is_start_up) accounts.start_up.add(waiting, weight * rank_weight);
        if (whole.present > 1 && whole.last_rank != no_index)
          accounts.waited_for[whole.last_rank] += waiting.total * weight * rank_weight;
      } else {
        account.other_libraries.add({call.duration, call.exposed}, weight);
      }
      CallKind& kind = accounts.kinds[accounts.kind_of_call[call.match]];
      const double share = weight / static_cast<double>(matching.ranks_of_group[call.group].size());
      kind.per_step += share;
      kind.exposed_transfer +=
          (whole.is_complete ? moving.exposed : exposed_part(call, std::min(whole.transfer, kind.transfer))) * share;
      kind.in_kernels += call.duration * share;
    }
    add_to_mean(account, rank_weight, accounts.mean);
  }
  return accounts;
}

}  // namespace ringside
