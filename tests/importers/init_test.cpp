#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/name_ranges.hpp"
#include "tests/support/command.hpp"

namespace ringside {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

std::string pci(std::string_view pci_class, int bus, const std::string& inside = "", int lanes = 16) {
  return fmt::format(R"(<pci busid="0000:{:02x}:00.0" class="{}" link_speed="16.0 GT/s PCIe" link_width="{}">{}</pci>)",
                     bus, pci_class, lanes, inside) +
         "\n";
}
std::string gpu(int index, const std::string& links = "", int lanes = 16) {
  return pci("0x030200", index, fmt::format(R"(<gpu dev="{}">{}</gpu>)", index, links), lanes);
}
std::string nic(int index) {
  return pci("0x020700", 64 + index,
             fmt::format(R"(<nic><net name="mlx5_{0}" dev="{0}" speed="200000" gdr="1"/></nic>)", index));
}
std::string bridge(const std::string& inside) { return pci("0x060400", 99, inside); }
std::string cpu(const std::string& inside) { return R"(<cpu vendor="GenuineIntel">)" + inside + "</cpu>"; }
std::string xml(const std::string& inside) { return "<system version=\"1\">\n" + inside + "</system>\n"; }
std::string to_switch(int links) {
  return fmt::format(R"(<nvlink target="0000:aa:00.0" count="{}" tclass="0x068000"/>)", links);
}

/// Two leaves of two hosts, each with one uplink of this rate to one spine.
std::string two_leaves(std::string_view uplink, std::string_view last_cable = "4xHDR") {
  std::string text;
  for (const int leaf : {1, 2}) {
    text += fmt::format("Switch\t8 \"S-0{0}\"\t# \"MF0;leaf{0}:MQM8700/U1\" enhanced port 0 lid 1 lmc 0\n", leaf);
    for (const int port : {1, 2}) {
      text += fmt::format("[{0}]\t\"H-{1}{0}\"[1](a)\t# \"r{1}n{0} mlx5_0\" lid 5 {2}\n", port, leaf,
                          leaf + port == 4 ? last_cable : "4xHDR");
    }
    text += fmt::format("[7]\t\"S-09\"[{}]\t# \"MF0;spine:MQM8700/U1\" lid 9 {}\n", leaf, uplink);
    text += fmt::format("[8]\t\"H-f{}\"[1](b)\t# \"Mellanox Technologies Aggregation Node\" lid 7 4xHDR\n", leaf);
  }
  return text;
}

class Init : public testing::Test {
 protected:
  [[nodiscard]] Outcome run_on(const Words& texts, const Words& settings) const {
    std::filesystem::remove(scenario);
    Words words{"init", "-o", scenario};
    for (const std::string& text : texts) words.push_back(scratch.write(fmt::format("input{}", words.size()), text));
    for (const std::string& setting : settings) words.push_back("--set=" + setting);
    return run_cli(words);
  }
  /// Returns the scenario's text.
  std::string import(const Words& texts, const Words& settings) const {  // NOLINT(modernize-use-nodiscard)
    const Outcome outcome = run_on(texts, settings);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return contents_of(scenario);
  }
  [[nodiscard]] json ask(const std::string& command, Words words = {}) const {
    words.insert(words.begin(), {command, scenario, "--format", "json"});
    const Outcome outcome = run_cli(words);
    EXPECT_EQ(outcome.err, "");
    return json::parse(outcome.out);
  }
  [[nodiscard]] double busbw(Words words = {}) const {
    words.insert(words.end(), {"-b", "1G", "-e", "1G"});
    return ask("predict", words)["results"][0]["busbw_GBps"];
  }
  [[nodiscard]] double busbw_of(const Words& texts, const Words& settings, const Words& words = {}) const {
    import(texts, settings);
    return busbw(words);
  }
  [[nodiscard]] std::string path_type(const std::string& from, const std::string& to) const {
    return ask("topology", {"--route", from, to})["path_type"];
  }
  [[nodiscard]] std::string oddities() const { return ask("topology")["oddities"].dump(); }

