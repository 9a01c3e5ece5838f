#include <dlfcn.h>
#include <nccl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <utility>

#include <cstdarg>
#include <cstdio>

#include "core/environment.hpp"
#include "plugin/abi.hpp"
#include "tests/workers/double/arithmetic.hpp"
#include "tests/workers/double/machine.hpp"

using namespace ringside::test_double;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): NCCL's names

/// Messages are files, so that threads and processes meet in the same way.
struct ncclComm {
  std::filesystem::path folder;
  int rank = 0;
  int ranks = 1;
  int device = current_device();
  std::string scalar;  ///< of its one custom operation
  std::atomic<bool> aborted = false;
  std::atomic<ncclResult_t> error = ncclSuccess;
  std::optional<int> most_peers;  ///< of sends and receives, where the header has that setting
  int registrations = 0;
  std::map<int, int> sent;
  std::map<int, int> received;

  [[nodiscard]] std::string file(int from, int to, int number) const {
    return folder / (std::to_string(from) + "-" + std::to_string(to) + "-" + std::to_string(number));
  }

  void post(int peer, const std::string& message) {
    const std::string name = file(rank, peer, sent[peer]++);
    std::ofstream{name + ".partial", std::ios::binary} << message;
    std::filesystem::rename(name + ".partial", name);
  }

  [[nodiscard]] std::string take(int peer, std::size_t bytes) {
    const std::string name = file(peer, rank, received[peer]++);
    const bool struck = rank == 1 && bytes == 4096;
    if (struck && has_fault("async_error")) error = ncclRemoteError;
    const bool stuck = struck && (has_fault("hang") || has_fault("async_error"));
    while (!aborted && (stuck || !std::filesystem::exists(name))) usleep(50);
    std::string message(bytes, '\0');
    if (aborted) return message;
    require(std::filesystem::file_size(name) == bytes, "a send and its receive agree in size");
    std::ifstream{name, std::ios::binary}.read(message.data(), std::ssize(message));
    std::filesystem::remove(name);
    if (struck && has_fault("corrupt") && peer == 0) message[2047] ^= 1;
    return message;
  }
};

