#include "measure/logs/perftest_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/regex.hpp"
#include "core/text.hpp"
#include "measure/logs/shell.hpp"

namespace ringside {
namespace {

using TypedWords = std::span<const std::string>;

/// The options that take no value. All others that are typed without '=' take the next word.
bool is_perftest_flag(std::string_view option) {
  if (option.starts_with("--")) {
    return contains(option, "=") ||
           !contains(
               " --ib-dev --size --iters --qp --port --ib-port --gid-index --duration --mtu --tx-depth --sl --tclass "
               "--connection --cq-mod --post_list --use_cuda --use_rocm --use_cuda_bus_id --source_ip ",
               fmt::format(" {} ", option));
  }
  return option.size() > 2 || contains("abeFNORzCHUV", option.substr(1));
}

/// "node1" of "root@node1:~#", "[ana@node1 ~]$" or ssh's "ana@node1".
std::string host_of_login(std::string_view word) {
  word.remove_prefix(word.find('@') + 1);
  const std::string_view host = word.substr(0, word.find_first_of(":]$#"));
  return std::string{is_plain_name(host) ? host : ""};
}

/// From the words before the program. Behind ssh or a launcher, the prompt is that of a login node.
std::string host_of_command(TypedWords before, std::string host) {
  for (std::size_t index = 0; index < before.size(); ++index) {
    const std::string& word = before[index];
    if (is_launcher(word) || word == "pdsh" || word == "clush" || word == "kubectl") {
      const std::string named = option_of(before.subspan(index), {"-w", "--nodelist", "-H", "--host"}).value_or("");
      return is_plain_name(named) ? named : "";
    }
    if (word == "ssh") {
      // These of its options take a value.
      for (++index; index < before.size() && before[index].starts_with('-'); ++index)
        index += before[index].size() == 2 && contains("FJilop", before[index].substr(1)) ? 1 : 0;
      return index < before.size() ? host_of_login(before[index]) : "";
    }
    if (contains(word, "@")) host = host_of_login(word);
  }
  return host;
}

/// "gpu03" of "gpu03-ib1", the name of its address on a rail.
std::string without_rail_suffix(const std::string& server) {
  static const Regex suffix{R"([-.](ib|roce|rdma|hsn)\d*$)"};
  return suffix.replace_in(server, "");
}

}  // namespace

std::string labelled_host(const Line& line) {
  const Words words = line.words();
  for (const std::string_view word : words.first(std::min<std::size_t>(words.size(), 3))) {
    if (!word.ends_with(':') || is_digit(word.front())) continue;
    const std::string_view name = word.substr(0, word.size() - 1);
    // The test's own labels, such as "address:", have no digit or follow another word.
    if (is_plain_name(name) && (word == words.front() || std::ranges::any_of(name, is_digit))) return std::string{name};
  }
  return "";
}

std::optional<PerftestCommand> perftest_command_in(const Line& line) {
  if (!contains(line.text(), "_bw")) return std::nullopt;
  // ssh is often given the command in quotes.
  std::string text{line.text()};
  std::erase_if(text, [](char letter) { return letter == '"' || letter == '\''; });
  const std::vector<std::string> words = shell_words(text);
  const auto program = std::ranges::find_if(words, [](std::string_view word) {
    word.remove_prefix(word.rfind('/') + 1);
    return word == "ib_write_bw" || word == "ib_read_bw" || word == "ib_send_bw";
  });
  if (program == words.end()) return std::nullopt;
  const std::vector<std::string_view> parts = split(*program, "_");
  PerftestCommand command{.verb = std::string{parts[parts.size() - 2]},
                          .device = option_of({program, words.end()}, {"-d", "--ib-dev"}).value_or(""),
                          .uses_gpu = contains(text, "--use_cuda") || contains(text, "--use_rocm")};
  const std::string local = host_of_command({words.begin(), program}, labelled_host(line));
  command.hosts.push_back(local);
  for (auto word = program + 1; word != words.end() && word->find_first_of("|>&#") == std::string::npos; ++word) {
    if (!word->starts_with('-')) {
      if (is_plain_name(*word) && !to_number(*word))
        command.hosts.push_back(*word == "localhost" ? local : without_rail_suffix(*word));
    } else if (!is_perftest_flag(*word) && word + 1 != words.end()) {
      ++word;
    }
  }
  std::erase(command.hosts, "");
  return command;
}

}  // namespace ringside
