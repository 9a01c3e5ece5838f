// world.hpp for a build without MPI. The launch is this one process, unless scripts/check_gpu.py has joined several
// with sockets: RINGSIDE_PEERS then has this process's number, their count, and the descriptors that lead from process
// 0 to each other one, or from another one to process 0.

#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <sstream>
#include <utility>

#include "core/environment.hpp"
#include "workers/common/fatal_error.hpp"
#include "workers/common/world.hpp"

namespace ringside::world {
namespace {

struct Peers {
  int process = 0;
  int processes = 1;
  std::vector<int> sockets;
};

const Peers& peers() {
  static const Peers known = [] {
    std::istringstream words{environment_variable("RINGSIDE_PEERS")};
    Peers given;
    if (!(words >> given.process >> given.processes)) return Peers{};
    given.sockets.assign(std::istream_iterator<int>{words}, {});
    return given;
  }();
  return known;
}

void require_whole(ssize_t moved, std::size_t bytes) {
  if (std::cmp_not_equal(moved, bytes)) throw FatalError{Status::crashed, "failure", "another process has ended"};
}

void send_text(int socket, const std::string& text) {
  const std::size_t length = text.size();
  require_whole(send(socket, &length, sizeof length, MSG_NOSIGNAL), sizeof length);
  if (length > 0) require_whole(send(socket, text.data(), length, MSG_NOSIGNAL), length);
}

std::string receive_text(int socket) {
  std::size_t length = 0;
  require_whole(recv(socket, &length, sizeof length, MSG_WAITALL), sizeof length);
  std::string text(length, '\0');
  if (length > 0) require_whole(recv(socket, text.data(), length, MSG_WAITALL), length);
  return text;
}

}  // namespace

void join() {}
void leave() {}

int process() { return peers().process; }
int processes() { return peers().processes; }

std::vector<std::string> all_gather(const std::string& own) {
  std::vector<std::string> all;
  if (process() != 0) {
    send_text(peers().sockets.at(0), own);
    std::generate_n(std::back_inserter(all), processes(), [] { return receive_text(peers().sockets.front()); });
    return all;
  }
  all.push_back(own);
  std::ranges::transform(peers().sockets, std::back_inserter(all), receive_text);
  for (const int socket : peers().sockets) {
    for (const std::string& text : all) send_text(socket, text);
  }
  return all;
}

void barrier() { std::ignore = all_gather(""); }

/// At every process, which is more than was promised.
std::vector<double> gather(std::span<const double> own) {
  std::string joined;
  for (const std::string& each : all_gather({reinterpret_cast<const char*>(own.data()), own.size_bytes()}))
    joined += each;
  std::vector<double> all(joined.size() / sizeof(double));
  std::memcpy(all.data(), joined.data(), joined.size());
  return all;
}

double maximum(double own) { return std::ranges::max(gather({&own, 1})); }

Variables stack() { return {}; }

std::string remedy_for_singletons() {
  return "this build has no MPI, so run one process with -g for its GPUs, or build with -DRINGSIDE_MPI=ON";
}

}  // namespace ringside::world
