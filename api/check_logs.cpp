// `check` without a scenario: it describes the cluster from the logs, and tries the usual networks where they are
// silent.

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "api/commands.hpp"
#include "config/gpu_presets.hpp"
#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "core/interruption.hpp"
#include "diagnose/audit.hpp"
#include "diagnose/damage.hpp"
#include "measure/logs/debug_lines.hpp"

namespace ringside {
namespace {

/// The rates in which NICs are sold, in Gb/s.
constexpr auto nic_gigabits = std::to_array({800, 400, 200, 100, 50, 25, 10});
/// The NICs of the makers' own servers, from the DGX-1 on, in Gb/s.
constexpr EnumArray<Generation, int, 5> usual_nic_gigabits{{100, 200, 400, 400, 400}};

constexpr const char* nic_rate_key = "cluster.network.nic_rate";
constexpr const char* nic_count_key = "cluster.network.nics_per_node";

bool is_scenario(const std::filesystem::path& file, bool has_data) {
  std::error_code absent;
  if (lower_case(file.extension().string()) == ".toml") return true;
  if (!has_data || file == "-" || std::filesystem::is_directory(file, absent)) return false;
  // A pipe can be read only once.
  if (!std::filesystem::is_regular_file(file, absent)) return true;
  std::string head(whole_bytes(kibibytes(64)), ' ');
  std::ifstream{file}.read(head.data(), std::ssize(head));
  return std::ranges::any_of(split(head, "\r\n"), [](std::string_view line) {
    return contains(line, "[cluster") || line.starts_with("cluster.") || line.starts_with("cluster =") ||
           line.starts_with("cluster=");
  });
}

/// The GPU of the first run that names one, the most nodes, and the most ranks on a node.
ClusterEvidence evidence_in(std::span<const Observation> runs) {
  const auto per_node = [](const Observation* run) {
    return run->nodes ? run->ranks.value_or(1) * run->groups /
                            std::max(*run->nodes, run->groups > 1 ? static_cast<int>(run->hosts.size()) : 1)
                      : 0;
  };
  Runs largest_first = runs_of(runs);
  std::ranges::stable_sort(largest_first, std::greater{},
                           [](const Observation* run) { return std::pair{run->nodes, run->ranks}; });
  ClusterEvidence evidence{.sources = {"the logs"}};
  for (const Observation* run : largest_first) read_hardware(*run, "the log", evidence.job);
  const int most = per_node(std::ranges::max(largest_first, {}, per_node));
  if (evidence.job.nodes && most > 0) evidence.job.ranks = {evidence.job.nodes->value * most, "the log"};
  return evidence;
}

struct NetworkGuess {
  int gigabits = 0;  ///< 0 where the user gave the rate
  int nics = 0;      ///< 0 for the count that is given, logged or usual
};

class LogChecker {
 public:
  LogChecker(const api::CheckRequest& request, const Strictness& strictness, Context& context, CheckOutcome& outcome)
      : request_{request},
        strictness_{strictness},
        context_{context},
        outcome_{outcome},
        evidence_{evidence_in(outcome.data.runs)},
        given_{load_settings(request)} {}

  void check() {
    const bool knows_rate = given_.find_path(nic_rate_key) != nullptr;
    NetworkGuess usual{knows_rate ? 0 : usual_gigabits()};
    Trial first = attempt(usual, context_.warnings);
    if (std::ranges::count(first.checked.jobs, Reach::network, &CheckedJob::reach) == 0) {
      const Cluster& cluster = first.expectations->scenario().cluster();
      if (cluster.nodes <= cluster.hosts_per_domain()) first = attempt({}, context_.warnings);
      std::erase_if(first.assumed, [](const std::string& text) { return text.starts_with("cluster.network"); });
    } else {
      const bool knows_nics = given_.find_path(nic_count_key) != nullptr || evidence_.job.nics;
      if (verdict_of(first.checked.findings) != Verdict::pass && !(knows_rate && knows_nics))
        try_other_networks(first, knows_rate, knows_nics);
      if (!knows_rate) {
        first.assumed.insert(
            first.assumed.begin(),
            fmt::format("{}: {} Gb/s, as {}", nic_rate_key, first.guess.gigabits,
                        first.guess.gigabits == usual.gigabits ? "is usual for this GPU" : "the runs need it"));
      }
    }
    outcome_.expectations = std::move(first.expectations);
    outcome_.checked = std::move(first.checked);
    outcome_.assumed = std::move(first.assumed);
  }

