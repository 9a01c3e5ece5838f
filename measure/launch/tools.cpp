#include "measure/launch/tools.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "measure/launch/command.hpp"
#include "measure/logs/shell.hpp"

namespace ringside {
namespace {

using ToolWords = std::vector<std::string>;

struct MpiTestNames {
  Collective collective;
  std::string_view osu;
  std::string_view imb;
};

constexpr auto mpi_test_names = std::to_array<MpiTestNames>({
    {Collective::all_reduce, "osu_allreduce", "Allreduce"},
    {Collective::all_gather, "osu_allgather", "Allgather"},
    {Collective::reduce_scatter, "osu_reduce_scatter", "Reduce_scatter"},
    {Collective::broadcast, "osu_bcast", "Bcast"},
    {Collective::reduce, "osu_reduce", "Reduce"},
    {Collective::alltoall, "osu_alltoall", "Alltoall"},
    {Collective::scatter, "osu_scatter", "Scatter"},
    {Collective::gather, "osu_gather", "Gather"},
    {Collective::sendrecv, "", "Sendrecv"},
});

/// Where the tools' own builds and installations put them.
constexpr auto usual_subfolders =
    std::to_array<std::string_view>({"", "build", "bin", "collective", "mpi/collective", "c/mpi/collective/blocking",
                                     "libexec/osu-micro-benchmarks/mpi/collective"});

// Beyond these, the tools leave sizes out unless they are told to use more memory.
constexpr Bytes osu_memory_limit = mebibytes(512);
constexpr Bytes imb_memory_limit = gibibytes(1);

bool is_for_nccl(Tool tool) { return tool == Tool::nccl_tests || tool == Tool::rccl_tests; }

MpiTestNames mpi_names_of(Collective collective) {
  const auto* const names = std::ranges::find(mpi_test_names, collective, &MpiTestNames::collective);
  return names == mpi_test_names.end() ? MpiTestNames{} : *names;
}

/// Empty if the tool has no such test.
std::string file_name_of(const Toolbox& box, Collective collective) {
  if (is_for_nccl(box.tool)) return fmt::format("{}_perf{}", collective_names[collective], box.suffix);
  if (box.tool == Tool::osu) return std::string{mpi_names_of(collective).osu};
  return mpi_names_of(collective).imb.empty() ? "" : "IMB-MPI1";
}

std::string path_of(const Toolbox& box, std::string_view test) {
  if (box.tool == Tool::worker || test == overhead_test) return box.worker;
  const std::string name = file_name_of(box, parse_collective(test, {"--collective"}));
  if (name.empty()) return "";
  const std::string path = std::filesystem::path{box.folder} / name;
  return box.is_here ? find_program(path) : path;
}

/// The first of the tools whose all_reduce is in a usual place below the folder, or with no folder on PATH.
std::optional<Toolbox> found_toolbox(std::span<const Tool> tools, const std::string& folder) {
  for (const Tool tool : tools) {
    for (const std::string_view below :
         std::span{usual_subfolders}.first(folder.empty() ? 1 : usual_subfolders.size())) {
      for (const char* suffix : {"_mpi", ""}) {
        Toolbox box{tool, std::filesystem::path{folder} / below, suffix, true};
        if (box.has(collective_names[Collective::all_reduce])) return box;
      }
    }
  }
  return std::nullopt;
}

Toolbox toolbox_beside(const std::filesystem::path& program) {
  const std::string name = program.filename();
  Tool tool = name.starts_with("osu_") ? Tool::osu : Tool::nccl_tests;
  if (name.starts_with("IMB-")) tool = Tool::imb;
  return {tool, program.parent_path(), name.ends_with("_mpi") ? "_mpi" : ""};
}

/// "256M" and not "268435456".
std::string size_word(Bytes size) {
  std::int64_t count = whole_bytes(size);
  std::string suffix;
  for (const char letter : std::string_view{"KMG"}) {
    if (count == 0 || count % 1024 != 0) break;
    count /= 1024;
    suffix = letter;
  }
  return std::to_string(count) + suffix;
}

bool is_among(std::string_view word, std::string_view list) { return std::ranges::count(split(list, " "), word) > 0; }

[[noreturn]] void refuse_option(std::string_view option, Tool tool) {
  throw InputError{{std::string{option}},
                   fmt::format("{} cannot do this; leave it out, or give --tool ringside", tool_names[tool])};
}

ToolWords nccl_tests_arguments(Tool tool, const Benchmark& benchmark, std::span<const std::string> arguments,
                               std::span<const std::string> users) {
  const std::vector<Bytes>& sizes = benchmark.sweep.sizes;
  for (const char* option : {"--batches", "--time-limit"}) {
    if (std::ranges::count(users, option) > 0) refuse_option(option, tool);
  }
  if (!benchmark.sweep.range && sizes.size() > 1) refuse_option("a list of sizes", tool);
  if (!benchmark.gpus_per_thread)
    throw InputError{{}, fmt::format("{} has to be told the number of GPUs; give --per-node or -g", tool_names[tool])};
  ToolWords words{"-b", size_word(sizes.front()), "-e", size_word(sizes.back())};
  if (benchmark.factor) {
    words.insert(words.end(), {"-f", std::to_string(*benchmark.factor)});
  } else if (sizes.size() > 1) {
    words.insert(words.end(), {"-i", std::to_string(whole_bytes(benchmark.step))});
  }
  for (std::size_t index = 0; index + 1 < arguments.size(); index += 2) {
    const std::string& option = arguments[index];
    std::string value = arguments[index + 1];
    if (is_among(option, "--collective -b -e -f -i --sizes --time-limit --batches --buffers")) continue;
    // It reads these words as 0 or as its default, without an error.
    if (option == "-r" && !benchmark.root) value = "-1";
    if (option == "-d" && value != "all") value = datatype_names[benchmark.datatypes.front()];
    if (option == "-o" && value != "all") value = reduction_names[benchmark.reductions.front()];
    words.insert(words.end(), {option, value});
  }
  return words;
}

/// Both tools double the size from a power of two, and mostly count one rank's share.
ToolWords mpi_tool_arguments(Tool tool, const Benchmark& benchmark, int processes,
                             std::span<const std::string> arguments, std::span<const std::string> users) {
  const bool is_osu = tool == Tool::osu;
  for (std::size_t index = 0; index + 1 < users.size(); index += 2) {
    const std::string& option = users[index];
    const bool is_default = is_among(option + "=" + users[index + 1], "-f=2 -d=float -o=sum -c=0 --buffers=host");
    if (!is_default && !is_among(option, is_osu ? "-b -e -n -w -c --buffers" : "-b -e -n")) refuse_option(option, tool);
  }
  if (!benchmark.algorithm.empty()) refuse_option("--algorithm", tool);
  const Collective collective = benchmark.collective.value_or(Collective::all_reduce);
  const bool counts_shares = splits_by_rank(collective) && (!is_osu || collective != Collective::reduce_scatter);
  const auto own_size = [&](Bytes size) {
    const Bytes share = std::max(element_size(Datatype::float32), size / (counts_shares ? processes : 1));
    return std::bit_floor(static_cast<std::uint64_t>(whole_bytes(share)));
  };
  const Bytes largest = benchmark.sweep.sizes.back();
  const std::uint64_t first = own_size(benchmark.sweep.sizes.front());
  const std::uint64_t last = own_size(largest);
  ToolWords words;
  const auto add_if = [&](bool wanted, const ToolWords& more) {
    words.insert(words.end(), more.begin(), wanted ? more.end() : more.begin());
  };
  const auto has = [&](const char* option) { return std::ranges::count(arguments, option) > 0; };
  const std::string iterations = std::to_string(benchmark.iterations);
  if (is_osu) {
    words = {"-m", fmt::format("{}:{}", first, last)};
    add_if(has("-n"), {"-i", iterations});
    add_if(has("-w"), {"-x", std::to_string(benchmark.warmups)});
    // Releases before 6 have no validation, so it has to be asked for.
    add_if(has("-c") && benchmark.checks > 0, {"-c"});
    add_if(benchmark.device_buffers, {"-d", "cuda"});
    add_if(largest > osu_memory_limit, {"-M", std::to_string(whole_bytes(largest))});
    return words;
  }
  words = {"-npmin", std::to_string(processes), "-msglog",
           fmt::format("{}:{}", std::countr_zero(first), std::countr_zero(last))};
  add_if(has("-n"), {"-iter", iterations, "-iter_policy", "off"});
  add_if(2 * largest >= imb_memory_limit, {"-mem", fmt::format("{}", std::ceil(2 * largest / imb_memory_limit) + 1)});
  words.emplace_back(mpi_names_of(collective).imb);
  return words;
}

}  // namespace

bool Toolbox::has(std::string_view test) const { return tool == Tool::worker || !path_of(*this, test).empty(); }

std::string Toolbox::program_for(std::string_view test) const {
  if (has(test)) return path_of(*this, test);
  throw InputError{{"--collective"},
                   fmt::format("{}{} has no test of {}; leave that out, or give --tool ringside", tool_names[tool],
                               folder.empty() ? "" : " in " + folder, test)};
}

bool Toolbox::lacks_mpi() const {
  if (!is_here || !is_for_nccl(tool)) return false;
  // The names that a program takes from libraries stand near the start of its file. A wrapper script tells nothing.
  std::string head(whole_bytes(mebibytes(4)), '\0');
  std::ifstream{path_of(*this, collective_names[Collective::all_reduce]), std::ios::binary}.read(head.data(),
                                                                                                 std::ssize(head));
  return head.starts_with("\177ELF") && !contains(head, "MPI_Init");
}

Toolbox toolbox_of(const std::string& given, Backend backend, bool may_be_here) {
  const std::optional<Tool> named = contains(given, "/") ? std::nullopt : tool_names.find(given);
  if (named == Tool::worker) return {};
  std::error_code absent;
  const bool is_folder = !named && std::filesystem::is_directory(given, absent);
  Toolbox box;
  if (!named && !is_folder && is_benchmark(given)) {
    box = toolbox_beside(given);
    box.is_here = may_be_here && !find_program(given).empty();
  } else {
    std::vector<Tool> tools =
        backend == Backend::nccl ? std::vector{Tool::nccl_tests} : std::vector{Tool::osu, Tool::imb};
    if (named || (!is_folder && !contains(given, "/"))) tools = {tool_names.parse(given, {"--tool"})};
    const std::string folder = named ? "" : given;
    box = (may_be_here ? found_toolbox(tools, folder) : std::nullopt).value_or(Toolbox{tools.front(), folder});
  }
  if (is_for_nccl(box.tool) == (backend == Backend::nccl)) return box;
  throw InputError{{"--tool " + given},
                   fmt::format("does not measure {}; give --backend {}", backend_names[backend],
                               backend_names[backend == Backend::nccl ? Backend::mpi : Backend::nccl])};
}

std::vector<std::string> arguments_for(Tool tool, const Benchmark& benchmark, int processes,
                                       std::span<const std::string> arguments, std::span<const std::string> users) {
  return is_for_nccl(tool) ? nccl_tests_arguments(tool, benchmark, arguments, users)
                           : mpi_tool_arguments(tool, benchmark, processes, arguments, users);
}

}  // namespace ringside
