#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/prediction_table.hpp"

namespace ringside {

std::vector<Table> busiest_link_tables(const Topology& topology, const CollectiveSweep& sweep) {
  const std::string collective{collective_names[sweep.collective]};
  const Bytes largest = std::ranges::max(sweep.sizes);
  Table all{.key = "busiest_links",
            .title = fmt::format("{} of {}: the busiest links", collective, format_size(largest)),
            .columns = {{"collective"},
                        {"size_bytes"},
                        {"link", "link"},
                        {"from", "from"},
                        {"to", "to"},
                        {"carried_bytes", "carried", "B"},
                        {"usable_GBps", "usable", "GB/s"},
                        {"busy_percent", "busy", "%", 1}}};
  Table shown = all;
  for (std::size_t point = 0; point < sweep.flows.size(); ++point) {
    if (sweep.sizes[point] == largest) shown.rows.clear();
    for (const auto& [use, busy] : sweep.flows[point].links) {
      const Link& link = topology.link(use.link);
      // A trunk's ends are those of its first cable.
      const auto [near, far] =
          use.link < reversed(use.link) ? std::pair{"below", "above"} : std::pair{"above", "below"};
      all.rows.push_back(
          {collective, whole_bytes(sweep.sizes[point]), topology.link_name(use.link),
           link.is_trunk ? near : topology.device_name(link.from), link.is_trunk ? far : topology.device_name(link.to),
           std::int64_t{std::llround(use.carried.value())}, in_gigabytes_per_second(use.usable), 100 * busy});
      if (sweep.sizes[point] == largest) shown.rows.push_back(all.rows.back());
    }
  }
  all.in_text = shown.in_json = false;
  shown.in_text = !shown.rows.empty();
  return {std::move(shown), std::move(all)};
}

}  // namespace ringside
