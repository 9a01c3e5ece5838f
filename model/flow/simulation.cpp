#include "model/flow/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <stdexcept>

#include "model/flow/calendar_queue.hpp"
#include "model/flow/fair_share.hpp"

namespace ringside {
namespace {

/// A judgement: rare enough that reporting progress costs nothing.
constexpr std::int64_t messages_between_reports = 1 << 16;
/// When a stream's rate changes, its old end event stays in the queue. Stale events are purged beyond this many for
/// each stream: a judgement, which trades memory against the time of purging.
constexpr std::size_t most_events_per_stream = 3;

enum class EventKind : std::uint8_t { sent, delivered, stage_starts, pause_ends };
constexpr unsigned kind_bits = 2;

constexpr CalendarQueue::Event event_of(EventKind kind, std::uint32_t subject) {
  return subject << kind_bits | static_cast<unsigned>(kind);
}
constexpr EventKind kind_of(CalendarQueue::Event event) { return static_cast<EventKind>(event % (1U << kind_bits)); }
constexpr std::uint32_t subject_of(CalendarQueue::Event event) { return event >> kind_bits; }

/// Times are in seconds and rates in bytes a second.
class Simulation {
 public:
  Simulation(const FlowSet& set, const SimulationOptions& options)
      : set_{set},
        options_{options},
        calendar_{options.resolution.value()},
        sharing_{set},
        flags_(set.size()),
        rates_(set.size()),
        ends_(set.size()),
        progress_(set.first_independent),
        message_starts_(options.on_message ? set.size() : 0),
        stages_(set.stages.size()),
        job_ends_(set.jobs.size()),
        tasks_(options.program.size()),
        tasks_left_{tasks_.size()} {
    for (StreamId id = 0; id < set.size(); ++id) note_if_alone(id);
    const bool has_calls =
        std::ranges::any_of(options.program, [](const FlowTask& task) { return task.call.has_value(); });
    for (const FlowSet::Job& job : set.jobs) {
      if (job.first_stage == job.end_stage) continue;
      if (job.call != FlowSet::background) {
        calls_[job.call].first_stages.push_back(job.first_stage);
      } else if (has_calls) {
        announce(job.first_stage, 0);
      }
    }
    for (int task = 0; task < std::ssize(tasks_); ++task) {
      tasks_[task].waiting_for = options.program[task].waits_for.size();
      for (const int earlier : options.program[task].waits_for) tasks_[earlier].followers.push_back(task);
      if (tasks_[task].waiting_for == 0) begin_task(task);
    }
  }

  SimulationResult run() && {
    while (tasks_left_ > 0) {
      if (calendar_.empty()) throw std::logic_error{"the transfers wait for each other in a circle"};
      const CalendarQueue::Batch& batch = calendar_.pop();
      now_ = std::max(now_, batch.time);
      for (const CalendarQueue::Event event : batch.events) handle(event);
      if (shares_changed_) share_again();
      if (result_.messages - reported_ >= messages_between_reports) report();
    }
    report();
    add_up_loads();
    list_ends();
    return std::move(result_);
  }

 private:
  struct Flags {
    bool alone : 1 = false;  ///< no other stream has any of its resources, so its rate never changes
    bool sending : 1 = false;
    bool sharing : 1 = false;  ///< it has a part of its resources, which it may keep from one message to the next
    bool done : 1 = false;
  };

  struct Progress {
    int started = 0;
    int delivered = 0;
    std::uint32_t ready_inputs = 0;  ///< for the next message
    double first_start = 0;
  };

  struct StageState {
    StreamId streams_left = 0;
    int runs_done = 0;
    double start = 0;
    double end = 0;
    double longest_stream = 0;
    double fill = 0;
  };

  struct TaskState {
    std::vector<int> followers;
    std::size_t waiting_for = 0;
    double time = 0;  ///< as far as it has come
  };

  struct CallState {
    std::vector<int> first_stages;
    std::deque<int> tasks;  ///< the first is running
    std::size_t jobs_left = 0;
  };

  void begin_task(int task) {
    tasks_[task].time += options_.program[task].pause.value();
    calendar_.push(std::max(tasks_[task].time, now_), event_of(EventKind::pause_ends, task));
  }

  void end_pause(int task) {
    const std::optional<int> number = options_.program[task].call;
    const auto call = number ? calls_.find(*number) : calls_.end();
    if (call == calls_.end()) {
      end_task(task);
      return;
    }
    call->second.tasks.push_back(task);
    if (call->second.tasks.size() == 1) start_call(call->second);
  }

  void start_call(CallState& call) {
    call.jobs_left = call.first_stages.size();
    for (const int stage : call.first_stages) announce(stage, tasks_[call.tasks.front()].time);
  }

