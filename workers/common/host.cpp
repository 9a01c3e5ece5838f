#include "workers/common/host.hpp"

#include <gnu/libc-version.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/text.hpp"

namespace ringside {
namespace {

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

/// 0 where there is no number, as in the limit "max".
double leading_number(const std::string& text) { return std::strtod(text.c_str(), nullptr); }

}  // namespace

std::string kernel_fact(const std::filesystem::path& file, std::string_view key) {
  std::ifstream stream{file};
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(key)) return std::string{trimmed(key.empty() ? line : line.substr(line.find(':') + 1))};
  }
  return "";
}

std::string host_name() {
  const std::string name = system_names().nodename;
  // Some clusters name their hosts by address.
  return name.find_first_not_of("0123456789.") == std::string::npos ? name : name.substr(0, name.find('.'));
}

Bytes free_memory() {
  Bytes least = kibibytes(leading_number(kernel_fact("/proc/meminfo", "MemAvailable")));
  std::ifstream groups{"/proc/self/cgroup"};
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && !contains(line, ":memory:")) continue;
    const std::filesystem::path mount = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    std::filesystem::path folder;
    // A limit may be set at any level above the process.
    for (const auto& part : std::filesystem::path{line.substr(line.find(":/") + 1)}) {
      folder = folder.empty() ? mount : folder / part;
      const Bytes limit{leading_number(kernel_fact(folder / (unified ? "memory.max" : "memory.limit_in_bytes")))};
      if (limit > Bytes{}) least = std::min(least, limit);
    }
  }
  return least;
}

int own_cpus(int processes_on_host) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  const int share = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) / processes_on_host;
  return std::max(1, std::min(CPU_COUNT(&allowed), share));
}

Variables host_stack() {
  return {{"kernel", system_names().release},
          {"glibc", gnu_get_libc_version()},
          {"cpu", kernel_fact("/proc/cpuinfo", "model name")},
          {"binding", kernel_fact("/proc/self/status", "Cpus_allowed_list")}};
}

}  // namespace ringside
