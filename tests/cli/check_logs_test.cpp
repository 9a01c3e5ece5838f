// Verdicts on logs as operators have them: without a scenario, without a table, packed, copied or dated.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <zlib.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/command.hpp"
#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// An invented all_reduce of 2 to 8 GiB on hosts of 8 H100. Real ones reach about 470 GB/s on one host or two.
std::string h100_log(const std::vector<std::string>& hosts, double busbw, const std::string& debug = "",
                     double in_place_share = 1) {
  const auto ranks = static_cast<int>(8 * hosts.size());
  std::string text = "# nThread 1 nGpus 1 minBytes 2147483648 maxBytes 8589934592 step: 2(factor)\n# Using devices\n";
  for (int rank = 0; rank < ranks; ++rank) {
    text += fmt::format("#  Rank {0} Group 0 Pid 5{0} on {1} device {2} [0x1{2}] NVIDIA H100 80GB HBM3\n", rank,
                        hosts[rank / 8], rank % 8);
  }
  text += debug + std::string{invented::heading};
  const auto half = [=](double size, double rate) {
    const double algbw = rate * ranks / (2 * (ranks - 1));
    return fmt::format("{:.1f} {:.2f} {:.2f} 0", size / algbw / 1e3, algbw, rate);
  };
  for (std::int64_t size = std::int64_t{1} << 31; size <= std::int64_t{1} << 33; size *= 2) {
    const auto real_size = static_cast<double>(size);
    text += fmt::format("{} {} float sum -1 {} {}\n", size, size / 4, half(real_size, busbw),
                        half(real_size, busbw * in_place_share));
  }
  return text + std::string{invented::footer};
}

std::string info(std::string_view message) { return fmt::format("a:50:60 [0] NCCL INFO {}\n", message); }

class CheckLogs : public testing::Test {
 protected:
  [[nodiscard]] Outcome check(const std::string& log, std::vector<std::string> words = {}) const {
    words.insert(words.begin(), "check");
    words.push_back(scratch.write("run.log", log));
    return run_cli(words);
  }
  [[nodiscard]] std::string first_cause(const std::string& log) const {
    const Outcome outcome = check(log, {"--format", "json", scenario});
    EXPECT_EQ(outcome.status, 1) << outcome.out;
    return nlohmann::json::parse(outcome.out)["findings"][0]["causes"][0]["cause"];
  }
  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path{scratch.path(name)}.parent_path());
    std::ignore = scratch.write(name, text);
  }

  Scratch scratch;
  std::vector<std::string> two{"a", "b"};
  std::string scenario = scratch.write("cluster",
                                       "[cluster]\ngpu = 'H100'\nhosts = 'a,b,c,d,e,f'\n[cluster.network]\nkind = "
                                       "'ib'\nnics_per_node = 8\nnic_rate = '400 Gb/s'\n");
};

TEST_F(CheckLogs, OneHostNeedsNothingButItsLog) {
  const Outcome good = check(h100_log({"a"}, 470));
  EXPECT_EQ(good.status, 0) << good.err;
  EXPECT_THAT(good.out, AllOf(HasSubstr("Assumed: cluster.intra"), Not(HasSubstr("Gb/s"))));
  EXPECT_EQ(check(h100_log({"a"}, 200)).status, 1);
}

TEST_F(CheckLogs, AsksForTheNetworkOnlyWhereThatDecides) {
  EXPECT_EQ(check(h100_log(two, 470)).status, 0);
  const Outcome half = check(h100_log(two, 190));
  EXPECT_EQ(half.status, 3);
  EXPECT_THAT(half.out, AllOf(HasSubstr("--set cluster.network.nic_rate="), Not(HasSubstr("FAIL"))));
  EXPECT_EQ(
      check(h100_log(two, 190), {"--set=cluster.network.nic_rate=400Gb/s", "--set=cluster.network.nics_per_node=8"})
          .status,
      1);
  // One NIC of 10 Gb/s would carry 1.25 GB/s.
  EXPECT_EQ(check(h100_log(two, 0.1)).status, 1);
  EXPECT_EQ(check(h100_log(two, 190, info("Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0"))).status, 1);
  EXPECT_THAT(check(fmt::format("{}{}", invented::heading, invented::rows)).err, HasSubstr("--set cluster.gpu="));
}

