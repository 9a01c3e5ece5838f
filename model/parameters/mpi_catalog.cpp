#include "model/parameters/catalog.hpp"
#include "model/parameters/registrar.hpp"

namespace ringside {
namespace {

// Libraries and CPUs differ severalfold.
constexpr double mpi_spread = 0.8;
/// Tuned: the model errs more for MPI, and a looser fit to one cluster bends the parameters to those errors.
constexpr double site_spread = 0.25;
constexpr std::string_view osu_estimate = "estimate from commonly quoted OSU figures";

struct TransportPriors {
  double latency;
  double rendezvous;
  double message_gap;
  double eager_size;
  double process_rate;
};

constexpr TransportPriors shared_memory_priors{0.5, 1, 0.2, 8, 5};
constexpr EnumArray<NetworkKind, TransportPriors, 6> mpi_network_priors{{{
    {1.6, 2.5, 0.3, 16, 50},  // ib
    {2.5, 3.5, 0.3, 16, 50},  // roce
    {16, 15, 1, 64, 20},      // efa
    {2.2, 3, 0.4, 16, 25},    // slingshot
    {25, 40, 5, 64, 3},       // tcpx, which MPI uses as plain TCP
    {25, 40, 5, 64, 3},       // tcp
}}};

Prior mpi_time(double value) { return {value, 0, 1e6, mpi_spread, site_spread}; }
Prior mpi_rate(double value) { return {value, 1e-4, 100'000, mpi_spread, site_spread}; }
Prior mpi_size(double value) { return {value, 1.0 / 64, 1 << 20, mpi_spread, site_spread}; }

MpiTransportParameters add_transport(const Registrar& transport, const TransportPriors& priors) {
  return {
      transport.add<Seconds>("latency", mpi_time(priors.latency), "One tiny message, process to process", osu_estimate),
      transport.add<Seconds>("rendezvous", mpi_time(priors.rendezvous), "What the handshake of a large message adds",
                             osu_estimate),
      transport.add<Seconds>("message_gap", mpi_time(priors.message_gap), "What each further peer adds", osu_estimate),
      transport.add<Bytes>("eager_size", mpi_size(priors.eager_size), "The message that pays half of the handshake",
                           osu_estimate),
      transport.add<Bandwidth>("process_rate", mpi_rate(priors.process_rate), "The most that one process sends",
                               osu_estimate)};
}

}  // namespace

MpiParameters add_mpi_parameters(const Registrar& root) {
  const Registrar mpi = root.under("mpi");
  MpiParameters ids{
      .call_overhead = mpi.add<Seconds>("call_overhead", mpi_time(0.1), "Entering and leaving a call", osu_estimate),
      .reduce_rate = mpi.add<Bandwidth>("reduce_rate", mpi_rate(4),
                                        "The rate at which one process adds a buffer to another", osu_estimate),
      .memory_efficiency = mpi.add<double>(
          "shm.memory_efficiency", {0.45, 0.001, 10, mpi_spread / 2, site_spread},
          "What all processes of a socket copy together, over the nominal rate of its memory",
          "a copy moves each byte three times, and a socket's memory peaks at about 1.5 times the nominal rate"),
      .device_copy_latency = mpi.add<Seconds>("device.copy_latency", {8, 0, 1e6, 0, mpi_spread},
                                              "A copy from or to a GPU, of a few bytes", osu_estimate),
      .latency_growth = mpi.add<double>(
          "latency_growth", {0.15, 0, 4, mpi_spread, site_spread},
          "The share of a network's latency that a hop adds with each doubling of hosts beyond two", osu_estimate),
      .nic_gap_share =
          mpi.add<double>("nic_gap_share", {0.3, 0, 10, mpi_spread, site_spread},
                          "A NIC's time for each message, over the message_gap of one process", osu_estimate),
      .cache_size =
          mpi.add<Bytes>("cache_size", mpi_size(2048), "The buffer that keeps half of the cache's gain", osu_estimate),
      .cache_speedup = mpi.add<double>("cache_speedup", {2, 1, 50, mpi_spread, site_spread},
                                       "The rate of copying and adding in cache over that in memory", osu_estimate),
      .segment_size = mpi.add<Bytes>("segment_size", mpi_size(128),
                                     "What a pipelined broadcast or reduce passes on at a time", osu_estimate),
      .shared_memory = add_transport(mpi.under("shm"), shared_memory_priors),
      .interval = mpi.add<double>("interval", {3, 1, 100, 0}, "The factor on each side of an uncalibrated prediction",
                                  "a judgement")};
  mpi.retire<Bandwidth>("shm.socket_rate", mpi_rate(60),
                        "Retired: mpi.shm.memory_efficiency gives a socket's rate, by its PCIe generation");
  for (const NetworkKind kind : network_names.values()) {
    const Registrar network = mpi.under(network_names[kind]);
    ids.network[kind] = add_transport(network, mpi_network_priors[kind]);
    ids.efficiency[kind] = network.add<double>("efficiency", {0.93, 0.001, 0.985, mpi_spread / 8},
                                               "Payload rate of large transfers over the line rate", osu_estimate);
  }
  return ids;
}

}  // namespace ringside
