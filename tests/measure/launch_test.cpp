#include <gmock/gmock.h>

#include <set>
#include <sstream>
#include <thread>

#include "measure/launch/hosts.hpp"
#include "measure/launch/process.hpp"
#include "measure/launch/progress.hpp"
#include "measure/launch/session.hpp"
#include "measure/launch/transcript.hpp"
#include "tests/support/case.hpp"
#include "tests/support/command.hpp"
#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Benchmark benchmark_of(Backend backend, std::string_view line) {
  const auto words = split(line, " ");
  std::ostringstream help;
  return parse_benchmark(backend, {words.begin(), words.end()}, help).value_or(Benchmark{});
}

TEST(WorkerOptions, HaveTheDefaultsAndTheRulesOfNcclTests) {
  EXPECT_THAT(benchmark_of(Backend::nccl, "").sweep.sizes, ElementsAre(mebibytes(32)));
  EXPECT_THAT(benchmark_of(Backend::nccl, "-b 30M").sweep.sizes,
              ElementsAre(mebibytes(30), mebibytes(31), mebibytes(32)));
  EXPECT_THAT(benchmark_of(Backend::nccl, "-b 1.5K -e 7K -i 1 -f 2").sweep.sizes,
              ElementsAre(bytes(1536), bytes(3072), bytes(6144)));
  const Benchmark benchmark = benchmark_of(Backend::nccl, "--collective reduce_perf -n 5 -n 7 -o max -r -1 -a 3 -T 0");
  EXPECT_EQ(benchmark.collective, Collective::reduce);
  EXPECT_EQ(benchmark.iterations, 7);
  EXPECT_THAT(benchmark.reductions, ElementsAre(Reduction::max));
  EXPECT_EQ(benchmark.root, std::nullopt);
  EXPECT_EQ(benchmark.average, Average::most);
  EXPECT_EQ(benchmark.timeout, std::nullopt);
}

TEST(WorkerOptions, ThoseThatCannotApplyToMpiAreRefused) {
  const auto refusal = [](const char* line) {
    return error_of([=] { std::ignore = benchmark_of(Backend::mpi, line); });
  };
  for (const char* line : {"-t 2", "-g 2", "-p 1", "-m 2", "-G 1"})
    EXPECT_THAT(refusal(line), HasSubstr("cannot apply to MPI"));
  EXPECT_EQ(refusal("-t 1 -g 1 -p 0 -m 1 -G 0"), "");
  EXPECT_THAT(refusal("-o avg"), HasSubstr("no such reduction"));
  EXPECT_THAT(refusal("-d half"), HasSubstr("cannot reduce this type"));
  EXPECT_THAT(refusal("--algorithm binomial"), HasSubstr("RecursiveDoubling, Ring, HalvingDoubling"));
  EXPECT_THAT(refusal("-n 99999999999"), HasSubstr("give a whole number from 1"));
}

TEST(Hosts, AreReadAsSlurmAndMpirunWriteThem) {
  EXPECT_THAT(parse_hosts("gpu[08-10,7],login r[1-2]n[3]", {}).names,
              ElementsAre("gpu08", "gpu09", "gpu10", "gpu7", "login", "r1n3", "r2n3"));
  EXPECT_EQ(parse_hosts("a,b", {}).slots, std::nullopt);
  EXPECT_EQ(parse_hosts("a:8,b:8", {}).slots, 8);
  EXPECT_THAT(parse_hosts("a,a,b,b", {}), testing::FieldsAre(ElementsAre("a", "b"), 2));
  const Scratch scratch;
  const std::string file =
      scratch.write("hosts", "\xEF\xBB\xBF# rack 1\r\na slots=4 max_slots=8\r\n\r\nb slots=4 # new");
  EXPECT_THAT(parse_hosts("@" + file, {}), testing::FieldsAre(ElementsAre("a", "b"), 4));
}

TEST(Hosts, MistakesAreNamed) {
  const auto refusal = [](const char* list) { return error_of([=] { std::ignore = parse_hosts(list, {}); }); };
  for (const char* list : {"a;b", "-oProxyCommand", "$(x)", "a[1-2"})
    EXPECT_THAT(refusal(list), HasSubstr("is not a host name"));
  EXPECT_THAT(refusal("a[4-1]"), HasSubstr("'4-1' is no range"));
  EXPECT_THAT(refusal("a[0-99999999999]"), HasSubstr("over 65536 names"));
  EXPECT_THAT(refusal("a:2,b:4"), HasSubstr("gives a 2 slots and b 4"));
}

