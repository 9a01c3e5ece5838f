#include "model/alternatives.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

namespace ringside {
namespace {

// Judgements: a smaller loss is within the model's usual error, and NCCL misplaces a switch by up to four doublings.
constexpr double poor_choice_time_ratio = 1.25;
constexpr int poor_choice_doublings = 4;

/// The sizes at which something runs between GPUs, in order and once each.
std::vector<Bytes> working_sizes(const Predictor& predictor, std::span<const Bytes> sizes) {
  std::vector<Bytes> working;
  if (!predictor.candidates().empty())
    std::ranges::copy_if(sizes, std::back_inserter(working), [](Bytes size) { return size > Bytes{}; });
  std::ranges::sort(working);
  working.erase(std::ranges::unique(working).begin(), working.end());
  return working;
}

/// The first size above `low`, to the byte, at which `choice` differs from what it is there. It must differ at `high`.
Bytes first_change(const std::function<Option(Bytes)>& choice, Bytes low, Bytes high) {
  const Option before = choice(low);
  while (high - low > bytes(1)) {
    const Bytes middle = bytes(whole_bytes((low + high) / 2));
    (choice(middle) == before ? low : high) = middle;
  }
  return high;
}

void rank_candidates(Predictor& predictor, Bytes size, const Parameters& parameters,
                     std::vector<RankedCandidate>& ranked) {
  const Option chosen = predictor.choose(size, parameters);
  std::multimap<double, RankedCandidate> by_time;
  for (const Candidate& candidate : predictor.candidates()) {
    const Prediction prediction = predictor.predict(candidate.option, size, parameters);
    const auto estimate = candidate.in_nccl ? predictor.nccl_estimate(candidate, size) : std::nullopt;
    by_time.emplace(prediction.time().value(),
                    RankedCandidate{prediction, candidate.in_nccl, estimate, candidate.option == chosen});
  }
  for (const auto& [time, candidate] : by_time) ranked.push_back(candidate);
}

}  // namespace

std::optional<PoorChoice> find_poor_choice(Predictor& predictor, std::span<const Bytes> sizes,
                                           const Parameters& parameters) {
  std::optional<PoorChoice> found;
  double worst = 0;
  for (const Bytes size : working_sizes(predictor, sizes)) {
    std::set<Option> rivals;
    for (int doublings = -poor_choice_doublings; doublings <= poor_choice_doublings; ++doublings)
      rivals.insert(predictor.choose(std::max(bytes(1), size * std::exp2(doublings)), parameters));
    const Prediction chosen = predictor.predict(predictor.choose(size, parameters), size, parameters);
    for (const Option rival : rivals) {
      const Prediction other = predictor.predict(rival, size, parameters);
      const double loss = chosen.time() / other.time();
      if (loss < poor_choice_time_ratio) continue;
      const Bytes first = found ? found->first : size;
      if (!found || loss > worst) found = {first, size, chosen, other};
      worst = std::max(worst, loss);
      found->last = size;
    }
  }
  return found;
}

Alternatives compare_candidates(Predictor& predictor, std::span<const Bytes> sizes, const Parameters& parameters) {
  const std::vector<Bytes> working = working_sizes(predictor, sizes);
  Alternatives found;
  for (const Bytes size : working) rank_candidates(predictor, size, parameters, found.candidates);
  const auto add_crossovers = [&](bool of_fastest, const std::function<Option(Bytes)>& choice) {
    for (std::size_t index = 1; index < working.size(); ++index) {
      for (Bytes low = working[index - 1]; choice(low) != choice(working[index]);) {
        const Bytes change = first_change(choice, low, working[index]);
        found.crossovers.push_back({of_fastest, change, choice(low), choice(change)});
        low = change;
      }
    }
  };
  add_crossovers(false, [&](Bytes size) { return predictor.choose(size, parameters); });
  add_crossovers(true, [&](Bytes size) {
    const auto time = [&](const Candidate& candidate) {
      return predictor.predict(candidate.option, size, parameters).time();
    };
    return std::ranges::min(predictor.candidates(), {}, time).option;
  });
  return found;
}

}  // namespace ringside
