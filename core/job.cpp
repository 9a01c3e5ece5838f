#include "core/job.hpp"

namespace ringside {

std::vector<Bytes> Job::sizes(Collective collective) const {
  std::vector<Bytes> result;
  if (experts && moves_tokens(collective)) {
    for (const int count : tokens) result.push_back(experts->call_size(collective, count));
    return result;
  }
  result = sweep.sizes;
  if (!sweep.range) return result;
  for (Bytes& size : result) size = rounded_size(collective, size, element_size(datatype), ranks());
  return result;
}

}  // namespace ringside
