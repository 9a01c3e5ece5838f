#include <fmt/format.h>

#include <algorithm>

#include "config/gpu_presets.hpp"
#include "config/toml.hpp"
#include "core/commonest.hpp"
#include "core/name_ranges.hpp"
#include "importers/compose.hpp"

namespace ringside {
namespace {

using Lines = std::vector<std::string>;

std::string joined_ranges(std::span<const std::string> names) {
  return toml_string(fmt::format("{}", fmt::join(as_ranges(names), ",")));
}
std::string gpu_name(int index) { return index == to_nvswitch ? "nvswitch" : fmt::format("gpu{}", index); }

class PcieLister {
 public:
  PcieLister(const NodeFacts& node, int usual_generation) : usual_generation_{usual_generation} {
    for (const auto& [kind, stem] : {std::pair{PciPart::Kind::gpu, "gpu"}, {PciPart::Kind::nic, "nic"}}) {
      int index = 0;
      for (const PciPart* part : node.parts(kind)) names_[part] = fmt::format("{}{}", stem, index++);
    }
    int index = 0;
    for (const PciPart& cpu : node.cpus) add_children(cpu, fmt::format("cpu{}", index++));
  }

  [[nodiscard]] std::string list() const { return fmt::format("[{}]", fmt::join(entries_, ",")); }

 private:
  void add_children(const PciPart& parent, const std::string& name) {
    std::map<std::string, Lines> by_link;
    for (const PciPart& child : parent.children) {
      if (child.kind == PciPart::Kind::bridge) names_[&child] = fmt::format("pcie{}", switches_++);
      std::string link;
      if (child.generation != 0 && child.generation != usual_generation_)
        link += fmt::format(", gen = {}", child.generation);
      if (child.lanes != 0 && child.lanes != full_pcie_width) link += fmt::format(", lanes = {}", child.lanes);
      by_link[link].push_back(names_.at(&child));
    }
    for (auto& [link, children] : by_link) {
      std::ranges::sort(children, naturally_less);
      entries_.push_back(fmt::format(R"({{from = {}, to = "{}"{}}})", joined_ranges(children), name, link));
    }
    for (const PciPart& child : parent.children) add_children(child, names_.at(&child));
  }

