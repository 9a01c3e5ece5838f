#include <fmt/core.h>

#include <thread>

#include "core/stopwatch.hpp"
#include "workers/nccl/backend.hpp"
#include "workers/nccl/check.hpp"
#include "workers/nccl/registration.hpp"

namespace ringside {
namespace {

/// By number, since headers before 2.24 have no names for FP8.
ncclDataType_t type_of(Datatype type) {
  static_assert(static_cast<int>(Datatype::float16) == ncclFloat16 &&
                static_cast<int>(Datatype::bfloat16) == ncclBfloat16);
  return static_cast<ncclDataType_t>(type);
}

/// One GPU's rank and stream, with the reduction operator and the CUDA graph of the current call.
struct GpuStream {
  NcclRank place;
  cudaStream_t stream = nullptr;
  ncclRedOp_t operation = ncclSum;
  bool owns_operation = false;
  cudaGraphExec_t graph = nullptr;
  std::unique_ptr<RegisteredBuffers> registered;

  void drop_graph() {
    if (graph != nullptr) cudaGraphExecDestroy(graph);
    graph = nullptr;
  }

  void forget_call() {
    drop_graph();
    if (owns_operation) ncclRedOpDestroy(operation, place.communicator);
    owns_operation = false;
  }
};

class NcclEngine final : public Engine {
 public:
  NcclEngine(std::span<const NcclRank> ranks, int communicator_ranks, const Benchmark& benchmark)
      : communicator_ranks_{communicator_ranks}, timeout_{benchmark.timeout} {
    for (const NcclRank& rank : ranks) {
      check_cuda(cudaSetDevice(rank.device));
      GpuStream& gpu = gpus_.emplace_back(GpuStream{rank});
      if (!benchmark.default_stream) check_cuda(cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking));
      if (benchmark.registration != Registration::none)
        gpu.registered = std::make_unique<RegisteredBuffers>(rank.communicator, benchmark.registration);
    }
  }

  NcclEngine(const NcclEngine&) = delete;
  NcclEngine& operator=(const NcclEngine&) = delete;

  ~NcclEngine() override {
    for (GpuStream& gpu : gpus_) {
      gpu.forget_call();
      if (gpu.stream != nullptr) cudaStreamDestroy(gpu.stream);
    }
    for (cudaEvent_t event : events_) cudaEventDestroy(event);
  }

  void register_areas(std::span<const Buffers> areas, std::int64_t bytes) override {
    if (!gpus_.front().registered) return;
    check_nccl(ncclGroupStart());
    for (std::size_t index = 0; index < gpus_.size(); ++index) {
      for (std::byte* area : {areas[index].send, areas[index].receive}) selected(index).registered->add(area, bytes);
    }
    check_nccl(ncclGroupEnd());
  }

  void prepare(const Call& call) override {
    call_ = call;
    type_ = type_of(call.datatype);
    share_ = call.share();
    for (GpuStream& gpu : gpus_) {
      gpu.forget_call();
      if (call.reduction != Reduction::mulsum) {
        gpu.operation = std::array{ncclSum, ncclProd, ncclMax, ncclMin, ncclAvg}.at(static_cast<int>(call.reduction));
        continue;
      }
      // NCCL reads only as many bytes as the type has. CUDA hosts are little-endian, so those are the low ones.
      std::uint64_t scalar = payload::encoded(format_of(call.datatype), mulsum_scalar);
      check_nccl(
          ncclRedOpCreatePreMulSum(&gpu.operation, &scalar, type_, ncclScalarHostImmediate, gpu.place.communicator));
      gpu.owns_operation = true;
    }
  }

  void enqueue(std::span<const Buffers> calls) override {
    if (call_.collective != Collective::hypercube) {
      in_group(calls, [&](const GpuStream& gpu, Buffers buffers) { start(gpu, buffers); });
      return;
    }
    for (std::size_t index = 0; index < calls.size() && !call_.in_place; ++index) {
      const GpuStream& gpu = selected(index);
      check_cuda(cudaMemcpyAsync(calls[index].receive + gpu.place.rank * share_, calls[index].send, share_,
                                 cudaMemcpyDeviceToDevice, gpu.stream));
    }
    // A round needs the one before, so each is a group of its own, across all of this thread's GPUs.
    for (int distance = 1; distance < call_.ranks; distance *= 2) {
      in_group(calls, [&](const GpuStream& gpu, Buffers buffers) {
        const HypercubeRound round = hypercube_round(call_, gpu.place.rank, distance);
        send(gpu, buffers.receive + round.own, round.peer, distance);
        receive(gpu, buffers.receive + round.theirs, round.peer, distance);
      });
    }
  }

