// The likely causes of a launch that crashed, hung or returned wrong data, by what it printed last.

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/causes.hpp"

namespace ringside {
namespace {

struct CrashWording {
  std::string_view marks;  ///< in lower case, parted by '|'
  const char* name;
  const char* next;
};

constexpr auto crash_wordings = std::to_array<CrashWording>({
    {"nvls.cc|nvlink sharp|system not yet initialized", "the fabric manager, which sets up NVLS",
     "systemctl status nvidia-fabricmanager; its version must be the driver's. Restart it, and reset the GPUs. "
     "NCCL_NVLS_ENABLE=0 works around it"},
    {"ibv_reg_mr|ibv_create_cq|ibv_create_qp|memlock", "a limit on locked memory",
     "'ulimit -l' must say unlimited inside the job; check 'lsmod | grep peermem' too"},
    {"got completion|ibv_modify_qp|retry_exc|port error", "a NIC or its cable",
     "check ibstat and the error counters on both ends; on RoCE, check NCCL_IB_GID_INDEX"},
    {"/dev/shm|shared memory segment|bus error", "too little shared memory",
     "df -h /dev/shm; give a container --ipc=host or a larger --shm-size"},
    {"out of memory|oom-kill|oom_kill", "too little memory",
     "look for other processes in nvidia-smi, and lower the largest size with -e"},
    {"driver version is insufficient|no kernel image|unsupported display driver|invalid device function",
     "a driver or a build that does not fit the GPU",
     "compare the CUDA version in nvidia-smi with the one that NCCL and the test were built for"},
    {"uncorrectable|fallen off the bus|launch failure|no cuda-capable device|invalid device ordinal",
     "a faulty or missing GPU", "nvidia-smi -L; dmesg | grep Xid; dcgmi diag -r 3"},
    {"connection refused|connection reset|no route to host|connection closed|connection timed out",
     "a host that is down or out of reach", "read the other ranks' output; check NCCL_SOCKET_IFNAME and the firewall"},
    {"node failure", "a host that went down", "sacct -j JOB -o nodelist,state; scontrol show node HOST"},
});

Cause usual_cause(const Observation& run) {
  const std::string pairs = fmt::format(
      "predict-cli measure --backend {} --plan pairs --hosts @HOSTFILE -o pairs.json, then predict-cli locate "
      "pairs.json",
      backend_names[run.backend]);
  if (run.status == Status::wrong_results) {
    return {"a faulty GPU or link, or a bug in the library", CauseEvidence::typical, "wrong data comes from these",
            "dmesg | grep Xid; repeat with another release; to find the host: " + pairs};
  }
  if (run.status == Status::timeout) {
    return {"a host or a link that does not answer", CauseEvidence::typical, "one rank that waits stops all the others",
            "repeat with NCCL_DEBUG=INFO to see where it stops; to find the host: " + pairs};
  }
  return {"a faulty host, or the software's set-up", CauseEvidence::typical,
          "the log does not say why the launch ended",
          "repeat with NCCL_DEBUG=WARN, and see dmesg on its hosts; to find the host: " + pairs};
}

}  // namespace

std::vector<Cause> crash_causes(const Runs& failed) {
  std::vector<std::string> last_words;
  for (const Observation* run : failed) {
    for (const LogSign sign : {LogSign::nvls_failure, LogSign::warning}) {
      if (run->signs.contains(sign)) last_words.push_back(fmt::format("NCCL's log says \"{}\"", run->signs.at(sign)));
    }
    last_words.push_back(run->problem);
    for (const std::string_view line : split(run->launch.error_output, "\n"))
      last_words.push_back(fmt::format("its output says \"{}\"", line));
  }
  std::vector<Cause> causes;
  for (const CrashWording& wording : crash_wordings) {
    const std::vector<std::string_view> marks = split(wording.marks, "|");
    const auto shown = std::ranges::find_if(last_words, [&](const std::string& words) {
      const std::string lower = lower_case(words);
      return std::ranges::any_of(marks, [&](std::string_view mark) { return contains(lower, mark); });
    });
    if (shown != last_words.end()) causes.push_back({wording.name, CauseEvidence::seen, *shown, wording.next});
  }
  if (causes.empty()) causes.push_back(usual_cause(*failed.front()));
  return causes;
}

}  // namespace ringside
