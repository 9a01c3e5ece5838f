#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/command.hpp"
#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

/// One end of an invented test, between the ports with these numbers. 1000 MiB/s move 64 KiB in 62.5 us.
std::string perftest_log(int local = 1, int remote = 2, double mebibytes_a_second = 1000,
                         const std::string& device = "mlx5_0") {
  return fmt::format(
      "---------------------------------------------------------------------------------------\n"
      "                    RDMA_Write BW Test\n"
      " Dual-port       : OFF\t\tDevice         : {}\n"
      " Number of qps   : 1\t\tTransport type : IB\n"
      " local address: LID {:#04x} QPN 0x0067 PSN 0x00a{:03} RKey 0x1 VAddr 0x7f\n"
      " remote address: LID {:#04x} QPN 0x0067 PSN 0x00a{:03} RKey 0x1 VAddr 0x7f\n"
      " #bytes     #iterations    BW peak[MiB/sec]    BW average[MiB/sec]   MsgRate[Mpps]\n"
      "Conflicting CPU frequency values detected: 2000.000000 != 3500.000000. CPU Frequency is not max.\n"
      " 65536      5000             {:.2f}            {:.2f}\t\t   {:.6f}\n",
      device, local, local, remote, remote, 1.01 * mebibytes_a_second, mebibytes_a_second, 16e-6 * mebibytes_a_second);
}

std::string with_prefix(const std::string& prefix, const std::string& text) {
  std::string all;
  for (const std::string_view line : split(text, "\n")) all += fmt::format("{}{}\n", prefix, line);
  return all;
}

std::string interleaved(const std::string& first, const std::string& second) {
  std::string all;
  const std::vector<std::string_view> others = split(second, "\n");
  std::size_t index = 0;
  for (const std::string_view line : split(first, "\n")) all += fmt::format("{}\n{}\n", line, others.at(index++));
  return all;
}

TEST(Perftest, GivesTheTimeOfOneMessageInEachOfItsUnits) {
  const Observation run = only_run(perftest_log());
  EXPECT_EQ(points_of(run), "65536:62.5");
  EXPECT_EQ(shape_of(run) + " " + run.rail, "sendrecv 2x2 ok mlx5_0");
  EXPECT_THAT(run.notes, IsEmpty());
  EXPECT_EQ(points_of(only_run(replaced(perftest_log(), "MiB/", "MB/"))), "65536:62.5");
  // 65536 x 8 bits at 1000 Gb/s.
  const Observation in_bits = only_run(replaced(perftest_log(), "MiB/", "Gb/"));
  EXPECT_NEAR(in_microseconds(in_bits.points.at(0).time), 0.524288, 1e-9);
  EXPECT_THAT(in_bits.notes, ElementsAre(HasSubstr("disagree")));
  EXPECT_EQ(points_of(only_run(replaced(perftest_log(), "RDMA_Write BW", "RDMA_Read Bidirectional BW"))), "65536:125");
}

TEST(Perftest, CountsItsTwoEndsOnce) {
  const std::string server = perftest_log(1, 2);
  const std::string client = perftest_log(2, 1);
  EXPECT_EQ(points_of(only_run(server + client)), "65536:62.5");
  EXPECT_EQ(points_of(only_run(interleaved(server, client))), "65536:62.5");
  EXPECT_THAT(only_run(interleaved(with_prefix("ash: ", server), with_prefix("elm: ", client))).hosts,
              UnorderedElementsAre("ash", "elm"));
  EXPECT_EQ(read_text(client + perftest_log(2, 3, 900)).runs.size(), 2);
}

