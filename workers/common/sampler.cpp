// The timing loop of a collective benchmark: warm-up, timed batches and validation for each size.

#include <fmt/core.h>

#include <algorithm>

#include "core/statistics.hpp"
#include "workers/common/fatal_error.hpp"
#include "workers/common/thread_context.hpp"

namespace ringside {
namespace {

/// Receive buffers are filled with this byte before validation, so that a missing write shows. As a float it is a NaN.
constexpr int poison = 0xff;
/// A size takes at least a warm-up call, an untimed one and a timed one, besides its checks.
constexpr int fewest_calls = 3;

struct BatchCounts {
  int batches = 1;
  int iterations = 1;
};

double combined(const std::vector<double>& times, Average average) {
  switch (average) {
    case Average::rank_0: return times.front();
    case Average::least: return std::ranges::min(times);
    case Average::most: return std::ranges::max(times);
    default: return mean(times);
  }
}

class Sampler {
 public:
  Sampler(const ThreadContext& context, const SweepPlan& plan)
      : context_{context},
        benchmark_{context.benchmark},
        plan_{plan},
        capacity_{whole_bytes(std::max(element_size(Datatype::float64), std::ranges::max(plan.sizes)))},
        areas_{
            context.allocate(capacity_ + benchmark_.unaligned_elements * whole_bytes(element_size(Datatype::float64)))},
        calls_(areas_.size() * benchmark_.aggregated),
        points_left_{static_cast<double>(plan.sizes.size() * plan.datatypes.size() * plan.roots.size() *
                                         benchmark_.reductions.size() * benchmark_.cycles)} {}

  void run() {
    if (benchmark_.checks > 0) test_checker();
    // Connections are made on first use, and an idle GPU has to raise its clock.
    const Bytes size = benchmark_.time_limit ? plan_.sizes.front() : bytes(capacity_);
    prepare(call_of(size, plan_.datatypes.front(), benchmark_.reductions.front(), plan_.roots.front()));
    run_untimed(benchmark_.warmups);
    since_start_ = {};
    for (int cycle = 0; cycle < benchmark_.cycles; ++cycle) {
      for (const Datatype type : plan_.datatypes) {
        for (const Reduction reduction : benchmark_.reductions) {
          for (const int root : plan_.roots) sweep(type, reduction, root);
        }
      }
    }
    if (benchmark_.shows_memory) note_memory();
  }

 private:
  void note_memory() const {
    Bytes own;
    for (const auto& memory : context_.memories) own = std::max(own, memory->in_use());
    const Bytes most{context_.all_threads.maximum(context_.thread, own.value())};
    if (context_.recorder != nullptr) {
      context_.recorder->note(fmt::format("the fullest GPU has {} in use, of which {} are the test's buffers",
                                          format_size(most), format_size(bytes(2 * capacity_))));
    }
  }

  [[nodiscard]] Call call_of(Bytes size, Datatype type, Reduction reduction, int root) const {
    const Collective collective = benchmark_.collective.value_or(Collective::all_reduce);
    const int ranks = context_.launch.group_ranks(context_.placement);
    if (benchmark_.sweep.range) size = rounded_size(collective, size, element_size(type), ranks);
    return {benchmark_.backend,
            collective,
            type,
            reduction,
            root,
            ranks,
            element_count(collective, size, element_size(type), ranks)};
  }

  /// Checks that validation notices poisoned data, since a kernel that did nothing would pass every result.
  void test_checker() {
    const PayloadRange one = input_of({.count = 1}, 0, 0);
    for (std::size_t slot = 0; slot < areas_.size(); ++slot) {
      Memory& memory = *context_.memories[slot];
      memory.set(areas_[slot].receive, poison, one.format.bytes);
      if (memory.count_wrong(areas_[slot].receive, one) != 1)
        throw FatalError{Status::failed, "failure", "the validation does not notice wrong data"};
    }
  }

  void sweep(Datatype type, Reduction reduction, int root) {
    // The last size and its time, from which the next size's time is extrapolated in proportion.
    std::optional<std::pair<Bytes, Seconds>> last;
    for (const Bytes size : plan_.sizes) {
      if (last && !has_time_for(last->second * (size / std::max(bytes(1), last->first)))) {
        if (context_.recorder != nullptr) {
          context_.recorder->note(
              fmt::format("sizes from {} on are left out, to end within the time limit", format_size(size)));
        }
        return;
      }
      last = {size, measure(call_of(size, type, reduction, root))};
      --points_left_;
    }
  }

