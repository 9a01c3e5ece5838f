// Joins the events of a PyTorch profiler's trace: a kernel with its launch, and that with the operations around it.

#include <algorithm>
#include <deque>
#include <set>

#include "core/digits.hpp"
#include "trace/readers/kineto_calls.hpp"
#include "trace/readers/timeline.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_kernels_in_file = 50'000'000;
/// In microseconds. On such a clock, a kernel at 0 is one whose time the profiler did not get.
constexpr double least_origin_of_real_clock = 1e9;
constexpr int highest_step = 1'000'000'000;
/// Around one launch: the annotation, record_param_comms, c10d's operator, and one to spare.
constexpr std::size_t most_operations_around = 4;

/// The events of one rank. All but its calls are dropped once the file is read.
class RankEvents {
 public:
  explicit RankEvents(double origin) : origin_{origin} {}

  void add(const KinetoEvent& event) {
    const Seconds start = microseconds(event.start.value_or(0) - origin_);
    const Seconds duration = microseconds(event.duration.value_or(0));
    const std::string& category = event.category;
    if (event.is_kernel()) {
      if (event.start != 0 || origin_ < least_origin_of_real_clock) add_kernel(event, start, duration);
    } else if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
      if (contains(event.name, "Launch")) launches_.push_back({event.correlation, event.thread, start});
    } else if (category.starts_with("gpu_")) {
      // Annotations come a second time, on the GPU's stream.
    } else if (const auto step = number_after("ProfilerStep#", event.name)) {
      if (*step <= highest_step) steps_.push_back({{start, start + duration}, static_cast<int>(*step)});
    } else if (std::optional<CallFacts> facts = facts_in(event)) {
      operations_.push_back({event.thread, {start, start + duration}, keep(*std::move(facts))});
    }
  }

  [[nodiscard]] std::size_t kept() const { return std::max(compute_.size(), launches_.size()) + steps_.size(); }
  [[nodiscard]] std::size_t calls() const {
    return std::max(calls_.size(), operations_.size() / most_operations_around);
  }
  [[nodiscard]] bool has_kernels() const { return !calls_.empty() || !compute_.empty(); }
  [[nodiscard]] std::size_t devices() const { return devices_.size(); }

  [[nodiscard]] Recording finish(const KinetoHeader& header, std::optional<int> rank, const std::string& file) && {
    std::ranges::sort(launches_, {}, &Launch::correlation);
    std::ranges::sort(steps_, {}, [](const Step& step) { return step.span.start; });
    std::ranges::sort(operations_, {}, &Operation::order);
    std::ranges::stable_sort(calls_, {}, [](const CallKernel& kernel) { return kernel.call.start; });
    Recording recording{.rank = rank, .began = header.base_time + microseconds(origin_)};
    TracedRank& traced = recording.traced;
    const TimeSpan window = find_steps(traced);
    for (CallKernel& kernel : calls_) describe(kernel);
    traced.origin = origin_;
    traced.calls.reserve(calls_.size());
    for (const CallKernel& kernel : calls_) {
      traced.calls.push_back(call_of(kernel, header, recording));
      limit_count(recording.groups.size(), most_groups_of_rank, "process groups", file);
    }
    launches_ = {};
    std::vector<TimeSpan> compute;
    compute.reserve(compute_.size());
    for (; !compute_.empty(); compute_.pop_front()) compute.push_back(compute_.front().span);
    find_overlaps(std::move(compute), window, traced);
    return recording;
  }

 private:
  struct Launch {
    std::int64_t correlation = 0;
    std::int64_t thread = 0;
    Seconds start;
  };
  struct ComputeKernel {
    TimeSpan span;
    std::int64_t correlation = 0;
  };
  struct CallKernel {
    TracedCall call;
    std::int64_t correlation = 0;
    std::int64_t stream = 0;
    bool is_named_sendrecv = false;
    const CallFacts* facts = nullptr;
    std::vector<std::size_t> operations;  ///< around its launch, the innermost first
  };
  struct Operation {
    std::int64_t thread = 0;
    TimeSpan span;
    const CallFacts* facts = nullptr;
    int kernels = 0;

    [[nodiscard]] std::pair<std::int64_t, Seconds> order() const { return {thread, span.start}; }
  };
  struct Step {
    TimeSpan span;
    int number = 0;
  };

  const CallFacts* keep(CallFacts facts) { return &facts_.emplace_back(std::move(facts)); }

  void add_kernel(const KinetoEvent& event, Seconds start, Seconds duration) {
    std::optional<TracedCall> call = call_of_kernel(event.name);
    if (!call) {
      compute_.push_back({{start, start + duration}, event.correlation});
      return;
    }
    call->start = start;
    call->duration = duration;
    devices_.insert(event.process);
    std::optional<CallFacts> facts = facts_in(event);
    calls_.push_back({*call, event.correlation, event.thread, contains(event.name, "SendRecv"),
                      facts ? keep(*std::move(facts)) : nullptr});
  }

  [[nodiscard]] const Launch* launch_of(std::int64_t correlation) const {
    const auto launch = std::ranges::lower_bound(launches_, correlation, {}, &Launch::correlation);
    return correlation != no_index && launch != launches_.end() && launch->correlation == correlation ? &*launch
                                                                                                      : nullptr;
  }

  /// By its launch, since the CPU may run steps ahead of the GPU.
  [[nodiscard]] int step_of(Seconds start, std::int64_t correlation) const {
    if (steps_.empty()) return 0;
    const Launch* launch = launch_of(correlation);
    if (correlation != no_index && !launches_.empty() && correlation < launches_.front().correlation) return no_index;
    const Seconds issued = launch != nullptr ? launch->start : start;
    const auto next = std::ranges::upper_bound(steps_, issued, {}, [](const Step& step) { return step.span.start; });
    return next == steps_.begin() || issued > steps_.back().span.end ? no_index : std::prev(next)->number;
  }

  /// Returns the time in which the GPU works on them.
  TimeSpan find_steps(TracedRank& rank) {
    const auto in_a_step = [&](const CallKernel& kernel) {
      return step_of(kernel.call.start, kernel.correlation) != no_index;
    };
    if (!calls_.empty() && std::ranges::none_of(calls_, in_a_step)) steps_.clear();
    std::optional<TimeSpan> window;
    const auto include = [&](TimeSpan span) {
      window = window ? TimeSpan{std::min(window->start, span.start), std::max(window->end, span.end)} : span;
    };
    for (const auto& [span, correlation] : compute_) {
      if (step_of(span.start, correlation) != no_index) include(span);
    }
    for (CallKernel& kernel : calls_) {
      kernel.call.step = step_of(kernel.call.start, kernel.correlation);
      if (kernel.call.step != no_index) include({kernel.call.start, kernel.call.end()});
    }
    rank.steps = static_cast<int>(steps_.size());
    if (!steps_.empty()) rank.first_step = steps_.front().number;
    for (const Step& step : steps_) rank.on_cpu += step.span.end - step.span.start;
    const TimeSpan found = window.value_or(TimeSpan{});
    rank.on_gpu = found.end - found.start;
    return found;
  }

  void describe(CallKernel& kernel) {
    const Launch* launch = launch_of(kernel.correlation);
    if (launch == nullptr || kernel.call.library != CallLibrary::nccl) return;
    const std::size_t begun =
        std::ranges::upper_bound(operations_, std::pair{launch->thread, launch->start}, {}, &Operation::order) -
        operations_.begin();
    for (std::size_t back = 1; back <= std::min(begun, most_operations_around); ++back) {
      Operation& operation = operations_[begun - back];
      // Old traces count whole microseconds, so the operation before may end as the launch begins.
      if (operation.thread != launch->thread || operation.span.end <= launch->start) continue;
      ++operation.kernels;
      kernel.operations.push_back(begun - back);
    }
  }

  [[nodiscard]] CallFacts facts_of(const CallKernel& kernel) const {
    CallFacts facts = kernel.facts != nullptr ? *kernel.facts : CallFacts{};
    const bool has_own_size = facts.size_known != SizeKnown::no;
    // Those with PyTorch's own fields come first.
    for (const bool has_group : {true, false}) {
      for (const std::size_t index : kernel.operations) {
        const Operation& operation = operations_[index];
        if (has_group != (operation.facts->group_size > 0)) continue;
        add_facts(*operation.facts, facts);
        if (operation.kernels > 1 && !has_own_size) facts.size_known = std::min(facts.size_known, SizeKnown::roughly);
      }
    }
    // A batch of sends and receives is only called "coalesced".
    const bool is_described = kernel.facts != nullptr || !kernel.operations.empty();
    if (!facts.collective && is_described && kernel.is_named_sendrecv) facts.collective = Collective::sendrecv;
    return facts;
  }

  int group_of(const CallFacts& facts, std::int64_t stream, const KinetoHeader& header, Recording& recording) {
    const std::string& name = facts.group_name.empty() ? facts.group_ranks : facts.group_name;
    const auto [entry, is_new] =
        group_numbers_.try_emplace({name, name.empty() ? stream : 0}, static_cast<int>(recording.groups.size()));
    if (is_new) recording.groups.push_back({.name = name, .stream = stream});
    RecordedGroup& group = recording.groups[entry->second];
    group.size = std::max(group.size, facts.group_size);
    if (!is_new || name.empty()) return entry->second;
    const auto configured = header.ranks_of_group.find(name);
    std::vector<int> ranks = configured != header.ranks_of_group.end() && !configured->second.empty()
                                 ? configured->second
                                 : listed_ranks(facts.group_ranks, group.size);
    if (!ranks.empty()) {
      group.size = static_cast<int>(ranks.size());
      group.ranks = std::make_shared<const std::vector<int>>(std::move(ranks));
    }
    return entry->second;
  }

  TracedCall call_of(const CallKernel& kernel, const KinetoHeader& header, Recording& recording) {
    TracedCall call = kernel.call;
    const CallFacts facts = facts_of(kernel);
    call.group = group_of(facts, kernel.stream, header, recording);
    call.may_send = !facts.collective && kernel.is_named_sendrecv && call.step != no_index;
    if (!facts.collective) return call;
    call.collective = facts.collective;
    call.role = facts.role;
    call.is_barrier = facts.is_barrier;
    call.size = facts.size;
    call.size_known = facts.size_known;
    call.sequence = facts.sequence;
    call.peer = facts.peer;
    const RankList& ranks = recording.groups[call.group].ranks;
    if (call.peer == no_index && ranks != nullptr && facts.peer_in_group && *facts.peer_in_group < std::ssize(*ranks))
      call.peer = (*ranks)[*facts.peer_in_group];
    return call;
  }

  double origin_;
  // Unlike a vector, these never hold a second copy while they grow.
  std::deque<ComputeKernel> compute_;
  std::deque<Launch> launches_;
  std::deque<CallFacts> facts_;
  std::vector<CallKernel> calls_;
  std::vector<Operation> operations_;
  std::vector<Step> steps_;
  std::set<std::int64_t> devices_;
  std::map<std::pair<std::string, std::int64_t>, int> group_numbers_;
};

}  // namespace

