#include "diagnose/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/bands.hpp"
#include "core/name_ranges.hpp"

namespace ringside {
namespace {

std::set<std::string> hosts_in(const RunCurves& curves) {
  std::set<std::string> hosts;
  for (const RunCurve* curve : curves) hosts.insert(curve->run->hosts.begin(), curve->run->hosts.end());
  return hosts;
}

std::string sizes_beyond(const RunCurves& curves) {
  const auto largest = [](const RunCurve* curve) { return curve->sizes.back(); };
  const auto [shortest, longest] = std::ranges::minmax(curves, {}, largest);
  return fmt::format("sizes above {}{}", format_size(largest(longest)),
                     largest(shortest) < largest(longest) / 2
                         ? fmt::format(", and in some runs above {}", format_size(largest(shortest)))
                         : "");
}

int widest_job(const RunCurves& curves) {
  int nodes = 1;
  for (const RunCurve* curve : curves)
    nodes = std::max({nodes, curve->run->nodes.value_or(1), static_cast<int>(curve->run->hosts.size())});
  return nodes;
}

void add_host_gaps(const RunCurves& curves, const Cluster& cluster, std::vector<std::string>& gaps) {
  const std::set<std::string> named = hosts_in(curves);
  std::vector<bool> is_tested(cluster.nodes);
  int known = 0;
  for (const std::string& name : named) {
    const int host = cluster.names.given() > 0 ? cluster.names.find(name).value_or(cluster.nodes) : cluster.nodes;
    if (host < cluster.nodes) is_tested[host] = true;
    known += host < cluster.nodes ? 1 : 0;
  }
  const int tested = known > 0 ? known : std::max(static_cast<int>(named.size()), widest_job(curves));
  if (tested >= cluster.nodes) return;
  std::vector<std::string> others;
  for (int host = 0; host < cluster.nodes && known > 0; ++host) {
    if (!is_tested[host]) others.push_back(cluster.names.name(host));
  }
  gaps.push_back(named.empty()
                     ? fmt::format("up to {} of the {} hosts, since the runs name none and the largest has {}",
                                   cluster.nodes - tested, cluster.nodes, tested)
                     : fmt::format("{} of the {} hosts{}", cluster.nodes - tested, cluster.nodes,
                                   others.empty() ? "" : ", " + brief_ranges(others)));
}

void add_link_gaps(const CheckResult& checked, const RunCurves& curves, const Cluster& cluster,
                   std::vector<std::string>& gaps) {
  int most_per_node = 0;
  for (const RunCurve* curve : curves) {
    const Observation& run = *curve->run;
    const int nodes = run.groups > 1 ? std::max(1, static_cast<int>(run.hosts.size())) : run.nodes.value_or(1);
    most_per_node =
        std::max(most_per_node, run.backend == Backend::nccl ? run.ranks.value_or(1) * run.groups / nodes : most_ranks);
  }
  if (const int gpus = cluster.host.gpus_per_node; most_per_node < gpus)
    gaps.push_back(fmt::format("{} of each host's {} GPUs, with their links", gpus - most_per_node, gpus));
  if (cluster.nodes <= cluster.hosts_per_domain()) return;
  if (std::ranges::count(checked.jobs, Reach::network, &CheckedJob::reach) == 0) {
    gaps.emplace_back("the NICs and the network");
  } else if (const int nodes = widest_job(curves); nodes < cluster.nodes) {
    gaps.push_back(fmt::format("the fabric under a job of more than {} of its {} hosts", nodes, cluster.nodes));
  }
}

}  // namespace

std::vector<std::string> gaps_around(const RunCurves& curves) {
  if (curves.empty()) return {};
  const std::size_t hosts = hosts_in(curves).size();
  return {
      sizes_beyond(curves),
      hosts == 0 ? "hosts that were not in these runs" : fmt::format("hosts other than the {} in these runs", hosts),
      fmt::format("the fabric under a job of more than {}", counted(widest_job(curves), "host"))};
}

Coverage coverage_of(const CheckResult& checked, const Scenario& scenario) {
  Coverage coverage;
  RunCurves curves;
  std::optional<Bytes> largest_not_judged;
  for (const CheckedJob& job : checked.jobs) {
    std::ranges::copy(pointers_to(job.curves), std::back_inserter(curves));
    const CheckedBand& plateau = job.bands.back();
    if (plateau.tolerance.failure && measures_bandwidth(plateau.expected)) {
      coverage.noticed_loss = std::max(coverage.noticed_loss.value_or(0), loss_of(plateau.tolerance.doubt));
      coverage.failing_loss = std::max(coverage.failing_loss.value_or(0), loss_of(*plateau.tolerance.failure));
    }
    for (const CheckedBand& band : job.bands) {
      if (!band.is_judged()) largest_not_judged = std::max(largest_not_judged.value_or(Bytes{}), band.last);
    }
  }
  if (curves.empty() && !checked.of_run.empty())
    coverage.gaps.emplace_back("any collective, since perftest tests only single NICs");
  if (curves.empty()) return coverage;
  add_host_gaps(curves, scenario.cluster(), coverage.gaps);
  add_link_gaps(checked, curves, scenario.cluster(), coverage.gaps);
  coverage.gaps.push_back(sizes_beyond(curves));
  if (largest_not_judged) {
    coverage.gaps.push_back(fmt::format("the sizes marked 'not judged', up to {}, which need a calibration of that job",
                                        format_size(*largest_not_judged)));
  }
  std::vector<std::string> faults;
  for (const LinkFault& fault : scenario.faults()) faults.push_back(fault.text());
  if (!faults.empty())
    coverage.gaps.push_back("what the scenario lists as faults, and so excuses: " + abridged(faults));
  return coverage;
}

Coverage coverage_of(const Comparison& comparison) {
  Coverage coverage;
  RunCurves curves;
  for (const ComparedJob& job : comparison.jobs) {
    std::ranges::copy(pointers_to(job.after), std::back_inserter(curves));
    if (job.effects.empty() || job.effects.back().last < least_size_for_links) continue;
    coverage.failing_loss = std::max(coverage.failing_loss.value_or(0), loss_of(job.effects.back().smallest_failing()));
  }
  coverage.noticed_loss = coverage.failing_loss;
  coverage.gaps = gaps_around(curves);
  if (!curves.empty()) coverage.gaps.emplace_back("a fault that was already there before");
  return coverage;
}

}  // namespace ringside
