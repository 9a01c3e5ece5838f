#include "model/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "core/digits.hpp"

namespace ringside {
namespace {

constexpr int most_processes = 262'144;

int part_of(const Stated<int>& count, int available, std::string_view cluster_key) {
  if (count && count->value > available) {
    count->origin.refuse(
        fmt::format("is {}, but {} is {}; lower the first or raise the second", count->value, cluster_key, available));
  }
  return count ? count->value : available;
}

/// All of the job's groups together, without their collectives.
Job whole_job(const JobDescription& asked, const Cluster& cluster) {
  Job job{.nodes = part_of(asked.nodes, cluster.nodes, "cluster.nodes"),
          .datatype = asked.datatype.value_or(Datatype::float32),
          .reduction = asked.reduction.value_or(Reduction::sum),
          .back_to_back = asked.back_to_back,
          .sweep = asked.sizes ? *asked.sizes : sweep_over({}),
          .backend = cluster.has_gpus() ? Backend::nccl : Backend::mpi};
  if (asked.backend) job.backend = asked.backend->value;
  if (asked.backend && job.backend == Backend::nccl && !cluster.has_gpus())
    asked.backend->origin.refuse("is nccl, but the cluster has no GPUs; use \"mpi\" or name a GPU");
  if (asked.library) job.library = asked.library->value;
  if (asked.experts) job.experts = asked.experts->value;
  job.tokens = asked.tokens;
  const int gpus = cluster.host.gpus_per_node;
  if (job.backend == Backend::mpi && asked.mpi) job.mpi = asked.mpi->value;
  if (job.backend == Backend::mpi && asked.buffers && asked.buffers->value == BufferPlace::device) {
    if (!cluster.has_gpus()) asked.buffers->origin.refuse("is device, but the cluster has no GPUs; use \"host\"");
    job.device_buffers = true;
  }
  if (job.backend == Backend::nccl || job.device_buffers) {
    job.ranks_per_node = part_of(asked.ranks_per_node, gpus, "cluster.gpus_per_node");
  } else {
    const int most = std::min(most_processes_per_node, most_processes / job.nodes);
    job.ranks_per_node = asked.ranks_per_node ? at_most(*asked.ranks_per_node, most) : std::max(1, gpus);
  }
  return job;
}

void set_threads(const Stated<int>& gpus, Job& job) {
  if (!gpus) return;
  job.gpus_per_thread = gpus->value;
  if (job.ranks_per_node % job.gpus_per_thread == 0) return;
  gpus->origin.refuse(fmt::format("is {}, which does not divide the {} on a node; use 1{}", job.gpus_per_thread,
                                  counted(job.ranks_per_node, "rank"),
                                  job.ranks_per_node > 1 ? fmt::format(" or {}", job.ranks_per_node) : ""));
}

void set_collectives(const JobDescription& asked, Job& job, Warnings& warnings) {
  if (asked.collectives.empty()) return;
  const bool hypercube_runs = std::has_single_bit(static_cast<unsigned>(job.ranks()));
  const std::string obstacle = fmt::format("hypercube needs a power of two of ranks, and the job has {}", job.ranks());
  job.collectives.clear();
  for (const auto& [named, origin] : asked.collectives) {
    if (!hypercube_runs && named == Collective::hypercube)
      throw InputError{origin.place, obstacle + "; change the job's size or use all_gather"};
    if (!hypercube_runs && !named) warnings.add(origin.place, obstacle + "; it is left out");
    job.all_collectives = job.all_collectives || !named;
    if (named && moves_tokens(*named) && std::ranges::count(job.collectives, *named) == 0)
      job.collectives.push_back(*named);
    for (const Collective collective : benchmark_names.values()) {
      const bool runs =
          collective == named.value_or(collective) && (hypercube_runs || collective != Collective::hypercube);
      if (runs && std::ranges::count(job.collectives, collective) == 0) job.collectives.push_back(collective);
    }
  }
}

std::vector<int> find_hosts(const Given<std::vector<std::string>>& list, const Cluster& cluster) {
  const HostNames& names = cluster.names;
  std::vector<int> hosts;
  std::vector<bool> seen(cluster.nodes);
  for (const std::string& name : list.value) {
    std::optional<std::int64_t> host = names.find(name);
    if (!host) host = number_after("", name);
    if (!host || *host >= cluster.nodes) {
      list.origin.refuse(fmt::format(R"(names '{}', but the cluster has {}; write a list such as "node[0-3,7]")", name,
                                     names.extent(cluster.nodes)));
    }
    if (seen[*host]) {
      list.origin.refuse(
          fmt::format("names {} twice; ranks_per_node gives the ranks on each", names.name(static_cast<int>(*host))));
    }
    seen[*host] = true;
    hosts.push_back(static_cast<int>(*host));
  }
  return hosts;
}

/// Deals hosts from each leaf or NVLink domain in turn, and visits those in an order that keeps halving the distance.
std::vector<int> scattered(std::span<const int> hosts, const Cluster& cluster) {
  const bool has_leaves = cluster.network && !cluster.network->fabric->description().empty();
  std::map<std::pair<DeviceId, int>, std::vector<int>> by_block;
  for (const int host : hosts) {
    const int domain = cluster.hosts_per_domain() > 1 || !has_leaves ? host / cluster.hosts_per_domain() : 0;
    by_block[{has_leaves ? cluster.network->fabric->socket(host, 0).edge : 0, domain}].push_back(host);
  }
  const auto bits = static_cast<unsigned>(std::bit_width(by_block.size()));
  std::map<std::pair<std::size_t, unsigned>, int> dealt;
  unsigned index = 0;
  for (const auto& [block, members] : by_block) {
    unsigned mirrored = 0;
    for (unsigned bit = 0; bit < bits; ++bit) mirrored |= (index >> bit & 1U) << (bits - 1 - bit);
    for (std::size_t turn = 0; turn < members.size(); ++turn) dealt[{turn, mirrored}] = members[turn];
    ++index;
  }
  std::vector<int> order;
  order.reserve(hosts.size());
  for (const auto& [turn, host] : dealt) order.push_back(host);
  return order;
}

/// NCCL takes the hosts of an NVLink domain together, wherever their ranks are.
void gather_domains(std::vector<int>& hosts, int hosts_per_domain) {
  std::map<int, std::size_t> place;
  for (const int host : hosts) place.try_emplace(host / hosts_per_domain, place.size());
  std::ranges::stable_sort(hosts, {}, [&](int host) { return place[host / hosts_per_domain]; });
}

/// A strided subset of a row of items.
struct Strided {
  int count = 1;
  int step = 1;

