#include <fmt/format.h>

#include <ranges>

#include "core/name_ranges.hpp"
#include "report/topology/views.hpp"

namespace ringside {
namespace {

using Lines = std::vector<std::string>;

/// Beyond so many below one switch, or at the top, the rest are counted.
constexpr std::size_t most_branches = 8;
constexpr std::size_t most_fabric_lines = 120;

void add_branch(const Cluster& cluster, const Topology& topology, DeviceId parent, const std::string& indent,
                Lines& lines) {
  for (const LinkId id : topology.links_from(parent)) {
    const Link& link = topology.link(id);
    // A link's second direction leads down.
    if (id % 2 == 0 || link.link_class < LinkClass::c2c || link.link_class > LinkClass::pcie_root) continue;
    const Device& child = topology.device(link.to);
    std::string line = fmt::format("{}{}: {} over {}", indent, child.short_name(), in_bytes(link.line_rate),
                                   link.link_class == LinkClass::c2c ? "C2C" : "PCIe");
    if (child.kind == DeviceKind::nic && cluster.network) {
      const std::vector<std::string>& names = cluster.network->nic_names;
      line += fmt::format("; {}{}", names.empty() ? "" : names[child.index] + ", ", in_bits(cluster.network->nic_rate));
    }
    lines.push_back(std::move(line));
    add_branch(cluster, topology, link.to, indent + "  ", lines);
  }
}

void add_gpu_links(const Topology& topology, Lines& lines) {
  std::vector<std::pair<std::string, Lines>> alike;
  for (const DeviceId gpu : topology.first_host_devices(DeviceKind::gpu)) {
    std::map<Bandwidth, Lines, std::greater<>> peers;
    for (const LinkId id : topology.links_from(gpu)) {
      const Link& link = topology.link(id);
      if (joins_gpus(link.link_class)) peers[link.line_rate].push_back(topology.device(link.to).short_name());
    }
    Lines parts;
    for (const auto& [rate, names] : peers)
      parts.push_back(fmt::format("{} to {}", in_bytes(rate), brief_ranges(names)));
    if (parts.empty()) continue;
    const std::string text = fmt::format("{}", fmt::join(parts, "; "));
    if (alike.empty() || alike.back().first != text) alike.emplace_back(text, Lines{});
    alike.back().second.push_back(topology.device(gpu).short_name());
  }
  if (!alike.empty()) lines.emplace_back("  GPU links");
  for (const auto& [text, gpus] : alike) lines.push_back(fmt::format("    {}: {}", brief_ranges(gpus), text));
}

class FabricOutline {
 public:
  explicit FabricOutline(const FoldedFabric& fabric)
      : folds_{fabric.folds}, below_(folds_.size()), has_parent_(folds_.size()), shown_(folds_.size()) {
    for (const FoldedCables& cables : fabric.cables) {
      if (folds_[cables.lower].tier == folds_[cables.upper].tier) continue;
      below_[cables.upper][cables.lower].push_back(cables_text(cables));
      has_parent_[cables.lower] = true;
    }
  }

  [[nodiscard]] Lines write() && {
    Branches tops;
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      if (!has_parent_[fold]) tops[fold];
    }
    add(tops, "  ");
    return std::move(lines_);
  }

 private:
  using Branches = std::map<std::size_t, Lines>;  ///< folds, with the cables that lead to each

  void add(const Branches& branches, const std::string& indent) {
    std::size_t written = 0;
    std::size_t repeated = 0;
    for (const auto& [index, cables] : branches) {
      const Fold& fold = folds_[index];
      repeated += shown_[index] ? 1 : 0;
      if (shown_[index] || written == most_branches || lines_.size() > most_fabric_lines) continue;
      shown_[index] = fold.tier > 0;
      ++written;
      const std::string count =
          fold.tier == 0 ? counted(std::ssize(fold.members), "node") : fmt::format("{} switches", fold.members.size());
      lines_.push_back(fmt::format("{}{}{}{}{}", indent, fold.name,
                                   fold.tier == 0 || fold.members.size() > 1 ? " (" + count + ")" : "",
                                   cables.empty() ? "" : ": ", fmt::join(cables, ", ")));
      add(below_[index], indent + "  ");
    }
    if (repeated > 0) lines_.push_back(fmt::format("{}and {} shown above", indent, repeated));
    if (written + repeated < branches.size())
      lines_.push_back(fmt::format("{}and {} more", indent, branches.size() - written - repeated));
  }

  const std::vector<Fold>& folds_;
  std::vector<Branches> below_;
  std::vector<bool> has_parent_;
  std::vector<bool> shown_;
  Lines lines_;
};

}  // namespace

Lines host_outline(const Cluster& cluster, const Topology& topology) {
  Lines lines;
  for (const DeviceId cpu : topology.first_host_devices(DeviceKind::cpu)) {
    lines.push_back("  " + topology.device(cpu).short_name());
    add_branch(cluster, topology, cpu, "    ", lines);
  }
  add_gpu_links(topology, lines);
  return lines;
}

Lines fabric_outline(const FoldedFabric& fabric) { return FabricOutline{fabric}.write(); }

}  // namespace ringside