  void end_job(int job, double time) {
    job_ends_[job] = time;
    CallState& call = calls_[set_.jobs[job].call];
    const int task = call.tasks.front();
    tasks_[task].time = std::max(tasks_[task].time, time);
    if (--call.jobs_left > 0) return;
    call.tasks.pop_front();
    end_task(task);
    if (call.tasks.empty()) return;
    double& next = tasks_[call.tasks.front()].time;
    next = std::max(next, tasks_[task].time);
    start_call(call);
  }

  void end_task(int task) {
    --tasks_left_;
    for (const int follower : tasks_[task].followers) {
      tasks_[follower].time = std::max(tasks_[follower].time, tasks_[task].time);
      if (--tasks_[follower].waiting_for == 0) begin_task(follower);
    }
  }

  void note_if_alone(StreamId id) {
    double rate = HUGE_VAL;
    for (const std::uint32_t use : set_.routes[id]) {
      const auto [resource, weight] = set_.uses[use];
      if (set_.users[resource].size() > 1) return;
      rate = std::min(rate, set_.capacities[resource].value() / weight);
    }
    flags_[id].alone = true;
    rates_[id] = static_cast<float>(std::min<double>(rate, std::numeric_limits<float>::max()));
  }

  void report() {
    if (options_.on_progress) options_.on_progress(result_.messages - reported_);
    reported_ = result_.messages;
  }

  void announce(int stage, double time) {
    calendar_.push(time + set_.stages[stage].startup.value(), event_of(EventKind::stage_starts, stage));
  }

  void handle(CalendarQueue::Event event) {
    const std::uint32_t subject = subject_of(event);
    switch (kind_of(event)) {
      case EventKind::sent:
        if (flags_[subject].sending && ends_[subject] <= now_) end_message(subject);
        break;
      case EventKind::delivered: deliver(subject); break;
      case EventKind::stage_starts: start_stage(subject); break;
      case EventKind::pause_ends: end_pause(static_cast<int>(subject)); break;
    }
  }

  void start_stage(std::uint32_t index) {
    const FlowSet::Stage& stage = set_.stages[index];
    stages_[index] = {stage.end - stage.first, stages_[index].runs_done, now_, now_};
    for (StreamId id = stage.first; id < stage.end; ++id) {
      flags_[id].done = false;
      if (id < set_.first_independent) progress_[id] = {};
    }
    for (StreamId id = stage.first; id < stage.end; ++id) start_if_ready(id, now_);
    if (stage.first == stage.end) end_stage(static_cast<int>(index));
  }

  void end_stage(int index) {
    StageState& state = stages_[index];
    ++state.runs_done;
    state.fill = state.end - state.start - state.longest_stream;
    const FlowSet::Job& job = set_.jobs[set_.stages[index].job];
    if (index + 1 < job.end_stage || job.call == FlowSet::background) {
      announce(index + 1 < job.end_stage ? index + 1 : job.first_stage, state.end);
    } else {
      end_job(set_.stages[index].job, state.end);
    }
  }

  void start_if_ready(StreamId id, double time) {
    Flags& flags = flags_[id];
    if (flags.sending || flags.done) return;
    const Stream& stream = set_.kind(id).stream;
    if (id < set_.first_independent) {
      Progress& progress = progress_[id];
      const auto inputs = set_.inputs[id];
      for (; progress.ready_inputs < inputs.size(); ++progress.ready_inputs) {
        if (progress_[inputs[progress.ready_inputs]].delivered <= progress.started - stream.lag) return;
      }
      progress.ready_inputs = 0;
      if (progress.started++ == 0) progress.first_start = time;
    }
    flags.sending = true;
    if (!message_starts_.empty()) message_starts_[id] = time;
    if (flags.alone || flags.sharing) {
      expect_end(id, time + stream.message.value() / rates_[id]);
      return;
    }
    flags.sharing = shares_changed_ = true;
    rates_[id] = 0;
    ends_[id] = HUGE_VAL;
    sharing_.start(id);
  }

  void expect_end(StreamId id, double time) {
    ends_[id] = time;
    calendar_.push(std::max(time, now_), event_of(EventKind::sent, id));
  }

