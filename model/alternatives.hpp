#pragma once

// Compares all algorithms and protocols that could run a collective, and finds the sizes at which the choice changes.

#include "model/predictor.hpp"

namespace ringside {

struct RankedCandidate {
  Prediction prediction;
  bool in_nccl = false;                  ///< whether NCCL considers it under the job's settings
  std::optional<Seconds> nccl_estimate;  ///< by NCCL's own cost model
  bool is_chosen = false;
};

struct Crossover {
  bool of_fastest = false;  ///< or else of the library's choice
  Bytes size;               ///< the first, to the byte, at which `to` runs
  Option from;
  Option to;
};

struct Alternatives {
  std::vector<RankedCandidate> candidates;  ///< by size, then the fastest first
  std::vector<Crossover> crossovers;
};

/// Sizes at which NCCL's cost model misleads it: it chooses an option that is far slower than one that it uses nearby.
struct PoorChoice {
  Bytes first;
  Bytes last;
  Prediction chosen;  ///< at the size where it loses most
  Prediction better;
};

/// Only neighbouring choices are tried, so this costs far less than comparing all.
[[nodiscard]] std::optional<PoorChoice> find_poor_choice(Predictor& predictor, std::span<const Bytes> sizes,
                                                         const Parameters& parameters);

[[nodiscard]] Alternatives compare_candidates(Predictor& predictor, std::span<const Bytes> sizes,
                                              const Parameters& parameters);

}  // namespace ringside