  [[nodiscard]] std::vector<std::vector<int>> cut(std::span<const int> items) const {
    std::vector<std::vector<int>> parts(items.size() / count);
    for (int index = 0; index < std::ssize(items); ++index)
      parts[index / (count * step) * step + index % step].push_back(items[index]);
    return parts;
  }
};

struct GroupShape {
  Strided hosts;
  Strided slots;
};

GroupShape group_shape(const JobDescription& asked, const Job& job, int& stride) {
  const int slots = job.ranks_per_node;
  if (asked.group_stride) stride = at_most(*asked.group_stride, job.ranks());
  const int size = asked.group_size ? at_most(*asked.group_size, job.ranks()) : job.ranks() / stride;
  const auto span = static_cast<long long>(size) * stride;
  const auto fits = [&](long long count) { return count % slots == 0 || slots % count == 0; };
  if (span == 0 || job.ranks() % span != 0 || !fits(stride) || !fits(span)) {
    throw InputError{asked.group_size.value_or(asked.group_stride.value_or(Given<int>{})).origin.place,
                     fmt::format("groups of {} a stride of {} apart do not tile {} of {}; group_size x group_stride "
                                 "must divide the ranks, and that and the stride must each divide the ranks of a node "
                                 "or be a multiple of them",
                                 counted(size, "rank"), stride, counted(job.nodes, "node"), counted(slots, "rank"))};
  }
  if (stride >= slots) return {{size, stride / slots}, {}};
  const int local = std::min(size, slots / stride);
  return {{size / local}, {local, stride}};
}

void choose_hosts(const JobDescription& asked, const Cluster& cluster, RankPlacement& placement) {
  if (asked.hosts) {
    if (asked.placement)
      asked.placement->origin.refuse("stands beside hosts, which says where the job is; remove one of them");
    placement.hosts = find_hosts(*asked.hosts, cluster);
  } else if (asked.placement && asked.placement->value == Packing::scattered) {
    placement.hosts = scattered(placement.hosts, cluster);
    placement.description = "scattered over ";
  }
  if (placement.hosts.empty())
    asked.origin.refuse("finds no free node; lower job.nodes, or give hosts to run it on the nodes of another job");
  if (asked.nodes && asked.nodes->value > std::ssize(placement.hosts)) {
    asked.nodes->origin.refuse(fmt::format("is {}, but only {} are {}; lower it", asked.nodes->value,
                                           placement.hosts.size(), asked.hosts ? "listed in hosts" : "free"));
  }
  if (asked.nodes) placement.hosts.resize(asked.nodes->value);
  if (placement.hosts != indices_below(static_cast<int>(placement.hosts.size())) || !placement.description.empty())
    placement.description += cluster.names.ranges(placement.hosts);
}

PlacedJob place_members(const JobDescription& asked, const Given<std::vector<GpuAddress>>& list, const Cluster& cluster,
                        Warnings& warnings) {
  Job job = whole_job(asked, cluster);
  if (job.backend != Backend::nccl || list.value.empty()) list.origin.refuse("must name the GPUs of a job of NCCL");
  std::set<std::pair<int, int>> seen;
  std::map<int, std::size_t> domain_order;
  for (const auto& [host, gpu] : list.value) {
    if (host < 0 || host >= cluster.nodes || gpu < 0 || gpu >= cluster.host.gpus_per_node)
      list.origin.refuse(fmt::format("names GPU {} of host {}, which the cluster does not have", gpu, host));
    if (!seen.emplace(host, gpu).second)
      list.origin.refuse(fmt::format("names {}/gpu{} twice", cluster.names.name(host), gpu));
    domain_order.try_emplace(host / cluster.hosts_per_domain(), domain_order.size());
  }
  // NCCL takes the hosts of an NVLink domain together, wherever their ranks are.
  std::map<std::size_t, std::vector<GpuAddress>> by_domain;
  for (const GpuAddress& member : list.value)
    by_domain[domain_order[member.host / cluster.hosts_per_domain()]].push_back(member);
  std::vector<GpuAddress> members;
  for (const auto& [order, own] : by_domain) members.insert(members.end(), own.begin(), own.end());

  const Communicator communicator{members};
  job.nodes = static_cast<int>(communicator.hosts().size());
  job.ranks_per_node = static_cast<int>(std::ranges::max(communicator.gpu_sets(), {}, &std::vector<int>::size).size());
  job.missing_ranks = job.nodes * job.ranks_per_node - communicator.ranks();
  set_collectives(asked, job, warnings);
  RankPlacement placement{.hosts = communicator.hosts(),
                          .ranks_per_node = job.ranks_per_node,
                          .groups = {communicator},
                          .description = "listed GPUs of " + cluster.names.ranges(communicator.hosts())};
  return {std::move(job), std::move(placement)};
}

}  // namespace

std::string number_ranges(std::span<const int> numbers) {
  constexpr std::size_t most_ranges = 12;
  std::vector<std::string> ranges;
  for (std::size_t first = 0; first < numbers.size() && ranges.size() <= most_ranges;) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(last > first ? fmt::format("{}-{}", numbers[first], numbers[last])
                                  : std::to_string(numbers[first]));
    first = last + 1;
  }
  if (ranges.size() > most_ranges) ranges.back() = "...";
  return fmt::format("{}", fmt::join(ranges, ","));
}

