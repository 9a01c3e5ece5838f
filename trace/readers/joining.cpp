// Joins the recordings of all files into one job: which rank each is, and who is in which group.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/name_ranges.hpp"
#include "core/regex.hpp"
#include "model/routing/communicator.hpp"
#include "trace/readers/trace_files.hpp"

namespace ringside {
namespace {

void keep_richest_format(std::vector<Recording>& recordings, Warnings& warnings) {
  const TraceFormat richest = std::ranges::min_element(recordings, {}, &Recording::format)->format;
  for (const Recording& recording : recordings) {
    if (recording.format == richest) continue;
    warnings.add({}, fmt::format("the files of the format '{}' are left out, since those of '{}' say more",
                                 trace_format_names[recording.format], trace_format_names[richest]));
  }
  std::erase_if(recordings, [&](const Recording& recording) { return recording.format != richest; });
}

/// NCCL only knows a rank within a communicator. Returns false unless one communicator holds all the processes.
bool rank_by_widest_communicator(std::vector<Recording>& recordings) {
  const auto widest_of = [](const Recording& recording) {
    return std::ranges::max_element(recording.groups, {}, &RecordedGroup::size);
  };
  std::map<int, const Recording*> taken;
  const RecordedGroup& widest = *widest_of(recordings.front());
  for (Recording& recording : recordings) {
    const auto group = widest.name.empty() ? widest_of(recording)
                                           : std::ranges::find(recording.groups, widest.name, &RecordedGroup::name);
    const std::optional<int> rank = group == recording.groups.end() ? std::nullopt : group->own_rank;
    if (!rank) return false;
    const Recording& first = *taken.try_emplace(*rank, &recording).first->second;
    if (first.process != recording.process || first.traced.host != recording.traced.host) return false;
    recording.rank = rank;
  }
  return true;
}

/// Returns false unless the name of each file that does not say its rank has one, as "rank3.json" does.
bool rank_by_file_names(std::vector<Recording>& recordings) {
  static const Regex pattern{R"(rank[-_]?(\d{1,5})(\D|$))", Regex::Letters::any_case};
  return std::ranges::all_of(recordings, [](Recording& recording) {
    const std::vector<Regex::Match> matches = pattern.matches_in(recording.file);
    if (!recording.rank && !matches.empty()) recording.rank = std::stoi(matches.front()[1]);
    return recording.rank.has_value();
  });
}

/// Returns whether the numbers are Ringside's own.
bool number_ranks(std::vector<Recording>& recordings, Warnings& warnings) {
  if (recordings.front().format == TraceFormat::kineto) {
    if (rank_by_file_names(recordings)) return false;
    if (std::ranges::any_of(recordings, [](const Recording& recording) { return recording.rank.has_value(); })) {
      const auto skipped = std::erase_if(recordings, [](const Recording& recording) { return !recording.rank; });
      warnings.add({}, fmt::format("skipped {} without a rank; put that in the name, as in rank3.json",
                                   counted(static_cast<long long>(skipped), "file")));
      return false;
    }
  } else {
    if (rank_by_widest_communicator(recordings)) return false;
    std::ranges::stable_sort(recordings, [](const Recording& first, const Recording& second) {
      if (first.traced.host != second.traced.host) return naturally_less(first.traced.host, second.traced.host);
      return std::tie(first.process.second, first.process.first) <
             std::tie(second.process.second, second.process.first);
    });
  }
  int next = 0;
  for (Recording& recording : recordings) recording.rank = next++;
  return true;
}

/// Of two recordings at one time, the one with more in it; of two at different times, the later.
bool replaces(const Recording& candidate, const Recording& kept) {
  const auto fullness = [](const Recording& recording) {
    return std::tuple{!recording.traced.is_cut_off, recording.traced.calls.size(), recording.traced.compute};
  };
  if (candidate.began > kept.began + kept.traced.elapsed()) return true;
  return kept.began <= candidate.began + candidate.traced.elapsed() && fullness(candidate) > fullness(kept);
}

std::vector<Recording> one_for_each_rank(std::vector<Recording> recordings, Warnings& warnings) {
  std::ranges::stable_sort(recordings, {}, &Recording::rank);
  std::vector<Recording> kept;
  for (Recording& recording : recordings) {
    if (kept.empty() || kept.back().rank != recording.rank) {
      kept.push_back(std::move(recording));
      continue;
    }
    if (replaces(recording, kept.back())) std::swap(recording, kept.back());
  }
  if (const auto left_out = std::ssize(recordings) - std::ssize(kept); left_out > 0) {
    warnings.add(
        {}, fmt::format(
                "some ranks have several traces, and only the latest or fullest of each is used, which leaves out {}. "
                "To judge other ones, name their files",
                left_out));
  }
  return kept;
}

int world_size_of(const std::vector<Recording>& recordings) {
  int size = 1;
  const Recording* stating = nullptr;
  for (const Recording& recording : recordings) {
    if (recording.world_size > 0 && stating == nullptr) stating = &recording;
    if (recording.world_size > 0 && recording.world_size != stating->world_size) {
      throw InputError{{recording.file},
                       fmt::format("is of a job with {} ranks, and {} of one with {}; give the traces of one job",
                                   recording.world_size, stating->file, stating->world_size)};
    }
    size = std::max({size, recording.world_size, recording.rank.value_or(0) + 1});
    for (const RecordedGroup& group : recording.groups)
      size = std::max({size, group.size, group.ranks != nullptr ? std::ranges::max(*group.ranks) + 1 : 0});
  }
  return size;
}

/// Turns the groups that each rank knows into the job's, and points the calls at those.
class GroupJoiner {
 public:
  GroupJoiner(const std::vector<Recording>& recordings, TracedJob& job) : job_{job} {
    for (const Recording& recording : recordings) {
      for (const RecordedGroup& group : recording.groups) {
        if (group.name.empty() || group.ranks != nullptr) continue;
        users_[{group.name, group.size}].emplace(group.own_rank.value_or(recording.traced.rank), recording.traced.rank);
      }
    }
  }

