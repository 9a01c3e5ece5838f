#include "topology/host_graph.hpp"

#include <algorithm>
#include <array>

namespace ringside {
namespace {

// Nominal rates, in x16 links of the host's PCIe generation; a judgement, which only sets the scale of the
// fitted efficiencies.
constexpr int socket_link_width = 2;
constexpr int memory_path_width = 4;

struct CubeEdge {
  int a;
  int b;
  int links;
};

/// The hybrid cube mesh of a DGX-1 with six NVLinks a GPU, as nvidia-smi shows it.
constexpr int cube_links_per_gpu = 6;
constexpr std::array<CubeEdge, 16> hybrid_cube{{{0, 1, 1},
                                                {0, 2, 1},
                                                {0, 3, 2},
                                                {1, 2, 2},
                                                {1, 3, 1},
                                                {2, 3, 2},
                                                {4, 5, 1},
                                                {4, 6, 1},
                                                {4, 7, 2},
                                                {5, 6, 2},
                                                {5, 7, 1},
                                                {6, 7, 2},
                                                {0, 4, 2},
                                                {1, 5, 2},
                                                {2, 6, 1},
                                                {3, 7, 1}}};

/// The parent of item `index` of `count` when they are spread evenly and in order.
DeviceId spread_over(std::span<const DeviceId> parents, std::size_t index, std::size_t count) {
  return parents[index * parents.size() / count];
}

class HostAssembler {
 public:
  HostAssembler(Topology::Builder& builder, const Cluster& cluster)
      : builder_{builder},
        cluster_{cluster},
        design_{cluster.host},
        gpus_{add_all(DeviceKind::gpu, design_.gpus_per_node)},
        nics_{add_all(DeviceKind::nic, cluster.nics_per_node() + cluster.idle_nics)},
        cpus_{add_all(DeviceKind::cpu, cluster.cpus_per_node())},
        switches_{add_all(DeviceKind::pcie_switch, cluster.pcie_switches)} {}

  void join_gpus() {
    const std::optional<DeviceId> shared_switch = builder_.shared_nvswitch();
    if (design_.intra == GpuInterconnect::nvswitch) {
      const DeviceId hub = shared_switch ? *shared_switch : builder_.add(DeviceKind::nvswitch, 0);
      for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
        const int links = cluster_.gpu_bonds.empty() ? design_.links : cluster_.gpu_bonds[gpu].links;
        builder_.connect(gpus_[gpu], hub, LinkClass::nvswitch, design_.link_rate * links);
      }
    } else if (!cluster_.gpu_bonds.empty()) {
      for (const auto& [gpu, peer, links] : cluster_.gpu_bonds) {
        builder_.connect(gpus_[gpu], gpus_[peer.value_or(gpu)],
                         design_.intra == GpuInterconnect::xgmi ? LinkClass::xgmi : LinkClass::nvlink,
                         design_.link_rate * links);
      }
    } else if (design_.intra == GpuInterconnect::nvlink_mesh && gpus_.size() == 8) {
      const Bandwidth single = design_.link_rate * design_.links / cube_links_per_gpu;
      for (const auto& [a, b, links] : hybrid_cube)
        builder_.connect(gpus_[a], gpus_[b], LinkClass::nvlink, single * links);
    } else if (design_.intra != GpuInterconnect::pcie) {
      const std::size_t group = design_.intra == GpuInterconnect::nvlink_bridge ? design_.bridge_size : gpus_.size();
      for (std::size_t first = 0; first < gpus_.size(); first += group) {
        add_full_mesh(std::span{gpus_}.subspan(first, std::min(group, gpus_.size() - first)));
      }
    }
  }

  void add_cpu_links() {
    for (std::size_t cpu = 0; cpu < cpus_.size(); ++cpu) {
      const DeviceId memory = builder_.add(DeviceKind::memory, static_cast<int>(cpu));
      builder_.connect(memory, cpus_[cpu], LinkClass::memory,
                       std::max(slot_rate() * memory_path_width, design_.c2c_rate));
      for (std::size_t other = cpu + 1; other < cpus_.size(); ++other) {
        builder_.connect(cpus_[cpu], cpus_[other], LinkClass::socket, slot_rate() * socket_link_width);
      }
    }
  }

