#include "workers/common/openmp_probes.hpp"

#include <algorithm>
#include <memory>

namespace ringside {
namespace {

/// A judgement: two buffers of this size fit the L2 cache of a server's core.
constexpr Bytes in_cache = kibibytes(128);
/// A judgement: two buffers of this size exceed a core's share of any cache.
constexpr Bytes in_memory = mebibytes(64);

void delays(int repeats) {
  for (int repeat = 0; repeat < repeats; ++repeat) short_delay();
}

Probe fork_join_probe(int threads) {
  const auto with = [=](int repeats) {
    for (int repeat = 0; repeat < repeats; ++repeat) {
#pragma omp parallel num_threads(threads)
      short_delay();
    }
  };
  return {.construct = Construct::openmp_fork_join, .with = with, .without = delays, .threads = threads};
}

Probe barrier_probe(int threads) {
  const auto with = [=](int repeats) {
#pragma omp parallel num_threads(threads)
    for (int repeat = 0; repeat < repeats; ++repeat) {
      short_delay();
#pragma omp barrier
    }
  };
  const auto without = [=](int repeats) {
#pragma omp parallel num_threads(threads)
    delays(repeats);
  };
  return {.construct = Construct::openmp_barrier, .with = with, .without = without, .threads = threads};
}

Probe reduction_probe(int threads, Bytes size, const std::shared_ptr<std::vector<float>>& numbers) {
  const auto add = [=](std::int64_t count) {
    float* const sums = numbers->data();
    const float* const addends = sums + numbers->size() / 2;
#pragma omp parallel for simd num_threads(threads) schedule(static)
    for (std::int64_t index = 0; index < count; ++index) sums[index] += addends[index];
  };
  const auto loop_of = [=](std::int64_t count) {
    return [=](int repeats) {
      for (int repeat = 0; repeat < repeats; ++repeat) add(count);
    };
  };
  // The reference loop also forks and joins, so that cost cancels.
  return {.construct = Construct::host_reduction,
          .with = loop_of(whole_bytes(size / sizeof(float))),
          .without = loop_of(0),
          .size = size,
          .threads = threads};
}

}  // namespace

std::vector<Probe> openmp_probes(int threads, Bytes largest_buffer) {
  std::vector<Probe> probes{fork_join_probe(threads), barrier_probe(threads)};
  const Bytes large = std::clamp(largest_buffer, in_cache, in_memory);
  const auto numbers = std::make_shared<std::vector<float>>(2 * whole_bytes(large / sizeof(float)), 1.0F);
  for (const Bytes size : {in_cache, large}) {
    probes.push_back(reduction_probe(1, size, numbers));
    if (threads > 1) probes.push_back(reduction_probe(threads, size, numbers));
  }
  return probes;
}

}  // namespace ringside
