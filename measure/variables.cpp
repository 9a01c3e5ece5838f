#include "measure/variables.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_variables = 256;

// Open MPI hands job keys and addresses to its ranks in other OMPI_ variables.
constexpr auto library_prefixes = std::to_array<std::string_view>(
    {"NCCL_", "RCCL_", "OFI_NCCL_", "HSA_", "UCX_", "UCC_", "HCOLL_", "SHARP_", "FI_", "I_MPI_", "MPICH_",
     "OMPI_MCA_btl", "OMPI_MCA_coll", "OMPI_MCA_mtl", "OMPI_MCA_pml"});
// Intel MPI's launcher sets these anew for each launch or process.
constexpr auto launcher_prefixes = std::to_array<std::string_view>(
    {"I_MPI_INFO_", "I_MPI_INTERNAL_", "I_MPI_PIN_INFO", "I_MPI_PIN_MAPPING", "I_MPI_PIN_UNIT", "I_MPI_RETURN_WIN_"});
constexpr auto secret_parts = std::to_array<std::string_view>(
    {"_key", "apikey", "accesskey", "token", "secret", "_pass", "passw", "pwd", "credential", "auth", "uuid"});

bool starts_assignment(std::string_view text) {
  return contains(text, "=") && is_variable_name(trimmed(text.substr(0, text.find('='))));
}

}  // namespace

bool is_variable_name(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](unsigned char each) { return std::isalnum(each) || each == '_'; });
}

bool tunes_a_library(std::string_view name) {
  const auto is_start = [=](std::string_view prefix) { return name.starts_with(prefix); };
  return std::ranges::any_of(library_prefixes, is_start) && std::ranges::none_of(launcher_prefixes, is_start);
}

Variables library_settings(const Variables& environment) {
  Variables settings;
  for (const auto& [name, value] : environment) record_variable(name, value, settings);
  return settings;
}

void record_variable(std::string_view name, std::string_view value, Variables& variables) {
  if (!tunes_a_library(name)) return;
  const std::string lower = lower_case(name);
  const bool secret = std::ranges::any_of(secret_parts, [&](std::string_view part) { return contains(lower, part); });
  const bool is_address = contains(value, "://");
  if (is_variable_name(name) && !secret && !is_address && variables.size() < most_variables)
    variables[std::string{name}] = value;
}

void record_assignment(std::string_view assignment, Variables& variables) {
  const std::size_t sign = assignment.find('=');
  if (sign == std::string_view::npos) return;
  record_variable(trimmed(assignment.substr(0, sign)), trimmed(assignment.substr(sign + 1)), variables);
}

bool can_limit_hardware(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"NCCL_IB_HCA", "NCCL_IB_DISABLE", "NCCL_NET", "NCCL_NET_GDR_LEVEL", "NCCL_NET_GDR_READ", "NCCL_P2P_DISABLE",
       "NCCL_P2P_LEVEL", "NCCL_SHM_DISABLE", "NCCL_PXN_DISABLE", "NCCL_MNNVL_ENABLE", "NCCL_MAX_NCHANNELS",
       "NCCL_MAX_NRINGS", "NCCL_MAX_CTAS", "NCCL_MAX_P2P_NCHANNELS", "NCCL_NCHANNELS_PER_NET_PEER",
       "NCCL_NVLS_NCHANNELS", "NCCL_BUFFSIZE", "NCCL_TOPO_FILE", "NCCL_GRAPH_FILE"});
  return std::ranges::count(names, name) > 0;
}

Variables parse_variables(std::string_view list) {
  Variables variables;
  while (list.ends_with(';')) list.remove_suffix(1);
  while (!list.empty()) {
    std::size_t end = list.find(';');
    while (end != std::string_view::npos && !starts_assignment(list.substr(end + 1))) end = list.find(';', end + 1);
    record_assignment(list.substr(0, end), variables);
    list = end == std::string_view::npos ? "" : list.substr(end + 1);
  }
  return variables;
}

}  // namespace ringside