  void add_pcie_tree() {
    attach(switches_, cpus_, LinkClass::pcie_root, slot_rate());
    const bool grace = design_.c2c_rate > Bandwidth{};
    const auto& parents = switches_.empty() ? cpus_ : switches_;
    // Grace is built to feed its NICs, without the penalty of an x86 root complex.
    const LinkClass slot = switches_.empty() && !grace ? LinkClass::pcie_root : LinkClass::pcie;
    if (grace) {
      attach(gpus_, cpus_, LinkClass::c2c, design_.c2c_rate);
    } else {
      attach(gpus_, parents, slot, pcie_line_rate(design_.pcie_gen, design_.pcie_lanes));
    }
    attach(nics_, parents, slot, slot_rate());
  }

  void add_listed_pcie_tree(const PcieTree& tree) {
    const bool grace = design_.c2c_rate > Bandwidth{};
    const auto plug = [&](DeviceId device, PcieSlot slot) {
      builder_.connect(device, (slot.on_cpu ? cpus_ : switches_)[slot.parent],
                       slot.on_cpu && !grace ? LinkClass::pcie_root : LinkClass::pcie, slot.rate);
    };
    for (std::size_t index = 0; index < switches_.size(); ++index) plug(switches_[index], tree.switches[index]);
    for (std::size_t index = 0; index < gpus_.size(); ++index) {
      if (grace) {
        builder_.connect(gpus_[index], cpus_[tree.cpu_above(tree.gpus[index])], LinkClass::c2c, design_.c2c_rate);
      } else {
        plug(gpus_[index], tree.gpus[index]);
      }
    }
    // NICs that are not listed sit beside the GPUs.
    const std::vector<PcieSlot>& places = tree.nics.empty() ? tree.gpus : tree.nics;
    for (std::size_t index = 0; index < nics_.size(); ++index)
      plug(nics_[index], places[index * places.size() / nics_.size()]);
  }

  void add_cables(const Network& network) {
    for (const DeviceId nic : nics_) builder_.add_cable(nic, network.nic_rate);
  }

 private:
  std::vector<DeviceId> add_all(DeviceKind kind, int count) {
    std::vector<DeviceId> devices(count);
    for (int index = 0; index < count; ++index) devices[index] = builder_.add(kind, index);
    return devices;
  }

  void attach(std::span<const DeviceId> devices, std::span<const DeviceId> parents, LinkClass link, Bandwidth rate) {
    for (std::size_t index = 0; index < devices.size(); ++index) {
      builder_.connect(devices[index], spread_over(parents, index, devices.size()), link, rate);
    }
  }

  void add_full_mesh(std::span<const DeviceId> group) {
    // An xGMI board wires one link to each peer, however many sockets are filled.
    const bool xgmi = design_.intra == GpuInterconnect::xgmi;
    for (std::size_t a = 0; a < group.size(); ++a) {
      for (std::size_t b = a + 1; b < group.size(); ++b) {
        const int links = xgmi ? 1 : design_.links / static_cast<int>(group.size() - 1);
        builder_.connect(group[a], group[b], xgmi ? LinkClass::xgmi : LinkClass::nvlink, design_.link_rate * links);
      }
    }
  }

  [[nodiscard]] Bandwidth slot_rate() const { return pcie_line_rate(design_.pcie_gen, full_pcie_width); }

  Topology::Builder& builder_;
  const Cluster& cluster_;
  const GpuPreset& design_;
  std::vector<DeviceId> gpus_;
  std::vector<DeviceId> nics_;
  std::vector<DeviceId> cpus_;
  std::vector<DeviceId> switches_;
};

}  // namespace

void add_host(Topology::Builder& builder, const Cluster& cluster) {
  HostAssembler assembler{builder, cluster};
  assembler.join_gpus();
  if (cluster.pcie) {
    assembler.add_listed_pcie_tree(*cluster.pcie);
  } else {
    assembler.add_pcie_tree();
  }
  assembler.add_cpu_links();
  if (cluster.network) assembler.add_cables(*cluster.network);
}

}  // namespace ringside
