// The timing loop of a collective benchmark: warm-up, timed batches and validation for each size.

#include <fmt/core.h>

#include <algorithm>

#include "core/statistics.hpp"
#include "workers/common/breakdown.hpp"
#include "workers/common/crew.hpp"

namespace ringside {
namespace {

/// Receive buffers are filled with this byte before validation, so that a missing write shows. As a float it is a NaN.
constexpr int poison = 0xff;
/// A size takes at least a warm-up call, an untimed one and a timed one, besides its checks.
constexpr int fewest_calls = 3;

struct Effort {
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
  Sampler(const Crew& crew, const Agenda& agenda)
      : crew_{crew},
        benchmark_{crew.benchmark},
        agenda_{agenda},
        capacity_{whole_bytes(std::max(element_size(Datatype::float64), std::ranges::max(agenda.sizes)))},
        areas_{crew.allocate(capacity_)},
        calls_(areas_.size() * benchmark_.aggregated),
        points_left_{static_cast<double>(agenda.sizes.size() * agenda.datatypes.size() * agenda.roots.size() *
                                         benchmark_.reductions.size() * benchmark_.cycles)} {}

  void run() {
    if (benchmark_.checks > 0) test_checker();
    // Connections are made on first use, and an idle GPU has to raise its clock.
    const Bytes size = benchmark_.time_limit ? agenda_.sizes.front() : bytes(capacity_);
    prepare(call_of(size, agenda_.datatypes.front(), benchmark_.reductions.front(), agenda_.roots.front()));
    run_untimed(benchmark_.warmups);
    since_start_ = {};
    for (int cycle = 0; cycle < benchmark_.cycles; ++cycle) {
      for (const Datatype type : agenda_.datatypes) {
        for (const Reduction reduction : benchmark_.reductions) {
          for (const int root : agenda_.roots) sweep(type, reduction, root);
        }
      }
    }
  }

 private:
  [[nodiscard]] Call call_of(Bytes size, Datatype type, Reduction reduction, int root) const {
    const Collective collective = benchmark_.collective.value_or(Collective::all_reduce);
    const int ranks = crew_.census.group_ranks(crew_.seat);
    if (benchmark_.sweep.range.has_value()) size = rounded_size(collective, size, element_size(type), ranks);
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
    const Stretch one = input_of({.count = 1}, 0, 0);
    for (std::size_t slot = 0; slot < areas_.size(); ++slot) {
      Memory& memory = *crew_.memories[slot];
      memory.set(areas_[slot].receive, poison, one.format.bytes);
      if (memory.count_wrong(areas_[slot].receive, one) != 1)
        throw Breakdown{Status::failed, "failure", "the validation does not notice wrong data"};
    }
  }

  void sweep(Datatype type, Reduction reduction, int root) {
    // The last size and its time, from which the next size's time is extrapolated in proportion.
    std::optional<std::pair<Bytes, Seconds>> last;
    for (const Bytes size : agenda_.sizes) {
      if (last && !has_time_for(last->second * (size / std::max(bytes(1), last->first)))) {
        if (crew_.recorder != nullptr) {
          crew_.recorder->note(
              fmt::format("sizes from {} on are left out, to end within the time limit", format_size(size)));
        }
        return;
      }
      last = {size, measure(call_of(size, type, reduction, root))};
      --points_left_;
    }
  }

  /// The maximum over all threads, so that they all decide alike.
  [[nodiscard]] Seconds slowest(Seconds own) const { return Seconds{crew_.team.maximum(crew_.thread, own.value())}; }

  /// The factor 2, here and below, is for the out-of-place and the in-place measurement.
  [[nodiscard]] bool has_time_for(Seconds one_iteration) const {
    return !benchmark_.time_limit ||
           slowest(since_start_.elapsed()) + one_iteration * 2 * (fewest_calls + benchmark_.checks) <=
               *benchmark_.time_limit;
  }

  [[nodiscard]] Effort effort_for(Seconds one_iteration) const {
    const Effort full{benchmark_.batches, benchmark_.iterations};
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
    Effort effort;
    for (Row::Half& half : row.halves) {
      prepare(call);
      run_untimed(benchmark_.time_limit ? std::min(1, benchmark_.warmups) : benchmark_.warmups);
      crew_.team.barrier(crew_.thread);
      const Stopwatch watch;
      run_untimed(1);
      if (!call.in_place) {
        alone = slowest(watch.elapsed());
        effort = effort_for(alone);
      }
      std::vector<double> figures = time_batches(effort);
      figures.push_back(static_cast<double>(count_wrong()));
      const auto rows = crew_.team.gather(crew_.thread, std::move(figures));
      if (crew_.recorder != nullptr) half = summarise(rows, effort);
      call.in_place = true;
    }
    if (crew_.recorder != nullptr) crew_.recorder->add(row);
    // A rank that ran ahead and crashed would have the launcher end this process before the point is saved.
    crew_.team.barrier(crew_.thread);
    return alone;
  }

  void prepare(const Call& call) {
    call_ = call;
    span_ = call.span();
    offset_ = 0;
    placed_.clear();
    for (std::size_t slot = 0; slot < areas_.size(); ++slot)
      placed_.push_back(buffers_of(call, crew_.rank(slot), areas_[slot]));
    crew_.engine.prepare(call);
  }

