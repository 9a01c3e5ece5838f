#include "tests/fuzz/targets.hpp"

#include <cmath>
#include <sstream>

#include "capacity/study.hpp"
#include "config/calibration_file.hpp"
#include "config/designs.hpp"
#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "core/name_ranges.hpp"
#include "diagnose/floors.hpp"
#include "importers/compose.hpp"
#include "measure/data.hpp"
#include "measure/runs_table.hpp"
#include "model/calibration/use.hpp"
#include "model/predictor.hpp"
#include "render/format.hpp"
#include "trace/analysis.hpp"
#include "trace/readers/trace_files.hpp"
#include "trace/workload_text.hpp"

namespace ringside {
namespace {

/// Larger clusters take the time and find nothing more.
constexpr int most_nodes = 32;
constexpr std::string_view example_cluster =
    "[cluster]\nnodes = 2\ngpu = 'A100-SXM4-40GB'\ngpus_per_node = 4\nintra = 'nvlink-mesh'\n"
    "[cluster.network]\nkind = 'ib'\nnics_per_node = 2\nnic_rate = '200 Gb/s'\n";

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error{what};
}

/// For what Ringside wrote itself, which it must not refuse.
template <class Read>
auto read_back(Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw std::logic_error{std::string{"does not read back: "} + error.what()};
  }
}

void predict_ends(const Scenario& scenario, Warnings& warnings) {
  const JobModel model{scenario};
  const Collective collective = scenario.job.collectives.back();
  Predictor predictor{model, collective, warnings};
  for (const Bytes size : {scenario.job.sweep.sizes.front(), scenario.job.sweep.sizes.back()}) {
    const Prediction prediction = predictor.predict(size, scenario.parameters);
    require(std::isfinite(prediction.high.value()) && prediction.low >= Seconds{} &&
                prediction.low <= prediction.time() && prediction.time() <= prediction.high,
            "a time is out of its interval");
  }
}

void use_scenario(std::string_view text, Warnings& warnings) {
  const Setting root = parse_toml(text, "fuzz");
  for (const char* key : {"cluster.nodes", "workload.anchor.gpus"}) {
    if (const Setting* count = root.find_path(key)) std::ignore = count->integer(0, most_nodes * 2);
  }
  const Scenario scenario = read_scenario(root, warnings);
  if (scenario.cluster().nodes > most_nodes) return;
  predict_ends(scenario, warnings);
  if (root.find("workload") == nullptr) return;
  for (const Design& design : study_workload(read_study({{"", root}}, {}), warnings).designs)
    require(!design.forecast || std::isfinite(design.forecast->high.value()), "a step has no finite time");
}

void use_calibration(std::string_view text, Warnings& warnings) {
  const Setting cluster = parse_toml(example_cluster, "cluster");
  predict_ends(make_scenario(describe_scenario(cluster, warnings), calibration_of(parse_toml(text, "fuzz")), warnings),
               warnings);
}

std::vector<Observation> runs_in(const std::string& text, Warnings& warnings) {
  std::istringstream stream{text};
  return read_data(std::array<std::string, 1>{"-"}, {}, stream, warnings).runs;
}

void use_measurements(std::string_view text, Warnings& warnings) {
  const std::vector<Observation> runs = runs_in(std::string{text}, warnings);
  const auto again = read_back([&] { return runs_in(render(runs_document(runs), Format::json), warnings); });
  require(again.size() == runs.size(), "runs are lost");
  for (std::size_t index = 0; index < runs.size(); ++index) {
    require(again[index].status == runs[index].status, "a status changes");
    require(again[index].points.size() == runs[index].points.size(), "points are lost");
  }
}

void use_importers(std::string_view text, Warnings& warnings) {
  std::istringstream stream{std::string{text}};
  ClusterEvidence evidence;
  evidence.add(read_source(stream, "fuzz"));
  const Setting given =
      parse_toml("[cluster]\ngpu = 'H100'\n[cluster.network]\nkind = 'ib'\nnic_rate = '400 Gb/s'\n", "--set");
  const ComposedScenario made = compose_scenario(std::move(evidence), given, warnings);
  read_back([&] { return read_scenario(parse_toml(made.text, "written"), warnings); });
}

void use_traces(std::string_view text, Warnings& warnings) {
  static const TraceHardware hardware{read_scenario(parse_toml(example_cluster, "cluster"), warnings)};
  std::istringstream stream{std::string{text}};
  std::ostream no_progress{nullptr};
  TracedJob job = read_traces({{"-"}, stream, no_progress}, warnings);
  const auto model = job.world_size <= hardware.scenario.job.ranks() ? std::optional{hardware} : std::nullopt;
  const TraceAnalysis analysis = analyse(std::move(job), model, model, warnings);
  for (const StepAccount& rank : analysis.accounts.ranks) {
    require(std::isfinite(rank.communication().value()) && rank.waiting.total >= Seconds{},
            "a rank's time makes no sense");
  }
  require(analysis.is_matched() || verdict_of(analysis.findings) == Verdict::inconclusive,
          "unmatched calls are judged");
  std::string workload;
  try {
    workload = workload_text(analysis, warnings);
  } catch (const InputError&) {
    return;
  }
  read_back([&] { return parse_toml(workload, "written"); });
}

/// The first letter chooses among the small languages of options.
void use_words(std::string_view text) {
  constexpr std::size_t most_names = 1000;
  if (text.empty()) return;
  const std::string_view rest = text.substr(1);
  switch (text.front()) {
    case 'b': require(parse_bandwidth(rest, {}) > Bandwidth{}, "a rate is not above 0"); break;
    case 's': require(parse_size(rest, {}) <= largest_size, "a size is past the limit"); break;
    case 't': require(parse_duration(rest, {}) >= Seconds{}, "a time is negative"); break;
    case 'f':
      require(parse_floors(std::array{std::string{rest}}).front().busbw > Bandwidth{}, "a floor is not above 0");
      break;
    case 'v': std::ignore = checked({parse_variation(rest)}); break;
    case 'k':
      Setting{}.assign(rest.substr(0, rest.find('=')), parse_toml_value(rest.substr(rest.find('=') + 1), {}));
      break;
    default:
      for (const std::string& pattern : list_entries(rest)) {
        const std::vector<std::string> names = expand_ranges(pattern, most_names, {});
        if (!std::ranges::all_of(names, is_plain_name)) continue;
        std::vector<std::string> again;
        for (const std::string& range : as_ranges(names))
          std::ranges::move(expand_ranges(range, most_names, {}), std::back_inserter(again));
        require(again == names, "ranges stand for other names");
      }
  }
}

}  // namespace

bool fuzz(FuzzTarget target, std::string_view text) {
  Warnings warnings;
  try {
    switch (target) {
      case FuzzTarget::scenario: use_scenario(text, warnings); break;
      case FuzzTarget::calibration: use_calibration(text, warnings); break;
      case FuzzTarget::measurements: use_measurements(text, warnings); break;
      case FuzzTarget::importers: use_importers(text, warnings); break;
      case FuzzTarget::traces: use_traces(text, warnings); break;
      case FuzzTarget::words: use_words(text); break;
    }
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace ringside
