// world.hpp for a build without MPI: the launch is this one process.

#include "workers/common/world.hpp"

namespace ringside::world {

void join() {}
void leave() {}

int process() { return 0; }
int processes() { return 1; }

void barrier() {}
double maximum(double own) { return own; }
std::vector<double> gather(std::span<const double> own) { return {own.begin(), own.end()}; }
std::vector<std::string> all_gather(const std::string& own) { return {own}; }

Variables stack() { return {}; }

std::string remedy_for_singletons() {
  return "this build has no MPI, so run one process with -g for its GPUs, or build with -DRINGSIDE_MPI=ON";
}

}  // namespace ringside::world
