#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/case.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;

/// Each NIC carries 1 GB/s.
std::string cpus(int nodes) {
  return "[cluster]\ngpu = 'none'\nnodes = " + std::to_string(nodes) + "\n" + nics(1, 8, "tcp");
}

double milliseconds(Case& mpi, Collective collective = Collective::all_reduce) {
  return 1e3 * mpi.predict(Bytes{1e6}, collective).time().value();
}

TEST(Mpi, EachAlgorithmMovesItsTextbookBytes) {
  // 1 MB on 4 hosts: a ring and halving-doubling send 2 x 3/4 of it, recursive doubling twice all, a binomial tree 4
  // times.
  for (const auto& [algorithm, expected] :
       {std::pair{"Ring", 1.5}, {"HalvingDoubling", 1.5}, {"RecursiveDoubling", 2.0}, {"Binomial", 4.0}}) {
    Case mpi{cpus(4) + job(std::string{"algorithm = '"} + algorithm + "'")};
    EXPECT_NEAR(milliseconds(mpi.ideal()), expected, 1e-9) << algorithm;
  }
}

TEST(Mpi, LatencyAndArithmeticAddToTheTransfer) {
  // A ring of 4 has 6 steps of 0.1 ms, and each rank adds 3/4 MB at 1 GB/s.
  Case mpi{cpus(4) + job("algorithm = 'ring'")};
  mpi.ideal().set("mpi.tcp.latency", 1e-4).set("mpi.reduce_rate", 1e9).set("mpi.cache_speedup", 1);
  mpi.set("mpi.latency_growth", 0);
  EXPECT_NEAR(milliseconds(mpi), 1.5 + 0.6 + 0.75, 1e-9);
  // Four hosts are one doubling beyond two.
  EXPECT_NEAR(milliseconds(mpi.set("mpi.latency_growth", 0.5)), 1.5 + 0.6 * 1.5 + 0.75, 1e-9);
}

TEST(Mpi, ProcessesShareTheirHostsNic) {
  // Each of a host's 4 ranks sends half of its 1 MB to the other host.
  Case mpi{cpus(2) + job("ranks_per_node = 4")};
  EXPECT_NEAR(milliseconds(mpi.ideal(), Collective::alltoall), 2, 1e-9);
}

TEST(Mpi, AHalvedHostHalvesARing) {
  Case mpi{cpus(4) + "[[fault]]\nlink = 'node2/nic0'\nefficiency = 0.5\n" + job("algorithm = 'ring'")};
  EXPECT_NEAR(milliseconds(mpi.ideal()), 3, 1e-9);
}

TEST(Mpi, TheLibraryChoosesBySizeUnlessOpenMpiIsTold) {
  Case chosen{cpus(8)};
  EXPECT_EQ(chosen.predict(bytes(8)).algorithm, Algorithm::recursive_doubling);
  EXPECT_EQ(chosen.predict(mebibytes(1)).algorithm, Algorithm::halving_doubling);
  Case told{cpus(8) +
            job("", "OMPI_MCA_coll_tuned_use_dynamic_rules = 1\nOMPI_MCA_coll_tuned_allreduce_algorithm = 4")};
  EXPECT_EQ(told.predict(bytes(8)).algorithm, Algorithm::ring);
}

TEST(Mpi, NodeAwareAlgorithmsCrossTheNetworkOnceForEachHost) {
  // On 2 hosts of 4 ranks, only the leaders exchange their 1 MB. Flat recursive doubling sends it from all 4.
  for (const auto& [algorithm, expected] :
       {std::pair{"NodeAware", 1.0}, {"NodeAwareHalving", 1.0}, {"RecursiveDoubling", 4.0}}) {
    Case mpi{cpus(2) + job(std::string{"ranks_per_node = 4\nalgorithm = '"} + algorithm + "'")};
    EXPECT_NEAR(milliseconds(mpi.ideal()), expected, 1e-9) << algorithm;
  }
}

TEST(Mpi, BruckSendsHalfOfTheBufferInEachRound) {
  Case mpi{cpus(8) + job("algorithm = 'Bruck'")};
  EXPECT_NEAR(milliseconds(mpi.ideal(), Collective::alltoall), 3 * 0.5, 1e-9);
}