  /// The maximum over all threads, so that they all decide alike.
  [[nodiscard]] Seconds slowest(Seconds own) const {
    return Seconds{context_.all_threads.maximum(context_.thread, own.value())};
  }

  /// The factor 2, here and below, is for the out-of-place and the in-place measurement.
  [[nodiscard]] bool has_time_for(Seconds one_iteration) const {
    return !benchmark_.time_limit ||
           slowest(since_start_.elapsed()) + one_iteration * 2 * (fewest_calls + benchmark_.checks) <=
               *benchmark_.time_limit;
  }

  [[nodiscard]] BatchCounts counts_within_limit(Seconds one_iteration) const {
    const BatchCounts full{benchmark_.batches, benchmark_.iterations};
    if (!benchmark_.time_limit) return full;
    const Seconds share = (*benchmark_.time_limit - slowest(since_start_.elapsed())) / points_left_ / 2;
    const double affordable = share / one_iteration / std::max(1, benchmark_.graph_launches);
    return {static_cast<int>(std::clamp<double>(affordable, 1, full.batches)),
            static_cast<int>(std::clamp<double>(affordable / full.batches, 1, full.iterations))};
  }

  /// Measures one row. Returns the time of a single iteration, for planning within the time limit.
  Seconds measure(Call call) {
    Row row{call};
    Seconds alone;
    BatchCounts counts;
    for (Row::Half& half : row.halves) {
      prepare(call);
      run_untimed(benchmark_.time_limit ? std::min(1, benchmark_.warmups) : benchmark_.warmups);
      context_.all_threads.barrier(context_.thread);
      const Stopwatch watch;
      run_untimed(1);
      if (!call.in_place) {
        alone = slowest(watch.elapsed());
        counts = counts_within_limit(alone);
      }
      std::vector<double> figures = time_batches(counts, half);
      figures.push_back(static_cast<double>(count_wrong()));
      const auto rows = context_.all_threads.gather(context_.thread, std::move(figures));
      if (context_.recorder != nullptr) summarise(rows, counts, half);
      call.in_place = true;
    }
    if (context_.recorder != nullptr) context_.recorder->add(row);
    // A rank that ran ahead and crashed would have the launcher end this process before the point is saved.
    context_.all_threads.barrier(context_.thread);
    return alone;
  }

  void prepare(const Call& call) {
    call_ = call;
    span_ = call.span();
    offset_ = 0;
    placed_.clear();
    shift_ = benchmark_.unaligned_elements * whole_bytes(element_size(call.datatype));
    for (std::size_t slot = 0; slot < areas_.size(); ++slot) {
      placed_.push_back(
          buffers_of(call, context_.rank(slot), {areas_[slot].send + shift_, areas_[slot].receive + shift_}));
    }
    context_.engine.prepare(call);
  }

  /// Successive calls move through the areas, as in nccl-tests, so that they do not find their data in a cache.
  void enqueue(int iterations) {
    for (int iteration = 0; iteration < iterations; ++iteration) {
      for (auto next = calls_.begin(); next != calls_.end();) {
        for (const Buffers& first : placed_) *next++ = {first.send + offset_, first.receive + offset_};
        offset_ = offset_ + 2 * span_ <= capacity_ ? offset_ + span_ : 0;
      }
      context_.engine.enqueue(calls_);
      if (benchmark_.blocking != Blocking::nothing) context_.engine.wait();
      if (benchmark_.blocking == Blocking::wait_and_barrier) context_.all_threads.barrier(context_.thread);
      if (benchmark_.blocking == Blocking::wait_and_untimed_barrier) {
        const Stopwatch watch;
        context_.all_threads.barrier(context_.thread);
        in_untimed_barriers_ += watch.elapsed();
      }
    }
  }

  void enqueue_with_marks(int iterations) {
    context_.engine.mark();
    for (int iteration = 0; iteration < iterations; ++iteration) {
      enqueue(1);
      context_.engine.mark();
    }
  }

  void run_untimed(int iterations) {
    enqueue(iterations);
    context_.engine.wait();
  }