namespace {

/// All of a group's sends read their buffers before any of its receives writes, so dependent steps fail in one group.
struct Operation {
  cudaStream_t stream = nullptr;
  Work send = [] {};
  Work receive = [] {};
};

constexpr ncclRedOp_t custom_operation = ncclNumOps;

thread_local int group_depth = 0;
thread_local std::vector<Operation> grouped;

int release() { return setting("DOUBLE_NCCL", NCCL_VERSION(2, 26, 5)); }

/// Tells a test what NCCL was asked for.
void report(const std::string& what) {
  if (setting("DOUBLE_VERBOSE", 0) == 1) std::fprintf(stderr, "the double has %s\n", what.c_str());
}

template <class Config>
void take_config(const Config& config, ncclComm& comm) {
  if constexpr (requires { config.maxP2pPeers; }) {
    if (config.maxP2pPeers > 0) comm.most_peers = config.maxP2pPeers;
    report("maxP2pPeers " + std::to_string(comm.most_peers.value_or(comm.ranks)));
  }
  if constexpr (requires { config.CTAPolicy; }) report("CTA policy " + std::to_string(config.CTAPolicy));
}

void require_peer(ncclComm_t comm, int peer) {
  const bool is_neighbour = peer == (comm->rank + 1) % comm->ranks || comm->rank == (peer + 1) % comm->ranks;
  require(!comm->most_peers || is_neighbour, "a rank has no more peers than maxP2pPeers");
}

ncclResult_t submit(Operation operation) {
  require(operation.stream == nullptr || !is_allocating(), "no thread allocates while another starts a call");
  ncclGroupStart();
  grouped.push_back(std::move(operation));
  return ncclGroupEnd();
}

/// The shape of a collective: how many shares each buffer has here, who sends and who receives.
struct Traffic {
  const void* from = nullptr;
  void* to = nullptr;
  std::size_t count = 0;
  ncclDataType_t type = ncclFloat32;
  std::optional<ncclRedOp_t> operation;
  bool scatters = false;
  std::optional<int> only_source;
  std::optional<int> only_sink;
};

void check_buffers(const Traffic& traffic, const ncclComm& comm) {
  const std::size_t share = traffic.count * size_of(traffic.type);
  const bool gathers = !traffic.operation && !traffic.only_source;
  const auto* from = static_cast<const char*>(traffic.from);
  const auto* to = static_cast<const char*>(traffic.to);
  const std::size_t sent = share * (traffic.scatters ? comm.ranks : 1);
  const std::size_t written = share * (gathers ? comm.ranks : 1);
  require_on_device(from, sent, comm.device);
  require_on_device(to, written, comm.device);
  const bool in_place = from + (traffic.scatters ? comm.rank * share : 0) == to + (gathers ? comm.rank * share : 0);
  require(in_place || from + sent <= to || to + written <= from, "buffers are apart, or in place as NCCL defines it");
}

/// FP8 are the types after bfloat16. From 2.28, an old GPU may copy them but not reduce them.
bool is_fp8_on_old_gpu(const Traffic& traffic) {
  return traffic.type > ncclBfloat16 && setting("DOUBLE_SM", 9) < 9 &&
         (traffic.operation || release() < NCCL_VERSION(2, 28, 0));
}

ncclResult_t collective(const Traffic& traffic, ncclComm_t comm, cudaStream_t stream) {
  stream = stream_on(comm->device, stream);
  require(stream->device == comm->device, "a stream is on its communicator's device");
  if (is_fp8_on_old_gpu(traffic)) return ncclInvalidArgument;
  check_buffers(traffic, *comm);
  const std::size_t share = traffic.count * size_of(traffic.type);
  const bool sends = traffic.only_source.value_or(comm->rank) == comm->rank;
  const bool receives = traffic.only_sink.value_or(comm->rank) == comm->rank;
  const auto* from = static_cast<const char*>(traffic.from);
  auto* to = static_cast<char*>(traffic.to);
  const bool custom = traffic.operation == custom_operation;
  const auto send = [=] {
    for (int peer = 0; sends && peer < comm->ranks; ++peer) {
      if (traffic.only_sink.value_or(peer) == peer)
        comm->post(peer, {from + (traffic.scatters ? peer * share : 0), share});
    }
  };
  const auto receive = [=, scalar = custom ? comm->scalar : ""] {
    if (!receives) return;
    std::vector<std::string> inputs;
    for (int peer = 0; peer < comm->ranks; ++peer) {
      if (traffic.only_source.value_or(peer) == peer) inputs.push_back(comm->take(peer, share));
    }
    if (traffic.operation) inputs = {reduced(inputs, traffic.type, *traffic.operation, scalar)};
    for (std::size_t index = 0; index < inputs.size(); ++index) inputs[index].copy(to + index * share, share);
  };
  return submit({stream, send, receive});
}

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the type of NCCL's logger
void print_log(int /*level*/, unsigned long /*subsystems*/, const char* /*file*/, int /*line*/, const char* format,
               ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vprintf(format, arguments);
  va_end(arguments);
  std::puts("");
}

/// Only loads it. Each rank counts as a node, as those with their own NCCL_HOSTID do.
void try_tuner(int ranks) {
  const std::string file = ringside::environment_variable("NCCL_TUNER_PLUGIN");
  void* library = file.empty() ? nullptr : dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return;
  const auto& tuner = *static_cast<const ringside::plugin::TunerV4*>(dlsym(library, "ncclTunerPlugin_v4"));
  void* context = nullptr;
  tuner.init(ranks, ranks, print_log, &context);
  tuner.destroy(context);
}

}  // namespace

ncclResult_t ncclGetVersion(int* version) {
  *version = release();
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclRemoteError ? "remote process exited" : "error";
}
const char* ncclGetLastError(ncclComm_t /*comm*/) { return ""; }

ncclResult_t ncclMemAlloc(void** pointer, std::size_t bytes) {
  return cudaMalloc(pointer, bytes) == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
}

ncclResult_t ncclMemFree(void* pointer) {
  return cudaFree(pointer) == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::string folder = std::filesystem::temp_directory_path() / "ncclXXXXXX";
  require(folder.size() < sizeof id->internal && mkdtemp(folder.data()) != nullptr, "TMPDIR is short and writable");
  folder.copy(id->internal, folder.size());
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  ++group_depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (--group_depth > 0) return ncclSuccess;
  const std::vector<Operation> operations = std::exchange(grouped, {});
  for (const auto step : {&Operation::send, &Operation::receive}) {
    for (const Operation& operation : operations) {
      if (operation.stream != nullptr) {
        operation.stream->push(operation.*step);
      } else {
        (operation.*step)();
      }
    }
  }
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* result, int ranks, ncclUniqueId id, int rank, ncclConfig_t* config) {
  while (has_fault("init_hang")) pause();
  ncclComm_t comm = *result = new ncclComm{id.internal, rank, ranks};
  take_config(*config, *comm);
  try_tuner(ranks);
  std::string gpu = std::to_string(comm->device) + " of " + ringside::environment_variable("NCCL_HOSTID");
  gpu.resize(64);
  const bool may_share = setting("NCCL_MULTI_RANK_GPU_ENABLE", 0) == 1 && release() >= NCCL_VERSION(2, 30, 0);
  const auto greet = [=] {
    for (int peer = 0; peer < ranks; ++peer) comm->post(peer, gpu);
  };
  const auto on_main_thread = [=] {
    for (int peer = 0; peer < ranks; ++peer)
      require(comm->take(peer, gpu.size()) != gpu || peer == rank || may_share, "each rank has a GPU of its own");
  };
  return submit({nullptr, greet, on_main_thread});
}

