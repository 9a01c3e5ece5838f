#pragma once

// Maps Ringside's algorithms to those of Open MPI's `tuned` component, and to the variables that force them.

#include <array>
#include <string>
#include <string_view>

#include "core/collective.hpp"

namespace ringside {

/// A choice of Open MPI 4's tuned collectives, by its number and name there and by its name in Ringside.
struct TunedAlgorithm {
  Collective collective;
  std::string_view number;
  std::string_view name;
  std::string_view algorithm;
};

/// Of two for the same algorithm, the first is its plain form.
inline constexpr auto tuned_algorithms = std::to_array<TunedAlgorithm>({
    {Collective::all_reduce, "3", "recursive_doubling", "RecursiveDoubling"},
    {Collective::all_reduce, "4", "ring", "Ring"},
    {Collective::all_reduce, "5", "segmented_ring", "Ring"},
    {Collective::all_reduce, "6", "rabenseifner", "HalvingDoubling"},
    {Collective::all_gather, "3", "recursive_doubling", "RecursiveDoubling"},
    {Collective::all_gather, "2", "bruck", "RecursiveDoubling"},
    {Collective::all_gather, "4", "ring", "Ring"},
    {Collective::reduce_scatter, "2", "recursive_halving", "HalvingDoubling"},
    {Collective::reduce_scatter, "3", "ring", "Ring"},
    {Collective::broadcast, "3", "pipeline", "Ring"},
    {Collective::broadcast, "6", "binomial", "Binomial"},
    {Collective::broadcast, "1", "basic_linear", "Direct"},
    {Collective::broadcast, "8", "scatter_allgather", "HalvingDoubling"},
    {Collective::reduce, "1", "linear", "Direct"},
    {Collective::reduce, "7", "rabenseifner", "HalvingDoubling"},
    {Collective::reduce, "3", "pipeline", "Ring"},
    {Collective::reduce, "5", "binomial", "Binomial"},
    {Collective::alltoall, "1", "linear", "Direct"},
    {Collective::alltoall, "2", "pairwise", "Direct"},
    {Collective::alltoall, "3", "modified_bruck", "Bruck"},
    {Collective::scatter, "1", "basic_linear", "Direct"},
    {Collective::scatter, "2", "binomial", "Binomial"},
    {Collective::gather, "1", "basic_linear", "Direct"},
    {Collective::gather, "2", "binomial", "Binomial"},
});

/// Without this variable, Open MPI ignores a forced choice.
inline constexpr std::string_view tuned_rules_variable = "OMPI_MCA_coll_tuned_use_dynamic_rules";
/// Across nodes, Open MPI 5 asks `tuned` only if this is above the priority of its own `han`.
inline constexpr std::string_view tuned_priority_variable = "OMPI_MCA_coll_tuned_priority";

/// "allreduce", "bcast": the name of a collective in the settings of MPI libraries.
[[nodiscard]] inline std::string mpi_operation(Collective collective) {
  if (collective == Collective::reduce_scatter) return "reduce_scatter";
  return collective == Collective::broadcast ? "bcast" : normalized_name(collective_names[collective]);
}

[[nodiscard]] inline std::string tuned_variable(Collective collective) {
  return "OMPI_MCA_coll_tuned_" + mpi_operation(collective) + "_algorithm";
}

}  // namespace ringside
