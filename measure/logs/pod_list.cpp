#include "measure/logs/pod_list.hpp"

#include "core/text.hpp"

namespace ringside {

void PodListReader::read(const Line& line) {
  const Words words = line.words();
  if (line.has("NAME") && line.has("NODE")) {
    name_column_ = words.size() - line.after("NAME").size() - 1;
    // "NOMINATED NODE" and "READINESS GATES" are two words and one column each.
    columns_after_node_ = line.after("NODE").size() - (line.has("NOMINATED") ? 1 : 0) - (line.has("GATES") ? 1 : 0);
  } else if (columns_after_node_ && *columns_after_node_ < words.size() &&
             words.size() - *columns_after_node_ > name_column_ + 1) {
    const std::string_view pod = words[name_column_];
    const std::string_view node = words[words.size() - *columns_after_node_ - 1];
    if (is_plain_name(pod) && is_plain_name(node)) node_of_pod[std::string{pod}] = node;
  } else {
    columns_after_node_.reset();
  }
}

}  // namespace ringside
