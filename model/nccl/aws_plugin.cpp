#include "model/nccl/aws_plugin.hpp"

#include <algorithm>
#include <cmath>

// The figures are those of aws-ofi-nccl 1.21.1: src/platform-aws.cpp, and the tuner in src/tuner/ asked at every power
// of two.

namespace ringside {
namespace {

constexpr Option tree_ll{Algorithm::tree, Protocol::ll};
constexpr Option tree_ll128{Algorithm::tree, Protocol::ll128};
constexpr Option ring_ll128{Algorithm::ring, Protocol::ll128};
constexpr Option ring_simple{Algorithm::ring, Protocol::simple};
constexpr Option nvls_tree_simple{Algorithm::nvls_tree, Protocol::simple};

/// The first power of two, in MiB, at which each option takes over; 0 for never.
struct TunerRegions {
  int ring_ll128 = 0;
  int nvls_tree = 0;
  int ring_simple = 0;
  std::array<int, 2> ring_ll128_again{};  ///< from the first, up to the second
};

/// For 4, 8, 16, 32, 64 and 128 nodes.
using ByNodes = std::array<TunerRegions, 6>;
/// From p5 on.
constexpr std::array<ByNodes, 4> all_reduce_regions{{
    {{{64, 0, 2048}, {128, 0, 4096}, {512, 4096, 8192}, {0, 512, 16384, {2048, 4096}}, {0, 512}, {0, 1024}}},
    {{{32, 0, 512}, {64, 1024, 2048}, {0, 128, 4096}, {0, 256, 8192}, {0, 256}, {0, 256}}},
    {{{32, 128, 512}, {64, 128, 1024}, {0, 64, 4096}, {0, 128, 8192}, {0, 128, 16384}, {0, 128}}},
    {{{64, 0, 1024}, {128, 1024, 2048}, {0, 128, 4096, {512, 1024}}, {0, 128, 16384}, {0, 256}, {0, 256}}},
}};
constexpr std::array p5en_all_gather_simple{512, 1024, 2048, 8192, 16384, 0};

/// A change lies somewhere below the first power of two that shows it, so it is put half-way to the one before.
bool has_reached(Bytes size, double mebibyte_count) {
  return mebibyte_count > 0 && size >= mebibytes(mebibyte_count) * 0.75;
}

Option all_reduce_choice(AwsInstance instance, const TunerRegions& regions, Bytes size) {
  const auto [again_from, again_to] = regions.ring_ll128_again;
  if (has_reached(size, regions.ring_simple)) return ring_simple;
  if (has_reached(size, again_from) && !has_reached(size, again_to)) return ring_ll128;
  if (has_reached(size, regions.nvls_tree)) return nvls_tree_simple;
  if (has_reached(size, regions.ring_ll128)) return ring_ll128;
  return instance == AwsInstance::p5 || has_reached(size, instance == AwsInstance::p5en ? 0.25 : 0.5) ? tree_ll128
                                                                                                      : tree_ll;
}

}  // namespace

AwsInstance aws_instance_of(const Cluster& cluster) {
  const GpuPreset& host = cluster.host;
  if (host.generation == Generation::blackwell) return host.pcie_gen > 5 ? AwsInstance::p6_b300 : AwsInstance::p6_b200;
  if (host.generation != Generation::hopper) return AwsInstance::p4d;
  // A p5 has 32 NICs of 100 Gb/s, which a scenario may merge into 8 of 400. Only the p5en's are known by their rate.
  const bool of_200_gigabits = cluster.network && cluster.network->nic_rate == gigabytes_per_second(25);
  return of_200_gigabits ? AwsInstance::p5en : AwsInstance::p5;
}

Seconds reported_nic_latency(AwsInstance instance) { return microseconds(instance <= AwsInstance::p5 ? 75 : 35); }

std::optional<Option> aws_tuner_choice(AwsInstance instance, Collective collective, int nodes, int ranks, Bytes size) {
  if (instance == AwsInstance::p4d || nodes < 3 || ranks != 8 * nodes) return std::nullopt;
  const auto row = static_cast<std::size_t>(std::clamp(std::lround(std::log2(nodes)) - 2, 0L, 5L));
  if (collective == Collective::all_reduce)
    return all_reduce_choice(instance, all_reduce_regions.at(static_cast<std::size_t>(instance) - 1).at(row), size);
  if (collective != Collective::all_gather || instance != AwsInstance::p5en) return std::nullopt;
  if (has_reached(size, p5en_all_gather_simple.at(row))) return ring_simple;
  return Option{Algorithm::ring, has_reached(size, nodes / 2.0) ? Protocol::ll128 : Protocol::ll};
}

}  // namespace ringside
