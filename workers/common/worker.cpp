// The life of a worker process: parse the arguments, agree with the other processes, measure, and report failures.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "measure/records.hpp"
#include "workers/common/fatal_error.hpp"
#include "workers/common/host.hpp"
#include "workers/common/thread_context.hpp"
#include "workers/common/watchdog.hpp"
#include "workers/common/world.hpp"

namespace ringside {
namespace {

constexpr int done = 0;
constexpr int failed = 1;
constexpr int cannot_run = 2;
/// The watchdog fires this long after the timeout, so that the NCCL engine can first abort its communicators cleanly.
/// The length is a judgement.
constexpr Seconds watchdog_grace{2};

/// Under the launcher of another MPI library, every process starts as a singleton: rank 0 of 1.
void refuse_singletons() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string started = environment_variable(name);
    if (started.empty()) continue;
    if (started == "1" || world::processes() > 1) return;
    throw InputError{
        {},
        fmt::format("{} processes were started, but each is rank 0 of 1; {}", started, world::remedy_for_singletons())};
  }
}

class WorkerProcess {
 public:
  WorkerProcess(const Worker& worker, Benchmark benchmark)
      : worker_{worker},
        benchmark_{std::move(benchmark)},
        watchdog_{
            benchmark_.timeout ? std::optional{*benchmark_.timeout + watchdog_grace} : std::nullopt, [this] {
              die(FatalError{Status::timeout, "timeout",
                             fmt::format("no progress for {:g} s", benchmark_.timeout.value_or(Seconds{}).value())});
            }} {}

  /// `refusal` is the error in the arguments, if any. It is printed after MPI starts, so that only process 0 prints it.
  int run(const std::string& refusal) {
    const Variables settings = library_settings(environment());
    world::join();
    int status = cannot_run;
    guarded([&] {
      if (all_succeed(refusal) && set_up(settings)) status = measure();
    });
    library_.reset();
    world::leave();
    return status;
  }

 private:
  /// Collective: whether no process has an error. Otherwise process 0 prints the first.
  [[nodiscard]] bool all_succeed(const std::string& own_refusal, std::string_view kind = usage_refusal) const {
    for (const std::string& refusal : world::all_gather(own_refusal)) {
      if (refusal.empty()) continue;
      if (world::process() == 0) std::cerr << fmt::format("{}{}{}\n", worker_names[worker_.backend], kind, refusal);
      return false;
    }
    return true;
  }

  /// Runs a step that may fail in only some processes, and returns whether it succeeded in all.
  bool all_succeed(const std::function<void()>& step, std::string_view kind = usage_refusal) {
    std::string refusal;
    try {
      step();
    } catch (const InputError& error) {
      refusal = error.what();
    }
    watchdog_.beat();
    return all_succeed(refusal, kind);
  }

  bool set_up(const Variables& settings) {
    int group = 0;
    const auto choose_group = [&] {
      refuse_singletons();
      group = group_of(world::process(), environment_variable("NCCL_TESTS_SPLIT"),
                       environment_variable("NCCL_TESTS_SPLIT_MASK"));
    };
    if (!all_succeed(choose_group)) return false;
    std::vector<int> groups;
    for (const std::string& each : world::all_gather(std::to_string(group))) groups.push_back(std::stoi(each));
    const std::vector<ProcessPlacement> placements = place_processes(world::all_gather(host_name()), groups);
    placement_ = placements[world::process()];
    if (!all_succeed([&] { library_ = worker_.open(benchmark_, placement_); }, host_refusal)) return false;
    if (!all_succeed([&] { launch_ = gather_launch_info(placements, *library_, settings); }, host_refusal))
      return false;
    return all_succeed([&] {
      plan_ = plan_sweep(benchmark_, launch_, *library_);
      if (world::process() != 0) return;
      Observation run = describe_run(benchmark_, launch_);
      for (const std::string& note : plan_.notes) run.note(note);
      recorder_ = std::make_unique<Recorder>(benchmark_, launch_, std::move(run));
    });
  }

  int measure() {
    library_->connect();
    ThreadCollectives all_threads{benchmark_.threads, [this] { watchdog_.beat(); }};
    {
      std::vector<std::jthread> helpers;
      for (int thread = 1; thread < benchmark_.threads; ++thread)
        guarded([&] { helpers.emplace_back([this, &all_threads, thread] { run_thread(all_threads, thread); }); });
      run_thread(all_threads, 0);
    }
    // Only process 0 exits non-zero: if another did, the launcher could kill process 0 before its last line is out.
    return recorder_ == nullptr || recorder_->finish() ? done : failed;
  }

  void run_thread(ThreadCollectives& all_threads, int thread) {
    // Declared outside `guarded`: unwinding after a fatal error would destroy it, and wait for its stuck stream.
    std::unique_ptr<Engine> engine;
    guarded([&] {
      engine = library_->engine(thread);
      const std::size_t ranks = library_->memories().size() / benchmark_.threads;
      const ThreadContext context{benchmark_,
                                  launch_,
                                  placement_,
                                  all_threads,
                                  thread,
                                  *engine,
                                  library_->memories().subspan(thread * ranks, ranks),
                                  thread == 0 ? recorder_.get() : nullptr};
      if (benchmark_.collective) {
        sample_collective(context, plan_);
      } else {
        sample_overheads(context);
      }
    });
  }

  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (const FatalError& fatal) {
      die(fatal);
    } catch (const std::bad_alloc&) {
      die(FatalError{Status::crashed, "failure", "out of memory; lower -e"});
    } catch (const std::exception& error) {
      die(FatalError{Status::failed, "failure", error.what()});
    }
  }

  /// Exits without MPI_Finalize, which makes the launcher end the other processes.
  [[noreturn]] void die(const FatalError& fatal) {
    const std::string message = fmt::format("{}: {}", host_name(), fatal.what());
    std::cerr << message + "\n";
    try {
      if (recorder_ != nullptr) recorder_->fail(fatal.status, message);
    } catch (const InputError& error) {
      std::cerr << error.what() << '\n';
    }
    std::_Exit(failed);
  }

  const Worker& worker_;
  Benchmark benchmark_;
  ProcessPlacement placement_;
  std::unique_ptr<Library> library_;
  LaunchInfo launch_;
  SweepPlan plan_;
  std::unique_ptr<Recorder> recorder_;
  Watchdog watchdog_;
};

}  // namespace

int run_worker(const Worker& worker, std::vector<std::string> words) {
  std::optional<Benchmark> benchmark = Benchmark{};
  std::string refusal;
  try {
    benchmark = parse_benchmark(worker.backend, std::move(words), std::cout);
    if (benchmark && benchmark->device_implementation > 0) {
      throw InputError{
          {"-D"}, "times kernels that only nccl-tests has; use that, as with 'predict-cli measure --tool nccl-tests'"};
    }
    if (benchmark) worker.configure(*benchmark);
  } catch (const InputError& error) {
    refusal = error.what();
  }
  return benchmark ? WorkerProcess{worker, *std::move(benchmark)}.run(refusal) : done;
}

}  // namespace ringside
