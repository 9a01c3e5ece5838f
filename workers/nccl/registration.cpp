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

auto window_register() { return nccl_function<ncclComm_t, void*, std::size_t, void**, int>("ncclCommWindowRegister"); }
auto window_deregister() { return nccl_function<ncclComm_t, void*>("ncclCommWindowDeregister"); }

}  // namespace

bool has_symmetric_windows() { return window_register() != nullptr; }

RegisteredBuffers::~RegisteredBuffers() {
  // Where the GPUs cannot have windows, NCCL gives no handle and treats the buffer as a plain one.
  std::erase(handles_, nullptr);
  for (void* handle : handles_)
    (kind_ == Registration::symmetric ? window_deregister() : ncclCommDeregister)(communicator_, handle);
}

void RegisteredBuffers::add(void* buffer, std::size_t bytes) {
  void** const handle = &handles_.emplace_back();
  if (kind_ == Registration::symmetric) {
    check_nccl(window_register()(communicator_, buffer, bytes, handle, symmetric_window));
  } else {
    check_nccl(ncclCommRegister(communicator_, buffer, bytes, handle));
  }
}

}  // namespace ringside
