#include "workers/nccl/registration.hpp"

#include <dlfcn.h>

#include "workers/nccl/check.hpp"

namespace ringside {
namespace {

/// NCCL_WIN_COLL_SYMMETRIC, which older headers lack.
constexpr int symmetric_window = 1;

// By name, so that the worker also starts with a release that lacks them.
template <class... Arguments>
auto nccl_function(const char* name) {
  return reinterpret_cast<ncclResult_t (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name));
}

auto window_register() {
  return nccl_function<ncclComm_t, void*, std::size_t, NcclWindow*, int>("ncclCommWindowRegister");
}
auto window_deregister() { return nccl_function<ncclComm_t, NcclWindow>("ncclCommWindowDeregister"); }

}  // namespace

bool has_symmetric_windows() { return window_register() != nullptr; }

RegisteredBuffers::~RegisteredBuffers() {
  // Where NCCL cannot register a buffer, it gives no handle and treats it as a plain one.
  std::erase(handles_, nullptr);
  std::erase(windows_, nullptr);
  for (void* handle : handles_) ncclCommDeregister(communicator_, handle);
  for (NcclWindow window : windows_) window_deregister()(communicator_, window);
}

void RegisteredBuffers::add(void* buffer, std::size_t bytes) {
  if (kind_ == Registration::symmetric) {
    check_nccl(window_register()(communicator_, buffer, bytes, &windows_.emplace_back(), symmetric_window));
  } else {
    check_nccl(ncclCommRegister(communicator_, buffer, bytes, &handles_.emplace_back()));
  }
}

}  // namespace ringside
