#pragma once

// The programs that `measure` can drive: Ringside's workers, or the site's own nccl-tests, rccl-tests, OSU or IMB.

#include <span>
#include <string>
#include <vector>

#include "measure/benchmark.hpp"

namespace ringside {

enum class Tool : std::uint8_t { worker, nccl_tests, rccl_tests, osu, imb };
inline constexpr Names<Tool, 5> tool_names{"tool", {"ringside", "nccl-tests", "rccl-tests", "osu", "imb"}};

/// A tool, and where its programs are.
struct Toolbox {
  Tool tool = Tool::worker;
  std::string folder;    ///< empty for PATH
  std::string suffix;    ///< "_mpi", where nccl-tests was built with that
  bool is_here = false;  ///< on this host, and not only on the others or in a container
  std::string worker;    ///< Ringside's, which alone measures the overheads; empty if it is not to be used

  /// Whether it has a test of this collective, or of "overhead".
  [[nodiscard]] bool has(std::string_view test) const;
  /// Throws an InputError where it has none.
  [[nodiscard]] std::string program_for(std::string_view test) const;
  /// nccl-tests can be built without MPI, and each process then runs alone.
  [[nodiscard]] bool lacks_mpi() const;
};

/// From the value of --tool: a tool's name, its folder, or one of its programs. None of them has to exist here, and
/// unless `may_be_here`, none is looked for.
[[nodiscard]] Toolbox toolbox_of(const std::string& given, Backend backend, bool may_be_here);

/// A site's tool's arguments for a launch of so many processes. `arguments` are the worker's, from which `benchmark`
/// was parsed, and `users` those of them that the user gave. Throws an InputError for what the tool cannot do.
[[nodiscard]] std::vector<std::string> arguments_for(Tool tool, const Benchmark& benchmark, int processes,
                                                     std::span<const std::string> arguments,
                                                     std::span<const std::string> users);

}  // namespace ringside