 private:
  struct Trial {
    NetworkGuess guess;
    std::unique_ptr<Expectations> expectations;
    CheckResult checked;
    std::vector<std::string> assumed;

    [[nodiscard]] bool has(std::string_view kind) const {
      return std::ranges::count(checked.findings, kind, &Finding::kind) > 0;
    }
    [[nodiscard]] Bandwidth rate_of_node() const {
      const Cluster& cluster = expectations->scenario().cluster();
      return cluster.network ? cluster.network->nic_rate * cluster.nics_per_node() : Bandwidth{};
    }
  };

  /// Whether another network could change the finding.
  static bool is_about_speed(const Finding& finding) {
    return finding.verdict != Verdict::pass &&
           (finding.kind == "bandwidth" || finding.kind == "impossible" || finding.kind == "latency" ||
            finding.kind == "notch" || finding.kind == "spike" || finding.kind == "settings" ||
            finding.kind == "transport");
  }

  [[nodiscard]] int usual_gigabits() const {
    const Setting* named = given_.find_path("cluster.gpu");
    const std::optional<Sourced<std::string>>& logged = evidence_.job.gpu;
    const auto catalog = read_gpus(given_);
    const std::string name = named != nullptr ? named->text() : logged.value_or(Sourced<std::string>{}).value;
    const GpuPreset* preset = name.empty() ? nullptr : catalog->find(name);
    return usual_nic_gigabits[preset != nullptr ? preset->generation : Generation::ampere];
  }

  [[nodiscard]] Trial attempt(NetworkGuess guess, Warnings& warnings) const {
    stop_if_asked();
    std::vector<KeyOverride> keys;
    if (guess.gigabits > 0) keys.push_back({nic_rate_key, fmt::format("{} Gb/s", guess.gigabits), {"an assumption"}});
    if (guess.nics > 0) keys.push_back({nic_count_key, std::to_string(guess.nics), {"an assumption"}});
    ComposedScenario made = compose_scenario(evidence_, load_settings(request_, keys), warnings);
    Trial trial{guess,
                std::make_unique<Expectations>(read_scenario(parse_toml(made.text, "the logs"), warnings),
                                               load_calibration(request_.calibration)),
                {},
                std::move(made.assumptions)};
    trial.checked = check_data(outcome_.data, *trial.expectations, strictness_);
    return trial;
  }

  /// A fault that the log itself shows, or a variable that turns a transport off, needs no knowledge of the network.
  [[nodiscard]] bool logs_show_fault(const Trial& trial) const {
    const auto may_lack_rdma = [&](const Observation& run) {
      return shows_sockets(run) && evidence_.job.network.value_or(Sourced<NetworkKind>{}).value == NetworkKind::tcp &&
             given_.find_path("cluster.network.kind") == nullptr;
    };
    const std::vector<Observation>& runs = outcome_.data.runs;
    // The count of NICs that the audit goes by is itself a guess.
    const auto is_certain = [](const Finding& finding) {
      return finding.verdict == Verdict::fail && finding.causes.front().name != wording_of(Fault::fewer_nics).name;
    };
    return std::ranges::none_of(runs, may_lack_rdma) &&
           std::ranges::any_of(audit(runs, &trial.expectations->scenario()), is_certain);
  }

