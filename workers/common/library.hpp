#pragma once

// The interface between the shared benchmark driver and a communication library, which is NCCL or MPI.

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "measure/benchmark.hpp"
#include "workers/common/call.hpp"
#include "workers/common/memory.hpp"
#include "workers/common/process_placement.hpp"

namespace ringside {

/// Issues the calls of the ranks that one thread drives. Any method may throw a FatalError.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Registers each rank's two allocations of so many bytes, as the benchmark asks. Every thread calls this.
  virtual void register_areas(std::span<const Buffers> /*areas*/, std::int64_t /*bytes*/) {}
  /// Sets the call that `enqueue` makes, outside of any timing.
  virtual void prepare(const Call& call) = 0;
  /// Starts calls as one group: the first on each rank in order, then the second, and so on.
  virtual void enqueue(std::span<const Buffers> calls) = 0;
  virtual void wait() = 0;
  /// Queues a timing event behind the calls so far, if the library has those.
  virtual void mark() {}
  /// After `wait`: the times between the events, which are then forgotten.
  [[nodiscard]] virtual std::vector<Seconds> take_intervals() { return {}; }
  /// Captures `calls` in a CUDA graph, if the library has those. The result replays them, until the next `prepare`.
  [[nodiscard]] virtual std::function<void()> capture(const std::function<void()>& calls) = 0;
  /// What the host spends on one rank's call, apart from any transfer. `areas` has room for one number a rank.
  [[nodiscard]] virtual Probe call_probe(std::span<const Buffers> areas) = 0;
};

/// The library in one process. Its construction involves no other process, and throws an InputError if it cannot run.
class Library {
 public:
  virtual ~Library() = default;

  /// One for each rank of this process. Each thread takes an equal, consecutive part.
  [[nodiscard]] virtual std::span<const std::unique_ptr<Memory>> memories() const = 0;
  [[nodiscard]] virtual Variables stack() const = 0;
  /// Why it cannot run a type of the benchmark; empty if it can.
  [[nodiscard]] virtual std::string why_unsupported(Datatype type) const = 0;

  /// Creates the communicators, unless each thread makes its own. Every process calls this from its main thread.
  virtual void connect() = 0;
  /// Every thread calls this, after `connect`.
  [[nodiscard]] virtual std::unique_ptr<Engine> engine(int thread) = 0;
};

/// All that differs between ringside-nccl and ringside-mpi.
struct Worker {
  Backend backend = Backend::nccl;
  /// Runs before MPI starts, and may change the environment.
  std::function<void(const Benchmark&)> configure = [](const Benchmark&) {};
  std::function<std::unique_ptr<Library>(const Benchmark&, const ProcessPlacement&)> open;
};

/// A worker's `main`; `words` lacks the program's name. Returns 0 when done, 1 for wrong results, and 2 if it cannot
/// run as asked. After a FatalError it ends the process with 1.
[[nodiscard]] int run_worker(const Worker& worker, std::vector<std::string> words);

}  // namespace ringside
