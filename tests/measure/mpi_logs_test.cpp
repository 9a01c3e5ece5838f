#include <gmock/gmock.h>

#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;

std::string osu(const std::string& title,
                const std::string& table = "# Size  Avg Latency(us)\n8  2.50\n1024  10.25\n") {
  return "# OSU " + title + " Test v7.4\n# Datatype: MPI_CHAR.\n" + table;
}

std::string imb(const std::string& name, const std::string& rows = "  1024  1000  5.00  9.00  7.00\n") {
  return "# Benchmarking " + name +
         "\n# #processes = 4\n#---\n #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n" + rows;
}

constexpr const char* imb_end = "# All processes entering MPI_Finalize\n";

TEST(Osu, SharesBecomeTotals) {
  const auto points = [](const std::string& title) { return points_of(only_run(osu(title), {.ranks = 4})); };
  EXPECT_EQ(points("MPI Allreduce Latency"), "8:2.5 1024:10.25");
  EXPECT_EQ(points("MPI Reduce_scatter Latency"), "8:2.5 1024:10.25");
  EXPECT_EQ(points("MPI Allgather Latency"), "32:2.5 4096:10.25");
  EXPECT_EQ(points("MPI-CUDA All-to-All Personalized Exchange Latency"), "32:2.5 4096:10.25");
}

TEST(Osu, RanksComeFromTheLaunchOrAreAskedFor) {
  const std::string log = osu("MPI Allgather Latency");
  EXPECT_THAT(missing_fact(only_run(log)).value_or(""), HasSubstr("one rank's share; give --ranks"));
  EXPECT_EQ(shape_of(only_run("$ srun -N2 --ntasks-per-node=3 ./osu_allgather\n" + log)), "all_gather 2x6 ok");
  EXPECT_EQ(shape_of(only_run("[0] MPI startup(): 0 71 ash {0}\n[0] MPI startup(): 1 72 elm {0}\n" + log)),
            "all_gather 2x2 ok");
}

TEST(Osu, ABandwidthBecomesTheTimeOfOneMessage) {
  // 1e6 B at 1e4 MB/s is 100 us; both directions together carry two messages, and 4 pairs four.
  const std::string table = "# Size  Bandwidth (MB/s)\n1000000  10000.00\n";
  EXPECT_EQ(points_of(only_run(osu("MPI Bandwidth", table))), "1000000:100");
  EXPECT_EQ(points_of(only_run(osu("MPI Bi-Directional Bandwidth", table))), "1000000:200");
  const Observation pairs =
      only_run(osu("MPI Multiple Bandwidth / Message Rate",
                   "# [ pairs: 4 ] [ window size: 64 ]\n# Size  MB/s  Messages/s\n1000000  10000.00  10000.00\n"));
  EXPECT_EQ(points_of(pairs), "1000000:400");
  EXPECT_EQ(pairs.groups, 4);
}

TEST(Osu, ANonBlockingTestGivesItsPureCommunicationTime) {
  const Observation run =
      only_run(osu("MPI Non-blocking Allreduce Latency",
                   "# Size Overall(us) Compute(us) Pure Comm.(us) Overlap(%)\n4 70.00 54.00 50.50 68.00\n"));
  EXPECT_EQ(run.collective, Collective::all_reduce);
  EXPECT_EQ(points_of(run), "4:50.5");
}

TEST(Osu, ABarrierHasNoSizeAndNoCollective) {
  const Observation run =
      only_run(osu("MPI Barrier Latency", "# Avg Latency(us)\n  41.25\n"), {Collective::all_reduce});
  EXPECT_EQ(shape_of(run) + " " + points_of(run), "? ?x? ok 0:41.25");
}

