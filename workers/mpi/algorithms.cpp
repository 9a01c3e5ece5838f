#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/open_mpi.hpp"
#include "workers/mpi/backend.hpp"
#include "workers/mpi/check.hpp"

namespace ringside {
namespace {

struct MpichAlgorithm {
  Collective collective;
  const char* name;
  std::string_view algorithm;
};

constexpr auto mpich_algorithms = std::to_array<MpichAlgorithm>({
    {Collective::all_reduce, "recursive_doubling", "RecursiveDoubling"},
    {Collective::all_reduce, "reduce_scatter_allgather", "HalvingDoubling"},
    {Collective::all_gather, "recursive_doubling", "RecursiveDoubling"},
    {Collective::all_gather, "ring", "Ring"},
    {Collective::reduce_scatter, "recursive_halving", "HalvingDoubling"},
    {Collective::broadcast, "binomial", "Binomial"},
    {Collective::broadcast, "scatter_recursive_doubling_allgather", "HalvingDoubling"},
    {Collective::reduce, "binomial", "Binomial"},
    {Collective::reduce, "reduce_scatter_gather", "HalvingDoubling"},
    {Collective::alltoall, "brucks", "Bruck"},
    {Collective::alltoall, "scattered", "Direct"},
    {Collective::scatter, "binomial", "Binomial"},
    {Collective::gather, "binomial", "Binomial"},
});

void set_variable(std::string_view name, std::string_view value) {
  setenv(std::string{name}.c_str(), std::string{value}.c_str(), 1);
}

void force_open_mpi(Collective collective, std::string_view algorithm) {
  const auto* const tuned = std::ranges::find_if(tuned_algorithms, [=](const TunedAlgorithm& each) {
    return each.collective == collective && each.algorithm == algorithm;
  });
  set_variable(tuned_rules_variable, "1");
  set_variable(tuned_variable(collective), tuned->number);
  // Otherwise HAN, HCOLL or UCC may take the call.
  set_variable("OMPI_MCA_coll_tuned_priority", "100");
}

void force_mpich(Collective collective, std::string_view algorithm, const Place& place) {
  std::vector<std::string_view> known;
  for (const MpichAlgorithm& each : mpich_algorithms) {
    if (each.collective != collective) continue;
    known.push_back(each.algorithm);
    if (each.algorithm != algorithm) continue;
    std::string operation = mpi_operation(collective);
    for (char& letter : operation) letter = static_cast<char>(std::toupper(letter));
    set_variable("MPIR_CVAR_" + operation + "_INTRA_ALGORITHM", each.name);
    set_variable("MPIR_CVAR_DEVICE_COLLECTIVES", "none");
    return;
  }
  throw InputError{place, fmt::format("MPICH has no such algorithm for {}; use one of: {}",
                                      collective_names[collective], fmt::join(known, ", "))};
}

}  // namespace

void force_mpi_algorithm(const Benchmark& benchmark) {
  if (benchmark.algorithm.empty() || !benchmark.collective) return;
  const Place place{"--algorithm " + benchmark.algorithm};
  const std::string library = mpi_description();
  if (library.starts_with("Open MPI")) {
    force_open_mpi(*benchmark.collective, benchmark.algorithm);
  } else if (library.starts_with("MPICH")) {
    force_mpich(*benchmark.collective, benchmark.algorithm, place);
  } else {
    throw InputError{place,
                     "works with Open MPI and MPICH; set this library's own variable, such as I_MPI_ADJUST_ALLREDUCE"};
  }
}

}  // namespace ringside
