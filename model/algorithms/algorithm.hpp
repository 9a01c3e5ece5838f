#pragma once

// The collective algorithms and NCCL's protocols: their names, what each implements, and how to get its schedule.

#include <cstdint>

#include "core/backend.hpp"
#include "core/experts.hpp"
#include "model/algorithms/layout.hpp"
#include "model/schedule/schedule.hpp"

namespace ringside {

/// NCCL's seven come first, in the order of its ids, since NCCL breaks a tie in cost by the lower id.
enum class Algorithm : std::uint8_t {
  tree,
  ring,
  collnet_direct,
  collnet_chain,
  nvls,
  nvls_tree,
  pat,
  direct,
  recursive_doubling,
  halving_doubling,
  binomial,
  bruck,
  node_aware,
  node_aware_halving,
  one_shot,
  two_shot,
  symmetric_two_shot,
  multimem,
  per_expert,
  per_gpu,
};
inline constexpr Names<Algorithm, 20> algorithm_names{"algorithm",
                                                      {"Tree",
                                                       "Ring",
                                                       "CollNetDirect",
                                                       "CollNetChain",
                                                       "NVLS",
                                                       "NVLSTree",
                                                       "PAT",
                                                       "Direct",
                                                       "RecursiveDoubling",
                                                       "HalvingDoubling",
                                                       "Binomial",
                                                       "Bruck",
                                                       "NodeAware",
                                                       "NodeAwareHalving",
                                                       "OneShot",
                                                       "TwoShot",
                                                       "SymmetricTwoShot",
                                                       "Multimem",
                                                       "PerExpert",
                                                       "PerGpu"}};
template <class Item>
using PerAlgorithm = EnumArray<Algorithm, Item, algorithm_names.words.size()>;

/// Whether NCCL has a kernel for it. The others are made of sends and receives.
[[nodiscard]] constexpr bool has_nccl_kernel(Algorithm algorithm) { return algorithm <= Algorithm::pat; }

/// Whether it is a kernel of vLLM, TensorRT-LLM or DeepEP.
[[nodiscard]] constexpr bool is_library_kernel(Algorithm algorithm) { return algorithm >= Algorithm::one_shot; }

enum class Protocol : std::uint8_t { ll, ll128, simple };
inline constexpr Names<Protocol, 3> protocol_names{"protocol", {"LL", "LL128", "Simple"}};
template <class Item>
using PerProtocol = EnumArray<Protocol, Item, protocol_names.words.size()>;

/// An algorithm with a protocol.
struct Option {
  Algorithm algorithm = Algorithm::ring;
  Protocol protocol = Protocol::simple;

  auto operator<=>(const Option&) const = default;
};

/// "Ring/LL128". An algorithm made of sends and receives, as all of MPI's are, goes by its name alone.
[[nodiscard]] std::string option_name(Option option, Backend backend = Backend::nccl);

/// False for the kernels of other libraries.
[[nodiscard]] bool implements(Algorithm algorithm, Collective collective, Backend backend);

/// The fewest channels that load the links in the same proportions as `channels` do, and so are quicker to compile.
[[nodiscard]] int representative_channels(Algorithm algorithm, const Layout& layout, int channels);

/// The stripes of a schedule: one for each channel, or 1 if all channels use the same transfers.
[[nodiscard]] int stripes_of(Algorithm algorithm, int channels);

/// Requires that the algorithm has the collective. Across islands, NVLS and CollNetDirect gather and scatter only where
/// every rank is a head. Only dispatch and combine read `routing`.
[[nodiscard]] Schedule make_schedule(Algorithm algorithm, Collective collective, const Layout& layout, int channels,
                                     const ExpertRouting& routing = {});

}  // namespace ringside
