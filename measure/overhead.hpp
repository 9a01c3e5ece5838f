#pragma once

// The results of `--collective overhead`: microbenchmarks of launches, barriers, allocation and local reduction.

#include <cstdint>

#include "core/names.hpp"
#include "core/units.hpp"

namespace ringside {

/// The operation that is timed; the EPCC benchmarks call it a construct.
enum class Construct : std::uint8_t {
  clock,
  barrier,
  call,
  openmp_fork_join,
  openmp_barrier,
  host_reduction,
  kernel_launch,
  device_allocation,
  scratch_allocation,
  device_reduction,
};
inline constexpr Names<Construct, 10> construct_names{
    "overhead",
    {"clock", "barrier", "call", "openmp_fork_join", "openmp_barrier", "host_reduction", "kernel_launch",
     "device_allocation", "scratch_allocation", "device_reduction"}};

[[nodiscard]] constexpr bool is_reduction(Construct construct) {
  return construct == Construct::host_reduction || construct == Construct::device_reduction;
}

/// The time with a construct less the time without it, over several trials. Noise can make a small one negative.
struct Overhead {
  Construct construct = Construct::clock;
  Bytes size;  ///< that it reduces or allocates
  int threads = 1;
  Seconds time;  ///< the median
  Seconds deviation;
};

}  // namespace ringside
