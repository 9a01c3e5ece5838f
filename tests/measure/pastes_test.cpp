#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/case.hpp"
#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

constexpr std::string_view clean_points = "1048576:100 67108864:3200";

std::string table_only() { return fmt::format("{}{}", invented::heading, invented::rows); }

/// As `fold` does, or with `at_blanks` as `fold -s`.
std::string folded(std::string_view text, std::size_t width, bool at_blanks) {
  std::string result;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    const std::size_t blank = text.rfind(' ', width - 1);
    const std::size_t cut = at_blanks && blank != std::string_view::npos ? blank + 1 : width;
    result.append(text.substr(0, end > width ? cut : end)).append("\n");
    text.remove_prefix(end > width ? cut : end + 1);
  }
  return result;
}

TEST(Pastes, ATableWithoutItsFooterIsGoodUnlessMoreWasAnnounced) {
  const std::string whole = replaced(invented::nccl_log(), invented::footer, "");
  EXPECT_EQ(shape_of(only_run(whole)), "all_reduce 2x4 ok");
  EXPECT_THAT(only_run(whole).notes, Contains(HasSubstr("its rows are whole")));
  EXPECT_EQ(only_run(table_only()).status, Status::ok);
  // 64 MiB x 64 is 4 GiB.
  EXPECT_EQ(only_run(replaced(whole, "maxBytes 67108864", "maxBytes 4294967296")).status, Status::truncated);
  EXPECT_EQ(only_run("$ all_reduce_perf -e 8G -f 2\n" + table_only()).status, Status::truncated);
  EXPECT_EQ(only_run(whole + "ash:11:11 [0] x.cc:1 NCCL WARN lost\n").status, Status::truncated);
  EXPECT_EQ(only_run(replaced(whole, "  3210.0  20.91  31.36  0", "")).status, Status::truncated);
}

TEST(Pastes, HashesAndBarsMakeNoDifference) {
  std::string bare = invented::nccl_log();
  std::erase(bare, '#');
  EXPECT_THAT(only_run(bare).hosts, ElementsAre("ash", "elm"));
  EXPECT_EQ(points_of(only_run(bare)), clean_points);
  EXPECT_EQ(
      points_of(only_run(
          "| size | count | type | redop | root | time | algbw | busbw | #wrong | time | algbw | busbw | #wrong |\n"
          "|---|---|\n| 1048576 | 262144 | float | sum | -1 | 100.00 | 10.49 | 15.73 | 0 | 101.00 | 10.38 | 15.57 | 0 "
          "|\n")),
      "1048576:100");
  EXPECT_EQ(points_of(only_run("OSU MPI Allreduce Latency Test v7.4\nSize Avg Latency(us)\n8 2.50\n")), "8:2.5");
}

TEST(Pastes, AWrappedLogNeverHasWrongResults) {
  for (std::size_t width = 30; width < 100; ++width) {
    for (const bool at_blanks : {false, true}) {
      const std::string text = folded(invented::nccl_log(), width, at_blanks);
      for (const Observation& run : read_text(text).runs) {
        EXPECT_LE(run.status, Status::truncated) << text;
        if (run.status == Status::ok) {
          EXPECT_EQ(points_of(run), clean_points) << text;
        }
      }
    }
  }
  for (const bool at_blanks : {false, true}) {
    const Observation run = only_run(folded(invented::nccl_log(), 72, at_blanks));
    EXPECT_EQ(shape_of(run), "all_reduce 2x4 ok");
    EXPECT_EQ(run.gpu, "NVIDIA H100 80GB HBM3");
  }
}

std::string device(int rank, std::string_view host, int index) {
  return fmt::format("#  Rank {} Group 0 Pid 7 on {} device {} [0x1{}] NVIDIA H100\n", rank, host, index, index);
}

TEST(Pastes, HostsAreCountedFromWhatIsLeftOfTheDevices) {
  const auto with = [](const std::string& devices) {
    return only_run(replaced(invented::nccl_log(), invented::devices, devices));
  };
  const Observation redacted = with(device(0, "xx", 0) + device(1, "xx", 1) + device(2, "xx", 0) + device(3, "xx", 1));
  EXPECT_EQ(shape_of(redacted), "all_reduce 2x4 ok");
  EXPECT_THAT(redacted.hosts, IsEmpty());
  EXPECT_EQ(with(device(0, "a", 0) + "...\n" + device(3, "b", 1)).nodes, 2);
  // Two or four ranks a node would both fit.
  EXPECT_EQ(with(device(0, "a", 0) + device(1, "a", 1) + "...\n").nodes, std::nullopt);
  // Under srun --gpus-per-task=1, each rank's GPU is its device 0.
  EXPECT_EQ(with(device(0, "a", 0) + device(1, "a", 0) + device(2, "a", 0) + device(3, "a", 0)).nodes, 1);
}

TEST(Pastes, EachSizeTwiceWithoutBusbwRanWithoutMpi) {
  const std::string row = "  1048576  262144  float  sum  -1  10.00  104.86  0.00  0  10.00  104.86  0.00  0\n";
  EXPECT_EQ(only_run(row + row).status, Status::no_mpi);
  EXPECT_EQ(only_run(row).status, Status::ok);
}