  void try_other_networks(Trial& usual, bool knows_rate, bool knows_nics) const {
    if (std::ranges::none_of(usual.checked.findings, is_about_speed) || logs_show_fault(usual)) return;
    const int most_nics = usual.expectations->scenario().cluster().nics_per_node();
    std::vector<std::string> fitting;
    for (const int gigabits : knows_rate ? std::vector{0} : std::vector(nic_gigabits.begin(), nic_gigabits.end())) {
      for (int nics = most_nics; nics > 0; nics = knows_nics ? 0 : nics / 2) {
        Warnings ignored;
        Trial other = attempt({gigabits, nics == most_nics ? 0 : nics}, ignored);
        if (std::ranges::any_of(other.checked.findings, is_about_speed)) continue;
        if (other.rate_of_node() > usual.rate_of_node() && usual.has("impossible") && nics == most_nics) {
          usual = std::move(other);
          return;
        }
        fitting.push_back(knows_rate ? counted(nics, "NIC") : fmt::format("{} x {} Gb/s", nics, gigabits));
      }
    }
    if (fitting.empty() && !lie_between_networks(usual, knows_rate, knows_nics)) return;
    ask_for_network(usual, fitting, knows_rate, knows_nics);
  }

  /// Whether the runs lie between two of the networks, rather than below all.
  [[nodiscard]] bool lie_between_networks(const Trial& usual, bool knows_rate, bool knows_nics) const {
    Warnings ignored;
    const Trial slowest = attempt({knows_rate ? 0 : nic_gigabits.back(), knows_nics ? 0 : 1}, ignored);
    return verdict_of(slowest.checked.findings) != Verdict::fail && verdict_of(usual.checked.findings) == Verdict::fail;
  }

  static void ask_for_network(Trial& usual, std::span<const std::string> fitting, bool knows_rate, bool knows_nics) {
    std::set<std::string> on_network;
    for (CheckedJob& job : usual.checked.jobs) {
      if (job.reach != Reach::network) continue;
      on_network.insert(job.name);
      job.verdict = std::min(job.verdict, Verdict::inconclusive);
      for (CheckedBand& band : job.bands) band.tolerance.failure.reset();
    }
    std::vector<Finding>& findings = usual.checked.findings;
    for (Finding& finding : findings) {
      const auto is_on_network = [&](const Finding& each) { return on_network.contains(each.job); };
      if (!is_about_speed(finding) || !is_on_network(finding) || !std::ranges::all_of(finding.alike, is_on_network))
        continue;
      finding.verdict = Verdict::inconclusive;
      for (Finding& each : finding.alike) each.verdict = Verdict::inconclusive;
      finding.summary.insert(0, "on the assumed network, ");
    }
    findings.insert(
        findings.begin(),
        {Verdict::inconclusive, "assumption", "",
         fmt::format("the verdict depends on the network, which the log does not describe. {}Say what each node has, "
                     "as in{}{}, "
                     "and add --set cluster.network.kind=tcp if it has no RDMA",
                     fitting.empty() ? "" : fmt::format("The runs would pass with {} a node. ", abridged(fitting, 4)),
                     knows_nics ? "" : fmt::format(" --set {}=8", nic_count_key),
                     knows_rate ? "" : fmt::format(" --set {}=400Gb/s", nic_rate_key))});
    std::ranges::stable_sort(findings, std::greater{}, &Finding::verdict);
  }

  const api::CheckRequest& request_;
  const Strictness& strictness_;
  Context& context_;
  CheckOutcome& outcome_;
  ClusterEvidence evidence_;
  Setting given_;
};

}  // namespace

api::CheckRequest with_operands_sorted(api::CheckRequest request) {
  if (!request.scenario.empty() && !is_scenario(request.scenario, !request.data.empty()))
    request.data.insert(request.data.begin(), std::exchange(request.scenario, ""));
  return request;
}

void check_without_scenario(const api::CheckRequest& request, const Strictness& strictness, Context& context,
                            CheckOutcome& outcome) {
  const std::vector<Observation>& runs = outcome.data.runs;
  const auto has_times = [](const Observation& run) { return !run.points.empty() && run.status <= Status::truncated; };
  for (const Observation& run : runs) {
    // No preset says how many of MPI's ranks share a node.
    if (run.backend == Backend::mpi && run.ranks && !run.nodes && has_times(run)) {
      throw InputError{
          run.source, fmt::format("does not say how many nodes ran its {}; give --nodes", counted(*run.ranks, "rank"))};
    }
  }
  if (std::ranges::any_of(runs, has_times)) {
    LogChecker{request, strictness, context, outcome}.check();
  } else {
    // A crash fails on any hardware.
    outcome.checked.findings = damage_findings(runs);
  }
}

}  // namespace ringside