TEST(Mpi, EachLibraryFollowsItsTable) {
  using enum Algorithm;
  const auto pick = [](const std::string& library, int nodes, Bytes size,
                       Collective collective = Collective::all_reduce) {
    return Case{cpus(nodes) + job("ranks_per_node = 8\nmpi = '" + library + "'")}.predict(size, collective).algorithm;
  };
  // Open MPI's coll_tuned_decision_fixed.c, for 64 and 128 ranks.
  EXPECT_EQ(pick("openmpi-4", 8, kibibytes(128)), recursive_doubling);
  EXPECT_EQ(pick("openmpi-4", 8, kibibytes(256)), halving_doubling);
  EXPECT_EQ(pick("openmpi-4", 16, kibibytes(64)), binomial);
  EXPECT_EQ(pick("openmpi-4", 1, kibibytes(32), Collective::broadcast), direct);
  // HAN takes over only across nodes.
  EXPECT_EQ(pick("openmpi-5", 8, bytes(8)), node_aware);
  EXPECT_EQ(pick("openmpi-5", 1, bytes(8)), recursive_doubling);
  // MPICH uses Bruck for up to 256 B a pair.
  EXPECT_EQ(pick("mpich", 2, bytes(256) * 16, Collective::alltoall), bruck);
  EXPECT_EQ(pick("mpich", 2, bytes(512) * 16, Collective::alltoall), direct);
}

TEST(Mpi, OpenMpi5IgnoresAForcedChoiceAcrossNodesUntilTunedComesFirst) {
  const std::string forced = "OMPI_MCA_coll_tuned_use_dynamic_rules = 1\nOMPI_MCA_coll_tuned_allreduce_algorithm = 4\n";
  const std::string keys = "ranks_per_node = 2\nmpi = 'openmpi-5'";
  Case ignored{cpus(2) + job(keys, forced)};
  EXPECT_EQ(ignored.predict(bytes(8)).algorithm, Algorithm::node_aware);
  EXPECT_THAT(ignored.warnings.messages(), testing::Contains(HasSubstr("OMPI_MCA_coll_tuned_priority")));
  EXPECT_EQ(Case{cpus(2) + job(keys, forced + "OMPI_MCA_coll_tuned_priority = 100")}.predict(bytes(8)).algorithm,
            Algorithm::ring);
}

TEST(Mpi, EachSocketHasItsOwnMemory) {
  const auto time = [](int sockets) {
    Case mpi{fmt::format("[cluster]\ngpu = 'none'\nnodes = 1\nsockets = {}\n", sockets) +
             job("ranks_per_node = 64\nalgorithm = 'ring'")};
    return mpi.ideal().set("mpi.shm.memory_efficiency", 1).predict(gibibytes(1), Collective::all_gather).time();
  };
  EXPECT_NEAR(time(1) / time(2), 2, 0.1);
}

TEST(Mpi, GpuBuffersTravelOverNvlink) {
  // Each of 2 ranks sends half of 1 GB, over 18 links of 25 GB/s.
  Case mpi{hosts(1, "H100", 2) + job("backend = 'mpi'\nbuffers = 'device'")};
  EXPECT_NEAR(mpi.ideal().predict(gigabyte, Collective::alltoall).time().value(), 0.5 / 450, 1e-9);
  EXPECT_THAT(error_of([] { const Case without{cpus(2) + job("buffers = 'device'")}; }), HasSubstr("has no GPUs"));
}

TEST(Mpi, GpuKeysAndAlgorithmsAreRefusedWithoutGpus) {
  EXPECT_THAT(error_of([] { const Case mpi{cpus(2) + job("backend = 'nccl'")}; }), HasSubstr("has no GPUs"));
  EXPECT_THAT(error_of([] { const Case mpi{hosts(1, "none", 4)}; }), HasSubstr("job.ranks_per_node"));
  EXPECT_THAT(error_of([] { std::ignore = Case{cpus(2) + job("algorithm = 'nvls'")}.predict(bytes(8)); }),
              HasSubstr("MPI has no such algorithm"));
}

}  // namespace
}  // namespace ringside
