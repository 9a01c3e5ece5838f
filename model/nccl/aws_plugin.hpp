#pragma once

// What AWS's network plugin for EFA (aws-ofi-nccl) changes in NCCL: the NIC's latency, some defaults, and its tuner.

#include <optional>

#include "model/algorithms/algorithm.hpp"
#include "topology/cluster.hpp"

namespace ringside {

/// The instance families that the plugin tells apart. p5e counts as p5, and all before Hopper as p4d.
enum class AwsInstance : std::uint8_t { p4d, p5, p5en, p6_b200, p6_b300 };

/// Told by the GPU and the NICs. Requires a network.
[[nodiscard]] AwsInstance aws_instance_of(const Cluster& cluster);

/// What the plugin reports to NCCL's cost model; not a true time.
[[nodiscard]] Seconds reported_nic_latency(AwsInstance instance);

/// Empty where the tuner leaves the choice to NCCL.
[[nodiscard]] std::optional<Option> aws_tuner_choice(AwsInstance instance, Collective collective, int nodes, int ranks,
                                                     Bytes size);

}  // namespace ringside