TEST_F(CheckLogs, APassSaysWhatItMeans) {
  const Outcome outcome = check(h100_log({"a"}, 470), {scenario});
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("would not have passed"), HasSubstr("Not covered: 5 of the 6 hosts"),
                    HasSubstr("Not covered: the NICs and the network"), HasSubstr("Not covered: sizes above 8 GiB")));
  const double noticed =
      nlohmann::json::parse(check(h100_log({"a"}, 470), {"--format", "json", scenario}).out)["noticed_loss_percent"];
  const double expected = nlohmann::json::parse(
      check(h100_log({"a"}, 470), {"--format", "json", scenario}).out)["bands"][0]["expected_busbw_GBps"];
  EXPECT_EQ(check(h100_log({"a"}, expected * (1.01 - noticed / 100)), {scenario}).status, 0);
  EXPECT_EQ(check(h100_log({"a"}, expected * (0.99 - noticed / 100)), {scenario}).status, 3);
}

TEST_F(CheckLogs, WhatTheLogShowsIsTheFirstCause) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"GPU Direct RDMA Disabled for GPU 1000 / HCA 0 (distance 6 > 4)", "GPUDirect RDMA off"},
           {"Channel 00 : 0[0] -> 1[1] via SHM/direct/direct", "P2P off"},
           {"Channel 00/0 : 0[0] -> 8[0] [send] via NET/Socket/0", "socket fallback"},
           {"Could not find a path for pattern 4, falling back to simple order", "a failed graph search"},
           {"Channel 00/02 : 0 1 2 3", "few channels"},
           {"NCCL_MAX_NCHANNELS set by environment to 2.", "few channels"},
           {"NCCL_IB_HCA set to mlx5_0", "fewer NICs in use"},
           {"NCCL_GRAPH_FILE set by environment to /g.xml", "a graph or topology file"},
           {"Pattern 4, crossNic 0, nChannels 8, bw 9.000000/9.000000, type NVL/SYS, sameChannels 1",
            "a NIC on the far socket"},
           {"Setting affinity for GPU 0 to 00000001", "CPU binding, power saving or a busy host"},
           {"+ PCI[48.0] - GPU/0-1000 (0)\n" + info("+ PCI[12.0] - GPU/0-2000 (1)"), "a narrowed PCIe link"}}) {
    EXPECT_EQ(first_cause(h100_log(two, 45, info(line))), cause) << line;
  }
  const std::string crash =
      "a:50:61 [0] transport/nvls.cc:1 NCCL WARN Cuda failure 1\na: Test NCCL failure common.cu:1 'x'\n";
  EXPECT_THAT(first_cause(replaced(h100_log(two, 470), invented::footer, crash)), HasSubstr("fabric manager"));
  EXPECT_THAT(first_cause(replaced(h100_log(two, 470), invented::footer, "Segmentation fault\n")), HasSubstr("host"));
}

TEST_F(CheckLogs, ADebugLogAloneIsAudited) {
  const std::string start = info("comm 0x1 rank 0 nRanks 16 nNodes 2 localRanks 8");
  const Outcome healthy = check(start + info("Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0/GDRDMA") +
                                info("GPU Direct RDMA Disabled for GPU 1000 / HCA 7 (distance 7 > 4)"));
  EXPECT_EQ(healthy.status, 3);
  EXPECT_THAT(healthy.out, AllOf(HasSubstr("no speed is judged"), Not(HasSubstr("GPUDirect"))));
  const std::string sockets = start + info("Using network Socket");
  EXPECT_EQ(check(sockets).status, 1);
  EXPECT_EQ(check(sockets, {"--set=cluster.network.kind=tcp", scenario}).status, 3);
  // Cards on PCIe may have no P2P.
  const std::string shared_memory = start + info("Channel 00 : 0[0] -> 1[1] via SHM/direct/direct");
  EXPECT_EQ(check(shared_memory).status, 3);
  EXPECT_EQ(check(shared_memory, {scenario}).status, 1);
}