  /// The seconds of one call in each batch. What only this thread knows goes into `half`.
  std::vector<double> time_batches(BatchCounts counts, Row::Half& half) {
    const std::function<void()> loop = [&] {
      benchmark_.times_iterations ? enqueue_with_marks(counts.iterations) : enqueue(counts.iterations);
    };
    const std::function<void()> start = benchmark_.graph_launches > 0 ? context_.engine.capture(loop) : loop;
    const int starts = std::max(1, benchmark_.graph_launches);
    const double calls = static_cast<double>(starts) * counts.iterations * benchmark_.aggregated;
    std::vector<double> times;
    for (int batch = 0; batch < counts.batches; ++batch) {
      context_.all_threads.barrier(context_.thread);
      in_untimed_barriers_ = {};
      const Stopwatch watch;
      for (int count = 0; count < starts; ++count) start();
      const Seconds queued = watch.elapsed();
      context_.engine.wait();
      times.push_back(std::max(shortest_time, (watch.elapsed() - in_untimed_barriers_) / calls).value());
      half.enqueue_time += (queued - in_untimed_barriers_) / calls / counts.batches;
      const std::vector<Seconds> intervals = context_.engine.take_intervals();
      for (int index = std::min(benchmark_.skipped_iterations, counts.iterations - 1); index < std::ssize(intervals);
           ++index)
        half.iteration_seconds.push_back(intervals[index].value() / benchmark_.aggregated);
    }
    return times;
  }

  [[nodiscard]] int checks() const { return call_.has_defined_result() ? benchmark_.checks : 0; }

  std::int64_t count_wrong() {
    std::int64_t wrong = 0;
    for (int check = 0; check < checks(); ++check) {
      ++seed_;
      // Groups get different data, so that a mix-up between them shows.
      const std::uint64_t seed = seed_ + payload::mixed(context_.placement.group);
      for (std::size_t slot = 0; slot < areas_.size(); ++slot) {
        context_.memories[slot]->set(areas_[slot].receive + shift_, poison, span_);
        context_.memories[slot]->fill(placed_[slot].send, input_of(call_, context_.rank(slot), seed));
      }
      context_.all_threads.barrier(context_.thread);
      const std::function<void()> once = [&] { context_.engine.enqueue(placed_); };
      (benchmark_.graph_launches > 0 ? context_.engine.capture(once) : once)();
      context_.engine.wait();
      for (std::size_t slot = 0; slot < areas_.size(); ++slot) wrong += wrong_at(slot, seed);
    }
    return wrong;
  }

  std::int64_t wrong_at(std::size_t slot, std::uint64_t seed) {
    Memory& memory = *context_.memories[slot];
    std::int64_t wrong = 0;
    const std::byte* next = placed_[slot].receive;
    for (const PayloadRange& range : output_of(call_, context_.rank(slot), seed)) {
      wrong += memory.count_wrong(next, range);
      next += call_.share();
    }
    return wrong;
  }

  /// `rows` has a row for each thread: the time of each batch, then its count of wrong elements.
  void summarise(const std::vector<std::vector<double>>& rows, BatchCounts counts, Row::Half& half) const {
    std::vector<double> batches;
    for (int batch = 0; batch < counts.batches; ++batch) {
      std::vector<double> times;
      times.reserve(rows.size());
      for (const auto& row : rows) times.push_back(row[batch]);
      batches.push_back(combined(times, benchmark_.average));
    }
    const auto own_mean = [&](const std::vector<double>& row) { return mean(std::span{row}.first(counts.batches)); };
    const auto slowest_thread = std::ranges::max_element(rows, {}, own_mean);
    const int slowest_rank = static_cast<int>((slowest_thread - rows.begin()) * areas_.size());
    std::int64_t wrong = 0;
    for (const auto& row : rows) wrong += static_cast<std::int64_t>(row.back());
    half.time = Seconds{mean(batches)};
    if (checks() > 0) half.wrong = wrong;
    half.batches = {.count = counts.batches,
                    .iterations = counts.iterations,
                    .median = Seconds{median(batches)},
                    .fastest = Seconds{std::ranges::min(batches)},
                    .slowest = Seconds{std::ranges::max(batches)},
                    .slowest_rank = slowest_rank,
                    .slowest_host = context_.launch.ranks[slowest_rank].placement.host,
                    .slowest_rank_time = Seconds{own_mean(*slowest_thread)}};
  }

  const ThreadContext& context_;
  const Benchmark& benchmark_;
  const SweepPlan& plan_;
  std::int64_t capacity_;
  std::vector<Buffers> areas_;
  std::vector<Buffers> calls_;
  double points_left_;
  Stopwatch since_start_;
  std::uint64_t seed_ = 0;

  Call call_;
  std::vector<Buffers> placed_;  ///< at the start of the areas
  std::int64_t shift_ = 0;
  std::int64_t span_ = 0;
  std::int64_t offset_ = 0;
  Seconds in_untimed_barriers_;
};

}  // namespace

void sample_collective(const ThreadContext& context, const SweepPlan& plan) { Sampler{context, plan}.run(); }

}  // namespace ringside
