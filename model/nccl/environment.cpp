#include "model/nccl/environment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace ringside {
namespace {

/// Logging, addressing, time-outs and load spreading: none has a first-order effect on a healthy, non-blocking fabric.
/// A name that ends in an underscore is a prefix.
constexpr auto harmless = std::to_array<std::string_view>({
    "NCCL_DEBUG",
    "NCCL_DEBUG_",
    "NCCL_IB_GID_INDEX",
    "NCCL_IB_TC",
    "NCCL_IB_FIFO_TC",
    "NCCL_IB_SL",
    "NCCL_IB_PKEY",
    "NCCL_IB_TIMEOUT",
    "NCCL_IB_RETRY_CNT",
    "NCCL_IB_ADDR_",
    "NCCL_IB_ROCE_VERSION_NUM",
    "NCCL_IB_QPS_PER_CONNECTION",
    "NCCL_IB_SPLIT_DATA_ON_QPS",
    "NCCL_IB_ADAPTIVE_ROUTING",
    "NCCL_IB_AR_THRESHOLD",
    "NCCL_SOCKET_FAMILY",
    "NCCL_SOCKET_RETRY_",
    "NCCL_OOB_NET_",
    "NCCL_RAS_",
    "NCCL_TOPO_DUMP_FILE",
    "NCCL_GRAPH_DUMP_FILE",
    "NCCL_ASYNC_ERROR_HANDLING",
    "NCCL_BLOCKING_WAIT",
    "NCCL_COMM_BLOCKING",
    "NCCL_COMM_ID",
    "NCCL_SET_THREAD_NAME",
    "NCCL_RUNTIME_CONNECT",
    "NCCL_HOME",

    "NCCL_TESTS_MIN_BW",
    "TORCH_NCCL_",
    "PATH",
    "LD_LIBRARY_PATH",
    "CUDA_HOME",
    "CUDA_DEVICE_ORDER",
    "OMPI_",
    "PMIX_",
    "UCX_",
    "HCOLL_",
    "I_MPI_",
    "SLURM_",
    "OMP_",
    "FI_EFA_FORK_SAFE",
    "RDMAV_FORK_SAFE",
});

bool is_harmless(std::string_view name) {
  return std::ranges::any_of(harmless, [name](std::string_view known) {
    return known.ends_with('_') ? name.starts_with(known) : name == known;
  });
}

}  // namespace

const EnvVariable* EnvTable::find(std::string_view name) const {
  const auto match = std::ranges::find(variables, name, &EnvVariable::name);
  return match == variables.end() ? nullptr : &*match;
}

void EnvTable::set(const std::string& name, std::string value, Place place) {
  EnvVariable variable{name, std::move(value), {std::move(place), "job.env." + name}};
  const auto match = std::ranges::find(variables, name, &EnvVariable::name);
  (match == variables.end() ? variables.emplace_back() : *match) = std::move(variable);
}

const EnvVariable* Environment::find(std::string_view name) {
  modelled_.emplace_back(name);
  const EnvVariable* variable = table_.find(name);
  return variable != nullptr && !trimmed(variable->value).empty() ? variable : nullptr;
}

std::optional<int> Environment::integer(std::string_view name, int least, int most) {
  const EnvVariable* variable = find(name);
  if (variable == nullptr) return std::nullopt;
  const char* text = variable->value.c_str();
  char* end = nullptr;
  const long long number = std::strtoll(text, &end, 0);
  const std::string reading = *end == '\0' || end == text ? "" : fmt::format(", which NCCL reads as {}", number);
  if (end == text || number < least || number > most) {
    variable->origin.refuse(fmt::format("is '{}'{}; give a whole number from {} to {}", text, reading, least, most));
  }
  if (!reading.empty())
    warnings_.add(variable->origin.place, fmt::format("{} is '{}'{}; write digits only", name, text, reading));
  return static_cast<int>(number);
}

std::optional<bool> Environment::flag(std::string_view name) {
  if (const EnvVariable* variable = find(name);
      variable != nullptr && variable->value.find_first_of("0123456789") == std::string::npos) {
    variable->origin.refuse(fmt::format("is '{}', which NCCL does not understand; write 0 or 1", variable->value));
  }
  const auto number = integer(name, 0, std::numeric_limits<int>::max());
  return number ? std::optional{*number != 0} : std::nullopt;
}

bool Environment::flag_of_one(std::string_view name) {
  if (!flag(name).value_or(false)) return false;
  if (integer(name, 0, std::numeric_limits<int>::max()) == 1) return true;
  const EnvVariable& variable = *table_.find(name);
  warnings_.add(variable.origin.place, fmt::format("{} is '{}', which NCCL ignores; write 1", name, variable.value));
  return false;
}

std::optional<PathType> Environment::level(std::string_view name) {
  constexpr std::array by_number{PathType::loc, PathType::pix, PathType::pxb, PathType::phb, PathType::sys};
  const EnvVariable* variable = find(name);
  if (variable == nullptr) return std::nullopt;
  const std::string& text = variable->value;
  for (const PathType type : path_type_names.values()) {
    if (path_type_names[type] == text) return type;
  }
  if (text.find_first_not_of("0123456789") == std::string::npos) {
    return by_number.at(std::min<std::size_t>(std::strtoull(text.c_str(), nullptr, 10), by_number.size() - 1));
  }
  warnings_.add(variable->origin.place,
                fmt::format("{} is '{}', which NCCL ignores; {}", name, text, suggestion(text, path_type_names.words)));
  return std::nullopt;
}

std::vector<std::string> Environment::finish() {
  std::vector<std::string> read;
  constexpr std::string_view prefix = "NCCL_";
  for (const EnvVariable& variable : table_.variables) {
    const std::string_view name = variable.name;
    if (variable.value.empty() || is_harmless(name)) continue;
    if (std::ranges::count(modelled_, name) > 0) {
      read.push_back(fmt::format("{}={}", name, variable.value));
      continue;
    }
    // The shared prefix would make every name look close.
    std::vector<std::string_view> stems;
    stems.reserve(modelled_.size());
    for (const std::string_view known : modelled_) {
      if (known.starts_with(prefix)) stems.push_back(known.substr(prefix.size()));
    }
    const auto stem = closest(lower_case(name).starts_with("nccl_") ? name.substr(prefix.size()) : name, stems);
    std::string hint = stem ? fmt::format("; did you mean {}{}?", prefix, *stem) : "";
    if (name.starts_with("NCCL_TESTS_SPLIT")) hint = "; give job.group_size and job.group_stride instead";
    warnings_.add(variable.origin.place,
                  fmt::format("{} is not modelled, so the prediction is the same as without it{}", name, hint));
  }
  return read;
}

}  // namespace ringside
