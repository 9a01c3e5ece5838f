#include <fmt/core.h>

#include <thread>

#include "core/stopwatch.hpp"
#include "workers/nccl/backend.hpp"
#include "workers/nccl/check.hpp"

namespace ringside {
namespace {

/// By number, since headers before 2.24 have no names for FP8.
ncclDataType_t type_of(Datatype type) {
  static_assert(static_cast<int>(Datatype::float16) == ncclFloat16 &&
                static_cast<int>(Datatype::bfloat16) == ncclBfloat16);
  return static_cast<ncclDataType_t>(type);
}

/// One GPU's rank and stream, with the reduction operator and the CUDA graph of the current call.
struct Lane {
  NcclRank place;
  cudaStream_t stream = nullptr;
  ncclRedOp_t operation = ncclSum;
  bool owns_operation = false;
  cudaGraphExec_t graph = nullptr;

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
  NcclEngine(std::span<const NcclRank> ranks, int communicator_ranks, std::optional<Seconds> timeout)
      : communicator_ranks_{communicator_ranks}, timeout_{timeout} {
    for (const NcclRank& rank : ranks) {
      check_cuda(cudaSetDevice(rank.device));
      check_cuda(cudaStreamCreateWithFlags(&lanes_.emplace_back(Lane{rank}).stream, cudaStreamNonBlocking));
    }
  }

  NcclEngine(const NcclEngine&) = delete;
  NcclEngine& operator=(const NcclEngine&) = delete;

  ~NcclEngine() override {
    for (Lane& lane : lanes_) {
      lane.forget_call();
      cudaStreamDestroy(lane.stream);
    }
  }

  void prepare(const Call& call) override {
    call_ = call;
    type_ = type_of(call.datatype);
    share_ = call.share();
    for (Lane& lane : lanes_) {
      lane.forget_call();
      if (call.reduction != Reduction::mulsum) {
        lane.operation = std::array{ncclSum, ncclProd, ncclMax, ncclMin, ncclAvg}.at(static_cast<int>(call.reduction));
        continue;
      }
      // NCCL reads only as many bytes as the type has. CUDA hosts are little-endian, so those are the low ones.
      std::uint64_t scalar = payload::encoded(format_of(call.datatype), mulsum_scalar);
      check_nccl(
          ncclRedOpCreatePreMulSum(&lane.operation, &scalar, type_, ncclScalarHostImmediate, lane.place.communicator));
      lane.owns_operation = true;
    }
  }

  void enqueue(std::span<const Buffers> calls) override {
    if (call_.collective != Collective::hypercube) {
      in_group(calls, [&](const Lane& lane, Buffers buffers) { start(lane, buffers); });
      return;
    }
    for (std::size_t index = 0; index < calls.size() && !call_.in_place; ++index) {
      const Lane& lane = selected(index);
      check_cuda(cudaMemcpyAsync(calls[index].receive + lane.place.rank * share_, calls[index].send, share_,
                                 cudaMemcpyDeviceToDevice, lane.stream));
    }
    // A round needs the one before, so each is a group of its own, across all of this thread's GPUs.
    for (int distance = 1; distance < call_.ranks; distance *= 2) {
      in_group(calls, [&](const Lane& lane, Buffers buffers) {
        const HypercubeRound round = hypercube_round(call_, lane.place.rank, distance);
        send(lane, buffers.receive + round.own, round.peer, distance);
        receive(lane, buffers.receive + round.theirs, round.peer, distance);
      });
    }
  }

  void wait() override {
    const Stopwatch watch;
    try {
      for (const Lane& lane : lanes_) {
        while (!is_idle(lane)) {
          check_progress(watch.elapsed());
          std::this_thread::yield();
        }
      }
    } catch (const Breakdown& breakdown) {
      abort_after(breakdown);
    }
    // A runtime may keep a poll's "not ready" as its last error, which the next kernel's launch would then report.
    cudaGetLastError();
  }

