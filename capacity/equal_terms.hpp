#pragma once

// `--equal`: sizes each design so that all have the same GPUs, budget or power.

#include "capacity/bill.hpp"
#include "capacity/workload.hpp"

namespace ringside {

enum class Resource : std::uint8_t { gpus, budget, power };
inline constexpr Names<Resource, 3> resource_names{"term", {"gpus", "budget", "power"}};

struct EqualTerms {
  Resource resource = Resource::gpus;
  std::optional<double> amount;  ///< GPUs, money or kilowatts; empty for those of the first scenario
};

/// From "budget" or "power=1200".
[[nodiscard]] EqualTerms parse_equal_terms(std::string_view text);

/// In the unit of EqualTerms. Throws an InputError where the scenario gives no figures for it.
[[nodiscard]] double amount_of(Resource resource, const Cluster& cluster, const Prices& prices);

/// The largest such cluster within the amount: of whole racks where NVLink spans them, and of a size that the layout
/// divides unless that `is_free`. Throws Infeasible where not even the smallest is.
[[nodiscard]] SharedCluster resized(const ClusterDescription& description, EqualTerms terms, const Prices& prices,
                                    const Workload& workload, bool is_free, Warnings& warnings);

}  // namespace ringside
