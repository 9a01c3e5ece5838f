#pragma once

#include <string>
#include <vector>

#include "workers/common/census.hpp"

namespace ringside {

/// The benchmark as far as this launch can run it. It is the same in every process.
struct Agenda {
  std::vector<Bytes> sizes;  ///< before rounding
  std::vector<Datatype> datatypes;
  std::vector<int> roots;
  std::vector<std::string> notes;  ///< on what was left out
};

/// Throws an InputError where nothing is left.
[[nodiscard]] Agenda settle_agenda(const Benchmark& benchmark, const Census& census, const Library& library);

}  // namespace ringside