TEST(Osu, DamageIsSeen) {
  const std::string log = osu("MPI Allreduce Latency");
  const Observation cut = only_run(log + "2048  1");
  EXPECT_EQ(cut.status, Status::truncated);
  EXPECT_EQ(points_of(cut), "8:2.5 1024:10.25");
  EXPECT_EQ(only_run(log + "2048  12.50").status, Status::ok);
  EXPECT_EQ(only_run(log + "mpirun noticed that process rank 1 exited on signal 11\n").status, Status::crashed);
  EXPECT_EQ(only_run(osu("MPI Allreduce Latency", "# Size Avg Latency(us) Validation\n8 2.50 Fail\n")).status,
            Status::wrong_results);
}

TEST(Osu, TheCommandShowsACutAtALineEndAndLaterNumbersAreNoRows) {
  const std::string log = osu("MPI Allreduce Latency");
  EXPECT_EQ(only_run("$ osu_allreduce -m 8:4096\n" + log).status, Status::truncated);
  EXPECT_EQ(only_run("$ osu_allreduce -m 8:1024\n" + log).status, Status::ok);
  EXPECT_EQ(points_of(only_run(log + "done\n2048 4\n64 1.50\n")), "8:2.5 1024:10.25");
}

TEST(MpiLogs, PrefixesChangeNothing) {
  for (const char* start : {"\n3: ", "\n1767323045.123 ",
                            "\nFri Jan  2 03:04:05 2026<stdout>:", "\n[default0]:", "\n(head, rank=0, pid=1) "}) {
    EXPECT_EQ(points_of(only_run(replaced("\n" + osu("MPI Allreduce Latency"), "\n", start))), "8:2.5 1024:10.25")
        << start;
    EXPECT_EQ(points_of(only_run(replaced("\n" + imb("Bcast") + imb_end, "\n", start))), "1024:7") << start;
  }
}

TEST(Imb, EachTableIsARunWithItsMeanTime) {
  const Data data = read_text(
      imb("Bcast") + imb("Alltoall", "1024 1000 5.00 9.00 7.00\n[ 1.0, 2.0 ]\n2048 out-of-mem.; needed X= 2 GB\n") +
      imb("Exchange") + imb_end);
  ASSERT_EQ(data.runs.size(), 3);
  EXPECT_EQ(shape_of(data.runs[0]) + " " + points_of(data.runs[0]), "broadcast ?x4 ok 1024:7");
  EXPECT_EQ(shape_of(data.runs[1]) + " " + points_of(data.runs[1]), "alltoall ?x4 ok 4096:7");
  EXPECT_EQ(data.runs[2].collective, std::nullopt);
}

TEST(Imb, ReduceScatterPrintsOneRanksShareFrom2019Update1) {
  const auto points = [](const std::string& release, const std::string& name = "Reduce_scatter") {
    return points_of(only_run("#    Intel(R) MPI Benchmarks " + release + ", MPI-1 part\n" + imb(name) + imb_end));
  };
  EXPECT_EQ(points("2018 Update 1"), "1024:7");
  EXPECT_EQ(points("2019"), "1024:7");
  EXPECT_EQ(points("2019 Update 1"), "4096:7");
  EXPECT_EQ(points("2021.11"), "4096:7");
  EXPECT_EQ(points("2021.11", "Reduce_scatter_block"), "4096:7");
}

TEST(Imb, GroupsCountTheirOwnRanks) {
  const Observation run = only_run(
      replaced(imb("Multi-Allgather"), "#processes = 4", "( 30 groups of 2 processes each running simultaneous )") +
      imb_end);
  EXPECT_EQ(run.groups, 30);
  EXPECT_EQ(points_of(run), "2048:7");
}

TEST(Imb, DamageIsSeen) {
  const Data cut = read_text(imb("Bcast") + imb("Reduce"));
  EXPECT_EQ(cut.runs.at(0).status, Status::ok);
  EXPECT_EQ(cut.runs.at(1).status, Status::truncated);
  EXPECT_EQ(
      only_run(replaced(imb("Bcast", "1024 1000 5.00 9.00 7.00 1.00\n"), "avg[usec]", "avg[usec] defects") + imb_end)
          .status,
      Status::wrong_results);
}

}  // namespace
}  // namespace ringside