TEST_F(CheckLogs, ADebugFileIsEvidenceForItsRunAlone) {
  put("logs/run.log", h100_log(two, 470));
  put("logs/nccl.a.50.log", info("NCCL version 2.27.5"));
  EXPECT_EQ(run_cli({"check", scenario, scratch.path("logs")}).status, 0);
  put("logs/nccl.a.99.log", "a:99:99 [0] NCCL INFO NCCL version 2.27.5\n");
  EXPECT_EQ(run_cli({"check", scenario, scratch.path("logs")}).status, 3);
  put("logs/run.log", h100_log(two, 45));
  put("logs/nccl.a.50.log", info("Channel 00/0 : 0[0] -> 8[0] [send] via NET/Socket/0"));
  EXPECT_THAT(run_cli({"check", scenario, scratch.path("logs")}).out, HasSubstr("1. socket fallback (seen)"));
}

TEST_F(CheckLogs, InPlaceTimesCountEverywhere) {
  EXPECT_THAT(check(h100_log(two, 470, "", 0.5), {scenario}).out, testing::ContainsRegex("FAIL.*in place"));
  put("before/run.log", h100_log(two, 470));
  put("after/run.log", h100_log(two, 470, "", 0.5));
  EXPECT_EQ(run_cli({"compare", scratch.path("before"), scratch.path("after")}).status, 1);
  for (const char* host : {"a", "b", "c", "d"})
    put(fmt::format("fleet/{}.log", host), h100_log({host}, 470, "", *host == 'c' ? 0.5 : 1));
  EXPECT_THAT(run_cli({"locate", scratch.path("fleet")}).out, HasSubstr("FAIL: in place, host c is slow"));
}

TEST_F(CheckLogs, PackedLogsAreJudgedOrAtLeastMissed) {
  put("logs/good.log", h100_log(two, 470));
  const std::string slow = h100_log({"c", "d"}, 90);
  const std::string packed = scratch.path("logs/slow.log.gz");
  gzFile file = gzopen(packed.c_str(), "wb");
  gzputs(file, slow.c_str());
  gzclose(file);
  EXPECT_EQ(run_cli({"check", scenario, scratch.path("logs")}).status, 1);
  std::filesystem::resize_file(packed, 100);
  EXPECT_THAT(run_cli({"check", scenario, scratch.path("logs")}).err,
              HasSubstr("slow.log.gz: cannot be read to its end"));
  std::filesystem::rename(packed, scratch.path("logs/slow.log.zst"));
  EXPECT_EQ(run_cli({"check", scenario, scratch.path("logs")}).status, 3);
}

TEST_F(CheckLogs, TheRowsOfACancelledJobCanFailItButNotPassIt) {
  const std::string end = "slurmstepd: error: *** JOB 7 ON a CANCELLED AT 2026-01-02T03:04:05 ***\n";
  EXPECT_EQ(check(replaced(h100_log(two, 5), invented::footer, end), {scenario}).status, 1);
  EXPECT_EQ(check(replaced(h100_log(two, 470), invented::footer, end), {scenario}).status, 3);
}

TEST_F(CheckLogs, CopiesCountOnce) {
  for (const int copy : {1, 2, 3, 4, 5}) {
    put(fmt::format("before/{}.log", copy), h100_log(two, 470));
    put(fmt::format("after/{}.log", copy), h100_log(two, 450));
  }
  const Outcome outcome = run_cli({"compare", scratch.path("before"), scratch.path("after")});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("copies of a run count once"));
}

TEST_F(CheckLogs, RegisteredBuffersAreNotMixedWithPlainOnes) {
  put("before/run.log", h100_log(two, 470));
  put("after/run.log", "$ all_reduce_perf -R 1\n" + h100_log(two, 470));
  EXPECT_THAT(run_cli({"compare", scratch.path("before"), scratch.path("after")}).out,
              AllOf(HasSubstr("compare: INCONCLUSIVE"), HasSubstr("buffers=registered ran in its place")));
  EXPECT_THAT(run_cli({"calibrate", scenario, scratch.path("after"), "-o", scratch.path("fit.toml")}).err,
              HasSubstr("only plain runs"));
}

