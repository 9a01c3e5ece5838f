#include "model/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/digits.hpp"

namespace ringside {
namespace {

enum class Packing : std::uint8_t { packed, scattered };
constexpr Names<Packing, 2> packing_names{"placement", {"packed", "scattered"}};

std::vector<int> read_hosts(const Setting& list, const Cluster& cluster) {
  const HostNames& names = cluster.names;
  std::vector<int> hosts;
  std::vector<bool> seen(cluster.nodes);
  for (const std::string& name : names_in(list, most_gpus)) {
    std::optional<std::int64_t> host = names.find(name);
    if (!host) host = number_after("", name);
    if (!host || *host >= cluster.nodes) {
      list.refuse(fmt::format(R"(names '{}', but the cluster has {}; write a list such as "node[0-3,7]")", name,
                              names.extent(cluster.nodes)));
    }
    if (seen[*host]) {
      list.refuse(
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

/// So many of a row of items, a step apart.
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

GroupShape read_group_shape(const Setting& table, const Job& job, int& stride) {
  const Setting* stride_key = table.find("group_stride");
  const Setting* size_key = table.find("group_size");
  const int slots = job.ranks_per_node;
  if (stride_key != nullptr) stride = stride_key->integer(1, job.ranks());
  const int size = size_key != nullptr ? size_key->integer(1, job.ranks()) : job.ranks() / stride;
  const auto span = static_cast<long long>(size) * stride;
  const auto fits = [&](long long count) { return count % slots == 0 || slots % count == 0; };
  if (span == 0 || job.ranks() % span != 0 || !fits(stride) || !fits(span)) {
    throw InputError{(size_key != nullptr ? size_key : table.find("group_stride"))->place,
                     fmt::format("groups of {} a stride of {} apart do not tile {} of {}; group_size x group_stride "
                                 "must divide the ranks, and that and the stride must each divide the ranks of a node "
                                 "or be a multiple of them",
                                 counted(size, "rank"), stride, counted(job.nodes, "node"), counted(slots, "rank"))};
  }
  if (stride >= slots) return {{size, stride / slots}, {}};
  const int local = std::min(size, slots / stride);
  return {{size / local}, {local, stride}};
}

/// A copy of a job's table with other counts.
Setting resized(Setting table, int nodes, int ranks_per_node) {
  table.assign("nodes", text_setting(std::to_string(nodes), table.place));
  table.assign("ranks_per_node", text_setting(std::to_string(ranks_per_node), table.place));
  return table;
}

void choose_hosts(const Setting& table, const Cluster& cluster, int nodes, RankPlacement& placement) {
  const Setting* packing = table.find("placement");
  const Setting* count = table.find("nodes");
  if (const Setting* list = table.find("hosts")) {
    if (packing != nullptr) packing->refuse("stands beside hosts, which says where the job is; remove one of them");
    placement.hosts = read_hosts(*list, cluster);
  } else if (packing != nullptr && packing->choice(packing_names) == Packing::scattered) {
    placement.hosts = scattered(placement.hosts, cluster);
    placement.description = "scattered over ";
  }
  if (placement.hosts.empty())
    table.refuse("finds no free node; lower job.nodes, or give hosts to run it on the nodes of another job");
  if (count != nullptr && nodes > std::ssize(placement.hosts)) {
    count->refuse(fmt::format("is {}, but only {} are {}; lower it", nodes, placement.hosts.size(),
                              table.find("hosts") != nullptr ? "listed in hosts" : "free"));
  }
  if (count != nullptr) placement.hosts.resize(nodes);
  if (placement.hosts != Communicator::packed(static_cast<int>(placement.hosts.size()), 0).hosts ||
      !placement.description.empty())
    placement.description += cluster.names.ranges(placement.hosts);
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

PlacedJob read_placed_job(const Setting& table, const Cluster& cluster, std::vector<int> free_hosts,
                          Warnings& warnings) {
  const JobLimits limits{cluster.nodes, cluster.host.gpus_per_node};
  // What a collective asks of the number of ranks applies to a group, so it is read last.
  Setting extent = table;
  extent.erase("collectives");
  Job whole = read_job(extent, limits, warnings);
  RankPlacement placement{std::move(free_hosts), whole.ranks_per_node};
  choose_hosts(table, cluster, whole.nodes, placement);
  whole.nodes = static_cast<int>(placement.hosts.size());

  placement.place_of_host.resize(cluster.nodes);
  for (int place = 0; place < whole.nodes; ++place) placement.place_of_host[placement.hosts[place]] = place;

  const GroupShape shape = read_group_shape(table, whole, placement.stride);
  std::vector<int> places = Communicator::packed(0, whole.ranks_per_node).gpus;
  placement.slot_sets = shape.slots.cut(places);
  if (whole.backend == Backend::mpi) {
    for (int& socket : places) socket = socket * cluster.cpus_per_node() / whole.ranks_per_node;
  }
  const std::vector<std::vector<int>> gpu_sets = shape.slots.cut(places);
  for (std::vector<int>& hosts : shape.hosts.cut(placement.hosts)) {
    if (whole.backend == Backend::nccl && cluster.hosts_per_domain() > 1)
      gather_domains(hosts, cluster.hosts_per_domain());
    for (const std::vector<int>& gpus : gpu_sets) placement.groups.push_back({hosts, gpus});
  }
  if (placement.groups.size() > 1) {
    placement.description = fmt::format(
        "{} groups at once with a stride of {}, on {}; times are the slowest group's", placement.groups.size(),
        placement.stride, placement.description.empty() ? counted(whole.nodes, "node") : placement.description);
  }
  return {read_job(resized(table, shape.hosts.count, shape.slots.count), limits, warnings), std::move(placement)};
}

}  // namespace ringside
