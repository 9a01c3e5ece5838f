#include "trace/workload_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "capacity/listed_step.hpp"
#include "core/percent.hpp"

namespace ringside {
namespace {

struct WrittenCall {
  double count = 0;
  Seconds transfer;
  Seconds exposed;
};

/// The collective, its size, and the size and stride of its group.
using WrittenKey = std::tuple<Collective, std::int64_t, int, int>;

bool can_be_written(const CallKind& kind, const TracedGroup& group) {
  return kind.collective && kind.library == CallLibrary::nccl && kind.size_known >= SizeKnown::roughly &&
         kind.size > Bytes{} && group.size > 1;
}

int busiest_rank(const TraceAnalysis& analysis) {
  std::vector<Bytes> moved(analysis.job.ranks.size());
  for (const CallKind& kind : analysis.accounts.kinds) {
    for (const int rank : analysis.matching.ranks_of_group[kind.group]) moved[rank] += kind.size * kind.per_step;
  }
  return static_cast<int>(std::ranges::max_element(moved) - moved.begin());
}

/// The rank that the others wait for sets the pace.
std::string compute_line(const TraceAnalysis& analysis, Seconds exposed_transfers) {
  if (!analysis.job.has_compute())
    return "# The traces show no compute. Give a step's, as in: compute_time = \"0.8 s\"\n";
  const StepAccount& step = analysis.accounts.mean;
  const Seconds time = std::max({analysis.accounts.scale() - exposed_transfers, step.compute, microseconds(1)});
  return fmt::format("compute_time = \"{:.6f} s\"   # the step less its exposed transfers, so with all waiting\n",
                     time.value());
}

std::string call_text(const WrittenKey& key, const WrittenCall& call, const TracedJob& job) {
  const auto [collective, size, group_size, stride] = key;
  std::string text = fmt::format("\n[[workload.collective]]\nname = \"{}\"\nsize = {}\ncount = {:.6g}\n",
                                 collective_names[collective], size, call.count);
  if (job.has_compute() && call.exposed < call.transfer * 0.995)
    text += fmt::format("overlap = {:.2f}\n", 1 - call.exposed / call.transfer);
  // A group that reaches across the job grows with it, and a pipeline's sends go all the way round.
  if (collective != Collective::sendrecv && group_size * stride != job.world_size)
    text += fmt::format("group_size = {}\n", group_size);
  return stride > 1 ? text + fmt::format("group_stride = {}\n", stride) : text;
}

}  // namespace

std::string workload_text(const TraceAnalysis& analysis, Warnings& warnings) {
  const TracedJob& job = analysis.job;
  const int rank = busiest_rank(analysis);
  std::map<WrittenKey, WrittenCall> calls;
  double written = 0;
  double left_out = 0;
  Seconds exposed;
  for (const CallKind& kind : analysis.accounts.kinds) {
    const TracedGroup& group = job.groups[kind.group];
    if (!std::ranges::binary_search(analysis.matching.ranks_of_group[kind.group], rank) || group.size == 1) continue;
    if (!can_be_written(kind, group)) {
      left_out += kind.per_step;
      continue;
    }
    const int stride = group.stride().value_or(1);
    const bool tiles = job.world_size % (group.sends ? stride : stride * group.size) == 0;
    if (group.members != TracedGroup::Members::known || !group.stride() || !tiles) {
      warnings.add(
          {"-o"},
          fmt::format("the group of {} is written as evenly spaced ranks; check its group_size and group_stride",
                      group_text(group)));
    }
    // One sendrecv is a send and a receive.
    const double share = group.is_pair ? 0.5 : 1;
    WrittenCall& call =
        calls[{kind.collective.value_or(Collective::sendrecv), whole_bytes(kind.size), group.size, tiles ? stride : 1}];
    call.count += kind.per_step * share;
    call.transfer += kind.mean_transfer * kind.per_step * share;
    call.exposed += kind.exposed_transfer * share;
    exposed += kind.exposed_transfer * share;
    written += kind.per_step;
  }
  if (calls.empty())
    throw InputError{{"-o"}, "no call of NCCL has a size and a group to write; record with record_shapes=True"};
  if (calls.size() > most_listed_calls) {
    throw InputError{
        {"-o"},
        fmt::format("the job has over {} kinds of call, which is the limit of a workload; record fewer steps",
                    most_listed_calls)};
  }
  if (left_out > 0) {
    warnings.add({"-o"}, fmt::format("{} of the calls have no size or are not NCCL's, and count as compute",
                                     percent(left_out / (left_out + written))));
  }
  if (!job.has_compute())
    warnings.add({"-o"}, "the traces show no compute, so add the compute_time of a step to the file");
  if (job.steps == 0) {
    warnings.add({"-o"},
                 "the traces mark no steps, so all their calls are written as one; give their number with --steps");
  }

  std::string text = fmt::format("# One step of a job on {}, from its traces.\n[workload]\n{}",
                                 counted(job.world_size, "GPU"), compute_line(analysis, exposed));
  for (const auto& [key, call] : calls) text += call_text(key, call, job);
  return text;
}

}  // namespace ringside