TEST(Perftest, TakesItsHostsFromACommandOrAnOption) {
  const Observation typed =
      only_run("ana@elm:~$ ib_write_bw -d mlx5_0 -F -q 4 --use_cuda=0 ash --report_gbits\n" + perftest_log());
  EXPECT_THAT(typed.hosts, ElementsAre("elm", "ash"));
  EXPECT_EQ(typed.test_options.at("buffers"), "device");
  EXPECT_THAT(only_run("+ ssh elm ib_write_bw ash -d mlx5_0\n" + perftest_log()).hosts, ElementsAre("elm", "ash"));
  for (const char* start : {"ssh -n -o BatchMode=yes root@elm \"", "srun -N1 -w elm "}) {
    EXPECT_THAT(only_run(fmt::format("ana@head:~$ {}ib_write_bw ash-ib1\"\n{}", start, perftest_log())).hosts,
                ElementsAre("elm", "ash"));
  }
  EXPECT_THAT(only_run("ana@elm:~$ ib_write_bw 10.0.1.3\n" + perftest_log()).hosts, IsEmpty());
  EXPECT_THAT(only_run("ib_write_bw ash\n" + perftest_log()).hosts, IsEmpty());
  EXPECT_THAT(only_run(perftest_log(), {.hosts = {"a", "b"}}).hosts, ElementsAre("a", "b"));
}

TEST(Perftest, TakesItsHostsFromTheNamesOfFiles) {
  const auto hosts_of_files = [](const std::vector<std::string>& names) {
    const Scratch scratch;
    std::vector<std::string> words{"read", "--format", "json"};
    for (const std::string& name : names)
      words.push_back(scratch.write(name, words.size() == 3 ? perftest_log(1, 2) : perftest_log(2, 1)));
    const nlohmann::json runs = nlohmann::json::parse(run_cli(words).out)["runs"];
    EXPECT_EQ(runs.size(), 1);
    return runs[0]["hosts"].get<std::vector<std::string>>();
  };
  for (const char* name : {"gpu01_gpu02.log", "ib_write_bw.gpu01.gpu02.mlx5_0.txt", "gpu01-to-gpu02_run3_64k.log",
                           "2026-03-01-gpu01-gpu02.out"})
    EXPECT_THAT(hosts_of_files({name}), ElementsAre("gpu01", "gpu02")) << name;
  EXPECT_THAT(hosts_of_files({"dgx-a-01-dgx-a-12.log"}), ElementsAre("dgx-a-01", "dgx-a-12"));
  EXPECT_THAT(hosts_of_files({"server_n1.log", "client_n2.log"}), ElementsAre("n1", "n2"));
  for (const char* name : {"results_today.log", "cage1_node2.log"}) EXPECT_THAT(hosts_of_files({name}), IsEmpty());
}

TEST(Perftest, LeavesTheLinesOfLaterTestsAlone) {
  const Observation run =
      only_run(perftest_log() +
               "   RDMA_Write Latency Test\n Dual-port : OFF  Device : mlx5_7\n"
               " #bytes #iterations t_min[usec] t_max[usec] t_typical[usec]\n 2 1000 1.1 2.2 1.2\n");
  EXPECT_EQ(run.rail + " " + points_of(run), "mlx5_0 65536:62.5");
  const Data both = read_text(perftest_log() +
                              "# Benchmarking Allreduce\n# #processes = 2\n#bytes #repetitions t_min[usec] t_max[usec] "
                              "t_avg[usec]\n 8 1000 1.00 3.00 2.00\n");
  EXPECT_EQ(points_of(both.runs.at(0)) + " " + points_of(both.runs.at(1)), "65536:62.5 8:2");
}

TEST(Perftest, KeepsAFailureAndACutLog) {
  const std::string log = perftest_log();
  const std::string head = log.substr(0, log.find(" 65536"));
  EXPECT_EQ(only_run(head).status, Status::truncated);
  EXPECT_EQ(only_run(log.substr(0, log.size() - 24)).status, Status::truncated);
  EXPECT_EQ(only_run(head + " Completion with error at client\n Failed status 12: wr_id 0 syndrom 0x81\n").status,
            Status::failed);
  EXPECT_EQ(only_run(log + " 131072 5000 1010.00 1000.00 0.008000\n").status, Status::truncated);
  const Data port_down = read_text(
      log + " Port number 1 state is Down\n Couldn't set the link layer\n Couldn't get context for the device\n");
  EXPECT_EQ(shape_of(port_down.runs.at(0)) + ", " + shape_of(port_down.runs.back()),
            "sendrecv 2x2 ok, sendrecv 2x2 failed");
  const Observation unreached = only_run("root@elm:~# ib_read_bw -d mlx5_2 ash\nCouldn't connect to ash:18515\n");
  EXPECT_EQ(shape_of(unreached) + " " + unreached.rail, "sendrecv 2x2 failed mlx5_2");
}