PlacedJob place_job(const JobDescription& asked, const Cluster& cluster, std::vector<int> free_hosts,
                    Warnings& warnings) {
  if (asked.members) return place_members(asked, *asked.members, cluster, warnings);
  Job whole = whole_job(asked, cluster);
  set_threads(asked.gpus_per_thread, whole);
  RankPlacement placement{std::move(free_hosts), whole.ranks_per_node};
  choose_hosts(asked, cluster, placement);
  whole.nodes = static_cast<int>(placement.hosts.size());

  placement.place_of_host.resize(cluster.nodes);
  for (int place = 0; place < whole.nodes; ++place) placement.place_of_host[placement.hosts[place]] = place;

  const GroupShape shape = group_shape(asked, whole, placement.stride);
  std::vector<int> places = indices_below(whole.ranks_per_node);
  placement.slot_sets = shape.slots.cut(places);
  if (whole.backend == Backend::mpi && !whole.device_buffers) {
    for (int& socket : places) socket = socket * cluster.cpus_per_node() / whole.ranks_per_node;
  }
  const std::vector<std::vector<int>> gpu_sets = shape.slots.cut(places);
  for (std::vector<int>& hosts : shape.hosts.cut(placement.hosts)) {
    if (whole.backend == Backend::nccl && cluster.hosts_per_domain() > 1)
      gather_domains(hosts, cluster.hosts_per_domain());
    for (const std::vector<int>& gpus : gpu_sets) placement.groups.emplace_back(hosts, gpus);
  }
  if (placement.groups.size() > 1) {
    placement.description = fmt::format(
        "{} groups at once with a stride of {}, on {}; times are the slowest group's", placement.groups.size(),
        placement.stride, placement.description.empty() ? counted(whole.nodes, "node") : placement.description);
  }
  Job group = std::move(whole);
  group.nodes = shape.hosts.count;
  group.ranks_per_node = shape.slots.count;
  set_threads(asked.gpus_per_thread, group);
  set_collectives(asked, group, warnings);
  return {std::move(group), std::move(placement)};
}

}  // namespace ringside