TEST(Pairs, AreDisjointInARoundAndAllMeetOnce) {
  for (int hosts = 2; hosts <= 13; ++hosts) {
    std::set<std::pair<int, int>> met;
    for (int round = 0; round < hosts - 1 + hosts % 2; ++round) {
      std::set<int> busy;
      for (const auto& pair : pairs_of_round(hosts, round)) {
        EXPECT_TRUE(met.insert(pair).second);
        busy.insert({pair.first, pair.second});
      }
      EXPECT_EQ(busy.size(), hosts / 2 * 2);
    }
    EXPECT_EQ(met.size(), hosts * (hosts - 1) / 2);
  }
}

TEST(Progress, ExpectsLargerSizesToTakeLonger) {
  // Points take 1 s plus, from the third on, 0.5 s for each MiB: so 5 s for 8 MiB and 9 s for 16.
  const Benchmark benchmark = benchmark_of(Backend::mpi, "-b 1M -e 16M -f 2");
  EXPECT_EQ(sweep_time_left(benchmark, std::array{Seconds{7}, Seconds{8}, Seconds{11}}), Seconds{14});
  EXPECT_EQ(sweep_time_left(benchmark, std::array{Seconds{7}}), std::nullopt);
}

TEST(LaunchOutputReader, TakesRecordsFromAmongOtherOutput) {
  const ringside::Test test{.placement = {2}};
  LaunchOutputReader transcript{as_requested(test, {})};
  const std::string run = R"({"schema": 1, "runs": [{"collective": "all_reduce", "ranks": 2, "nodes": 2, "run": ")" +
                          std::string(2000, ' ') + R"(", "points": [{"size_bytes": 8, "time_us": 5}]}]})";
  const std::string lines = record_lines(run) + record_lines(run);
  for (const std::string_view line : split(lines, "\n")) {
    transcript.read("0: " + std::string{line});
    transcript.read("1: a:1:2 [0] NCCL INFO Using network Socket");
  }
  transcript.finish({.exit_status = 0}, std::nullopt);
  EXPECT_EQ(transcript.run().status, Status::ok);
  EXPECT_EQ(transcript.run().points.size(), 2);
  EXPECT_THAT(transcript.run().transports, ElementsAre("network Socket"));
}

TEST(LaunchOutputReader, DropsOpenMpisLabelsFromTheMiddleOfARecord) {
  const ringside::Test test{.placement = {2}};
  const std::string line = record_lines(
      R"({"schema": 1, "runs": [{"collective": "reduce", "ranks": 2, "points": [{"size_bytes": 80, "time_us": 5}]}]})");
  for (const std::string label : {"[1,0]<stdout>:", "Fri Dec  4 20:53:50 2026[1,0]<stdout>:"}) {
    for (std::size_t cut = 0; cut < line.size(); ++cut) {
      LaunchOutputReader transcript{as_requested(test, {})};
      ASSERT_TRUE(transcript.read(label + std::string{trimmed(line)}.insert(cut, label))) << cut;
      EXPECT_EQ(transcript.run().points.at(0).size, bytes(80));
    }
  }
}

TEST(LaunchOutputReader, FindsTheSignalBehindEachLaunchersStatus) {
  const auto outcome = [](int status, std::string_view output) {
    RequestedLaunch requested = as_requested({.placement = {2}}, {});
    requested.run.launch.command = "srun --ntasks=2";
    LaunchOutputReader transcript{requested};
    for (const std::string_view line : split(output, "\n")) transcript.read(line);
    transcript.finish({.exit_status = status}, std::nullopt);
    return transcript.run();
  };
  EXPECT_EQ(
      outcome(255, "=   KILLED BY SIGNAL: 9 (Killed)\n=   KILLED BY SIGNAL: 11 (Segmentation fault)").launch.signal,
      11);
  EXPECT_EQ(outcome(9, "YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Killed (signal 9)").launch.signal, 9);
  EXPECT_EQ(outcome(255, "ssh: No route to host").launch.signal, std::nullopt);
  EXPECT_THAT(outcome(253, "").problem, HasSubstr("out of memory"));
  EXPECT_EQ(outcome(143, "slurmstepd: error: *** STEP 7.0 ON a CANCELLED AT 12:00 DUE TO TIME LIMIT ***").status,
            Status::truncated);
}

