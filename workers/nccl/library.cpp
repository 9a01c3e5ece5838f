#include <fmt/core.h>

#include <algorithm>

#include "core/given.hpp"
#include "core/nccl_code.hpp"
#include "workers/common/host.hpp"
#include "workers/common/world.hpp"
#include "workers/cuda/device.hpp"
#include "workers/nccl/backend.hpp"
#include "workers/nccl/check.hpp"
#include "workers/nccl/registration.hpp"

namespace ringside {
namespace {

constexpr int first_with_allocator = NCCL_VERSION(2, 19, 0);
constexpr int first_with_fp8 = NCCL_VERSION(2, 24, 0);
constexpr int first_with_windows = NCCL_VERSION(2, 27, 0);
constexpr int first_moving_fp8_on_any_gpu = NCCL_VERSION(2, 28, 0);
constexpr int capability_for_fp8 = 9;

/// As in nccl-tests. Memory from here can be registered with NVLS and the network.
void* nccl_allocate(std::size_t bytes) {
  void* block = nullptr;
  check_nccl(ncclMemAlloc(&block, bytes));
  return block;
}

void nccl_release(void* block) { ncclMemFree(block); }

/// The indices of this process's GPUs.
std::vector<int> choose_devices(const Benchmark& benchmark, const ProcessPlacement& placement) {
  const int visible = count_devices();
  const int threads = benchmark.threads;
  const int count =
      threads * benchmark.gpus_per_thread.value_or(std::max(1, visible / (threads * placement.host_processes)));
  // A scheduler may show each process only its own.
  int first = visible == count ? 0 : placement.on_host * count;
  if (const std::string given = environment_variable("NCCL_TESTS_DEVICE"); !given.empty()) {
    first = TextValue{given, {{}, "NCCL_TESTS_DEVICE"}}.integer(0, visible - 1);
  }
  if (first + count > visible) {
    throw InputError{{placement.host},
                     fmt::format("it has {}, too few for {} x {} ranks; start fewer processes, or lower -g or -t",
                                 counted(visible, "GPU"), placement.host_processes, count)};
  }
  std::vector<int> devices;
  devices.reserve(count);
  for (int index = first; index < first + count; ++index) devices.push_back(index);
  return devices;
}

class NcclLibrary final : public Library {
 public:
  NcclLibrary(const Benchmark& benchmark, const ProcessPlacement& placement)
      : benchmark_{benchmark}, leader_{placement.group_leader} {
    const std::vector<int> devices = choose_devices(benchmark, placement);
    check_nccl(ncclGetVersion(&version_));
    const bool needs_windows = benchmark.registration == Registration::symmetric || benchmark.cta_policy;
    const int needed = needs_windows ? first_with_windows : first_with_allocator;
    if (version_ < needed || (needs_windows && !has_symmetric_windows())) {
      throw InputError{{placement.host},
                       fmt::format("it has NCCL {}; put {} or later on LD_LIBRARY_PATH{}", nccl_version_text(version_),
                                   nccl_version_text(needed), needs_windows ? ", or drop -R 2 and -x" : "")};
    }
    int rank = placement.in_group * static_cast<int>(devices.size());
    communicator_ranks_ = placement.group_processes * static_cast<int>(devices.size());
    for (const int device : devices) {
      memories_.push_back(open_device(device, {.allocate = nccl_allocate, .release = nccl_release}));
      ranks_.push_back({device, rank++});
    }
  }

  NcclLibrary(const NcclLibrary&) = delete;
  NcclLibrary& operator=(const NcclLibrary&) = delete;

  ~NcclLibrary() override {
    for (const NcclRank& rank : ranks_) {
      if (rank.communicator != nullptr) ncclCommDestroy(rank.communicator);
    }
  }

  [[nodiscard]] std::span<const std::unique_ptr<Memory>> memories() const override { return memories_; }
  [[nodiscard]] Variables stack() const override { return {{"nccl", nccl_version_text(version_)}}; }

  [[nodiscard]] std::string why_unsupported(Datatype type) const override {
    if (type != Datatype::f8e4m3 && type != Datatype::f8e5m2) return "";
    if (version_ < first_with_fp8) return "FP8 needs NCCL 2.24";
    const Collective collective = benchmark_.collective.value_or(Collective::all_reduce);
    const bool only_sends = is_point_to_point(collective);
    if (only_sends || memories_.front()->hardware().compute_capability >= capability_for_fp8) return "";
    if (reduces(collective)) return "reducing FP8 needs Hopper or a later GPU";
    return version_ < first_moving_fp8_on_any_gpu ? "before Hopper, FP8 in this collective needs NCCL 2.28" : "";
  }

  void connect() override {
    if (world::process() == leader_) check_nccl(ncclGetUniqueId(&id_));
    const std::string id = world::all_gather({std::begin(id_.internal), std::end(id_.internal)})[leader_];
    std::ranges::copy(id, std::begin(id_.internal));
    if (!benchmark_.parallel_init) join(ranks_);
  }

  [[nodiscard]] std::unique_ptr<Engine> engine(int thread) override {
    const std::size_t count = ranks_.size() / benchmark_.threads;
    const std::span own = std::span{ranks_}.subspan(thread * count, count);
    if (benchmark_.parallel_init) join(own);
    return make_nccl_engine(own, communicator_ranks_, benchmark_);
  }

 private:
  /// Blocking, as in nccl-tests: a non-blocking communicator launches from another thread, which changes the times.
  void join(std::span<NcclRank> ranks) const {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    configure_as_nccl_tests(config);
    check_nccl(ncclGroupStart());
    for (NcclRank& rank : ranks) {
      check_cuda(cudaSetDevice(rank.device));
      check_nccl(ncclCommInitRankConfig(&rank.communicator, communicator_ranks_, id_, rank.rank, &config));
    }
    check_nccl(ncclGroupEnd());
  }

  /// The fields exist since NCCL 2.28, 2.30 and 2.27.
  template <class Config>
  void configure_as_nccl_tests(Config& config) const {
    if constexpr (requires { config.nvlinkCentricSched; }) config.nvlinkCentricSched = 1;
    // NCCL shares its channels among so many peers, which by default are all ranks.
    if constexpr (requires { config.maxP2pPeers; }) {
      if (benchmark_.collective == Collective::sendrecv) config.maxP2pPeers = 2;
    }
    if constexpr (requires { config.CTAPolicy; }) {
      config.CTAPolicy = benchmark_.cta_policy.value_or(config.CTAPolicy);
    } else if (benchmark_.cta_policy) {
      throw InputError{{"-x"},
                       "this worker was built with the header of an NCCL before 2.27; build it with a newer one"};
    }
  }

  const Benchmark& benchmark_;
  int leader_;
  int version_ = 0;
  int communicator_ranks_ = 1;
  ncclUniqueId id_{};
  std::vector<std::unique_ptr<Memory>> memories_;
  std::vector<NcclRank> ranks_;
};

}  // namespace

std::unique_ptr<Library> open_nccl_library(const Benchmark& benchmark, const ProcessPlacement& placement) {
  return std::make_unique<NcclLibrary>(benchmark, placement);
}

}  // namespace ringside
