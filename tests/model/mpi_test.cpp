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
  EXPECT_NEAR(milliseconds(mpi), 1.5 + 0.6 + 0.75, 1e-9);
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

TEST(Mpi, GpuKeysAndAlgorithmsAreRefusedWithoutGpus) {
  EXPECT_THAT(error_of([] { const Case mpi{cpus(2) + job("backend = 'nccl'")}; }), HasSubstr("has no GPUs"));
  EXPECT_THAT(error_of([] { const Case mpi{hosts(1, "none", 4)}; }), HasSubstr("job.ranks_per_node"));
  EXPECT_THAT(error_of([] { std::ignore = Case{cpus(2) + job("algorithm = 'nvls'")}.predict(bytes(8)); }),
              HasSubstr("MPI has no such algorithm"));
}

}  // namespace
}  // namespace ringside