TEST(JobLog, OfFormat1ReadsByNodeWithTheStatusOfItsLastLine) {
  const std::string log = contents_of(SOURCE_DIR "/tests/fixtures/launch_log_format_1.log");
  const Observation run = only_run(log);
  EXPECT_EQ(shape_of(run) + " " + points_of(run) + " " + run.date,
            "all_reduce 2x2 ok 67108864:3200 2026-03-01T12:00:00Z");
  EXPECT_THAT(run.hosts, ElementsAre("ash", "elm"));
  EXPECT_EQ(run.env.at("NCCL_MNNVL_ENABLE") + run.test_options.at("buffers"), "0registered");
  EXPECT_EQ(only_run(replaced(log, "status 0", "status 124")).status, Status::timeout);
  EXPECT_EQ(only_run(replaced(log, "status 0", "status 139")).status, Status::crashed);
  EXPECT_EQ(only_run(log.substr(0, log.find("# Launch ended"))).status, Status::truncated);
  EXPECT_THAT(error_of([&] { std::ignore = read_text(replaced(log, "format 1", "format 2")); }), HasSubstr("newer"));
}

/// Runs a shell script in the place of a worker.
Observation outcome_of(const std::string& script, Seconds timeout, bool owns_process = true) {
  std::ostringstream err;
  Progress progress{err, false};
  Session session{{{}, timeout, [](const auto&) {}, owns_process}, progress};
  session.run({{{.program = "sh", .arguments = {"-c", script}}}});
  return session.runs().at(0);
}

TEST(Session, NeverTakesSilenceOrAMangledRecordForSuccess) {
  EXPECT_THAT(outcome_of("true", Seconds{60}).problem, HasSubstr("printed no result"));
  EXPECT_THAT(outcome_of("echo '@ringside.{\"runs\": [{\"points'", Seconds{60}).problem, HasSubstr("mixed into"));
}

TEST(Session, KeepsTheSignalAndTheEndOfTheErrorOutput) {
  const Observation run = outcome_of("seq 100 >&2; kill -KILL $$", Seconds{60});
  EXPECT_EQ(run.status, Status::crashed);
  EXPECT_EQ(run.launch.signal, SIGKILL);
  EXPECT_THAT(run.launch.error_output, testing::AllOf(testing::StartsWith("61\n"), testing::EndsWith("\n100")));
}

TEST(Session, EndsWhatDetachedItselfAndIgnoresRequests) {
  const Observation run = outcome_of("setsid sh -c 'trap \"\" TERM; echo $$; exec sleep 100' & sleep 100", Seconds{2});
  EXPECT_EQ(run.status, Status::timeout);
  EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(std::stoi(run.launch.error_output))));
}

TEST(Session, InSomeoneElsesProcessItEndsItsOwnLaunchAndNoOtherChild) {
  std::optional<Process> other;
  const auto handler = std::signal(SIGINT, SIG_IGN);
  // The other child starts while the launch runs.
  std::jthread starter{[&](const std::stop_token& stop) {
    std::this_thread::sleep_for(std::chrono::milliseconds{200});
    other.emplace(CommandLine{{"sleep", "100"}}, [](std::string_view) {});
    EXPECT_EQ(std::signal(SIGINT, SIG_IGN), SIG_IGN);
    while (!stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds{10});
    Process::attend(std::array{&*other});
    EXPECT_FALSE(other->ending());
  }};
  const Observation run = outcome_of("sh -c 'trap \"\" TERM; echo $$; exec sleep 100' & sleep 100", Seconds{1}, false);
  EXPECT_EQ(run.status, Status::timeout);
  // Its new parent may not have collected it yet.
  const std::string status = contents_of("/proc/" + std::to_string(std::stoi(run.launch.error_output)) + "/stat");
  EXPECT_TRUE(status.empty() || contains(status, ") Z ")) << status;
  std::signal(SIGINT, handler);
}

}  // namespace
}  // namespace ringside
