#include "model/idle_settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/nccl/channels.hpp"

namespace ringside {
namespace {

class SettingsChecker {
 public:
  SettingsChecker(const Scenario& scenario, Warnings& warnings)
      : scenario_{scenario}, job_{scenario.asked.job}, warnings_{warnings} {}

  void inspect_choices() const {
    for (const Origin* given : {key(job_.mpi), key(job_.buffers)})
      warn_if(true, given, "has no effect, because the backend is NCCL");
    const AlgorithmSelection& selection = scenario_.selection;
    const bool only_sends = std::ranges::all_of(scenario_.job.collectives, is_point_to_point);
    const bool named_sends = !selection.named.empty() && !has_nccl_kernel(selection.named.front());
    for (const Origin* given : {variable("NCCL_ALGO"), variable("NCCL_PROTO"), key(job_.protocol)}) {
      warn_if(only_sends || named_sends, given,
              "has no effect on sends and receives, which are all that this job runs");
    }
    if (only_sends || named_sends) return;
    warn_if(selection.mode != AlgorithmSelection::Mode::nccl, variable("NCCL_ALGO"),
            "has no effect, because job.algorithm takes the choice from NCCL");
    warn_if(selection.protocol.has_value(), variable("NCCL_PROTO"),
            "has no effect, because job.protocol takes the choice from NCCL");
  }

  void inspect_host() const {
    const GpuPreset& host = scenario_.cluster().host;
    if (const auto& place = scenario_.asked.cluster->description().bridge_size;
        place && host.intra != GpuInterconnect::nvlink_bridge)
      warnings_.add(*place, "bridge_size has no effect unless intra is \"nvlink-bridge\"");
    const bool multicasts = host.intra == GpuInterconnect::nvswitch && has_multicast(host.generation);
    warn_if(is_one("NCCL_NVLS_ENABLE") && !multicasts, variable("NCCL_NVLS_ENABLE"),
            "has no effect without Hopper or Blackwell GPUs on an NVSwitch");
    const int most = most_channels(scenario_.nccl.version);
    for (const Origin* given :
         {variable("NCCL_MIN_NCHANNELS"), variable("NCCL_MIN_CTAS"), variable("NCCL_MIN_NRINGS")}) {
      warn_if(scenario_.nccl.channel_limits.least > most, given,
              fmt::format("is cut to the {} channels that this release has", most));
    }
  }

  void inspect_network() const {
    if (!scenario_.cluster().network) return;
    const NetworkKind kind = scenario_.cluster().network->kind;
    const bool verbs = uses_verbs(scenario_.nccl.network);
    const std::string in_use =
        fmt::format("has no effect, because the traffic goes over {}", network_names[scenario_.nccl.network]);
    warn_if(!verbs, variable("NCCL_IB_HCA"), in_use);
    warn_if(is_one("NCCL_IB_DISABLE") && !uses_verbs(kind) && kind != NetworkKind::tcp, variable("NCCL_IB_DISABLE"),
            in_use);
    warn_if(is_one("NCCL_COLLNET_ENABLE") && !scenario_.nccl.collnet, variable("NCCL_COLLNET_ENABLE"),
            "has no effect without switches that reduce (cluster.network.sharp)");
    if (const EnvVariable* plugin = job_.env.find("NCCL_NET")) {
      const std::string name = normalized_name(plugin->value);
      warn_if(name != "socket" && (name != "ib" || !verbs), variable("NCCL_NET"),
              fmt::format("is modelled only as Socket; the traffic is taken to go over {}",
                          network_names[scenario_.nccl.network]));
    }
  }

  void inspect_mpi_job() const {
    constexpr std::string_view reason = "has no effect, because the backend is MPI";
    for (const Origin* given : {key(job_.nccl), key(job_.protocol), key(job_.gpus_per_thread)})
      warn_if(true, given, reason);
    for (const EnvVariable& each : job_.env.variables) warn_if(each.name.starts_with("NCCL_"), &each.origin, reason);
  }

  void inspect_faults() const {
    const Topology& topology = scenario_.topology();
    std::vector<bool> in_use(scenario_.cluster().nodes);
    for (const int host : scenario_.placement.hosts) in_use[host] = true;
    for (const Scenario& other : scenario_.others) {
      for (const int host : other.placement.hosts) in_use[host] = true;
    }
    const auto matters = [&](const LinkDamage& damage) {
      return damage.link >= topology.first_fabric_link() || in_use[damage.link / topology.links_per_host()];
    };
    for (const LinkFault& fault : scenario_.faults()) {
      if (std::ranges::any_of(fault.damages, matters)) continue;
      warnings_.add(fault.place, fmt::format("the fault on {} has no effect, because the job takes only {}", fault.name,
                                             scenario_.cluster().names.ranges(scenario_.placement.hosts)));
    }
  }

 private:
  /// These two are null for what was not given.
  [[nodiscard]] const Origin* variable(std::string_view name) const {
    const EnvVariable* given = job_.env.find(name);
    return given != nullptr ? &given->origin : nullptr;
  }
  template <class Value>
  [[nodiscard]] static const Origin* key(const Stated<Value>& given) {
    return given ? &given->origin : nullptr;
  }

  [[nodiscard]] bool is_one(std::string_view name) const {
    const EnvVariable* given = job_.env.find(name);
    return given != nullptr && given->value == "1";
  }

  void warn_if(bool idle, const Origin* given, std::string_view reason) const {
    if (idle && given != nullptr)
      warnings_.add(given->place, fmt::format("{} {}", given->name.substr(given->name.rfind('.') + 1), reason));
  }

  const Scenario& scenario_;
  const JobDescription& job_;
  Warnings& warnings_;
};

}  // namespace

void warn_about_idle_settings(const Scenario& scenario, Warnings& warnings) {
  const SettingsChecker inspector{scenario, warnings};
  if (scenario.job.backend == Backend::mpi) {
    inspector.inspect_mpi_job();
  } else {
    inspector.inspect_choices();
    inspector.inspect_host();
    inspector.inspect_network();
  }
  inspector.inspect_faults();
}

}  // namespace ringside
