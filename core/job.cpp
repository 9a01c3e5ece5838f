#include "core/job.hpp"

namespace ringside {

std::vector<Bytes> Job::sizes(Collective collective) const {
  std::vector<Bytes> result = sweep.sizes;
  if (!sweep.range) return result;
  for (Bytes& size : result) size = rounded_size(collective, size, element_size(datatype), ranks());
  return result;
}

}  // namespace ringside