  void wait() override {
    const Stopwatch watch;
    try {
      for (std::size_t index = 0; index < gpus_.size(); ++index) {
        // The default stream is that of the current device.
        const GpuStream& gpu = gpus_[index].stream == nullptr ? selected(index) : gpus_[index];
        while (!is_idle(gpu)) {
          check_progress(watch.elapsed());
          std::this_thread::yield();
        }
      }
    } catch (const FatalError& fatal) {
      abort_after(fatal);
    }
    // A runtime may keep a poll's "not ready" as its last error, which the next kernel's launch would then report.
    cudaGetLastError();
  }

  void mark() override {
    const GpuStream& gpu = selected(0);
    if (marks_ == events_.size()) check_cuda(cudaEventCreate(&events_.emplace_back()));
    check_cuda(cudaEventRecord(events_[marks_++], gpu.stream));
  }

  [[nodiscard]] std::vector<Seconds> take_intervals() override {
    std::vector<Seconds> intervals;
    for (std::size_t index = 1; index < marks_; ++index) {
      float milliseconds = 0;
      check_cuda(cudaEventElapsedTime(&milliseconds, events_[index - 1], events_[index]));
      intervals.push_back(microseconds(1000.0 * milliseconds));
    }
    marks_ = 0;
    return intervals;
  }

  [[nodiscard]] std::function<void()> capture(const std::function<void()>& calls) override {
    // Destroying a graph while any of this thread's streams is capturing would spoil that capture.
    for (GpuStream& gpu : gpus_) gpu.drop_graph();
    for (std::size_t index = 0; index < gpus_.size(); ++index)
      check_cuda(cudaStreamBeginCapture(selected(index).stream, cudaStreamCaptureModeThreadLocal));
    calls();
    // Nothing may be allocated while any of this thread's streams is still capturing.
    std::vector<cudaGraph_t> graphs(gpus_.size());
    for (std::size_t index = 0; index < gpus_.size(); ++index)
      check_cuda(cudaStreamEndCapture(selected(index).stream, &graphs[index]));
    for (std::size_t index = 0; index < gpus_.size(); ++index) {
      check_cuda(cudaGraphInstantiateWithFlags(&selected(index).graph, graphs[index], 0));
      check_cuda(cudaGraphDestroy(graphs[index]));
    }
    return [this] {
      for (std::size_t index = 0; index < gpus_.size(); ++index) {
        const GpuStream& gpu = selected(index);
        check_cuda(cudaGraphLaunch(gpu.graph, gpu.stream));
      }
    };
  }

  [[nodiscard]] Probe call_probe(std::span<const Buffers> areas) override {
    prepare({.ranks = communicator_ranks_, .count = 1});
    Probe probe =
        probe_of(Construct::call, [this, calls = std::vector(areas.begin(), areas.end())] { enqueue(calls); });
    probe.settle = [this] { wait(); };
    probe.most_repeats = most_queued_calls;
    return probe;
  }

 private:
  /// The GPU of the call with this index, made the current device.
  GpuStream& selected(std::size_t index) {
    GpuStream& gpu = gpus_[index % gpus_.size()];
    if (gpus_.size() > 1) check_cuda(cudaSetDevice(gpu.place.device));
    return gpu;
  }

  template <class Start>
  void in_group(std::span<const Buffers> calls, Start start_one) {
    const bool grouped = calls.size() > 1 || is_point_to_point(call_.collective);
    if (grouped) check_nccl(ncclGroupStart());
    for (std::size_t index = 0; index < calls.size(); ++index) start_one(gpus_[index % gpus_.size()], calls[index]);
    if (grouped) check_nccl(ncclGroupEnd());
  }

