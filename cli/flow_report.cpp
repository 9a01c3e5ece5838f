#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/sweep.hpp"
#include "core/file.hpp"
#include "report/chrome_trace.hpp"

namespace ringside {
namespace {

Timeline::Track track_of(const Scenario& scenario, const StreamLabel& label) {
  const RankPlacement& placement = (label.call == 0 ? scenario : scenario.others[label.call - 1]).placement;
  const auto name_of = [&](Endpoint end) -> std::string {
    if (end.is_rank()) return fmt::format("rank {}", placement.rank_in_job(label.group, end.index));
    return end.kind == Endpoint::Kind::nvswitch ? "NVSwitch" : "network switch";
  };
  const int host = placement.groups[label.group].host_of((label.from.is_rank() ? label.from : label.to).index);
  const std::string owner = label.call == 0 ? "" : fmt::format(" (other_job.{})", label.call - 1);
  return {scenario.cluster.names.name(host) + owner,
          fmt::format("{} to {}, channel {}", name_of(label.from), name_of(label.to), label.stripe)};
}

}  // namespace

void write_trace(const JobModel& model, const CollectiveSweep& sweep, std::size_t point, const std::string& file) {
  const FlowResult& flow = sweep.flows[point];
  Timeline timeline{fmt::format("Ringside simulation (not a measurement): {} of {}", collective_names[sweep.collective],
                                format_size(sweep.sizes[point]))};
  for (const auto& [stream, start, end, size] : flow.trace) {
    if (!timeline.tracks.contains(stream)) timeline.tracks[stream] = track_of(model.scenario(), flow.labels[stream]);
    timeline.spans.push_back({stream, start, end, size});
  }
  replace_file(file, render_chrome_trace(timeline), {"--trace"});
}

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