FileRecordings read_kineto(Input& input, const OnRead& on_read) {
  std::map<int, RankEvents> by_rank;
  std::size_t kept = 0;
  std::size_t calls = 0;
  const KinetoHeader header = stream_kineto(input, on_read, [&](const KinetoEvent& event) {
    RankEvents& events = by_rank.try_emplace(event.rank, event.start.value_or(0)).first->second;
    kept -= events.kept();
    calls -= events.calls();
    events.add(event);
    limit_count(kept += events.kept(), most_kernels_in_file, "kernels", input.name());
    limit_count(calls += events.calls(), most_traced_calls, "calls", input.name());
  });
  if (!header.has_events)
    return {{}, header.damage.empty() ? "it is JSON without traceEvents" : "it " + header.damage, header.damage};
  FileRecordings read{.why_none = "it has no GPU kernel; record with ProfilerActivity.CUDA", .damage = header.damage};
  if (!header.damage.empty()) read.why_none = "it " + header.damage + ", and no GPU kernel could be read";
  for (auto& [rank, events] : by_rank) {
    if (!events.has_kernels()) continue;
    if (events.devices() > 1) {
      return {.why_none =
                  "it has the calls of several GPUs, and no args.rank to tell them apart; give the file of each rank"};
    }
    Recording& recording = read.recordings.emplace_back(
        std::move(events).finish(header, rank == no_index ? header.rank : rank, input.name()));
    recording.world_size = header.world_size;
    recording.gpu = header.gpu;
    recording.nccl = header.nccl;
    recording.traced.is_cut_off = !header.damage.empty();
    if (rank == no_index && is_plain_name(header.host)) recording.traced.host = header.host;
  }
  return read;
}

}  // namespace ringside
