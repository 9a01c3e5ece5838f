#include "workers/mpi/backend.hpp"
#include "workers/mpi/check.hpp"

namespace ringside {
namespace {

constexpr int tag = 0;

/// Types that MPI lacks are only moved, as integers of their size.
MPI_Datatype type_of(Datatype type) {
  switch (type) {
    case Datatype::int8: return MPI_INT8_T;
    case Datatype::int32: return MPI_INT32_T;
    case Datatype::uint32: return MPI_UINT32_T;
    case Datatype::int64: return MPI_INT64_T;
    case Datatype::uint64: return MPI_UINT64_T;
    case Datatype::float32: return MPI_FLOAT;
    case Datatype::float64: return MPI_DOUBLE;
    default: return element_size(type) == bytes(2) ? MPI_UINT16_T : MPI_UINT8_T;
  }
}

MPI_Op operation_of(Reduction reduction) {
  switch (reduction) {
    case Reduction::prod: return MPI_PROD;
    case Reduction::max: return MPI_MAX;
    case Reduction::min: return MPI_MIN;
    default: return MPI_SUM;
  }
}

class MpiEngine final : public Engine {
 public:
  MpiEngine(const ProcessPlacement& placement, Memory& memory) : rank_{placement.in_group}, memory_{memory} {
    check_mpi(MPI_Comm_split(MPI_COMM_WORLD, placement.group, rank_, &communicator_));
  }
  MpiEngine(const MpiEngine&) = delete;
  MpiEngine& operator=(const MpiEngine&) = delete;
  ~MpiEngine() override { MPI_Comm_free(&communicator_); }

  void prepare(const Call& call) override {
    call_ = call;
    count_ = static_cast<int>(call.count);
    counts_.assign(call.ranks, count_);
    type_ = type_of(call.datatype);
    operation_ = operation_of(call.reduction);
  }

  void enqueue(std::span<const Buffers> calls) override {
    for (const Buffers& buffers : calls) check_mpi(run(buffers.send, buffers.receive));
  }

  /// MPI's calls are blocking, so there is nothing to wait for.
  void wait() override {}
  [[nodiscard]] std::function<void()> capture(const std::function<void()>& calls) override { return calls; }

  [[nodiscard]] Probe call_probe(std::span<const Buffers> areas) override {
    return probe_of(Construct::call, [area = areas.front().receive] {
      check_mpi(MPI_Allreduce(MPI_IN_PLACE, area, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_SELF));
    });
  }

 private:
  int run(std::byte* send, std::byte* receive) {
    const int root = call_.root;
    const bool is_root = rank_ == root;
    // In a rooted collective, only the root passes MPI_IN_PLACE.
    const bool overlaps = call_.in_place && (is_root || !is_rooted(call_.collective));
    void* const source = overlaps ? MPI_IN_PLACE : send;
    switch (call_.collective) {
      case Collective::all_reduce: return MPI_Allreduce(source, receive, count_, type_, operation_, communicator_);
      case Collective::all_gather: return MPI_Allgather(source, count_, type_, receive, count_, type_, communicator_);
      case Collective::reduce_scatter:
        return MPI_Reduce_scatter(source, receive, counts_.data(), type_, operation_, communicator_);
      case Collective::broadcast: return MPI_Bcast(is_root ? send : receive, count_, type_, root, communicator_);
      case Collective::reduce:
        return MPI_Reduce(source, is_root ? receive : nullptr, count_, type_, operation_, root, communicator_);
      case Collective::alltoall: return MPI_Alltoall(source, count_, type_, receive, count_, type_, communicator_);
      case Collective::scatter:
        return MPI_Scatter(send, count_, type_, overlaps ? MPI_IN_PLACE : receive, count_, type_, root, communicator_);
      case Collective::gather: return MPI_Gather(source, count_, type_, receive, count_, type_, root, communicator_);
      case Collective::sendrecv: return shift(send, receive);
      default: return hypercube(send, receive);
    }
  }

  int shift(std::byte* send, std::byte* receive) {
    const int next = (rank_ + 1) % call_.ranks;
    const int previous = (rank_ + call_.ranks - 1) % call_.ranks;
    if (call_.in_place)
      return MPI_Sendrecv_replace(receive, count_, type_, next, tag, previous, tag, communicator_, MPI_STATUS_IGNORE);
    return MPI_Sendrecv(send, count_, type_, next, tag, receive, count_, type_, previous, tag, communicator_,
                        MPI_STATUS_IGNORE);
  }

  int hypercube(std::byte* send, std::byte* receive) {
    if (!call_.in_place) memory_.copy(receive + rank_ * call_.share(), send, call_.share());
    for (int distance = 1; distance < call_.ranks; distance *= 2) {
      const HypercubeRound round = hypercube_round(call_, rank_, distance);
      check_mpi(MPI_Sendrecv(receive + round.own, count_ * distance, type_, round.peer, tag, receive + round.theirs,
                             count_ * distance, type_, round.peer, tag, communicator_, MPI_STATUS_IGNORE));
    }
    return MPI_SUCCESS;
  }

  int rank_;
  Memory& memory_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  Call call_;
  int count_ = 0;
  std::vector<int> counts_;
  MPI_Datatype type_ = MPI_FLOAT;
  MPI_Op operation_ = MPI_SUM;
};

}  // namespace

std::unique_ptr<Engine> make_mpi_engine(const ProcessPlacement& placement, Memory& memory) {
  return std::make_unique<MpiEngine>(placement, memory);
}

}  // namespace ringside
