// The life of a worker process: parse the arguments, agree with the other processes, measure, and report failures.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "measure/records.hpp"
#include "workers/common/breakdown.hpp"
#include "workers/common/crew.hpp"
#include "workers/common/host.hpp"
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
void refuse_isolation() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string started = environment_variable(name);
    if (started.empty()) continue;
    if (started == "1" || world::processes() > 1) return;
    throw InputError{
        {}, fmt::format("{} processes were started, but each is alone; {}", started, world::remedy_for_isolation())};
  }
}

class Launch {
 public:
  Launch(const Worker& worker, Benchmark benchmark)
      : worker_{worker},
        benchmark_{std::move(benchmark)},
        watchdog_{
            benchmark_.timeout ? std::optional{*benchmark_.timeout + watchdog_grace} : std::nullopt, [this] {
              die(Breakdown{Status::timeout, "timeout",
                            fmt::format("no progress for {:g} s", benchmark_.timeout.value_or(Seconds{}).value())});
            }} {}

  /// `refusal` is the error in the arguments, if any. It is printed after MPI starts, so that only process 0 prints it.
  int run(const std::string& refusal) {
    const Variables settings = library_settings();
    world::join();
    int status = cannot_run;
    guarded([&] {
      if (all_can(refusal) && set_up(settings)) status = measure();
    });
    library_.reset();
    world::leave();
    return status;
  }

 private:
  /// Collective: whether no process has an error. Otherwise process 0 prints the first.
  [[nodiscard]] bool all_can(const std::string& own_refusal, std::string_view kind = usage_refusal) const {
    for (const std::string& refusal : world::all_gather(own_refusal)) {
      if (refusal.empty()) continue;
      if (world::process() == 0) std::cerr << fmt::format("{}{}{}\n", worker_names[worker_.backend], kind, refusal);
      return false;
    }
    return true;
  }

  /// Runs a step that may fail in only some processes, and returns whether it succeeded in all.
  bool all_can(const std::function<void()>& step, std::string_view kind = usage_refusal) {
    std::string refusal;
    try {
      step();
    } catch (const InputError& error) {
      refusal = error.what();
    }
    watchdog_.beat();
    return all_can(refusal, kind);
  }

  bool set_up(const Variables& settings) {
    int group = 0;
    const auto choose_group = [&] {
      refuse_isolation();
      group = group_of(world::process(), environment_variable("NCCL_TESTS_SPLIT"),
                       environment_variable("NCCL_TESTS_SPLIT_MASK"));
    };
    if (!all_can(choose_group)) return false;
    std::vector<int> groups;
    for (const std::string& each : world::all_gather(std::to_string(group))) groups.push_back(std::stoi(each));
    const std::vector<Seat> seats = seat_all(world::all_gather(host_name()), groups);
    seat_ = seats[world::process()];
    if (!all_can([&] { library_ = worker_.open(benchmark_, seat_); }, host_refusal)) return false;
    if (!all_can([&] { census_ = take_census(seats, *library_); }, host_refusal)) return false;
    return all_can([&] {
      agenda_ = settle_agenda(benchmark_, census_, *library_);
      if (world::process() != 0) return;
      Observation run = describe_run(benchmark_, census_);
      run.env = settings;
      for (const std::string& note : agenda_.notes) run.note(note);
      recorder_ = std::make_unique<Recorder>(benchmark_, census_, std::move(run));
    });
  }

  int measure() {
    library_->connect();
    Team team{benchmark_.threads, [this] { watchdog_.beat(); }};
    {
      std::vector<std::jthread> helpers;
      for (int thread = 1; thread < benchmark_.threads; ++thread)
        guarded([&] { helpers.emplace_back([this, &team, thread] { run_thread(team, thread); }); });
      run_thread(team, 0);
    }
    // Only process 0 exits non-zero: if another did, the launcher could kill process 0 before its last line is out.
    return recorder_ == nullptr || recorder_->finish() ? done : failed;
  }

  void run_thread(Team& team, int thread) {
    // Declared outside `guarded`: unwinding after a fatal error would destroy it, and wait for its stuck stream.
    std::unique_ptr<Engine> engine;
    guarded([&] {
      engine = library_->engine(thread);
      const std::size_t ranks = library_->memories().size() / benchmark_.threads;
      const Crew crew{benchmark_,
                      census_,
                      seat_,
                      team,
                      thread,
                      *engine,
                      library_->memories().subspan(thread * ranks, ranks),
                      thread == 0 ? recorder_.get() : nullptr};
      if (benchmark_.collective) {
        sample_collective(crew, agenda_);
      } else {
        sample_overheads(crew);
      }
    });
  }

  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (const Breakdown& breakdown) {
      die(breakdown);
    } catch (const std::bad_alloc&) {
      die(Breakdown{Status::crashed, "failure", "out of memory; lower -e"});
    } catch (const std::exception& error) {
      die(Breakdown{Status::failed, "failure", error.what()});
    }
  }

  /// Exits without MPI_Finalize, which makes the launcher end the other processes.
  [[noreturn]] void die(const Breakdown& breakdown) {
    const std::string message = fmt::format("{}: {}", host_name(), breakdown.what());
    std::cerr << message + "\n";
    try {
      if (recorder_ != nullptr) recorder_->fail(breakdown.status, message);
    } catch (const InputError& error) {
      std::cerr << error.what() << '\n';
    }
    std::_Exit(failed);
  }

  const Worker& worker_;
  Benchmark benchmark_;
  Seat seat_;
  std::unique_ptr<Library> library_;
  Census census_;
  Agenda agenda_;
  std::unique_ptr<Recorder> recorder_;
  Watchdog watchdog_;
};

}  // namespace

int run_worker(const Worker& worker, std::vector<std::string> words) {
  std::optional<Benchmark> benchmark = Benchmark{};
  std::string refusal;
  try {
    benchmark = parse_benchmark(worker.backend, std::move(words), std::cout);
    if (benchmark) worker.configure(*benchmark);
  } catch (const InputError& error) {
    refusal = error.what();
  }
  return benchmark ? Launch{worker, *std::move(benchmark)}.run(refusal) : done;
}

}  // namespace ringside