  /// Successive calls move through the areas, as in nccl-tests, so that they do not find their data in a cache.
  void enqueue(int iterations) {
    for (int iteration = 0; iteration < iterations; ++iteration) {
      for (auto next = calls_.begin(); next != calls_.end();) {
        for (const Buffers& first : placed_) *next++ = {first.send + offset_, first.receive + offset_};
        offset_ = offset_ + 2 * span_ <= capacity_ ? offset_ + span_ : 0;
      }
      crew_.engine.enqueue(calls_);
      if (benchmark_.blocking != Blocking::nothing) crew_.engine.wait();
      if (benchmark_.blocking == Blocking::wait_and_barrier) crew_.team.barrier(crew_.thread);
    }
  }

  void run_untimed(int iterations) {
    enqueue(iterations);
    crew_.engine.wait();
  }

  /// The seconds of one call in each batch.
  std::vector<double> time_batches(Effort effort) {
    const std::function<void()> loop = [&] { enqueue(effort.iterations); };
    const std::function<void()> start = benchmark_.graph_launches > 0 ? crew_.engine.capture(loop) : loop;
    const int starts = std::max(1, benchmark_.graph_launches);
    std::vector<double> times;
    for (int batch = 0; batch < effort.batches; ++batch) {
      crew_.team.barrier(crew_.thread);
      const Stopwatch watch;
      for (int count = 0; count < starts; ++count) start();
      crew_.engine.wait();
      times.push_back(
          std::max(shortest_time, watch.elapsed() / starts / effort.iterations / benchmark_.aggregated).value());
    }
    return times;
  }

  [[nodiscard]] int checks() const { return call_.has_defined_result() ? benchmark_.checks : 0; }

  std::int64_t count_wrong() {
    std::int64_t wrong = 0;
    for (int check = 0; check < checks(); ++check) {
      ++seed_;
      // Groups get different data, so that a mix-up between them shows.
      const std::uint64_t seed = seed_ + payload::mixed(crew_.seat.group);
      for (std::size_t slot = 0; slot < areas_.size(); ++slot) {
        crew_.memories[slot]->set(areas_[slot].receive, poison, span_);
        crew_.memories[slot]->fill(placed_[slot].send, input_of(call_, crew_.rank(slot), seed));
      }
      crew_.team.barrier(crew_.thread);
      const std::function<void()> once = [&] { crew_.engine.enqueue(placed_); };
      (benchmark_.graph_launches > 0 ? crew_.engine.capture(once) : once)();
      crew_.engine.wait();
      for (std::size_t slot = 0; slot < areas_.size(); ++slot) wrong += wrong_at(slot, seed);
    }
    return wrong;
  }

  std::int64_t wrong_at(std::size_t slot, std::uint64_t seed) {
    Memory& memory = *crew_.memories[slot];
    std::int64_t wrong = 0;
    const std::byte* next = placed_[slot].receive;
    for (const Stretch& stretch : output_of(call_, crew_.rank(slot), seed)) {
      wrong += memory.count_wrong(next, stretch);
      next += call_.share();
    }
    return wrong;
  }

  /// `rows` has a row for each thread: the time of each batch, then its count of wrong elements.
  [[nodiscard]] Row::Half summarise(const std::vector<std::vector<double>>& rows, Effort effort) const {
    std::vector<double> batches;
    for (int batch = 0; batch < effort.batches; ++batch) {
      std::vector<double> times;
      times.reserve(rows.size());
      for (const auto& row : rows) times.push_back(row[batch]);
      batches.push_back(combined(times, benchmark_.average));
    }
    const auto own_mean = [&](const std::vector<double>& row) { return mean(std::span{row}.first(effort.batches)); };
    const auto slowest_thread = std::ranges::max_element(rows, {}, own_mean);
    const int slowest_rank = static_cast<int>((slowest_thread - rows.begin()) * areas_.size());
    std::int64_t wrong = 0;
    for (const auto& row : rows) wrong += static_cast<std::int64_t>(row.back());
    return {.time = Seconds{mean(batches)},
            .wrong = checks() > 0 ? std::optional{wrong} : std::nullopt,
            .batches = {.count = effort.batches,
                        .iterations = effort.iterations,
                        .median = Seconds{median(batches)},
                        .fastest = Seconds{std::ranges::min(batches)},
                        .slowest = Seconds{std::ranges::max(batches)},
                        .slowest_rank = slowest_rank,
                        .slowest_host = crew_.census.members[slowest_rank].seat.host,
                        .slowest_rank_time = Seconds{own_mean(*slowest_thread)}}};
  }

  const Crew& crew_;
  const Benchmark& benchmark_;
  const Agenda& agenda_;
  std::int64_t capacity_;
  std::vector<Buffers> areas_;
  std::vector<Buffers> calls_;
  double points_left_;
  Stopwatch since_start_;
  std::uint64_t seed_ = 0;

  Call call_;
  std::vector<Buffers> placed_;  ///< at the start of the areas
  std::int64_t span_ = 0;
  std::int64_t offset_ = 0;
};

}  // namespace

void sample_collective(const Crew& crew, const Agenda& agenda) { Sampler{crew, agenda}.run(); }

}  // namespace ringside
