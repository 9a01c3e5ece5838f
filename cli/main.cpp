#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <new>

#include "api/commands.hpp"
#include "cli/run.hpp"

namespace {

void prepare_for_lack_of_memory() {
  // Under 'ulimit -v', glibc would try and fail to map an arena for a thread at each allocation.
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);
  // Unwinding needs memory too, and would abort.
  std::set_new_handler([] {
    std::fputs("error: out of memory; give fewer files, sizes or designs at once, or allow more memory\n", stderr);
    std::_Exit(ringside::exit_bad_input);
  });
}

}  // namespace

int main(int argc, char** argv) {
  prepare_for_lack_of_memory();
  // A quota on the size of files then shows as a full disk does. Unlike SIG_IGN, a launcher does not inherit this.
  std::signal(SIGXFSZ, [](int /*signal*/) {});
  return ringside::run({argv + 1, argv + argc}, std::cin, std::cout, std::cerr);
}
