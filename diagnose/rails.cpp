#include "diagnose/rails.hpp"

#include <fmt/core.h>

#include "core/percent.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/runs_table.hpp"

namespace ringside {

void check_rail(const RunCurve& curve, const Cluster& cluster, const Strictness& strictness, CheckResult& result) {
  if (!cluster.network) throw InputError{{}, "the scenario has no [cluster.network] with a nic_rate; add one"};
  const Observation& run = *curve.run;
  if (run.nodes == 1) throw InputError{{}, "both of its ends are on one host, so it tests no cable"};
  const Bandwidth line_rate = cluster.network->nic_rate;
  const Bandwidth rate = peak_busbw(curve);
  const double share = rate / line_rate;
  const double failing = strictness.threshold ? std::exp(-*strictness.threshold) : failing_share_of_line_rate;
  const double passing = strictness.threshold ? failing : least_passing_share_of_line_rate;
  Finding finding{Verdict::inconclusive,
                  "bandwidth",
                  job_name(run) + (run.hosts.empty() ? "" : fmt::format(" ({})", abridged(hosts_of(run), 2))),
                  fmt::format("it reaches {:.4g} GB/s, {} of the NIC's line rate of {:.4g}",
                              in_gigabytes_per_second(rate), percent(share), in_gigabytes_per_second(line_rate)),
                  {},
                  hosts_of(run),
                  -std::log(share)};
  if (share > most_share_of_line_rate) {
    finding.kind = "impossible";
    finding.summary += ", so the scenario's nic_rate is wrong";
  } else if (share >= passing) {
    finding.verdict = Verdict::pass;
  } else if (!tests_links_at(run, curve.sizes.back())) {
    finding.kind = "sizes";
    finding.summary += ", with messages that are too small to fill it; give perftest -s 1048576";
  } else {
    finding.verdict = share < failing ? Verdict::fail : Verdict::inconclusive;
    finding.causes = rail_causes(run);
  }
  RunVerdict& verdict =
      result.of_run[&run] = {finding.verdict, finding.slowness, line_rate, line_rate * passing, finding.verdict};
  if (finding.verdict == Verdict::pass) return;
  verdict.objection = std::make_shared<const Finding>(finding);
  result.findings.push_back(std::move(finding));
}

std::vector<Cause> rail_causes(const Observation& run) {
  std::vector<Cause> causes{{"a link that came up at a lower rate or width, or that has errors", CauseEvidence::typical,
                             "a bad cable or transceiver usually halves the rate",
                             fmt::format("on both hosts, ibstat {0} and mlxlink -d {0} -c; then swap the cable",
                                         run.rail.empty() ? "NIC" : run.rail)},
                            {"a NIC whose PCIe link is slow or narrow", CauseEvidence::typical,
                             "each step down halves the rate", "lspci -vv: the NIC's LnkSta must equal its LnkCap"}};
  if (run.test_options.contains("buffers")) {
    causes.push_back({"a GPU that is far from this NIC, or ACS", CauseEvidence::typical, "the test used GPU memory",
                      "pick the GPU that nvidia-smi topo -m shows as PIX or PXB, and repeat without --use_cuda"});
  } else {
    causes.push_back({"the test's own settings", CauseEvidence::typical,
                      "one queue pair, or a CPU of the other socket, may not fill a fast NIC",
                      "repeat with -q 4, under numactl on the NIC's own socket"});
  }
  return causes;
}

}  // namespace ringside
