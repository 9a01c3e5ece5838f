// NCCL's and RCCL's topology files: dumps, and the skeletons of cloud vendors.

#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>
#include <set>

#include "importers/node_facts.hpp"
#include "topology/gpu_catalog.hpp"

namespace ringside {
namespace {

using enum PciPart::Kind;
using Element = pugi::xml_node;

/// A PCIe tree has at most a handful of levels.

std::string_view text_of(Element element, const char* attribute) { return element.attribute(attribute).value(); }

std::optional<CpuVendor> vendor_of(Element cpu_element) {
  if (text_of(cpu_element, "arch") == "arm64") return CpuVendor::arm;
  if (text_of(cpu_element, "vendor") == "AuthenticAMD") return CpuVendor::amd;
  return text_of(cpu_element, "vendor") == "GenuineIntel" ? std::optional{CpuVendor::intel} : std::nullopt;
}

/// By the number that NCCL gave it, or else by its address, as the driver does.
std::string order_of(Element pci, Element device) {
  const auto number = device.attribute("dev");
  return number.empty() ? "bus " + lower_case(text_of(pci, "busid")) : fmt::format("{:010}", number.as_uint());
}

class XmlReader {
 public:
  explicit XmlReader(const SourceText& source) : source_{source}, start_{source.text.find("<system")} {}

  [[nodiscard]] NodeFacts read(ImportNotes& notes) && {
    const std::string_view rest = std::string_view{source_.text}.substr(start_);
    constexpr std::string_view closing = "</system>";
    const std::size_t length = contains(rest, closing) ? rest.find(closing) + closing.size() : rest.size();
    if (const auto parsed = document_.load_buffer(rest.data(), length); !parsed) {
      throw InputError{
          place_at(parsed.offset),
          fmt::format("is not well-formed XML ({}); it may be cut short, so copy it again", parsed.description())};
    }
    read_cpus();
    node_.settle(notes);
    if (node_.gpus == 0) {
      throw InputError{
          {source_.name},
          "describes no GPU: none of its <pci> entries has a <gpu> or a class of 0x03..., so it only hints at "
          "where addresses belong. Give a dump from NCCL_TOPO_DUMP_FILE=dump.xml, or the output of 'nvidia-smi topo "
          "-m'"};
    }
    if (node_.gpus > most_gpus_per_node) {
      throw InputError{{source_.name},
                       fmt::format("has over {} GPUs on one host; give the file of one node", most_gpus_per_node)};
    }
    read_gpu_links(notes);
    if (virtual_ports_ > 0) {
      notes.push_back(fmt::format("{}: {} on no PCIe device, and so no NICs.", source_.name,
                                  counted(virtual_ports_, "interface") + (virtual_ports_ == 1 ? " is" : " are")));
    }
    if (fuses_ports_) {
      notes.push_back(source_.name +
                      ": the ports of one card count as one NIC of their total rate, as NCCL fuses them.");
    }
    node_.lacks_gdr = !gdr_.empty() && !gdr_.contains("1");
    return std::move(node_);
  }

 private:
  [[nodiscard]] Place place_at(std::ptrdiff_t offset) const {
    const std::string_view before = std::string_view{source_.text}.substr(0, start_ + offset);
    return {source_.name, static_cast<int>(std::ranges::count(before, '\n')) + 1};
  }

  /// A dump of an NVLink domain has several hosts.
  void read_cpus() {
    const Element system = document_.child("system");
    std::set<std::string_view> hosts;
    for (const Element element : system.children("cpu")) {
      hosts.insert(text_of(element, "host_hash"));
      if (text_of(element, "host_hash") != text_of(system.child("cpu"), "host_hash")) continue;
      node_.cpu = vendor_of(element);
      node_.cpus.push_back({.kind = cpu, .children = read_children(element, 0)});
      for (const Element card : element.children("nic"))
        virtual_ports_ += std::ranges::distance(card.children("net").begin(), card.children("net").end());
    }
    node_.hosts_in_domain = std::max(1, static_cast<int>(hosts.size()));
  }

