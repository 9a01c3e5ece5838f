#pragma once

// NCCL's interface for tuner plugins, versions 2 to 6. Its enumerations are ints, and its results are 0 for success.

#include <cstddef>
#include <cstdint>

namespace ringside::plugin {

/// Takes a level, subsystems, a file, a line, and printf's arguments.
using Logger = void (*)(int, unsigned long, const char*, int, const char*, ...);  // NOLINT(google-runtime-int)

inline constexpr int warning_level = 2;
inline constexpr int info_level = 3;
inline constexpr unsigned init_and_tuning = 0x1 | 0x40;

/// NCCL 2.21.
struct TunerV2 {
  const char* name;
  int (*init)(std::size_t ranks, std::size_t nodes, Logger log, void** context);
  int (*choose)(void* context, int collective, std::size_t bytes, int has_collnet, int has_nvls, int pipelined,
                int* algorithm, int* protocol, int* channels);
  int (*destroy)(void* context);
};

/// From 2.22. Despite their type, the costs are one block of floats, algorithm by algorithm.
struct TunerV3 {
  const char* name;
  int (*init)(std::size_t ranks, std::size_t nodes, Logger log, void** context);
  int (*choose)(void* context, int collective, std::size_t bytes, int pipelined, float** costs, int algorithms,
                int protocols, int* channels);
  int (*destroy)(void* context);
};

using ChooseV4 = int (*)(void* context, int collective, std::size_t bytes, int pipelined, float** costs, int algorithms,
                         int protocols, int is_registered, int* channels);
using InitV5 = int (*)(void** context, std::uint64_t communicator, std::size_t ranks, std::size_t nodes, Logger log,
                       void* domains, void* constants);

/// From 2.24.
struct TunerV4 {
  const char* name;
  int (*init)(std::size_t ranks, std::size_t nodes, Logger log, void** context);
  ChooseV4 choose;
  int (*destroy)(void* context);
};

/// From 2.28.
struct TunerV5 {
  const char* name;
  InitV5 init;
  ChooseV4 choose;
  int (*destroy)(void* context);
};

/// From 2.30.
struct TunerV6 {
  const char* name;
  InitV5 init;
  ChooseV4 choose;
  int (*destroy)(void* context);
  int (*chunk_size)(void* context, int collective, std::size_t bytes, int algorithm, int protocol, int channels,
                    std::size_t* chunk);
};

}  // namespace ringside::plugin
