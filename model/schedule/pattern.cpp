#include "model/schedule/pattern.hpp"

#include <numeric>

namespace ringside {
namespace {

/// NCCL's latencies for LL in tenths of a microsecond; shared memory counts as PCIe there and back.
constexpr PerTransport<long long> typical_latency{{6, 10, 20, 50}};

long long typical_length(const Chain& chain) {
  return std::inner_product(chain.hops.items.begin(), chain.hops.items.end(), typical_latency.items.begin(), 0LL);
}

}  // namespace

Chain Chain::of(Transport transport) {
  Chain chain;
  chain.hops[transport] = 1;
  return chain;
}

Chain& Chain::operator+=(const Chain& other) {
  for (const Transport transport : transport_names.values()) hops[transport] += other.hops[transport];
  return *this;
}

Chain longer(const Chain& a, const Chain& b) { return typical_length(b) > typical_length(a) ? b : a; }

}  // namespace ringside