  void join(Recording& recording) {
    std::map<std::int64_t, int> streams;
    for (const TracedCall& call : recording.traced.calls) {
      const RecordedGroup& group = recording.groups[call.group];
      if (group.name.empty() && call.library == CallLibrary::nccl && call.step != no_index) streams[group.stream];
    }
    int ordinal = 0;
    for (auto& [stream, place] : streams) place = ordinal++;
    const bool has_one_group =
        streams.size() == 1 && std::ranges::all_of(recording.groups, &std::string::empty, &RecordedGroup::name);

    std::map<std::tuple<int, CallLibrary, bool, int, SendRole>, int> joined;
    for (TracedCall& call : recording.traced.calls) {
      const RecordedGroup& own = recording.groups[call.group];
      const bool sends = call.collective == Collective::sendrecv || call.may_send;
      const auto [entry, is_new] = joined.try_emplace({call.group, call.library, sends, call.peer, call.role});
      if (is_new) {
        const auto stream = streams.find(own.stream);
        const int place = own.name.empty() && stream != streams.end() ? stream->second : no_index;
        entry->second = group_of(call, recording, {own.name, place, call.library, sends}, has_one_group);
      }
      call.group = entry->second;
      if (const TracedGroup& group = job_.groups[call.group];
          call.size_known == SizeKnown::share && group.members == TracedGroup::Members::known) {
        call.size = std::min(largest_size, call.size * group.size);
        call.size_known = SizeKnown::exactly;
      }
    }
  }

 private:
  struct Identity {
    std::string name;
    int stream = no_index;  ///< its place among the rank's streams, for a group without a name
    CallLibrary library = CallLibrary::nccl;
    bool sends = false;
    int size = 0;
    int first = no_index;  ///< of its ranks: groups of different ranks may share a name
    int second = no_index;

    auto operator<=>(const Identity&) const = default;
  };

