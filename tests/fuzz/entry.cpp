#include "core/environment.hpp"
#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace ringside;
  static const FuzzTarget target = fuzz_target_names.parse(environment_variable("FUZZ_TARGET"), {"FUZZ_TARGET"});
  fuzz(target, {data, size});
  return 0;
}
