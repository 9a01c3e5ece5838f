#include "model/routing/communicator.hpp"

#include <algorithm>
#include <map>

namespace ringside {

Communicator::Communicator(std::span<const GpuAddress> members) {
  std::map<int, std::vector<int>> gpus_by_host;
  for (const auto& [host, gpu] : members) {
    if (!gpus_by_host.contains(host)) hosts_.push_back(host);
    gpus_by_host[host].push_back(gpu);
  }
  std::vector<int> sets;
  for (const int host : hosts_) {
    const std::vector<int>& gpus = gpus_by_host[host];
    sets.push_back(static_cast<int>(std::ranges::find(gpu_sets_, gpus) - gpu_sets_.begin()));
    if (sets.back() == std::ssize(gpu_sets_)) gpu_sets_.push_back(gpus);
  }
  slots_ = static_cast<int>(gpu_sets_.front().size());
  if (gpu_sets_.size() == 1) return;
  sets_ = std::move(sets);
  first_ranks_ = {0};
  for (int index = 0; index < std::ssize(hosts_); ++index) {
    indices_.resize(indices_.size() + gpus_of(index).size(), index);
    first_ranks_.push_back(static_cast<Rank>(indices_.size()));
  }
}

}  // namespace ringside
