#include "workers/common/call.hpp"

namespace ringside {
namespace {

using enum Collective;

bool gathers(Collective collective) {
  return collective == all_gather || collective == gather || collective == hypercube;
}

bool deals_shares(Collective collective) { return splits_by_rank(collective) && !gathers(collective); }

}  // namespace

NumberFormat format_of(Datatype type) {
  const auto floating = [](int bytes, int mantissa_bits) {
    return NumberFormat{bytes, mantissa_bits, 2U << std::min(mantissa_bits, 23)};
  };
  const int bytes = static_cast<int>(whole_bytes(element_size(type)));
  switch (type) {
    case Datatype::float64: return floating(bytes, 52);
    case Datatype::float32: return floating(bytes, 23);
    case Datatype::float16: return floating(bytes, 10);
    case Datatype::bfloat16: return floating(bytes, 7);
    case Datatype::f8e4m3: return floating(bytes, 3);
    case Datatype::f8e5m2: return floating(bytes, 2);
    default: return {bytes, 0, bytes == 1 ? 127 : 1U << 24U};
  }
}

bool Call::has_defined_result() const {
  return !in_place || backend == Backend::mpi || (collective != alltoall && collective != sendrecv);
}

Buffers buffers_of(const Call& call, int rank, Buffers areas) {
  if (!call.in_place) return areas;
  std::byte* const whole = areas.receive;
  std::byte* const own_share = whole + (splits_by_rank(call.collective) ? rank * call.share() : 0);
  if (gathers(call.collective)) return {own_share, whole};
  // MPI leaves the result of a reduce-scatter at the start.
  const bool keeps_share =
      call.collective == scatter || (call.collective == reduce_scatter && call.backend == Backend::nccl);
  return {whole, keeps_share ? own_share : whole};
}

PayloadRange input_of(const Call& call, int rank, std::uint64_t seed) {
  return {.format = format_of(call.datatype),
          .reducing = reduces(call.collective),
          .reduction = call.reduction,
          .ranks = call.ranks,
          .seed = seed,
          .rank = rank,
          .count = call.count * (deals_shares(call.collective) ? call.ranks : 1)};
}

std::vector<PayloadRange> output_of(const Call& call, int rank, std::uint64_t seed) {
  const Collective collective = call.collective;
  const bool is_root = rank == call.root;
  if ((collective == reduce || collective == gather) && !is_root) return {};
  // MPI's broadcast has one buffer, and its root only reads that.
  if (collective == broadcast && is_root && call.backend == Backend::mpi && !call.in_place) return {};
  const auto from = [&](int source) {
    PayloadRange range = input_of(call, source, seed);
    range.first = deals_shares(collective) ? rank * call.count : 0;
    range.count = call.count;
    return range;
  };
  if (reduces(collective)) return {from(PayloadRange::all_ranks)};
  if (collective == broadcast || collective == scatter) return {from(call.root)};
  if (collective == sendrecv) return {from((rank + call.ranks - 1) % call.ranks)};
  std::vector<PayloadRange> shares;
  shares.reserve(call.ranks);
  for (int source = 0; source < call.ranks; ++source) shares.push_back(from(source));
  return shares;
}

HypercubeRound hypercube_round(const Call& call, int rank, int distance) {
  const int peer = rank ^ distance;
  return {peer, (rank - rank % distance) * call.share(), (peer - peer % distance) * call.share()};
}

}  // namespace ringside