  [[nodiscard]] std::vector<PciPart> read_children(Element parent, int depth) {
    if (depth > deepest_nesting) {
      throw InputError{place_at(parent.offset_debug()),
                       fmt::format("nests over {} deep, which no PCIe tree does", deepest_nesting)};
    }
    std::vector<PciPart> parts;
    for (const Element pci : parent.children("pci")) {
      PciPart& part =
          parts.emplace_back(PciPart{.kind = kind_of_class(text_of(pci, "class")),
                                     .generation = pcie_generation_of(text_of(pci, "link_speed")),
                                     .lanes = std::clamp(pci.attribute("link_width").as_int(), 0, 2 * full_pcie_width),
                                     .model = pci_model(text_of(pci, "vendor"), text_of(pci, "device"))});
      if (part.kind == gpu || !pci.child("gpu").empty()) {
        part.kind = gpu;
        part.order = order_of(pci, pci.child("gpu"));
        gpus_.emplace_back(part.order, pci);
      } else if (part.kind == nic || !pci.child("nic").empty()) {
        read_nic(pci, part);
      } else {
        part.children = read_children(pci, depth + 1);
      }
    }
    return parts;
  }

  void read_nic(Element pci, PciPart& part) {
    const Element card = pci.child("nic");
    part.kind = nic;
    part.order = order_of(pci, card.child("net"));
    part.name = text_of(card.child("net"), "name");
    part.network = network_of(text_of(pci, "class"), part);
    for (const Element port : card.children("net")) {
      fuses_ports_ = fuses_ports_ || port != card.child("net");
      part.rate += gigabytes_per_second(std::max(0, port.attribute("speed").as_int()) / 8e3);
      if (part.network != NetworkKind::tcp && !text_of(port, "gdr").empty()) gdr_.insert(text_of(port, "gdr"));
    }
  }

  /// The GPU's number, or `to_nvswitch`; nothing for a GPU that the file lacks.
  [[nodiscard]] std::optional<int> target_of(Element link) const {
    const std::string address = lower_case(text_of(link, "target"));
    const auto peer =
        std::ranges::find(gpus_, address, [](const auto& each) { return lower_case(text_of(each.second, "busid")); });
    if (peer != gpus_.end()) return static_cast<int>(peer - gpus_.begin());
    const bool is_switch = text_of(link, "tclass").starts_with("0x068000") || address.starts_with("fffffff");
    return is_switch ? std::optional{to_nvswitch} : std::nullopt;
  }

  void read_gpu_links(ImportNotes& notes) {
    std::ranges::stable_sort(gpus_, {}, [](const auto& each) { return each.first; });
    if (std::ranges::any_of(gpus_, [](const auto& each) { return each.second.child("gpu").empty(); })) return;
    GpuLinkCounts counts;
    bool leads_outside = false;
    for (int own = 0; own < std::ssize(gpus_); ++own) {
      for (const Element link : gpus_[own].second.child("gpu").children()) {
        const std::string_view tag = link.name();
        if (tag != "nvlink" && tag != "xgmi") continue;
        node_.links_are_xgmi = tag == "xgmi";
        const auto peer = target_of(link);
        const int count = std::clamp(link.attribute("count").as_int(), 0, most_links_in_bond);
        leads_outside = leads_outside || !peer;
        if (!peer || *peer == own || count == 0) continue;
        // A link between two GPUs is listed at both ends.
        int& known = *peer == to_nvswitch ? counts[{own, to_nvswitch}] : counts[std::minmax(own, *peer)];
        known = *peer == to_nvswitch ? known + count : count;
      }
    }
    if (leads_outside) {
      notes.push_back(source_.name +
                      ": some links lead to GPUs that the dump lacks; a job on all GPUs would dump the whole node.");
    }
    node_.links = std::move(counts);
    node_.links_source = source_.name;
  }

  const SourceText& source_;
  std::size_t start_;
  pugi::xml_document document_;
  NodeFacts node_{source_.name};
  std::vector<std::pair<std::string, Element>> gpus_;  ///< their <pci>, with their order
  std::set<std::string_view> gdr_;
  std::ptrdiff_t virtual_ports_ = 0;
  bool fuses_ports_ = false;
};

}  // namespace

std::optional<NodeFacts> read_nccl_xml(const SourceText& source, ImportNotes& notes) {
  if (!contains(source.text, "<system ") && !contains(source.text, "<system>")) return std::nullopt;
  return XmlReader{source}.read(notes);
}

}  // namespace ringside