ncclResult_t ncclCommRegister(ncclComm_t comm, void* buffer, std::size_t bytes, void** handle) {
  require_on_device(buffer, bytes, comm->device);
  report("a registered buffer");
  ++comm->registrations;
  *handle = buffer;
  return ncclSuccess;
}

ncclResult_t ncclCommDeregister(ncclComm_t comm, void* handle) {
  require_on_device(handle, 1, comm->device);
  --comm->registrations;
  return ncclSuccess;
}

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
/// Collective, so one thread that registers for several ranks outside of a group waits for ever.
ncclResult_t ncclCommWindowRegister(ncclComm_t comm, void* buffer, std::size_t bytes, ncclWindow_t* window, int flags) {
  require_on_device(buffer, bytes, comm->device);
  require(flags == NCCL_WIN_COLL_SYMMETRIC, "a window is symmetric");
  report("a window");
  std::string size = std::to_string(bytes);
  size.resize(24);
  const auto announce = [=] {
    for (int peer = 0; peer < comm->ranks; ++peer) comm->post(peer, size);
  };
  const auto agree = [=] {
    for (int peer = 0; peer < comm->ranks; ++peer)
      require(comm->take(peer, size.size()) == size, "windows are equally large");
    ++comm->registrations;
    *window = static_cast<ncclWindow_t>(buffer);
  };
  return submit({nullptr, announce, agree});
}

ncclResult_t ncclCommWindowDeregister(ncclComm_t comm, ncclWindow_t window) { return ncclCommDeregister(comm, window); }
#endif

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  require(comm->scalar.empty(), "custom operations are destroyed");
  require(comm->registrations == 0, "buffers are deregistered");
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  std::fprintf(stderr, "the double aborts rank %d\n", comm->rank);
  comm->aborted = true;
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  *error = comm->error;
  return ncclSuccess;
}

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t* operation, void* scalar, ncclDataType_t type,
                                      ncclScalarResidence_t /*residence*/, ncclComm_t comm) {
  require(comm->scalar.empty(), "custom operations are destroyed");
  comm->scalar.assign(static_cast<const char*>(scalar), size_of(type));
  *operation = custom_operation;
  return ncclSuccess;
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t /*operation*/, ncclComm_t comm) {
  comm->scalar.clear();
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclRedOp_t operation,
                           ncclComm_t comm, cudaStream_t stream) {
  return collective({from, to, count, type, operation}, comm, stream);
}

ncclResult_t ncclReduceScatter(const void* from, void* to, std::size_t count, ncclDataType_t type,
                               ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
  return collective({from, to, count, type, operation, true}, comm, stream);
}

ncclResult_t ncclReduce(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclRedOp_t operation,
                        int root, ncclComm_t comm, cudaStream_t stream) {
  return collective({from, to, count, type, operation, false, std::nullopt, root}, comm, stream);
}

ncclResult_t ncclAllGather(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
  return collective({from, to, count, type}, comm, stream);
}

ncclResult_t ncclBroadcast(const void* from, void* to, std::size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  return collective({from, to, count, type, std::nullopt, false, root}, comm, stream);
}

ncclResult_t ncclSend(const void* from, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  const std::size_t bytes = count * size_of(type);
  require(group_depth > 0, "sends and receives are grouped");
  require_peer(comm, peer);
  require_on_device(from, bytes, comm->device);
  return submit({.stream = stream_on(comm->device, stream),
                 .send = [=] { comm->post(peer, {static_cast<const char*>(from), bytes}); }});
}

ncclResult_t ncclRecv(void* to, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  const std::size_t bytes = count * size_of(type);
  require(group_depth > 0, "sends and receives are grouped");
  require_peer(comm, peer);
  require_on_device(to, bytes, comm->device);
  return submit({.stream = stream_on(comm->device, stream),
                 .receive = [=] { comm->take(peer, bytes).copy(static_cast<char*>(to), bytes); }});
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
