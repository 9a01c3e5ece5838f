#include "workers/common/world.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <numeric>

#include "workers/mpi/check.hpp"

namespace ringside::world {
namespace {

/// Distributions such as HPC-X and Intel's keep their debug builds in a folder of that name.
bool lies_in_debug_folder(const void* function) {
  Dl_info library{};
  return dladdr(function, &library) != 0 && contains(library.dli_fname, "/debug");
}

std::string with_build(const std::string& version, bool is_debug) {
  return version + (is_debug ? " (debug build)" : "");
}

std::string mpi_version() {
  const std::string description = mpi_description();
  const std::string first_line = description.substr(0, std::min(description.find('\n'), description.find(", package")));
  const bool configured_for_debugging =
      contains(description, "--enable-debug ") || contains(description, "--enable-debug\n") ||
      contains(description, "--enable-g=all") || contains(description, "--enable-g=most");
  return with_build(fmt::format("{}", fmt::join(split(first_line, " \t"), " ")),
                    configured_for_debugging || lies_in_debug_folder(dlsym(RTLD_DEFAULT, "PMPI_Init")));
}

/// Empty unless MPI has loaded UCX.
std::string ucx_version() {
  void* const library = dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return "";
  void* const function = dlsym(library, "ucp_get_version_string");
  std::string version = with_build(reinterpret_cast<const char* (*)()>(function)(), lies_in_debug_folder(function));
  dlclose(library);
  return version;
}

}  // namespace

void join() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
}

void leave() { MPI_Finalize(); }

int process() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int processes() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

void barrier() { check_mpi(MPI_Barrier(MPI_COMM_WORLD)); }

double maximum(double own) {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD));
  return own;
}

std::vector<double> gather(std::span<const double> own) {
  std::vector<double> all(process() == 0 ? own.size() * processes() : 0);
  const int count = static_cast<int>(own.size());
  check_mpi(MPI_Gather(own.data(), count, MPI_DOUBLE, all.data(), count, MPI_DOUBLE, 0, MPI_COMM_WORLD));
  return all;
}

std::vector<std::string> all_gather(const std::string& own) {
  const int length = static_cast<int>(own.size());
  std::vector<int> lengths(processes());
  check_mpi(MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD));
  std::vector<int> starts(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(starts.back() + lengths.back(), '\0');
  check_mpi(MPI_Allgatherv(own.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(), MPI_CHAR,
                           MPI_COMM_WORLD));
  std::vector<std::string> all;
  all.reserve(lengths.size());
  for (std::size_t index = 0; index < lengths.size(); ++index)
    all.push_back(joined.substr(starts[index], lengths[index]));
  return all;
}

Variables stack() { return {{"mpi", mpi_version()}, {"ucx", ucx_version()}}; }

std::string remedy_for_singletons() {
  return fmt::format("use the launcher of {}, or give srun the right --mpi", mpi_version());
}

}  // namespace ringside::world
