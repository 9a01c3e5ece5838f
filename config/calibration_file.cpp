#include "config/calibration_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "config/parameters.hpp"
#include "config/toml.hpp"

namespace ringside {
namespace {

/// It also rises when the model changes so much that earlier fits no longer describe their own runs.
constexpr int calibration_format = 2;
constexpr double largest_factor = 1e30;
constexpr int any_count = std::numeric_limits<int>::max();

template <class Items, class ToText>
std::string list_text(const Items& items, ToText to_text) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(to_text(item));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string factor_text(double logarithm) { return fmt::format("{:.5g}", std::exp(logarithm)); }

std::string estimates_text(const std::vector<ParameterEstimate>& estimates, bool determined) {
  std::string text;
  for (const ParameterEstimate& estimate : estimates) {
    if (estimate.determined != determined) continue;
    const ParameterSpec& spec = catalog().registry[estimate.index];
    const auto quantity = [&](double value) {
      // Sizes are read in whole bytes, which must not round one out of bounds.
      const std::string plain = spec.unit == ParameterUnit::size
                                    ? fmt::format("{:.0f} B", std::max(std::ceil(spec.least), value))
                                    : format_parameter(spec.unit, value);
      return spec.unit == ParameterUnit::ratio ? plain : toml_string(plain);
    };
    text += fmt::format("\"{}\" = {{ value = {}, low = {}, high = {} }}\n", spec.name, quantity(estimate.value),
                        quantity(estimate.low), quantity(estimate.high));
  }
  return text;
}

std::string job_text(const MeasuredJob& job) {
  const JobKey& key = job.key;
  std::string text = fmt::format(
      "\n[[measured]]\nbackend = \"{}\"\ncollective = \"{}\"\nnodes = {}\nranks = {}\ngpus_per_thread = {}\nnccl = {}\n"
      "settings = {}\nreach = \"{}\"\nalgorithms = {}\nnoise = {}\nsizes = {}\nerrors = {}\n",
      backend_names[key.backend], collective_names[key.collective], key.nodes, key.ranks, key.gpus_per_thread,
      toml_string(key.nccl), list_text(key.settings, toml_string), reach_names[key.reach],
      list_text(job.options, toml_string), factor_text(job.noise),
      list_text(job.sizes, [](Bytes size) { return std::to_string(whole_bytes(size)); }),
      list_text(job.errors, factor_text));
  if (job.correction.empty()) return text;
  return text + fmt::format(
                    "# Not physical: measured over fitted time. Delete the next line to predict without "
                    "it.\ncorrection = {}\n",
                    list_text(job.correction, factor_text));
}

std::vector<std::string> read_texts(const Setting* list) {
  std::vector<std::string> texts;
  if (list == nullptr) return texts;
  for (const Setting& item : list->items()) texts.push_back(item.text());
  return texts;
}

double read_factor(const Setting& factor) { return std::log(factor.real(1 / largest_factor, largest_factor)); }

std::vector<double> read_factors(const Setting& list, std::size_t sizes) {
  if (list.items().size() != sizes) list.refuse(fmt::format("must have one number for each of the {} sizes", sizes));
  std::vector<double> logarithms;
  for (const Setting& item : list.items()) logarithms.push_back(read_factor(item));
  return logarithms;
}

MeasuredJob read_measured_job(const Setting& table) {
  table.allow_only({"backend", "collective", "nodes", "ranks", "gpus_per_thread", "nccl", "settings", "reach",
                    "algorithms", "noise", "sizes", "errors", "correction"});
  const auto count = [&](std::string_view key) { return table.require(key, "1").integer(1, any_count); };
  MeasuredJob job{
      .key = {table.require("backend", "\"nccl\"").choice(backend_names),
              table.require("collective", "\"all_reduce\"").choice(collective_names), count("nodes"), count("ranks"),
              count("gpus_per_thread"), table.require("nccl", "\"\"").text(), read_texts(table.find("settings")),
              table.require("reach", "\"network\"").choice(reach_names)},
      .options = read_texts(table.find("algorithms")),
      .noise = read_factor(table.require("noise", "1"))};
  const Setting& sizes = table.require("sizes", "[1024]");
  for (const Setting& size : sizes.items()) {
    if (size.size() <= (job.sizes.empty() ? Bytes{} : job.sizes.back())) sizes.refuse("must rise from above 0");
    job.sizes.push_back(size.size());
  }
  if (job.sizes.empty()) sizes.refuse("is empty; remove this [[measured]] table");
  job.errors = read_factors(table.require("errors", "[1.05]"), job.sizes.size());
  if (const Setting* correction = table.find("correction"))
    job.correction = read_factors(*correction, job.sizes.size());
  return job;
}

void read_estimates(const Setting* table, bool determined, std::vector<ParameterEstimate>& estimates) {
  if (table == nullptr) return;
  const Parameters known = default_parameters();
  for (const Setting& entry : table->entries()) {
    const auto index = known.find(entry.key);
    if (!index) {
      throw InputError{
          entry.place,
          fmt::format("unknown parameter '{}'; correct its name, or use the predict-cli that wrote this file",
                      entry.key)};
    }
    entry.allow_only({"value", "low", "high"});
    const auto read = [&](std::string_view key) {
      return read_parameter(entry.require(key, "0.9"), known.registry()[*index]);
    };
    estimates.push_back({*index, read("value"), read("low"), read("high"), determined});
  }
}

Provenance read_provenance(const Setting& table) {
  table.allow_only({"date", "scenario", "data", "runs", "points", "cross_validated_error"});
  return {table.require("date", "\"2026-01-31\"").text(),
          table.require("scenario", "\"cluster.toml\"").text(),
          read_texts(table.find("data")),
          table.require("runs", "1").integer(0, any_count),
          table.require("points", "1").integer(0, any_count),
          read_factor(table.require("cross_validated_error", "1.05"))};
}

}  // namespace

std::string calibration_text(const Calibration& calibration) {
  const Provenance& provenance = calibration.provenance;
  std::string text = fmt::format(
      "# Written by 'predict-cli calibrate'. Use it as: predict-cli SCENARIO --calibration THIS_FILE\n"
      "# Errors and noise are factors on the time, so 1.05 is 5%.\n"
      "kind = \"calibration\"\nformat = {}\nconcerns = {}\n\n"
      "[provenance]\ndate = {}\nscenario = {}\ndata = {}\nruns = {}\npoints = {}\ncross_validated_error = "
      "{}\n\n[hardware]\n",
      calibration.is_outdated ? 1 : calibration_format, list_text(calibration.concerns, toml_string),
      toml_string(provenance.date), toml_string(provenance.scenario), list_text(provenance.data, toml_string),
      provenance.runs, provenance.points, factor_text(provenance.cross_validated_error));
  for (const auto& [key, value] : calibration.hardware) text += fmt::format("{} = {}\n", key, toml_string(value));
  text += fmt::format(
      "\n# Not recorded by the runs, but chosen as their best fit. They apply where a scenario is "
      "silent.\n[assumed]\nnccl = {}\nNCCL_NET_GDR_LEVEL = {}\n",
      toml_string(calibration.assumed.nccl), toml_string(calibration.assumed.gdr_level));
  if (calibration.assumed.mpi) text += fmt::format("mpi = \"{}\"\n", mpi_library_names[*calibration.assumed.mpi]);
  text +=
      "\n# Fitted; low and high bound a 90% interval.\n[parameters]\n" + estimates_text(calibration.estimates, true);
  text += "\n# The data says too little about these, so they keep their defaults.\n[undetermined]\n" +
          estimates_text(calibration.estimates, false);
  for (const MeasuredJob& job : calibration.jobs) text += job_text(job);
  return text;
}

Calibration read_calibration(const std::filesystem::path& file) { return calibration_of(read_toml(file)); }

Calibration calibration_of(const Setting& root) {
  if (const Setting* kind = root.find("kind"); kind == nullptr || kind->text() != "calibration") {
    throw InputError{root.place, "is not a calibration; give the file that 'predict-cli calibrate ... -o FILE' wrote"};
  }
  root.require("format", "1").refuse_newer_than(calibration_format);
  root.allow_only(
      {"kind", "format", "concerns", "provenance", "hardware", "assumed", "parameters", "undetermined", "measured"});
  for (const char* table : {"provenance", "hardware", "parameters", "undetermined", "measured"}) {
    if (root.find(table) == nullptr)
      throw InputError{root.place, fmt::format("lacks its [{}] table, so it is not whole; calibrate again", table)};
  }
  Calibration calibration{
      .file = root.place.source,
      .provenance = read_provenance(root.require("provenance", "")),
      .concerns = read_texts(root.find("concerns")),
      .is_outdated = root.require("format", "1").integer(1, calibration_format) < calibration_format};
  for (const Setting& entry : root.require("hardware", "").entries()) calibration.hardware[entry.key] = entry.text();
  if (const Setting* assumed = root.find("assumed")) {
    assumed->allow_only({"nccl", "NCCL_NET_GDR_LEVEL", "mpi"});
    if (const Setting* library = assumed->find("mpi")) calibration.assumed.mpi = library->choice(mpi_library_names);
    if (const Setting* release = assumed->find("nccl")) calibration.assumed.nccl = release->text();
    if (const Setting* level = assumed->find("NCCL_NET_GDR_LEVEL")) calibration.assumed.gdr_level = level->text();
  }
  read_estimates(root.find("parameters"), true, calibration.estimates);
  read_estimates(root.find("undetermined"), false, calibration.estimates);
  for (const Setting& table : root.require("measured", "").items())
    calibration.jobs.push_back(read_measured_job(table));
  return calibration;
}

}  // namespace ringside