  [[nodiscard]] std::function<void()> capture(const std::function<void()>& calls) override {
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      Lane& lane = selected(index);
      lane.drop_graph();
      check_cuda(cudaStreamBeginCapture(lane.stream, cudaStreamCaptureModeThreadLocal));
    }
    calls();
    // Nothing may be allocated while any of this thread's streams is still capturing.
    std::vector<cudaGraph_t> graphs(lanes_.size());
    for (std::size_t index = 0; index < lanes_.size(); ++index)
      check_cuda(cudaStreamEndCapture(selected(index).stream, &graphs[index]));
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      check_cuda(cudaGraphInstantiateWithFlags(&selected(index).graph, graphs[index], 0));
      check_cuda(cudaGraphDestroy(graphs[index]));
    }
    return [this] {
      for (std::size_t index = 0; index < lanes_.size(); ++index) {
        const Lane& lane = selected(index);
        check_cuda(cudaGraphLaunch(lane.graph, lane.stream));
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
  Lane& selected(std::size_t index) {
    Lane& lane = lanes_[index % lanes_.size()];
    if (lanes_.size() > 1) check_cuda(cudaSetDevice(lane.place.device));
    return lane;
  }

  template <class Start>
  void in_group(std::span<const Buffers> calls, Start start_one) {
    const bool grouped = calls.size() > 1 || is_point_to_point(call_.collective);
    if (grouped) check_nccl(ncclGroupStart());
    for (std::size_t index = 0; index < calls.size(); ++index) start_one(lanes_[index % lanes_.size()], calls[index]);
    if (grouped) check_nccl(ncclGroupEnd());
  }

  void start(const Lane& lane, Buffers buffers) const {
    const auto [from, to] = buffers;
    const std::size_t count = call_.count;
    ncclComm_t communicator = lane.place.communicator;
    switch (call_.collective) {
      case Collective::all_reduce:
        check_nccl(ncclAllReduce(from, to, count, type_, lane.operation, communicator, lane.stream));
        break;
      case Collective::all_gather: check_nccl(ncclAllGather(from, to, count, type_, communicator, lane.stream)); break;
      case Collective::reduce_scatter:
        check_nccl(ncclReduceScatter(from, to, count, type_, lane.operation, communicator, lane.stream));
        break;
      case Collective::broadcast:
        check_nccl(ncclBroadcast(from, to, count, type_, call_.root, communicator, lane.stream));
        break;
      case Collective::reduce:
        check_nccl(ncclReduce(from, to, count, type_, lane.operation, call_.root, communicator, lane.stream));
        break;
      default: exchange(lane, buffers);
    }
  }

  /// ncclAlltoAll, ncclScatter and ncclGather, new in 2.28, expand into these same sends and receives.
  void exchange(const Lane& lane, Buffers buffers) const {
    const Collective collective = call_.collective;
    const int rank = lane.place.rank;
    if (collective == Collective::sendrecv) {
      send(lane, buffers.send, (rank + 1) % call_.ranks);
      receive(lane, buffers.receive, (rank + call_.ranks - 1) % call_.ranks);
      return;
    }
    for (int peer = 0; peer < call_.ranks && (collective == Collective::alltoall || rank == call_.root); ++peer) {
      if (collective != Collective::gather) send(lane, buffers.send + peer * share_, peer);
      if (collective != Collective::scatter) receive(lane, buffers.receive + peer * share_, peer);
    }
    if (collective == Collective::gather) send(lane, buffers.send, call_.root);
    if (collective == Collective::scatter) receive(lane, buffers.receive, call_.root);
  }

  void send(const Lane& lane, const std::byte* buffer, int peer, int shares = 1) const {
    check_nccl(ncclSend(buffer, call_.count * shares, type_, peer, lane.place.communicator, lane.stream));
  }

  void receive(const Lane& lane, std::byte* buffer, int peer, int shares = 1) const {
    check_nccl(ncclRecv(buffer, call_.count * shares, type_, peer, lane.place.communicator, lane.stream));
  }

  static bool is_idle(const Lane& lane) {
    const cudaError_t state = cudaStreamQuery(lane.stream);
    if (state != cudaErrorNotReady) check_cuda(state);
    return state == cudaSuccess;
  }

  /// A network failure leaves the stream stuck, and shows only as an asynchronous error.
  void check_progress(Seconds waited) const {
    for (const Lane& lane : lanes_) {
      ncclResult_t result = ncclSuccess;
      check_nccl(ncclCommGetAsyncError(lane.place.communicator, &result));
      check_nccl(result);
    }
    if (timeout_ && waited > *timeout_)
      throw Breakdown{Status::timeout, "timeout", fmt::format("a call did not end within {:g} s", timeout_->value())};
  }

  /// An abort can wait for the other ranks of the process, so they all start at once.
  [[noreturn]] void abort_after(const Breakdown& breakdown) const {
    {
      std::vector<std::jthread> aborts;
      aborts.reserve(lanes_.size());
      for (const Lane& lane : lanes_) aborts.emplace_back(ncclCommAbort, lane.place.communicator);
    }
    throw breakdown;
  }

  int communicator_ranks_;
  std::optional<Seconds> timeout_;
  std::vector<Lane> lanes_;
  Call call_;
  ncclDataType_t type_ = ncclFloat32;
  std::int64_t share_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_nccl_engine(std::span<const NcclRank> ranks, int communicator_ranks,
                                         std::optional<Seconds> timeout) {
  return std::make_unique<NcclEngine>(ranks, communicator_ranks, timeout);
}

}  // namespace ringside