TEST_F(CheckLogs, JsonMayHaveAPrefixOnEachLine) {
  const std::string written = run_cli({"read", scratch.write("a.log", h100_log(two, 470)), "--format", "json"}).out;
  std::string prefixed;
  for (const std::string_view line : split(written, "\n")) prefixed += fmt::format("gpu01: \x1b[1m{}\n", line);
  EXPECT_EQ(check(prefixed).status, 0);
}

TEST_F(CheckLogs, ASpeedBeyondTheLinksIsNoImprovement) {
  EXPECT_EQ(
      run_cli({"compare", scratch.write("a.log", h100_log(two, 470)), scratch.write("b.log", h100_log(two, 4700))})
          .status,
      3);
  EXPECT_EQ(run_cli({"compare", scratch.write("a.log", h100_log(two, 470)), scratch.write("b.log", h100_log(two, 4700)),
                     "--scenario", scenario})
                .status,
            3);
}

TEST_F(CheckLogs, FindingsWithOneHostInCommonAreOne) {
  for (const char* other : {"b", "c", "d", "e", "f"})
    put(fmt::format("logs/{}.log", other), h100_log({"a", other}, 100 + *other));
  const nlohmann::json findings =
      nlohmann::json::parse(run_cli({"check", scenario, scratch.path("logs"), "--format", "json"}).out)["findings"];
  ASSERT_EQ(findings.size(), 1);
  EXPECT_THAT(findings[0]["summary"].get<std::string>(),
              HasSubstr("the worst of 5 such findings, and a is in all of them"));
  EXPECT_THAT(findings[0]["job"].get<std::string>(), HasSubstr("(a, b)"));
  EXPECT_THAT(run_cli({"check", scenario, scratch.path("logs"), "--format", "junit"}).out, HasSubstr("failures=\"5\""));
}

TEST_F(CheckLogs, AnUnderstoodStepCanBeAcceptedOrLeftBehind) {
  for (int day = 10; day < 22; ++day)
    put(fmt::format("nightly/2026-03-{}.log", day), h100_log(two, (day < 16 ? 470 : 400) + day % 3));
  const auto status = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"compare", scratch.path("nightly")});
    return run_cli(words).status;
  };
  EXPECT_EQ(status({}), 1);
  EXPECT_EQ(status({"--accept-level", "2026-03-15"}), 1);
  EXPECT_EQ(status({"--accept-level", "2026-03-16"}), 0);
  EXPECT_EQ(status({"--since", "2026-03-16"}), 0);
  EXPECT_EQ(status({"--since", "last week"}), 2);
  put("nightly/2026-03-22.log", h100_log(two, 300));
  EXPECT_EQ(status({"--accept-level", "2026-03-16"}), 1);
}

TEST_F(CheckLogs, ControlCharactersReachNoTerminalAndTablesReadBack) {
  const std::string odd = scratch.write(
      "odd.json", R"({"runs": [{"run": "#a:1\u001b[2J\u009b\u0000\n\uffff", "collective": "all_reduce", "nodes": 1,
    "ranks": 8, "hosts": ["h\u007f"], "points": [{"size_bytes": 1073741824, "time_us": 90000, "in_place_time_us": 80000, "type": "half"}]}]})");
  for (const char* format : {"text", "csv", "junit", "prometheus"}) {
    const Outcome outcome = run_cli({"check", scenario, odd, "--format", format});
    for (const std::string_view control : {"\x1b", "\x7f", "\xC2\x9B", "\xEF\xBF\xBF"})
      EXPECT_FALSE(contains(outcome.out, control)) << format;
  }
  EXPECT_THAT(run_cli({"read", "no\x1b[2Jfile"}).err, Not(HasSubstr("\x1b")));
  const std::string table = run_cli({"read", odd, "--format", "csv"}).out;
  EXPECT_THAT(table, HasSubstr("90000,80000,half"));
  EXPECT_THAT(run_cli({"read", scratch.write("again.csv", table), "--format", "csv"}).out,
              HasSubstr("90000,80000,half"));
}

}  // namespace
}  // namespace ringside
