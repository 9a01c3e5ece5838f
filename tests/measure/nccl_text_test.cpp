#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/case.hpp"
#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using namespace invented;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr std::string_view both_points = "1048576:100 67108864:3200";

std::string with_table(std::string_view columns, std::string_view row) {
  return fmt::format("{}{}# {}\n{}\n{}", header, devices, columns, row, footer);
}

std::string with_row(std::string_view row) {
  return fmt::format("{}{}{}{}\n{}", header, devices, heading, row, footer);
}

TEST(NcclText, GivesTheJobAndItsTimes) {
  const Observation run = only_run("# nccl-tests version 2.19.6 nccl-headers=22703 nccl-library=22809\n" + nccl_log());
  EXPECT_EQ(shape_of(run), "all_reduce 2x4 ok");
  EXPECT_EQ(points_of(run), both_points);
  EXPECT_THAT(run.hosts, ElementsAre("ash", "elm"));
  EXPECT_EQ(run.gpu, "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(run.nccl, "2.28.9");
  EXPECT_EQ(run.points.front().in_place_time, microseconds(101));
}

TEST(NcclText, PrefixesAndLineEndsChangeNothing) {
  for (const char* start : {"\r\n", "\r", "\n 0: ", "\n[0] ", "\n[1,0]<stdout>:", "\n[job@1,0]<stdout>: ", "\n> ",
                            "\nash: ", "\n2026-01-31T10:00:00.5Z ", "\n2026-01-31 10:00:00 INFO ", "\n\x1b[32m",
                            "\nrun(), common.cu:9, "}) {
    const Observation run = only_run(replaced("\n" + nccl_log(), "\n", start));
    EXPECT_EQ(shape_of(run) + points_of(run), fmt::format("all_reduce 2x4 ok{}", both_points)) << start;
  }
  EXPECT_EQ(points_of(only_run(replaced(nccl_log(), "  ", "\xC2\xA0\t"))), both_points);
}

TEST(NcclText, TextThatLandsInsideARowChangesNothing) {
  // The second host's name starts with digits, which stick to the row's last number.
  for (const char* text : {"ash:11:11 [0] NCCL INFO Connected 4 rings 1.5 2.5 3.5 0\n",
                           "38dc:1:1 [0] NCCL INFO x\n38dc:1:1 [0] NCCL INFO y\n",
                           "[1,0]<stdout>:", "\nash:11:11 [0] net.cc:9 NCCL WARN slow\n", "[17.5] UCX WARN 3 of 4\n"}) {
    const std::string log =
        replaced(replaced(nccl_log(), "  -1", std::string{"  -1"} + text), "  0  ", fmt::format("  0{}  ", text));
    const Observation run = only_run(fmt::format("{}{}{}", header, devices, log.substr(log.find(heading))));
    EXPECT_EQ(shape_of(run) + points_of(run), fmt::format("all_reduce 2x4 ok{}", both_points)) << text;
    EXPECT_EQ(run.points.back().in_place_time, microseconds(3210)) << text;
  }
}

TEST(NcclText, ColumnsAndRatiosTellTheCollective) {
  // On 4 ranks busbw / algbw is 1.5 for all_reduce and 0.75 where the size is made of 4 shares.
  const auto told = [](std::string_view row) { return shape_of(only_run(with_row(row))); };
  EXPECT_EQ(told("4000000 250000 float none -1 100.0 40.00 30.00 0 100.0 40.00 30.00 0"), "all_gather 2x4 ok");
  EXPECT_EQ(told("4000000 250000 float none -1 100.0 40.00 30.00 0 100.0 40.00 30.00 N/A"), "alltoall 2x4 ok");
  EXPECT_EQ(told("4000000 250000 float sum -1 100.0 40.00 30.00 0 100.0 40.00 30.00 0"), "reduce_scatter 2x4 ok");
  EXPECT_EQ(told("4000000 1000000 float sum -1 100.0 40.00 40.00 0 100.0 40.00 40.00 N/A"), "sendrecv 2x4 ok");
  EXPECT_EQ(told("4000000 1000000 float none 0 100.0 40.00 40.00 0 100.0 40.00 40.00 0"), "broadcast 2x4 ok");
  EXPECT_EQ(told("4000000 1000000 float sum 0 100.0 40.00 40.00 0 100.0 40.00 40.00 0"), "reduce 2x4 ok");
  EXPECT_EQ(told("4000000 250000 float -1 100.0 30.00 30.00 0 100.0 30.00 30.00 0"), "hypercube 2x4 ok");
}

TEST(NcclText, AnAmbiguousRunAsksUntilSomethingSays) {
  const std::string log = with_row("4000000 250000 float none 0 100.0 40.00 30.00 0 100.0 40.00 30.00 0");
  EXPECT_THAT(missing_fact(only_run(log)).value_or(""), HasSubstr("fit scatter, gather; say which with --collective"));
  EXPECT_EQ(only_run(log, {Collective::gather}).collective, Collective::gather);
  EXPECT_EQ(only_run(log, {Collective::all_reduce}).collective, std::nullopt);
  EXPECT_EQ(only_run("$ mpirun -np 4 \\\n> ./build/scatter_perf -b 8\n" + log).collective, Collective::scatter);
}

TEST(NcclText, OlderAndOptionalColumnsAreUnderstood) {
  const auto points = [](std::string_view columns, std::string_view row) {
    return points_of(only_run(with_table(columns, row)));
  };
  EXPECT_EQ(points("bytes N type op time algbw busbw res", "4000000 1000000 int sum 0.100 40.00 60.00 0e+00"),
            "4000000:100");
  EXPECT_EQ(points("size count type time algbw busbw error", "0 0 float 0.25 0.00 0.00 2e-07"), "0:0.25");
  // 16e9 B at 1.06 GB/s.
  EXPECT_EQ(points(heading, "16000000000 4000000000 float sum -1 1.5e+07 1.06 1.59 0"), "16000000000:1.509434e+07");
  EXPECT_EQ(points("size count type redop root cputime algbw busbw #wrong",
                   "4000000 1000000 float sum -1 3.50 40.00 60.00 0"),
            "4000000:100");
  const Observation detailed =
      only_run(with_table("size count type redop root time algbw busbw #wrong i_min i_max i_p99 i_cv%",
                          "4000000 1000000 float sum -1 100.0 40.00 60.00 0 90.0 110.0 109.0 2.5 200.0 20.00 30.00 0 1 "
                          "2 3 4 2026-01-31 10:00:00"));
  EXPECT_EQ(detailed.points.at(0).in_place_time, microseconds(200));
}

TEST(NcclText, NoCutLeavesARunThatPassesForWhole) {
  const std::string log = nccl_log();
  const std::size_t rows_end = log.find("\n# Out of bounds");
  for (std::size_t length = header.size(); length < log.size(); ++length) {
    const Observation run = only_run(log.substr(0, length));
    EXPECT_EQ(run.status, length < rows_end ? Status::truncated : Status::ok) << length;
    EXPECT_TRUE(both_points.starts_with(points_of(run))) << length;
  }
}

TEST(NcclText, EachKindOfDamageHasItsStatusAndCause) {
  const std::string begun = fmt::format("{}{}{}{}", header, devices, heading, rows);
  const Observation crashed = only_run(begun + "elm: Test NCCL failure common.cu:5 'unhandled system error'\n");
  EXPECT_EQ(crashed.status, Status::crashed);
  EXPECT_THAT(crashed.problem, HasSubstr("line 11 says \"elm: Test NCCL failure"));
  EXPECT_EQ(only_run(begun + "elm: Test timeout (60s)\n .. Test failure\n").status, Status::timeout);
  EXPECT_EQ(only_run("$ mpirun -np 4 all_reduce_perf -b 8\nSegmentation fault\n").status, Status::crashed);
  EXPECT_EQ(only_run(replaced(nccl_log(), "0 OK", "2 FAILED")).status, Status::wrong_results);
  EXPECT_THAT(only_run(replaced(nccl_log(), "31.36  0", "31.36  3.5e+07")).problem,
              HasSubstr("wrong data, first at 64 MiB"));
  EXPECT_EQ(only_run(nccl_log() + "Segmentation fault\n").status, Status::ok);
}

TEST(NcclText, ADamagedLaunchDoesNotSpoilItsNeighbours) {
  const Data data = read_text(fmt::format("{0}```\n{1}{2}{3}```\n{0}", nccl_log(), header, devices, heading));
  ASSERT_EQ(data.runs.size(), 3);
  EXPECT_EQ(shape_of(data.runs[0]), "all_reduce 2x4 ok");
  EXPECT_EQ(data.runs[1].status, Status::truncated);
  EXPECT_EQ(points_of(data.runs[2]), both_points);
  EXPECT_EQ(data.runs[2].status, Status::ok);
}

TEST(NcclText, ProcessesThatAllAreRankZeroMakeOneRunWithoutMpi) {
  const std::string_view device = devices.substr(0, devices.find('\n') + 1);
  const std::string_view row = "1048576 262144 float sum -1 5.00 209.72 0.00 0 0.20 5242.88 0.00 0\n";
  const std::string alone = fmt::format("{}{}{}{}{}", header, device, heading, row, footer);
  const auto labelled = [&](std::string_view label) {
    return replaced("\n" + alone, "\n", fmt::format("\n{}: ", label));
  };
  EXPECT_EQ(only_run(fmt::format("{0}{0}{1}{1}{2}{2}{3}{3}{4}{4}", header, device, heading, row, footer)).status,
            Status::no_mpi);
  EXPECT_EQ(only_run(fmt::format("{0}{1}{2}{0}{3}{1}{2}{4}{3}{4}", header, device, heading, row, footer)).status,
            Status::no_mpi);
  EXPECT_EQ(only_run("+ srun -n2 all_reduce_perf -b 1M\n" + alone + alone).status, Status::no_mpi);
  EXPECT_THAT(only_run(labelled("0") + labelled("1")).problem, HasSubstr("MPI=1"));
  EXPECT_EQ(only_run(fmt::format("$ mpirun -np 2 all_reduce_perf\n{}{}{}8 2 float", header, device, heading)).status,
            Status::no_mpi);
  // Nothing says that these were one launch.
  const Data apart = read_text(alone + alone);
  ASSERT_EQ(apart.runs.size(), 2);
  EXPECT_EQ(shape_of(apart.runs[1]), "? 1x1 ok");
}

TEST(NcclText, TwinsWithSeveralGpusEachAreNotTakenForOneNodeRuns) {
  const std::string alone = "# Collective test starting: all_reduce_perf\n" +
                            replaced(replaced(nccl_log(), "nGpus 1", "nGpus 4"), "elm", "ash");
  std::string zipped;
  for (const std::string_view line : split(alone, "\n")) zipped += fmt::format("{0}\n{0}\n", line);
  const auto labelled = [&](std::string_view label) {
    return replaced("\n" + alone, "\n", fmt::format("\n{}: ", label));
  };
  EXPECT_EQ(only_run(zipped).status, Status::no_mpi);
  EXPECT_EQ(only_run(labelled("1") + labelled("0")).status, Status::no_mpi);
  EXPECT_EQ(only_run(labelled("ash 0") + labelled("elm 1")).status, Status::no_mpi);
}

TEST(NcclText, TwoJobsThatWriteToOneFileSpoilBoth) {
  for (const std::string& ending :
       {fmt::format("{0}{0}{1}{1}", rows, footer), fmt::format("{0}{1}{0}{1}", rows, footer)}) {
    for (const Observation& run :
         read_text(fmt::format("{0}{1}{2}{0}{1}{2}{3}", header, devices, heading, ending)).runs)
      EXPECT_NE(run.status, Status::ok);
  }
}

TEST(NcclText, ACrashBeforeTheHeaderIsALaunchOfItsOwn) {
  const std::string crash =
      "elm: Test NCCL failure common.cu:5 'system error'\n .. elm pid 7: Test failure common.cu:9\n";
  std::string statuses;
  for (const Observation& run : read_text(fmt::format("{0}{1}{0}{1}", crash, nccl_log())).runs)
    statuses += fmt::format("{} ", status_names[run.status]);
  EXPECT_EQ(statuses, "crashed ok crashed ok ");
  EXPECT_THAT(error_of([] { std::ignore = read_text("grep -q 'Test NCCL failure' out\n"); }),
              HasSubstr("found no run"));
}

TEST(NcclText, RanksComeFromTheFiguresWhereDevicesAreMissing) {
  EXPECT_EQ(shape_of(only_run(fmt::format("{}{}{}", heading, rows, footer))), "all_reduce ?x4 ok");
  EXPECT_EQ(shape_of(only_run(replaced(nccl_log(), devices, devices.substr(0, devices.size() / 2)))),
            "all_reduce ?x4 ok");
}

TEST(NcclText, SplitGroupsCountTheirOwnRanks) {
  const Observation run =
      only_run(replaced(replaced(nccl_log(), " 1 Group  0", " 1 Group  1"), " 3 Group  0", " 3 Group  1"));
  EXPECT_EQ(run.groups, 2);
  EXPECT_EQ(run.ranks, 2);
  EXPECT_EQ(run.nodes, 2);
  // Its busbw is that of four ranks, so its list of devices may be shortened.
  EXPECT_EQ(run.group_stride, std::nullopt);
}

TEST(NcclText, SplitGroupsHaveAStrideWhereTheyTileTheHosts) {
  // Between two ranks, busbw is algbw.
  const std::string log = replaced(replaced(nccl_log(), "15.73", "10.49"), "31.46", "20.97");
  const auto stride_with = [&](std::initializer_list<const char*> second_group) {
    std::string text = replaced(replaced(log, "15.57", "10.38"), "31.36", "20.91");
    for (const char* rank : second_group) {
      text = replaced(text, fmt::format("{} Group  0", rank), fmt::format("{} Group  1", rank));
    }
    return only_run(text).group_stride;
  };
  EXPECT_EQ(stride_with({" 1", " 3"}), 2);
  EXPECT_EQ(stride_with({" 2", " 3"}), 1);
  EXPECT_EQ(stride_with({" 1", " 2"}), std::nullopt);
  EXPECT_EQ(stride_with({" 2"}), std::nullopt);
}

TEST(NcclText, DebugLinesAndCommandsGiveTheSoftware) {
  const std::string info = replaced(
      "@NCCL version 2.25.1+cuda12.8\n@NCCL_ALGO set by environment to Tree\n@NCCL_CROSS_NIC set by environment to 1.\n"
      "@Channel 00/08 : 0 1 2 3\n@Channel 00/0 : 1[1] -> 2[0] [send] via NET/IB/1(2)/GDRDMA\n"
      "@AllReduce: 1048576 Bytes -> Algo TREE proto LL128 channel{Lo..Hi}={0..7}\n@67108864 Bytes -> Algo 5 proto 2 "
      "time 9\n",
      "@", "ash:11:11 [0] NCCL INFO ");
  const Observation run = only_run(
      "+ export NCCL_PROTO=LL NCCL_BUFFSIZE=1 HF_TOKEN=secret\n+ unset NCCL_BUFFSIZE\n"
      "+ mpirun -np 4 -x NCCL_ALGO=Ring -x 'NCCL_NET=A B' all_reduce_perf\n" +
      replaced(nccl_log(), heading, info + std::string{heading}));
  EXPECT_EQ(run.nccl, "2.25.1");
  EXPECT_THAT(run.env, ElementsAre(Pair("NCCL_ALGO", "Tree"), Pair("NCCL_CROSS_NIC", "1"), Pair("NCCL_NET", "A B"),
                                   Pair("NCCL_PROTO", "LL")));
  EXPECT_THAT(run.transports, ElementsAre("NET/IB/GDRDMA"));
  EXPECT_EQ(run.channels, 8);
  EXPECT_EQ(run.points[0].algorithm + run.points[0].protocol, "TreeLL128");
  EXPECT_EQ(run.points[1].algorithm + run.points[1].protocol, "NVLSTreeSimple");
  EXPECT_THAT(error_of([&] { std::ignore = read_text(info); }), HasSubstr("only the debug lines of NCCL 2.25.1"));
}

TEST(NcclText, RowsSurviveTheEdgesOfTheBuffer) {
  for (std::size_t padding = 262'144 - nccl_log().size() - 2; padding < 262'146; padding += 37) {
    EXPECT_EQ(points_of(only_run(std::string(padding, 'x') + "\r\n" + nccl_log())), both_points) << padding;
  }
}

}  // namespace
}  // namespace ringside
