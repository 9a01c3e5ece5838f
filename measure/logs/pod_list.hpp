#pragma once

// Reads the table of `kubectl get pods -o wide`. Under Kubernetes a log names pods, and this tells their nodes.

#include <map>
#include <string>

#include "measure/logs/line.hpp"

namespace ringside {

class PodListReader {
 public:
  void read(const Line& line);

  std::map<std::string, std::string> node_of_pod;

 private:
  std::size_t name_column_ = 0;
  /// From the end of a row, since the column of restarts has one word or three.
  std::optional<std::size_t> columns_after_node_;
};

}  // namespace ringside