  /// In their order within the group. Empty if they are not known.
  [[nodiscard]] std::vector<int> members_of(const RecordedGroup& group) const {
    if (group.ranks != nullptr) return *group.ranks;
    if (group.size == job_.world_size) return indices_below(job_.world_size);
    std::vector<int> ranks;
    const auto users = users_.find({group.name, group.size});
    if (users == users_.end() || std::ssize(users->second) != group.size) return ranks;
    for (const auto& [own_rank, rank] : users->second) ranks.push_back(rank);
    return ranks;
  }

  [[nodiscard]] int peer_of(const TracedCall& call, const Recording& recording) const {
    if (call.role == SendRole::none) return no_index;
    if (call.peer != no_index && !recording.peers_count_in_group)
      return call.peer < job_.world_size ? call.peer : no_index;
    const std::vector<int> members = members_of(recording.groups[call.group]);
    if (call.peer != no_index) return call.peer < std::ssize(members) ? members[call.peer] : no_index;
    if (members.size() != 2) return no_index;
    return members[members[0] == recording.traced.rank ? 1 : 0];
  }

  int group_of(const TracedCall& call, const Recording& recording, Identity identity, bool has_one_group) {
    const RecordedGroup& own = recording.groups[call.group];
    const int rank = recording.traced.rank;
    const int peer = peer_of(call, recording);
    const bool is_pair = peer != no_index && peer != rank;
    identity.size = own.size;
    if (is_pair) {
      identity.stream = no_index;
      std::tie(identity.first, identity.second) =
          call.role == SendRole::sender ? std::pair{rank, peer} : std::pair{peer, rank};
    } else if (own.ranks != nullptr) {
      identity.first = own.ranks->front();
    }
    const auto [entry, is_new] = numbers_.try_emplace(identity, static_cast<int>(job_.groups.size()));
    if (!is_new) return entry->second;
    TracedGroup& group = job_.groups.emplace_back(
        TracedGroup{.size = own.size, .sends = identity.sends, .is_pair = is_pair, .is_named = !own.name.empty()});
    group.ranks = is_pair ? std::vector{rank, peer} : members_of(own);
    if (!group.ranks.empty()) {
      group.members = TracedGroup::Members::known;
    } else if (own.size == 0 && (identity.stream != no_index || call.library != CallLibrary::nccl)) {
      // PyTorch gives each group a stream, and a job with only one uses that of all its ranks.
      group.ranks = indices_below(job_.world_size);
      const bool is_sure = has_one_group && call.library == CallLibrary::nccl;
      group.members = is_sure ? TracedGroup::Members::known : TracedGroup::Members::assumed;
    }
    std::ranges::sort(group.ranks);
    group.ranks.erase(std::ranges::unique(group.ranks).begin(), group.ranks.end());
    if (!group.ranks.empty()) group.size = static_cast<int>(group.ranks.size());
    return entry->second;
  }

  TracedJob& job_;
  /// For the groups that list no ranks: each rank that has it, after its rank within the group.
  std::map<std::pair<std::string, int>, std::set<std::pair<int, int>>> users_;
  std::map<Identity, int> numbers_;
};

}  // namespace

TracedJob join_recordings(std::vector<Recording> recordings, Warnings& warnings) {
  keep_richest_format(recordings, warnings);
  TracedJob job{.format = recordings.front().format};
  job.has_own_numbers = number_ranks(recordings, warnings);
  job.world_size = world_size_of(recordings);
  recordings = one_for_each_rank(std::move(recordings), warnings);
  for (Recording& recording : recordings) {
    recording.traced.rank = recording.rank.value_or(0);
    recording.traced.process = recording.process.first;
    if (!recording.damage.empty()) {
      warnings.add(
          {}, fmt::format("the file of rank {} {}; what can be read is used", recording.traced.rank, recording.damage));
    }
  }
  GroupJoiner groups{recordings, job};
  for (Recording& recording : recordings) {
    groups.join(recording);
    job.steps = std::max(job.steps, recording.traced.steps);
    if (job.gpu.empty()) job.gpu = recording.gpu;
    if (job.nccl.empty()) job.nccl = recording.nccl;
    job.ranks.push_back(std::move(recording.traced));
  }
  return job;
}

}  // namespace ringside