  Scratch scratch;
  std::string scenario = scratch.path("cluster.toml");
  Words cards{"cluster.gpu=A100-PCIe"};
  Words two_boxes{"cluster.gpu=A100-PCIe", "cluster.nodes=2"};
  Words one_gpu_each{"cluster.gpu=A100", "cluster.gpus_per_node=1"};
  Words dgx{"cluster.gpu=A100", "cluster.network.nic_rate=200 Gb/s"};
  Words alltoall{"--collective", "alltoall"};
  std::string slurm = "SwitchName=s1 Nodes=a[01-04]\nSwitchName=s2 Nodes=a[05-07],b\nSwitchName=top Switches=s[1-2]\n";
};

TEST_F(Init, GpusThatShareAPcieSwitchShareItsUplink) {
  const Words staged{"--set", "job.env.NCCL_P2P_DISABLE=1"};
  const double apart = busbw_of({xml(cpu(gpu(0) + gpu(1) + gpu(2) + gpu(3)))}, cards, staged);
  EXPECT_EQ(path_type("gpu0", "gpu1"), "PHB");
  EXPECT_LT(busbw_of({xml(cpu(bridge(gpu(0) + gpu(1) + gpu(2) + gpu(3))))}, cards, staged), 0.5 * apart);
  EXPECT_EQ(path_type("gpu0", "gpu1"), "PIX");
}

TEST_F(Init, TakesWhatPeoplePaste) {
  const std::string rows =
      "| | GPU0 | GPU1 | NIC0 | NIC1 |\n|--|--|\n| GPU0 | X | NV12 | PIX | SYS |\n| GPU1 | NV12 | X | SYS | PIX |\n";
  EXPECT_THAT(import({rows}, dgx), HasSubstr("nics_per_node = 2"));
  EXPECT_EQ(path_type("gpu1", "nic1"), "PIX");
  EXPECT_EQ(path_type("gpu0", "nic1"), "SYS");
  const std::string matrix = "GPU0 GPU1\nGPU0 X NV12\nGPU1 NV12 X\n";
  EXPECT_THAT(import({"|  0  NVIDIA A100-SXM4-80GB   On  | 00000000:07:00.0 Off |   0 |\n" + matrix}, {}),
              HasSubstr("A100-SXM4-80GB"));
  EXPECT_THAT(import({"a: GPU0 X NV12 PIX\nb: GPU0 X NV12 PIX\nb: GPU1 NV12 X SYS\na: GPU1 NV12 X SYS\na: NIC0 PIX SYS "
                      "X\nb: NIC0 PIX SYS X\na: NIC0: mlx5_7\n"},
                     dgx),
              HasSubstr(R"(nic_names = ["mlx5_7"])"));
}

TEST_F(Init, CountsTheActivePortsOfIbstatusAndIbstat) {
  const auto port = [](int index, std::string_view state) {
    return fmt::format(
        "Infiniband device 'mlx5_{}' port 1 status:\n\tstate: {}\n\tphys state: 5: LinkUp\n\trate: 200 Gb/sec (4X "
        "HDR)\n\tlink_layer: Ethernet\n",
        index, state);
  };
  EXPECT_THAT(import({port(0, "4: ACTIVE") + port(1, "1: DOWN") + port(2, "4: ACTIVE")}, two_boxes),
              AllOf(HasSubstr("nics_per_node = 2"), HasSubstr("\"roce\""), HasSubstr("\"200 Gb/s\""),
                    HasSubstr("mlx5_1 (down)")));
  EXPECT_THAT(
      import({"CA 'mlx5_0'\n\tPort 1:\n\t\tState: Active\n\t\tRate: 400\n\t\tLink layer: InfiniBand\n"}, two_boxes),
      AllOf(HasSubstr("\"ib\""), HasSubstr("\"400 Gb/s\"")));
}

TEST_F(Init, ReadsSlurmsYamlAndAggregatedBlocks) {
  const std::string of_conf = import({slurm}, dgx);
  EXPECT_EQ(
      import({"---\n- topology: flat\n  flat: true\n- topology: main\n  cluster_default: true\n  tree:\n    switches:\n"
              "      - switch: s1\n        nodes: a[01-04]\n      - {switch: s2, nodes: 'a[05-07],b'}\n      - switch: "
              "top\n        children: s[1-2]\n"},
             dgx),
      of_conf);
  EXPECT_THAT(
      import({"BlockName=b1 BlockIndex=0 Nodes=a[1-2] BlockSize=2\nBlockName=b2 BlockIndex=1 Nodes=a[3-4] BlockSize=2\n"
              "AggregatedBlock=b1,b2 BlockIndex=2 Nodes=a[1-4] BlockSize=4\n"},
             dgx),
      HasSubstr("nodes = 4"));
  EXPECT_THAT(run_on({"- topology: t\n  tree: [\n"}, dgx).err, HasSubstr("scontrol show topology"));
  EXPECT_THAT(run_on({"RingName=r1 Nodes=a[1-4]\n"}, dgx).err, HasSubstr("is a ring"));
}

TEST_F(Init, CopiesNoSettingThatMayBeTheFault) {
  import({"mpirun -np 8 -x NCCL_P2P_LEVEL=LOC -x NCCL_MAX_NCHANNELS=1 -x NCCL_ALGO=Ring all_reduce_perf -b 8\n"}, dgx);
  EXPECT_THAT(contents_of(scenario), AllOf(HasSubstr("\nNCCL_ALGO = "), Not(HasSubstr("\nNCCL_P2P_LEVEL")),
                                           Not(HasSubstr("\nNCCL_MAX")), HasSubstr("NCCL_P2P_LEVEL=LOC is left out")));
}

TEST_F(Init, CrossingSocketsCostsBandwidth) {
  const std::string left = gpu(0) + gpu(1) + gpu(2) + gpu(3);
  const std::string right = gpu(4) + gpu(5) + gpu(6) + gpu(7);
  const Words direct{"--collective", "alltoall", "--set", "job.env.NCCL_P2P_LEVEL=SYS"};
  const double together = busbw_of({xml(cpu(left + right))}, cards, direct);
  EXPECT_LT(busbw_of({xml(cpu(left) + cpu(right))}, cards, direct), 0.9 * together);
  EXPECT_EQ(path_type("gpu0", "gpu4"), "SYS");
}

TEST_F(Init, ANicFarFromItsGpuLosesGpuDirect) {
  const double near = busbw_of({xml(cpu(bridge(gpu(0) + nic(0))))}, two_boxes);
  EXPECT_EQ(oddities(), "[]");
  EXPECT_LT(busbw_of({xml(cpu(gpu(0)) + cpu(nic(0)))}, two_boxes), 0.8 * near);
  EXPECT_THAT(oddities(), HasSubstr("gpu0: the nearest NIC is far, on another socket"));
  EXPECT_EQ(path_type("gpu0", "nic0"), "SYS");
  EXPECT_EQ(path_type("node0/gpu0", "node1/gpu0"), "NET");
}

TEST_F(Init, ANetworkOfFewerNicsTakesThoseBesideTheGpus) {
  const std::string compute = bridge(gpu(0) + nic(0)) + bridge(gpu(1) + nic(1));
  const double plain = busbw_of({xml(cpu(compute))}, two_boxes, alltoall);
  import({xml(cpu(compute + nic(2) + nic(3)))}, two_boxes);
  const Outcome fewer = run_cli(
      {scenario, "--set=cluster.network.nics_per_node=2", "--collective=alltoall", "-b1G", "-e1G", "--format=json"});
  EXPECT_THAT(fewer.err, HasSubstr("the places nearest to the GPUs"));
  EXPECT_DOUBLE_EQ(json::parse(fewer.out)["results"][0]["busbw_GBps"], plain);
}

TEST_F(Init, ANarrowSlotSlowsTheNodeAndIsPointedOut) {
  const double full = busbw_of({xml(cpu(bridge(gpu(0) + gpu(1))))}, cards);
  EXPECT_LT(busbw_of({xml(cpu(bridge(gpu(0) + gpu(1, "", 4))))}, cards), 0.4 * full);
  EXPECT_THAT(oddities(), HasSubstr("gpu1: a narrow PCIe link of 7.88 GB/s"));
}

TEST_F(Init, AGpuWithFewerNvlinksSetsThePace) {
  const auto node = [](int links) {
    return xml(cpu(gpu(0, to_switch(6) + to_switch(6)) + gpu(1, to_switch(12)) + gpu(2, to_switch(12)) +
                   gpu(3, to_switch(links))));
  };
  const double full = busbw_of({node(12)}, {"cluster.gpu=A100"});
  EXPECT_NEAR(busbw_of({node(6)}, {"cluster.gpu=A100"}) / full, 0.5, 0.07);
  EXPECT_THAT(oddities(), HasSubstr("gpu3: 6 GPU links, where 12 are usual"));
}

TEST_F(Init, ASkeletonNeedsItsGpuAndTakesItsLinksFromThePreset) {
  const std::string skeleton = xml(cpu(bridge(pci("0x030200", 1) + pci("0x030200", 2) + pci("0x020700", 3))));
  EXPECT_THAT(run_on({skeleton}, {}).err, HasSubstr("--set cluster.gpu="));
  EXPECT_THAT(run_on({skeleton}, {"cluster.gpu=A100", "cluster.nodes=2"}).err, HasSubstr("cluster.network.nic_rate="));
  EXPECT_FALSE(std::filesystem::exists(scenario));
  EXPECT_THAT(import({skeleton}, {"cluster.gpu=A100"}), testing::ContainsRegex(R"(intra = "nvswitch" +# assumption)"));
  EXPECT_EQ(ask("topology")["nics"], 1);
  EXPECT_LT(busbw({"--set", "cluster.nodes=2", "--set", "cluster.network.nic_rate=100 Gb/s"}), 25);
}

TEST_F(Init, VirtualInterfacesAreNoNics) {
  import({xml(cpu(gpu(0) + nic(0) + R"(<nic><net name="docker0" dev="1" speed="10000"/></nic>)"))}, cards);
  EXPECT_EQ(ask("topology")["nics"], 1);
}

TEST_F(Init, AMatrixGivesSwitchesMeshesAndNicAffinity) {
  const auto matrix = [](std::string_view links) {
    return fmt::format(
        "\t\x1b[4mGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\x1b[0m\r\nGPU0\t X \t{0}\t{0}\tPIX\t0-7\r\nGPU1\t{0}\t X "
        "\t{0}\tNODE\t0-7\r\n"
        "GPU2\t{0}\t{0}\t X \tSYS\t8-15\r\nNIC0\tPIX\tNODE\tSYS\t X \r\n\r\n  NIC0: mlx5_4\r\n",
        links);
  };
  EXPECT_THAT(import({matrix("NV12")}, {"cluster.gpu=A100"}),
              AllOf(HasSubstr(R"(intra = "nvswitch")"), HasSubstr("mlx5_4")));
  EXPECT_EQ(path_type("gpu0", "nic0") + path_type("gpu1", "nic0") + path_type("gpu2", "nic0"), "PIXPHBSYS");
  EXPECT_EQ(ask("topology")["node_bisection_GBps"], 12 * 25);
  for (const std::string label : {"", "3: "}) {
    EXPECT_THAT(import({label + "GPU 0: NVIDIA A100-SXM4-80GB (UUID: GPU-1f)\n" + matrix("NV12")}, {}),
                HasSubstr(R"(gpu = "NVIDIA A100-SXM4-80GB")"));
  }
  EXPECT_THAT(import({matrix("NV4")}, {"cluster.gpu=A100"}), HasSubstr(R"(intra = "nvlink-mesh")"));
  EXPECT_EQ(ask("topology")["node_bisection_GBps"], 2 * 4 * 25);
  EXPECT_THAT(run_on({matrix("NV4").substr(0, matrix("NV4").find("\nGPU2"))}, cards).err,
              HasSubstr(":3: the matrix has 4 columns"));
}

TEST_F(Init, SlurmsHierarchyKeepsNamesForFaultsAndPlacement) {
  const double healthy = busbw_of({slurm}, dgx, alltoall);
  const json shown = ask("topology");
  EXPECT_EQ(shown["nodes"], 8);
  EXPECT_EQ(shown["switches"], 3);
  EXPECT_EQ(shown["bisection_GBps"], 4 * 8 * 25);
  EXPECT_LT(busbw({"--collective", "alltoall", "--set", "cluster.network.oversubscription=4"}), 0.6 * healthy);
  const Words fault{"--set", "fault=[{link='B.example.org/nic0', efficiency=0.25}]", "-b", "1G", "-e", "1G"};
  EXPECT_EQ(ask("predict", fault)["results"][0]["bottleneck"], "b/nic0");
  EXPECT_EQ(busbw({"--set", "job.hosts=a[01-04]"}), busbw({fault[0], fault[1], "--set", "cluster.nodes=4"}));
  EXPECT_THAT(run_cli({scenario, "--set", "job.hosts=node0"}).err, HasSubstr("a01 to b"));
}

TEST_F(Init, CheckAndLocateKnowARunsHostsByName) {
  import({slurm}, dgx);
  const double healthy = ask("predict", {"-b", "1G", "-e", "1G", "--set", "job.nodes=2"})["results"][0]["time_us"];
  const auto runs = [&](const Words& pairs, const Words& slow) {
    std::string text = "run,collective,nodes,ranks,size_bytes,time_us,hosts\n";
    for (const std::string& pair : pairs) {
      text += fmt::format("{0},all_reduce,2,16,1073741824,{1},{0}\n", pair,
                          healthy * (std::ranges::count(slow, pair) > 0 ? 4 : 1));
    }
    return scratch.write("runs.csv", text);
  };
  const std::string known_fault = "--set=fault=[{link='a01/nic[0-7]', efficiency=0.15}]";
  EXPECT_EQ(run_cli({"check", scenario, runs({"a01;a02"}, {"a01;a02"}), known_fault}).status, 0);
  EXPECT_EQ(run_cli({"check", scenario, runs({"a03;a04"}, {"a03;a04"}), known_fault}).status, 1);
  const Words slow{"a01;a05", "a02;a06", "a03;a07", "a04;b", "a05;a06", "a07;b"};
  Words pairs{"a01;a02", "a03;a04", "a01;a03", "a02;a04", "a01;a04", "a02;a03"};
  pairs.insert(pairs.end(), slow.begin(), slow.end());
  EXPECT_EQ(json::parse(run_cli({"locate", runs(pairs, slow), "--scenario", scenario, "--format", "json"})
                            .out)["suspects"][0]["name"],
            "s2");
}

TEST_F(Init, CheckNamesWhatIsStillAssumed) {
  import({slurm}, dgx);
  const std::string runs =
      scratch.write("runs.csv", "collective,nodes,ranks,size_bytes,time_us\nreduce,2,16,1024,30\n");
  EXPECT_THAT(ask("check", {runs})["conditions"].back().get<std::string>(),
              AllOf(HasSubstr("nics_per_node"), Not(HasSubstr("nic_rate"))));
  EXPECT_THAT(ask("check", {runs, "--set=cluster.network.nics_per_node=8"})["conditions"].dump(),
              Not(HasSubstr("nics_per_node")));
}

TEST_F(Init, AJobStaysInTheLargestPartOfADisconnectedNetwork) {
  EXPECT_THAT(import({"SwitchName=s1 Nodes=n1\nSwitchName=s2 Nodes=n[2-4]\n"}, dgx),
              HasSubstr(R"(hosts = ["n[2-4]"])"));
  EXPECT_GT(busbw(), 0);
  EXPECT_THAT(oddities(), HasSubstr("disconnected"));
}

TEST_F(Init, IbnetdiscoverGivesEachCableItsRate) {
  const double full = busbw_of({two_leaves("4xNDR")}, one_gpu_each, alltoall);
  EXPECT_EQ(ask("topology")["nics"], 4);
  EXPECT_EQ(oddities(), "[]");
  EXPECT_LT(busbw_of({two_leaves("4xEDR")}, one_gpu_each, alltoall), 0.5 * full);
  EXPECT_EQ(ask("topology")["bisection_GBps"], 12.5);
  EXPECT_THAT(oddities(), HasSubstr("leaf1, leaf2: oversubscribed 4:1"));
  EXPECT_LT(busbw_of({two_leaves("4xNDR", "1xHDR")}, one_gpu_each, alltoall), 0.4 * full);
  EXPECT_THAT(oddities(), HasSubstr("r2n2/nic0: a slow cable of 50 Gb/s"));
}

TEST_F(Init, ALaunchLineGivesTheJob) {
  const std::string text = import({slurm,
                                   "export NCCL_PROTO=Simple\n$ mpirun -np 4 -H a05:2,a02:2 \\\n  -x NCCL_ALGO=Ring -x "
                                   "MY_TOKEN=secret ./all_gather_perf -b 1M -e 16M -f 4 -g 2\n"},
                                  dgx);
  EXPECT_THAT(text, AllOf(HasSubstr(R"(hosts = ["a[05,02]"])"), HasSubstr(R"(NCCL_PROTO = "Simple")"),
                          Not(HasSubstr("secret"))));
  const json results = ask("predict")["results"];
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[2]["collective"], "all_gather");
  EXPECT_EQ(results[2]["size_bytes"], 16 << 20);
  EXPECT_EQ(results[2]["ranks"], 8);
  EXPECT_THAT(run_cli({"measure", scenario, "--dry-run"}).out, HasSubstr("a05:2,a02:2"));

