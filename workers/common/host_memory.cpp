#include <cstring>
#include <new>

#include "workers/common/host.hpp"
#include "workers/common/memory.hpp"

namespace ringside {
namespace {

constexpr std::align_val_t page{4096};
/// A judgement: the two buffers, as much again for MPI's temporary copies, and one to spare.
constexpr int buffers_in_memory = 5;

class HostMemory final : public Memory {
 public:
  explicit HostMemory(int sharers) : sharers_{sharers} {}

  [[nodiscard]] Hardware hardware() const override { return {.name = "CPU"}; }
  [[nodiscard]] Variables stack() const override { return {}; }
  [[nodiscard]] Bytes largest_buffer() const override { return free_memory() / (buffers_in_memory * sharers_); }

  [[nodiscard]] std::byte* allocate(std::int64_t bytes) override {
    return blocks_.emplace_back(static_cast<std::byte*>(::operator new(bytes, page))).get();
  }

  void set(std::byte* buffer, int value, std::int64_t bytes) override { std::memset(buffer, value, bytes); }
  void copy(std::byte* to, const std::byte* from, std::int64_t bytes) override { std::memcpy(to, from, bytes); }

  void fill(std::byte* buffer, const PayloadRange& range) override {
    // A local copy cannot alias the buffer, so the compiler need not reload it after each store.
    const PayloadRange own = range;
    for (std::int64_t offset = 0; offset < own.count; ++offset) fill_element(buffer, own, offset);
  }

  [[nodiscard]] std::int64_t count_wrong(const std::byte* buffer, const PayloadRange& range) override {
    std::int64_t wrong = 0;
    for (std::int64_t offset = 0; offset < range.count; ++offset) wrong += is_wrong(buffer, range, offset) ? 1 : 0;
    return wrong;
  }

  [[nodiscard]] std::vector<Probe> probes() override { return {}; }

 private:
  struct Release {
    void operator()(std::byte* block) const { ::operator delete(block, page); }
  };

  int sharers_;
  std::vector<std::unique_ptr<std::byte, Release>> blocks_;
};

}  // namespace

std::unique_ptr<Memory> open_host_memory(int sharers) { return std::make_unique<HostMemory>(sharers); }

}  // namespace ringside
