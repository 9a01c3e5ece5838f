// One collective under SimGrid's SMPI, set up to cost it as little as possible: all ranks share two buffers that hold
// no data, and the reduction does nothing. Usage: smpirun ... smpi-collective.so all_reduce|alltoall BYTES

#include <smpi/smpi.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void reduce_nothing(void* /*in*/, void* /*out*/, int* /*count*/, MPI_Datatype* /*type*/) {}

}  // namespace

int main(int count, char** words) {
  MPI_Init(&count, &words);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::size_t size = std::strtoull(words[2], nullptr, 10);
  const auto elements = static_cast<int>(size / sizeof(float));
  // Under -no-privatize, ranks share their statics. A guarded one would deadlock when allocating lets another rank run.
  static void* sent = nullptr;
  static void* received = nullptr;
  if (rank == 0) {
    sent = SMPI_SHARED_MALLOC(size);
    received = SMPI_SHARED_MALLOC(size);
  }
  MPI_Op nothing = nullptr;
  MPI_Op_create(reduce_nothing, 1, &nothing);

  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  if (std::string_view{words[1]} == "alltoall") {
    MPI_Alltoall(sent, elements / ranks, MPI_FLOAT, received, elements / ranks, MPI_FLOAT, MPI_COMM_WORLD);
  } else {
    MPI_Allreduce(sent, received, elements, MPI_FLOAT, nothing, MPI_COMM_WORLD);
  }
  if (rank == 0) std::printf("%g\n", MPI_Wtime() - start);
  MPI_Finalize();
}
