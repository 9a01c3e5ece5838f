#include "config/job.hpp"

#include <fmt/core.h>

#include <limits>

#include "config/experts.hpp"
#include "topology/cluster.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_other_jobs = 256;

AlgorithmSelection read_selection(const Setting& algorithm) {
  AlgorithmSelection selection;
  const std::string word = normalized_name(algorithm.text());
  if (word == "nccl" || word == "auto") return selection;
  selection.mode = word == "best" ? AlgorithmSelection::Mode::best : AlgorithmSelection::Mode::named;
  if (word == "hypercube") selection.named = {Algorithm::recursive_doubling, Algorithm::halving_doubling};
  if (const auto named = algorithm_names.find(word)) selection.named = {*named};
  if (selection.mode == AlgorithmSelection::Mode::named && selection.named.empty()) {
    std::vector<std::string_view> known{"nccl", "best", "Hypercube"};
    known.insert(known.end(), algorithm_names.words.begin(), algorithm_names.words.end());
    throw InputError{algorithm.place,
                     fmt::format("unknown algorithm '{}'; {}", algorithm.text(), suggestion(word, known))};
  }
  return selection;
}

void check_job_keys(const Setting& job) {
  for (const Setting& entry : job.entries()) {
    if (entry.key.starts_with("NCCL_")) entry.refuse("is an environment variable; move it below a line [job.env]");
  }
  job.allow_only(job_keys);
}

/// An [[other_job]] has one collective and one size, in place of a job's lists.
Setting as_job(Setting table) {
  for (const char* list : {"collectives", "sizes"}) {
    if (const Setting* setting = table.find(list)) {
      setting->refuse(
          R"(is a list, and another job repeats one call; write collective = "all_reduce" and size = "1G")");
    }
  }
  for (Setting& entry : table.children) {
    if (entry.key == "collective" || entry.key == "size") entry.key += 's';
  }
  if (table.find("sizes") == nullptr && table.find("experts") == nullptr)
    table.assign("sizes", text_setting("1G", table.place));
  return table;
}

void read_collectives(const Setting& list, JobDescription& job) {
  for (const Setting& item : list.items()) {
    for (const std::string_view word : split(item.text(), ", ")) {
      std::optional<Collective> named = collective_names.find(word);
      if (!named && normalized_name(word) != "all") named = parse_collective(word, item.place);
      job.collectives.push_back(item.given(named));
    }
  }
  if (job.collectives.empty()) list.refuse("is empty; name at least one, as in [\"all_reduce\"]");
}

NcclVersion read_release(const Setting& release, Warnings& warnings) {
  // As a number, 2.20 cannot be told from 2.2.
  const std::size_t dot = release.text().find('.');
  if (release.kind == Setting::Kind::real && dot != std::string::npos && dot + 2 == release.text().size()) {
    release.refuse(
        fmt::format(R"(is a number, which drops trailing zeros; write "{0}" or "{0}0" in quotes)", release.spelling));
  }
  return parse_nccl_version(release.text_value(), warnings);
}

}  // namespace

Sweep read_sweep(const Setting& sizes) {
  if (sizes.kind != Setting::Kind::table) {
    std::vector<Bytes> list;
    for (const Setting& item : sizes.items()) list.push_back(item.size());
    return sweep_of_list(sizes.given(std::move(list)));
  }
  sizes.allow_only({"min", "max", "factor", "step"});
  SweepRange range{sizes.origin()};
  if (const Setting* key = sizes.find("min")) range.min = key->given(key->size());
  if (const Setting* key = sizes.find("max")) range.max = key->size();
  if (const Setting* key = sizes.find("factor")) range.factor = key->integer(1, largest_sweep_factor);
  if (const Setting* key = sizes.find("step")) range.step = key->given(key->size());
  return sweep_over(range);
}

JobDescription read_job(const Setting& table, Warnings& warnings) {
  check_job_keys(table);
  JobDescription job{table.origin()};
  for (const auto& [name, count] : {std::pair{"nodes", &job.nodes},
                                    {"ranks_per_node", &job.ranks_per_node},
                                    {"gpus_per_thread", &job.gpus_per_thread},
                                    {"group_size", &job.group_size},
                                    {"group_stride", &job.group_stride}}) {
    if (const Setting* key = table.find(name)) *count = key->given(key->integer(1, std::numeric_limits<int>::max()));
  }
  if (const Setting* key = table.find("backend")) job.backend = key->given(parse_backend(key->text(), key->place));
  if (const Setting* key = table.find("collectives")) read_collectives(*key, job);
  if (const Setting* key = table.find("datatype")) job.datatype = parse_datatype(key->text(), key->place);
  if (const Setting* key = table.find("op")) job.reduction = key->choice(reduction_names);
  if (const Setting* key = table.find("back_to_back")) job.back_to_back = key->boolean();
  if (const Setting* key = table.find("sizes")) job.sizes = read_sweep(*key);
  if (const Setting* key = table.find("hosts")) job.hosts = key->given(names_in(key->names(), most_gpus));
  if (const Setting* key = table.find("placement")) job.placement = key->given(key->choice(packing_names));
  if (const Setting* key = table.find("nccl")) job.nccl = key->given(read_release(*key, warnings));
  if (const Setting* key = table.find("mpi")) job.mpi = key->given(key->choice(mpi_library_names));
  if (const Setting* key = table.find("buffers")) job.buffers = key->given(key->choice(buffer_place_names));
  if (const Setting* key = table.find("protocol")) job.protocol = key->given(key->choice(protocol_names));
  if (const Setting* key = table.find("algorithm")) job.algorithm = key->given(read_selection(*key));
  for (const Setting& variable : table.table_or_empty("env").entries())
    job.env.variables.push_back({variable.key, variable.text(), variable.origin()});
  read_library(table, job, warnings);
  return job;
}

std::vector<JobDescription> read_other_jobs(const Setting& list, Warnings& warnings) {
  if (list.items().size() > most_other_jobs)
    list.refuse(fmt::format("has over {} jobs; give like ones as groups of one job", most_other_jobs));
  std::vector<JobDescription> jobs;
  for (const Setting& table : list.items()) jobs.push_back(read_job(as_job(table), warnings));
  return jobs;
}

}  // namespace ringside