  void end_message(StreamId id) {
    const auto& [stream, stage] = set_.kind(id);
    const double end = ends_[id];
    Flags& flags = flags_[id];
    flags.sending = false;
    if (stream.message > Bytes{}) {
      result_.messages += stream.copies;
      if (options_.on_message) options_.on_message(id, Seconds{message_starts_[id]}, Seconds{end});
    }
    const bool independent = id >= set_.first_independent;
    flags.done = independent || progress_[id].started == stream.messages;
    if (!independent) {
      // The next message starts at the exact end, not at the batch's time, so batching does not slow a busy stream.
      start_if_ready(id, end);
      if (stream.latency > Seconds{} || stream.message == Bytes{}) {
        calendar_.push(std::max(end + stream.latency.value(), now_), event_of(EventKind::delivered, id));
      } else {
        deliver(id);
      }
    }
    if (flags.sharing && !flags.sending) pause(id);
    if (!flags.done) return;
    StageState& state = stages_[stage];
    state.end = std::max(state.end, end + stream.latency.value());
    state.longest_stream =
        std::max(state.longest_stream, end - (independent ? state.start : progress_[id].first_start));
    if (--state.streams_left == 0) end_stage(stage);
  }

  /// A stream keeps its share to the end of the batch, in which its next message may yet become ready.
  void pause(StreamId id) {
    shares_changed_ = true;
    if (flags_[id].done) {
      release(id);
    } else {
      paused_.push_back(id);
    }
  }

  void release(StreamId id) {
    flags_[id].sharing = false;
    sharing_.stop(id);
  }

  void deliver(StreamId id) {
    ++progress_[id].delivered;
    for (const StreamId dependent : set_.dependents[id]) start_if_ready(dependent, now_);
  }

  void share_again() {
    for (const StreamId id : paused_) {
      if (flags_[id].sharing && !flags_[id].sending) release(id);
    }
    paused_.clear();
    shares_changed_ = false;
    for (const StreamId id : sharing_.solve()) {
      const auto rate = static_cast<float>(sharing_.rate(id));
      if (rate == rates_[id]) continue;
      const double before = ends_[id];
      const double end = now_ + unsent(id) / rate;
      rates_[id] = rate;
      ends_[id] = end;
      if (end > before || calendar_.slot_of(end) != calendar_.slot_of(before)) expect_end(id, end);
    }
    if (calendar_.size() <= most_events_per_stream * set_.size() + kept_events_) return;
    calendar_.drop([&](std::int64_t slot, CalendarQueue::Event event) {
      return kind_of(event) == EventKind::sent && calendar_.slot_of(std::max(now_, ends_[subject_of(event)])) != slot;
    });
    kept_events_ = calendar_.size();
  }

  /// Of the message that a stream is sending.
  [[nodiscard]] double unsent(StreamId id) const {
    return rates_[id] > 0 ? std::max(0.0, ends_[id] - now_) * rates_[id] : set_.kind(id).stream.message.value();
  }

  void add_up_loads() {
    std::vector<Bytes> carried(set_.capacities.size());
    for (StreamId id = 0; id < set_.size(); ++id) {
      const auto& [stream, stage] = set_.kind(id);
      Bytes sent = stream.message * stream.messages * stages_[stage].runs_done;
      if (stages_[stage].streams_left > 0) {
        sent += stream.message * (id < set_.first_independent ? progress_[id].started : 1) -
                Bytes{flags_[id].sending ? unsent(id) : 0};
      }
      for (const std::uint32_t use : set_.routes[id]) carried[set_.uses[use].resource] += sent * set_.uses[use].weight;
    }
    for (const ResourceId resource : set_.resource_for) result_.carried.push_back(carried[resource]);
  }

  void list_ends() {
    for (const TaskState& task : tasks_)
      result_.time = std::max(result_.time, result_.task_ends.emplace_back(task.time));
    for (const int job : set_.job_for) {
      std::vector<Seconds>& fills = result_.jobs.emplace_back(SimulationResult::Job{Seconds{job_ends_[job]}}).fills;
      for (int stage = set_.jobs[job].first_stage; stage < set_.jobs[job].end_stage; ++stage)
        fills.emplace_back(stages_[stage].fill);
    }
  }

  const FlowSet& set_;
  const SimulationOptions& options_;
  CalendarQueue calendar_;
  FairShare sharing_;
  std::vector<Flags> flags_;
  std::vector<float> rates_;  ///< at which `ends_` were worked out
  std::vector<double> ends_;
  std::vector<Progress> progress_;
  std::vector<double> message_starts_;
  std::vector<StageState> stages_;
  std::vector<double> job_ends_;
  std::vector<TaskState> tasks_;
  std::size_t tasks_left_;
  std::map<int, CallState> calls_;
  std::vector<StreamId> paused_;
  double now_ = 0;
  bool shares_changed_ = false;
  std::int64_t reported_ = 0;
  std::size_t kept_events_ = 0;
  SimulationResult result_;
};

}  // namespace

SimulationResult simulate(const FlowSet& set, const SimulationOptions& options) {
  return Simulation{set, options}.run();
}

}  // namespace ringside