TEST(Pastes, TimesFollowFromABandwidth) {
  // An all_reduce on 4 ranks has busbw = 1.5 x size / time, so 10^9 bytes at 150 GB/s take 10 ms.
  const Hints job{.collective = Collective::all_reduce, .ranks = 4};
  for (const char* text :
       {"size,busbw\n1000000000,150\n", "Size (B)\tBus BW (Gb/s)\n1000000000\t1200\n",
        "Our result:\n| Size | busbw (GB/s) |\n|--:|--:|\n| 1000000000 | **150** |\nIs that good?\n",
        "a: size,algbw\na: 1000000000,100 GB/s\n", "\x1b[1msize;time (ms)\x1b(B\x1b[m\n1000000000;10\n"}) {
    EXPECT_EQ(points_of(only_run(text, job)), "1000000000:10000") << text;
  }
  EXPECT_THAT(error_of([&] { std::ignore = read_text("size,Busbw Gbps\n1G,150\n", job); }), HasSubstr("write GB/s"));
  EXPECT_EQ(only_run("size,busbw\n1 GB,150\n", job).points.at(0).size, gibibytes(1));
  EXPECT_EQ(only_run("size (MiB),busbw\n16,150\n", job).points.at(0).size, mebibytes(16));
  EXPECT_THAT(error_of([] { std::ignore = read_text("size,busbw\n1G,150\n"); }),
              HasSubstr("give --collective and --ranks"));
}

TEST(Pastes, TerminalCodesAreNoData) {
  const Observation run = only_run(
      "\x1b]0;title\a\x1b[32m# OSU MPI Allreduce Latency Test v7.4\x1b(B\x1b[m\n"
      "# Size Avg Latency(us)\x1b(B\n\x1b[32m8 2.50\x1b(B\x1b[m\n");
  EXPECT_EQ(points_of(run), "8:2.5");
}

TEST(Pastes, OptionsThatChangeWhatIsTimedAreMarked) {
  EXPECT_THAT(only_run("$ all_reduce_perf -b 1M -R 2\n" + invented::nccl_log()).test_options,
              ElementsAre(Pair("buffers", "symmetric")));
  EXPECT_THAT(only_run("$ mpirun -x NCCL_ALGO=Ring all_reduce_perf -R 0\n" + invented::nccl_log()).test_options,
              IsEmpty());
  EXPECT_THAT(only_run(replaced(invented::nccl_log(), "graph: 0", "graph: 0 unalign: 3")).test_options,
              ElementsAre(Pair("unalign", "3")));
  EXPECT_THAT(only_run(invented::nccl_log() + "ash:11:11 [0] NCCL INFO AllReduce [Symmetric]: 8 Bytes -> Kernel x\n")
                  .test_options,
              ElementsAre(Pair("buffers", "symmetric")));
}

TEST(Pastes, ALastWarningInJsonIsANote) {
  const Observation run = only_run(R"({"version":3,"args":["all_reduce_perf","-R","1"],"nccl_version":22705,"config":{},
    "results":[{"size":8,"count":2,"type":"float","redop":"sum","root":"-1","out_of_place":{"time":5,"alg_bw":0.0016,"bus_bw":0,"nwrong":0}}],
    "out_of_bounds":{"count":0,"okay":"true"},"errors":["NET/IB : Got non-fatal async event"]})");
  EXPECT_EQ(run.status, Status::ok);
  EXPECT_THAT(run.notes, Contains(HasSubstr("non-fatal async event")));
  EXPECT_THAT(run.test_options, ElementsAre(Pair("buffers", "registered")));
}

TEST(Pastes, RarerFormsOfOsuAndImb) {
  const std::string title = "# OSU MPI Allreduce Latency Test v7.4\n";
  const std::string tails =
      title + "# Size Avg Latency(us) Validation P50 Tail Lat(us) P99 Tail Lat(us)\n8 2.50 Pass 2.40 3.10\n";
  EXPECT_EQ(points_of(only_run(tails)), "8:2.5");
  EXPECT_EQ(only_run(replaced(tails, "Pass", "Fail")).status, Status::wrong_results);
  EXPECT_EQ(points_of(only_run(title + "# Size Avg Latency(us) Transmit Size\n64 2.50 32\n")), "32:2.5");
  const std::string end = "# All processes entering MPI_Finalize\n";
  // Two senders share 500,000 messages a second, so each takes 4 us.
  const Observation streams = only_run(
      "# Benchmarking Uniband\n# #processes = 4\n#bytes #repetitions Mbytes/sec Msg/sec\n1000 10 500.00 500000\n" +
      end);
  EXPECT_EQ(points_of(streams), "1000:4");
  EXPECT_EQ(streams.groups, 2);
  EXPECT_EQ(
      only_run("# Benchmarking Iallreduce_pure\n# #processes = 4\n#bytes #repetitions t_avg[usec]\n8 10 2.50\n" + end)
          .collective,
      Collective::all_reduce);
}

}  // namespace
}  // namespace ringside