  int usual_generation_;
  int switches_ = 0;
  std::map<const PciPart*, std::string> names_;
  Lines entries_;
};

/// A matrix shows a GPU's links to a switch towards every peer, which adds up to more than it has.
GpuLinkCounts through_switch_if_so(const GpuLinkCounts& counts, const GpuPreset& host) {
  std::map<int, int> sums;
  GpuLinkCounts switched;
  for (const auto& [ends, links] : counts) {
    for (const int gpu : {ends.first, ends.second}) {
      sums[gpu] += links;
      switched[{gpu, to_nvswitch}] = std::max(links, switched[{gpu, to_nvswitch}]);
    }
  }
  const bool joins_all = 2 * counts.size() == sums.size() * (sums.size() - 1);
  const bool has_too_many = std::ranges::any_of(sums, [&](const auto& entry) { return entry.second > host.links; });
  const bool is_switched =
      host.gpus_per_node == 2 ? host.intra == GpuInterconnect::nvswitch : joins_all && has_too_many;
  return is_switched ? switched : counts;
}

std::string gpu_links_list(const GpuLinkCounts& counts) {
  std::map<std::pair<int, int>, Lines> alike;
  for (const auto& [ends, links] : counts) {
    const bool is_switched = ends.second == to_nvswitch;
    alike[{is_switched ? to_nvswitch : ends.first, links}].push_back(gpu_name(is_switched ? ends.first : ends.second));
  }
  Lines entries;
  for (const auto& [kind, others] : alike) {
    const std::string one = toml_string(gpu_name(kind.first));
    const bool is_switched = kind.first == to_nvswitch;
    entries.push_back(fmt::format("{{from = {}, to = {}, count = {}}}", is_switched ? joined_ranges(others) : one,
                                  is_switched ? one : joined_ranges(others), kind.second));
  }
  return fmt::format("[{}]", fmt::join(entries, ","));
}

void link_gpus(const NodeFacts& node, GpuLinkCounts counts, const GpuPreset& host, ScenarioComposer& composer) {
  Draft& draft = composer.draft;
  const KeyOrigin origin = from(node.links_source);
  if (!counts.empty() && (host.links == 0 || node.links_are_xgmi != (host.generation == Generation::cdna))) {
    throw InputError{
        {node.links_source},
        fmt::format("shows {} between the GPUs, which {} does not have; correct it with --set cluster.gpu=NAME",
                    node.links_are_xgmi ? "xGMI" : "NVLink", host.name)};
  }
  if (node.links_may_be_switched) counts = through_switch_if_so(counts, host);
  const auto is_to_switch = [](const auto& entry) { return entry.first.second == to_nvswitch; };
  GpuInterconnect intra =
      2 * std::ssize(counts) <= node.gpus ? GpuInterconnect::nvlink_bridge : GpuInterconnect::nvlink_mesh;
  if (node.links_are_xgmi) intra = GpuInterconnect::xgmi;
  if (std::ranges::any_of(counts, is_to_switch)) intra = GpuInterconnect::nvswitch;
  if (counts.empty()) intra = GpuInterconnect::pcie;
  draft.put("cluster.intra", std::string{intra_names[intra]}, origin);
  if (intra == GpuInterconnect::nvswitch) {
    std::erase_if(counts, [&](const auto& entry) { return !is_to_switch(entry); });
    for (int gpu = 0; gpu < node.gpus; ++gpu) {
      if (counts.try_emplace({gpu, to_nvswitch}, host.links).second)
        draft.add_fault(fmt::format("{}/gpu{}/nvlink", composer.first_host(), gpu), 0, origin);
    }
    if (std::ranges::all_of(counts, [&](const auto& entry) { return entry.second == host.links; })) return;
  }
  if (!counts.empty()) draft.put("cluster.gpu_links", gpu_links_list(counts), origin);
}

void list_pcie(const NodeFacts& node, const GpuPreset& host, Draft& draft) {
  const int generation = commonest(node.parts(PciPart::Kind::gpu), &PciPart::generation);
  if (generation > 0 && host.c2c_rate == Bandwidth{})
    draft.put("cluster.pcie_gen", std::to_string(std::max(generation, oldest_pcie_gen)), from(node.source));
  draft.put("cluster.pcie_gen", std::to_string(host.pcie_gen), assumed("usual for " + host.name));
  const bool is_given =
      std::ranges::any_of(std::array{"cluster.pcie_switches", "cluster.pcie_lanes", "cluster.gpus_per_cpu"},
                          [&](const char* key) { return draft.find(key) != nullptr; });
  if (is_given) return;
  if (node.shows_pcie) {
    const int usual = draft.find("cluster.pcie_gen")->integer(oldest_pcie_gen, newest_pcie_gen);
    draft.put("cluster.pcie_links", PcieLister{node, usual}.list(),
              from(node.source + (node.tree_is_inferred ? ", inferred from its paths" : "")));
  } else {
    const auto sockets = static_cast<int>(node.cpus.size());
    draft.put(
        "cluster.gpus_per_cpu", std::to_string((node.gpus + sockets - 1) / sockets),
        assumed(fmt::format("by the affinities in {}, where NVLink hides the PCIe switches; those are the usual ones",
                            node.source)));
  }
}

std::string gpu_wanted(const std::optional<NodeFacts>& node, const std::string& unknown) {
  if (!unknown.empty()) return fmt::format("no preset is called '{}' ('predict-cli presets' lists them)", unknown);
  return node ? node->source + " does not say which model of GPU it has"
              : "no file says which GPUs the nodes have (for none, give none)";
}

}  // namespace

void ScenarioComposer::choose_gpu() {
  const std::optional<NodeFacts>& node = evidence.node;
  const JobFacts& job = evidence.job;
  std::optional<Sourced<std::string>> named = job.gpu;
  if (node && !node->gpu.empty()) named = {node->gpu, node->gpu_source};
  GpuCatalog catalog = *read_gpus(draft.root());
  if (const Setting* given = draft.given().find("gpus")) add_presets(*given, catalog);

  const bool is_mpi = std::ranges::any_of(job.keys, [](const auto& key) { return key.first == "backend"; });
  if (named && catalog.find(named->value) != nullptr)
    draft.put("cluster.gpu", toml_string(named->value), from(named->source));
  if (!named && node && node->gpus == 0) draft.put("cluster.gpu", "none", from(node->source));
  if (!named && !node && is_mpi) draft.put("cluster.gpu", "none", assumed("an MPI benchmark names no GPU"));
  draft.require("cluster.gpu", "H100", gpu_wanted(node, named ? named->value : ""));
  const Setting* chosen = draft.find("cluster.gpu");
  if (chosen == nullptr || normalized_name(chosen->text()) == "none") return;

  GpuPreset preset = catalog.require(chosen->text_value());
  if (node && node->gpus > 0) draft.put("cluster.gpus_per_node", std::to_string(node->gpus), from(node->source));
  if (job.gpu && job.ranks && job.nodes) {
    draft.put("cluster.gpus_per_node", std::to_string((job.ranks->value + job.nodes->value - 1) / job.nodes->value),
              assumed("the job used so many, and a node may have more"));
  }
  draft.put("cluster.gpus_per_node", std::to_string(preset.gpus_per_node), assumed("usual for " + preset.name));
  preset.gpus_per_node = draft.find("cluster.gpus_per_node")->integer(1, most_gpus_per_node);
  host = std::move(preset);
}

void ScenarioComposer::wire_node() {
  if (!host) return;
  const std::optional<NodeFacts>& node = evidence.node;
  const KeyOrigin usual = assumed("usual for " + host->name);
  const bool is_described = node && node->gpus == host->gpus_per_node;
  if (node && node->gpus > 0 && !is_described)
    evidence.notes.push_back(node->source + ": its wiring is left out, since gpus_per_node is set to another number.");
  if (is_described && node->links && node->gpus > 1 && draft.find("cluster.intra") == nullptr)
    link_gpus(*node, *node->links, *host, *this);
  draft.put("cluster.intra", std::string{intra_names[host->intra]}, usual);
  host->intra = draft.find("cluster.intra")->choice(intra_names);
  if (node && node->cpu) draft.put("cluster.cpu", std::string{cpu_names[*node->cpu]}, from(node->source));
  draft.put("cluster.cpu", std::string{cpu_names[host->cpu]}, usual);
  if (host->intra == GpuInterconnect::pcie || host->intra == GpuInterconnect::nvlink_bridge)
    draft.put("cluster.p2p", host->p2p ? "true" : "false", usual);
  if (is_described) list_pcie(*node, *host, draft);
  if (draft.find("cluster.pcie_links") == nullptr) {
    draft.put("cluster.pcie_gen", std::to_string(host->pcie_gen),
              assumed(usual.text + ", as are the PCIe switches; NCCL's topology XML has the real ones"));
  }
  if (node && node->hosts_in_domain > 1)
    draft.put("cluster.nvlink_domain", std::to_string(node->hosts_in_domain * host->gpus_per_node), from(node->source));
}

}  // namespace ringside
