#include "capacity/equal_terms.hpp"

#include <fmt/core.h>

#include <bit>
#include <numeric>

#include "capacity/plan_settings.hpp"

namespace ringside {
namespace {

constexpr double largest_amount = 1e18;

/// The GPUs of which the workload needs a multiple.
std::int64_t gpus_of_one_copy(const Workload& workload) {
  if (const auto* served = std::get_if<Inference>(&workload.job))
    return std::int64_t{std::max(served->tp, served->ep)} * served->pp;
  const auto* training = std::get_if<Training>(&workload.job);
  if (training == nullptr) return 1;
  const std::int64_t shard = training->dp_mode == DpMode::hsdp ? std::int64_t{training->fsdp_shard} * training->tp : 1;
  const std::int64_t experts = std::int64_t{training->ep} * training->expert_tp.value_or(1);
  return std::lcm(std::lcm(std::int64_t{training->tp} * training->cp, experts), shard) * training->pp;
}

}  // namespace

EqualTerms parse_equal_terms(std::string_view text) {
  const Place place{"--equal"};
  const std::size_t sign = text.find('=');
  EqualTerms terms{resource_names.parse(trimmed(text.substr(0, sign)), place)};
  if (sign == std::string_view::npos) return terms;
  const TextValue amount{std::string{trimmed(text.substr(sign + 1))},
                         {place, terms.resource == Resource::power ? "the power in kilowatts" : "the amount"}};
  terms.amount = terms.resource == Resource::gpus ? amount.integer(1, most_gpus) : amount.real(0, largest_amount);
  return terms;
}

double amount_of(Resource resource, const Cluster& cluster, const Prices& prices) {
  Warnings told_later;
  const Bill bill = bill_of(cluster, prices, told_later);
  if (resource == Resource::gpus) return static_cast<double>(bill.counts[PartKind::gpu]);
  if (const auto cost = bill.cost(); cost && resource == Resource::budget) return cost->value();
  if (bill.power && resource == Resource::power) return *bill.power / kilowatt;
  throw InputError{
      {"--equal"},
      fmt::format("needs the {} of every option; add {} for {}", resource == Resource::budget ? "cost" : "power",
                  resource == Resource::budget ? "[prices]" : "node_kw to [operation]", cluster.host.name)};
}

SharedCluster resized(const ClusterDescription& description, EqualTerms terms, const Prices& prices,
                      const Workload& workload, bool is_free, Warnings& warnings) {
  const Place place{"--equal"};
  const Cluster& hardware = description.hardware;
  const int slots = std::max(1, hardware.host.gpus_per_node);
  const double amount = terms.amount.value_or(0);
  const auto with = [&](std::int64_t nodes) {
    return with_nodes(description, {static_cast<int>(nodes), {place, "the nodes"}});
  };
  if (terms.resource == Resource::gpus) {
    require_multiple(amount, "GPUs", slots, "the GPUs of a node", place);
    return model_cluster(with(std::llround(amount) / slots), warnings);
  }
  // Bisects: `most` is within the amount, and `too_many` is not.
  std::int64_t most = 0;
  std::int64_t too_many = most_gpus / slots + 1;
  while (too_many - most > 1) {
    const std::int64_t nodes = std::min(2 * most + 1, (most + too_many) / 2);
    Warnings of_a_trial;
    (amount_of(terms.resource, build_cluster(with(nodes), of_a_trial), prices) <= amount ? most : too_many) = nodes;
  }
  if (most == most_gpus / slots) {
    warnings.add(place, fmt::format("{} stops at the limit of {} GPUs, and so uses only a part of that {}; give less",
                                    hardware.host.name, most_gpus, resource_names[terms.resource]));
  }
  const auto floor = [](std::int64_t count) {
    return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(count)));
  };
  std::int64_t unit = is_free ? std::max<std::int64_t>(1, floor(most) / sizes_in_a_doubling)
                              : std::lcm<std::int64_t>(gpus_of_one_copy(workload), slots) / slots;
  if (most > hardware.hosts_per_domain()) unit = std::lcm(unit, floor(hardware.hosts_per_domain()));
  if (most < unit) {
    throw Infeasible{place, fmt::format("that {} is enough for {}, and the layout needs {}",
                                        resource_names[terms.resource], counted(most, "node"), unit)};
  }
  return model_cluster(with(most / unit * unit), warnings);
}

}  // namespace ringside
