#include "topology/gpu_catalog.hpp"

#include <gmock/gmock.h>

#include "config/gpu_presets.hpp"
#include "config/toml.hpp"
#include "tests/support/case.hpp"

namespace ringside {
namespace {

TEST(GpuCatalog, MatchesNamesAsPeopleAndNvidiaSmiWriteThem) {
  const std::vector<std::pair<const char*, const char*>> names{
      {"H100", "H100-SXM"},
      {"h100 sxm5", "H100-SXM"},
      {"NVIDIA H100 80GB HBM3", "H100-SXM"},
      {"H100 80 GB", "H100-SXM"},
      {"NVIDIA\u00A0H100", "H100-SXM"},
      {"NVIDIA H100 PCIe", "H100-PCIe"},
      {"NVIDIA H100 NVL", "H100-NVL"},
      {"NVIDIA H800", "H800-SXM"},
      {"H800 NVL", "H800-NVL"},
      {"NVIDIA H200", "H200-SXM"},
      {"NVIDIA H200 NVL", "H200-NVL"},
      {"NVIDIA H20-3e", "H20-3e"},
      {"NVIDIA GH200 144G HBM3e", "GH200"},
      {"Tesla V100-SXM3-32GB", "V100-SXM3"},
      {"Tesla V100-SXM2-16GB", "V100-SXM2"},
      {"Tesla V100S-PCIE-32GB", "V100S"},
      {"NVIDIA A100-SXM4-40GB", "A100-SXM"},
      {"NVIDIA A100 80GB PCIe", "A100-PCIe"},
      {"A800-SXM4-80GB", "A800-SXM"},
      {"NVIDIA A800 80GB PCIe", "A800-PCIe"},
      {"Tesla T4", "T4"},
      {"NVIDIA A10G", "A10G"},
      {"NVIDIA L4", "L4"},
      {"l40s", "L40S"},
      {"NVIDIA B200", "B200"},
      {"NVIDIA B300 SXM6 AC", "B300"},
      {"NVIDIA GB200", "GB200"},
      {"GB300", "GB300"},
      {"NVIDIA GeForce RTX 2080 Ti", "RTX 2080 Ti"},
      {"RTX3090", "RTX 3090"},
      {"4090", "RTX 4090"},
      {"GeForce RTX 5090", "RTX 5090"},
      {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "RTX PRO 6000"},
      {"AMD Instinct MI300X", "MI300X"},
      {"mi350x", "MI350X"}};
  for (const auto& [written, preset] : names) {
    const GpuPreset* found = read_gpus({})->find(written);
    EXPECT_EQ(found != nullptr ? found->name : "nothing", preset) << written;
  }
}

TEST(GpuCatalog, ANameGivesTheFiguresOfItsOwnEdition) {
  const auto host = [](const char* name) { return Case{hosts(1, name, 1)}.scenario.cluster().host; };
  // The 480 GB are the CPU's; nvidia-smi shows 97,871 MiB.
  EXPECT_NEAR(host("NVIDIA GH200 480GB").memory / mebibytes(97'871), 1, 0.01);
  EXPECT_EQ(host("NVIDIA GH200 144G HBM3e").memory_bandwidth, gigabytes_per_second(4800));
  EXPECT_EQ(host("NVIDIA A100-SXM4-40GB").memory_bandwidth, gigabytes_per_second(1555));
  EXPECT_EQ(host("NVIDIA A100 80GB PCIe").memory_bandwidth, gigabytes_per_second(1935));
  EXPECT_EQ(host("NVIDIA L20").peak, teraflops(119.5));
  EXPECT_EQ(host("NVIDIA L40").peak, teraflops(181));
  EXPECT_EQ(host("AMD Instinct MI325X").memory_bandwidth, gigabytes_per_second(6000));
}

TEST(GpuCatalog, EveryPresetNamesItsSource) {
  for (const GpuPreset& gpu : read_gpus({})->presets()) EXPECT_NE(gpu.source, "the scenario") << gpu.name;
}

TEST(GpuCatalog, DoesNotGuessAtSimilarNames) {
  for (const char* name : {"H1000", "A1000", "RTX 2080", "H100-OAM-X", "NVIDIA", ""})
    EXPECT_EQ(read_gpus({})->find(name), nullptr) << name;
}

TEST(GpuCatalog, AUsersPresetInheritsAndIsNotBackedByMeasurements) {
  GpuCatalog catalog = *read_gpus({});
  add_presets(parse_toml("[Mine]\nbase = 'H100'\nlinks = 4\n[A100]\npcie_gen = 3\n", "f.toml"), catalog);
  const GpuPreset& mine = catalog.require({"mine"});
  EXPECT_EQ(mine.links, 4);
  EXPECT_EQ(mine.generation, Generation::hopper);
  EXPECT_FALSE(mine.measured);
  EXPECT_EQ(catalog.require({"A100-SXM4-80GB"}).pcie_gen, 3);
  EXPECT_EQ(catalog.presets().size(), read_gpus({})->presets().size() + 1);
  EXPECT_THAT(error_of([&] { add_presets(parse_toml("[Other]\nlinks = 4", "f.toml"), catalog); }),
              testing::HasSubstr("give it a base"));
}

TEST(GpuCatalog, EveryPresetPredictsEveryCollective) {
  for (const GpuPreset& gpu : read_gpus({})->presets()) {
    Case cluster{hosts(2, gpu.name, gpu.gpus_per_node) + nics(2, 200)};
    for (const Collective collective : benchmark_names.values()) {
      const Prediction prediction = cluster.predict(mebibytes(64), collective);
      EXPECT_GT(prediction.timing.wire, Seconds{}) << gpu.name;
      EXPECT_GT(prediction.time(), prediction.timing.wire) << gpu.name;
    }
  }
}

}  // namespace
}  // namespace ringside
