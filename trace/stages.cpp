#include "trace/stages.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <set>

#include "trace/thresholds.hpp"

namespace ringside {
namespace {

using RankSets = boost::disjoint_sets_with_storage<>;

void unite(std::span<const int> ranks, RankSets& sets) {
  for (const int rank : ranks) sets.union_set(ranks.front(), rank);
}

/// Unites the ranks of each pipeline, and says whether there is one and whether the traces show all of it.
Stages find_pipelines(const TracedJob& job, RankSets& pipelines) {
  Stages stages;
  for (const TracedGroup& group : job.groups) {
    if (!group.sends) continue;
    stages.is_pipeline = true;
    const bool shows_pipeline =
        group.is_pair || (group.members == TracedGroup::Members::known && group.size < job.world_size);
    if (shows_pipeline) unite(group.ranks, pipelines);
    stages.is_sure = stages.is_sure && shows_pipeline;
  }
  // A rank without a trace breaks its pipeline in two.
  stages.is_sure = !stages.is_pipeline || (stages.is_sure && job.has_all_ranks());
  return stages;
}

}  // namespace

Stages find_stages(const TracedJob& job, const Matching& matching) {
  RankSets pipelines(job.world_size);
  Stages stages = find_pipelines(job, pipelines);
  std::vector<std::optional<Bytes>> largest_matched(job.groups.size());
  for (const MatchedCall& call : matching.calls) {
    if (call.present > 1)
      largest_matched[call.group] = std::max(largest_matched[call.group].value_or(Bytes{}), call.size);
  }
  // Before 2.30 the Inspector records no sends, so any of its jobs may be a pipeline.
  const bool may_hide_sends =
      job.format == TraceFormat::inspector &&
      std::ranges::any_of(largest_matched, [](std::optional<Bytes> size) { return size >= tiny_call_size; });
  const auto is_within_stage = [&](std::size_t number, Bytes largest) {
    const TracedGroup& group = job.groups[number];
    // Between stages go little but norms and losses.
    if (may_hide_sends && largest < tiny_call_size) return false;
    if (group.sends || (!stages.is_sure && (group.size == job.world_size || largest < tiny_call_size))) return false;
    std::set<std::size_t> seen;
    return std::ranges::all_of(matching.ranks_of_group[number], [&](int index) {
      return seen.insert(pipelines.find_set(job.ranks[index].rank)).second;
    });
  };
  RankSets alike(job.ranks.size());
  for (std::size_t number = 0; number < job.groups.size(); ++number) {
    const std::optional<Bytes> largest = largest_matched[number];
    if (largest && is_within_stage(number, *largest)) unite(matching.ranks_of_group[number], alike);
  }

  std::map<std::size_t, std::vector<int>> by_set;
  for (int index = 0; index < std::ssize(job.ranks); ++index) {
    const TracedRank& rank = job.ranks[index];
    if (!rank.is_cut_off && !rank.calls.empty()) by_set[alike.find_set(index)].push_back(index);
  }
  for (auto& [set, ranks] : by_set) stages.ranks.push_back(std::move(ranks));
  return stages;
}

}  // namespace ringside