  import({"#SBATCH --nodes=3\n#SBATCH --ntasks-per-node=4\nsrun --export=ALL,NCCL_ALGO=Tree all_reduce_perf -b 1G -e "
          "1G\n"},
         dgx);
  EXPECT_EQ(ask("predict")["results"][0]["ranks"], 12);
  EXPECT_EQ(ask("predict")["results"][0]["algorithm"], "Tree");
}

TEST_F(Init, ReadsACopyOfSysfs) {
  const auto device = [&](const std::string& path, const std::map<std::string, std::string>& files) {
    const std::filesystem::path folder = scratch.path("sys/devices/pci0/" + path);
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories((folder / name).parent_path());
      std::ofstream{folder / name} << text << '\n';
    }
    std::filesystem::create_directories(scratch.path("sys/bus/pci/devices"));
    std::filesystem::create_directory_symlink(folder, scratch.path("sys/bus/pci/devices") / folder.filename());
  };
  for (const char* path : {"01", "01/02", "01/02/03", "01/02/04"}) device(path, {{"class", "0x060400"}});
  device("01/02/03/05", {{"class", "0x030200"},
                         {"vendor", "0x10de"},
                         {"device", "0x2331"},
                         {"max_link_speed", "32.0 GT/s PCIe"},
                         {"current_link_width", "8"}});
  device("01/02/04/06", {{"class", "0x020700"},
                         {"infiniband/mlx5_2/ports/1/state", "4: ACTIVE"},
                         {"infiniband/mlx5_2/ports/1/rate", "400 Gb/sec (4X NDR)"},
                         // A management device, as on XDR.
                         {"infiniband/smi0/ports/1/state", "4: ACTIVE"},
                         {"infiniband/smi0/ports/1/rate", "200 Gb/sec (1X XDR)"}});
  device("07", {{"class", "0x030000"}, {"vendor", "0x1a03"}, {"device", "0x2000"}});
  EXPECT_THAT(run_cli({"init", "--sysfs", scratch.path("sys"), "-o", scenario}).out,
              HasSubstr("1 x H100-PCIe, pcie; 1 x 400 Gb/s ib"));
  EXPECT_EQ(path_type("gpu0", "nic0"), "PIX");
  EXPECT_THAT(oddities(), HasSubstr("gpu0: a narrow PCIe link"));
}