  void start(const GpuStream& gpu, Buffers buffers) const {
    const auto [from, to] = buffers;
    const std::size_t count = call_.count;
    ncclComm_t communicator = gpu.place.communicator;
    switch (call_.collective) {
      case Collective::all_reduce:
        check_nccl(ncclAllReduce(from, to, count, type_, gpu.operation, communicator, gpu.stream));
        break;
      case Collective::all_gather: check_nccl(ncclAllGather(from, to, count, type_, communicator, gpu.stream)); break;
      case Collective::reduce_scatter:
        check_nccl(ncclReduceScatter(from, to, count, type_, gpu.operation, communicator, gpu.stream));
        break;
      case Collective::broadcast:
        check_nccl(ncclBroadcast(from, to, count, type_, call_.root, communicator, gpu.stream));
        break;
      case Collective::reduce:
        check_nccl(ncclReduce(from, to, count, type_, gpu.operation, call_.root, communicator, gpu.stream));
        break;
      default: exchange(gpu, buffers);
    }
  }

  /// ncclAlltoAll, ncclScatter and ncclGather, new in 2.28, expand into these same sends and receives.
  void exchange(const GpuStream& gpu, Buffers buffers) const {
    const Collective collective = call_.collective;
    const int rank = gpu.place.rank;
    if (collective == Collective::sendrecv) {
      send(gpu, buffers.send, (rank + 1) % call_.ranks);
      receive(gpu, buffers.receive, (rank + call_.ranks - 1) % call_.ranks);
      return;
    }
    for (int peer = 0; peer < call_.ranks && (collective == Collective::alltoall || rank == call_.root); ++peer) {
      if (collective != Collective::gather) send(gpu, buffers.send + peer * share_, peer);
      if (collective != Collective::scatter) receive(gpu, buffers.receive + peer * share_, peer);
    }
    if (collective == Collective::gather) send(gpu, buffers.send, call_.root);
    if (collective == Collective::scatter) receive(gpu, buffers.receive, call_.root);
  }

  void send(const GpuStream& gpu, const std::byte* buffer, int peer, int shares = 1) const {
    check_nccl(ncclSend(buffer, call_.count * shares, type_, peer, gpu.place.communicator, gpu.stream));
  }

  void receive(const GpuStream& gpu, std::byte* buffer, int peer, int shares = 1) const {
    check_nccl(ncclRecv(buffer, call_.count * shares, type_, peer, gpu.place.communicator, gpu.stream));
  }

  static bool is_idle(const GpuStream& gpu) {
    const cudaError_t state = cudaStreamQuery(gpu.stream);
    if (state != cudaErrorNotReady) check_cuda(state);
    return state == cudaSuccess;
  }

  /// A network failure leaves the stream stuck, and shows only as an asynchronous error.
  void check_progress(Seconds waited) const {
    for (const GpuStream& gpu : gpus_) {
      ncclResult_t result = ncclSuccess;
      check_nccl(ncclCommGetAsyncError(gpu.place.communicator, &result));
      check_nccl(result);
    }
    if (timeout_ && waited > *timeout_)
      throw FatalError{Status::timeout, "timeout", fmt::format("a call did not end within {:g} s", timeout_->value())};
  }

  /// An abort can wait for the other ranks of the process, so they all start at once.
  [[noreturn]] void abort_after(const FatalError& fatal) const {
    {
      std::vector<std::jthread> aborts;
      aborts.reserve(gpus_.size());
      for (const GpuStream& gpu : gpus_) aborts.emplace_back(ncclCommAbort, gpu.place.communicator);
    }
    throw fatal;
  }

  int communicator_ranks_;
  std::optional<Seconds> timeout_;
  std::vector<GpuStream> gpus_;
  std::vector<cudaEvent_t> events_;
  std::size_t marks_ = 0;  ///< the events in use
  Call call_;
  ncclDataType_t type_ = ncclFloat32;
  std::int64_t share_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_nccl_engine(std::span<const NcclRank> ranks, int communicator_ranks,
                                         const Benchmark& benchmark) {
  return std::make_unique<NcclEngine>(ranks, communicator_ranks, benchmark);
}

}  // namespace ringside