/// Every pair of four hosts on two rails. 46,000 MiB/s are 96% of 400 Gb/s.
void write_rail_logs(const Scratch& scratch, const std::function<double(int, int, int)>& share) {
  int port = 0;
  for (int rail = 0; rail < 2; ++rail) {
    for (int a = 0; a < 4; ++a) {
      for (int b = a + 1; b < 4; ++b) {
        port += 2;
        std::ignore = scratch.write(
            fmt::format("n{}_n{}_rail{}.log", a, b, rail),
            perftest_log(port, port + 1, 46'000 * share(a, b, rail) + port, fmt::format("mlx5_{}", rail)));
      }
    }
  }
}

nlohmann::json judged_rails(const std::vector<std::string>& command,
                            const std::function<double(int, int, int)>& share) {
  const Scratch scratch;
  write_rail_logs(scratch, share);
  std::vector<std::string> words = command;
  words.insert(words.end(), {scratch.path(""), "--format", "json"});
  if (command.size() > 1)
    words.insert(words.end(), {"--set", "cluster.nodes=4", "--set", "cluster.network.nic_rate=400 Gb/s"});
  return nlohmann::json::parse(run_cli(words).out);
}

TEST(Perftest, ShowsLocateAndAcceptTheOneSlowNicOfAHost) {
  const auto one_nic = [](int a, int b, int rail) { return rail == 1 && (a == 2 || b == 2) ? 0.5 : 1; };
  EXPECT_EQ(judged_rails({"locate"}, one_nic)["suspects"][0]["suspect"], "host n2 on mlx5_1");
  const nlohmann::json result = judged_rails({"accept", example}, one_nic);
  EXPECT_EQ(result["failed_hosts"], "n2");
  EXPECT_EQ(result["passed_hosts"], "n[0-1,3]");
  EXPECT_THAT(result["hosts"][2]["cause"].get<std::string>(), HasSubstr("ib_write_bw on mlx5_1 reaches 24.1"));
}

TEST(Perftest, IsHeldToTheLineRateAndToItsFloor) {
  const auto all_at = [](double share) { return [=](int, int, int) { return share; }; };
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"accept", example}, {"check", example}, {"locate", "--scenario", example}}) {
    EXPECT_EQ(judged_rails(command, all_at(1))["verdict"], "pass");
    EXPECT_EQ(judged_rails(command, all_at(0.8))["verdict"], "inconclusive");
    EXPECT_EQ(judged_rails(command, all_at(0.5))["verdict"], "fail");
    EXPECT_EQ(judged_rails(command, all_at(2))["verdict"], "inconclusive");
  }
  EXPECT_EQ(judged_rails({"accept", example, "--set", "cluster.network.nics_per_node=4"}, all_at(1))["verdict"],
            "inconclusive");
  EXPECT_EQ(judged_rails({"accept", example, "--min-busbw", "rail=380 Gb/s"}, all_at(1))["verdict"], "pass");
  EXPECT_EQ(judged_rails({"accept", example, "--min-busbw", "rail=390 Gb/s"}, all_at(1))["verdict"], "fail");
}

TEST(Perftest, ReadsBackFromJsonAndCsv) {
  const Scratch scratch;
  const std::string log = scratch.write("n1_n2.log", perftest_log());
  for (const char* format : {"json", "csv"}) {
    const Observation run = only_run(run_cli({"read", log, "--format", format}).out);
    EXPECT_TRUE(run.is_rail_test());
    EXPECT_EQ(run.rail + " " + run.hosts.at(1) + " " + points_of(run), "mlx5_0 n2 65536:62.5");
  }
}

}  // namespace
}  // namespace ringside