TEST_F(Init, DotFoldsHostsThatAreWiredAlike) {
  import({slurm}, dgx);
  EXPECT_THAT(
      run_cli({"topology", scenario, "--format", "dot"}).out,
      AllOf(HasSubstr(R"("a[01-04]\n4 nodes")"), HasSubstr(R"("a[05-07],b\n4 nodes")"), HasSubstr("32 x 200 Gb/s")));
}

TEST_F(Init, BadFilesNameTheirCause) {
  for (const auto& [text, cause] :
       std::map<std::string, const char*>{{xml(cpu(gpu(0))).substr(0, 70), ":2: is not well-formed"},
                                          {xml(cpu("<pci busid=\"1\"/>")), "describes no GPU"},
                                          {"SwitchName=top Switches=s1\n", ":1: names the switch s1"},
                                          {slurm + "SwitchName=s3 Nodes=c[1-\n", ":4: 'c[1-' is no name"},
                                          {slurm + "SwitchName=x Switches=y\nSwitchName=y Switches=x\n", "loop"},
                                          {two_leaves("4xHDR") + "[3]\t\"H-", ":11: is not a whole line"},
                                          {"Dear all,\n", "none of what init reads"},
                                          {" \n", "is empty"}}) {
    EXPECT_THAT(run_on({text}, dgx).err, HasSubstr(cause));
  }
}

TEST_F(Init, AnEarlierScenarioIsKept) {
  std::ofstream{scenario} << "mine";
  EXPECT_EQ(run_cli({"init", "mpirun -np 8 all_reduce_perf", "--set", "cluster.gpu=H100", "-o", scenario}).status, 0);
  std::string kept;
  std::ifstream{scenario + ".bak"} >> kept;
  EXPECT_EQ(kept, "mine");
}

TEST(NameRanges, StandForTheSameNamesInOrder) {
  const Words names{"n8", "n9", "n10", "n08", "n09", "n010", "n", "n", "a1b2", "7", "8", "n3"};
  EXPECT_THAT(as_ranges(names), testing::ElementsAre("n[8-10,08-09,010]", "n", "n", "a1b2", "[7-8]", "n3"));
  Words again;
  for (const std::string& pattern : as_ranges(names))
    std::ranges::move(expand_ranges(pattern, 99, {}), std::back_inserter(again));
  EXPECT_EQ(again, names);
}

}  // namespace
}  // namespace ringside
