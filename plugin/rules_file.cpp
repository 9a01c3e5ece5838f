#include "plugin/rules_file.hpp"

#include <strings.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace ringside::plugin {
namespace {

constexpr std::size_t words_of_rule = 7;
constexpr std::size_t longest_line = 1024;
constexpr int unknown = -2;

// In the order of NCCL's numbers.
constexpr std::array collective_words{"broadcast", "reduce", "all_gather", "reduce_scatter", "all_reduce"};
constexpr std::array algorithm_words{"Tree", "Ring", "CollNetDirect", "CollNetChain", "NVLS", "NVLSTree", "PAT"};
constexpr std::array protocol_words{"LL", "LL128", "Simple"};

struct Words {
  std::array<const char*, words_of_rule + 1> at{};
  std::size_t count = 0;
};

/// Up to a comment. An editor's byte order mark counts as space.
Words split(char* line) {
  constexpr const char* spaces = " \t\r\n\xEF\xBB\xBF";
  line[std::strcspn(line, "#")] = '\0';
  Words words;
  char* rest = nullptr;
  for (const char* word = strtok_r(line, spaces, &rest); word != nullptr && words.count < words.at.size();
       word = strtok_r(nullptr, spaces, &rest))
    words.at[words.count++] = word;
  return words;
}

template <std::size_t Count>
int number_of(const char* word, const std::array<const char*, Count>& names) {
  for (std::size_t index = 0; index < Count; ++index) {
    if (strcasecmp(word, names[index]) == 0) return static_cast<int>(index);
  }
  return std::strcmp(word, "-") == 0 ? left_to_nccl : unknown;
}

bool read_count(const char* word, std::size_t& count) {
  errno = 0;
  count = std::strtoull(word, nullptr, 10);
  return errno == 0 && word[std::strspn(word, "0123456789")] == '\0';
}

const char* check_heading(const Words& words) {
  if (words.count != 2 || std::strcmp(words.at[0], "ringside-tuner-rules") != 0)
    return "it does not start with 'ringside-tuner-rules 1'; write it with 'predict-cli tune'";
  return std::strcmp(words.at[1], "1") == 0 ? nullptr : "this plugin reads format 1; install a newer one";
}

const char* add_rule(const Words& words, std::size_t ranks, std::size_t nodes, Rules& rules) {
  if (words.count != words_of_rule) return "a rule is: collective nodes ranks from to algorithm protocol";
  Rule rule{number_of(words.at[0], collective_words), 0, 0, number_of(words.at[5], algorithm_words),
            number_of(words.at[6], protocol_words)};
  if (rule.collective < 0) return "use all_reduce, all_gather, reduce_scatter, broadcast or reduce";
  if (rule.algorithm == unknown) return "use Tree, Ring, CollNetDirect, CollNetChain, NVLS, NVLSTree, PAT or -";
  if (rule.protocol == unknown) return "use LL, LL128, Simple or -";
  std::size_t own_nodes = 0;
  std::size_t own_ranks = 0;
  if (!read_count(words.at[1], own_nodes) || !read_count(words.at[2], own_ranks) ||
      !read_count(words.at[3], rule.from) || !read_count(words.at[4], rule.to) || rule.from > rule.to)
    return "nodes, ranks and bytes are plain numbers, with the smaller size first";
  if (own_nodes != nodes || own_ranks != ranks) return nullptr;
  if (rules.count == rules.all.size()) return "one communicator has over 1024 rules";
  rules.all[rules.count++] = rule;
  return nullptr;
}

}  // namespace

Flaw read_rules(const char* file, std::size_t ranks, std::size_t nodes, Rules& rules) {
  rules.count = 0;
  std::FILE* stream = std::fopen(file, "re");
  if (stream == nullptr) return {"it cannot be opened; check the path on this host"};
  Flaw flaw;
  bool has_heading = false;
  std::array<char, longest_line> line{};
  while (flaw.reason == nullptr && std::fgets(line.data(), longest_line, stream) != nullptr) {
    ++flaw.line;
    if (std::strchr(line.data(), '\n') == nullptr && std::feof(stream) == 0) {
      flaw.reason = "the line is too long, or the file is not UTF-8";
    } else if (const Words words = split(line.data()); words.count > 0) {
      flaw.reason = has_heading ? add_rule(words, ranks, nodes, rules) : check_heading(words);
      has_heading = true;
    }
  }
  if (flaw.reason == nullptr && (!has_heading || std::ferror(stream) != 0))
    flaw.reason = "it is empty, or cannot be read";
  static_cast<void>(std::fclose(stream));
  if (flaw.reason != nullptr) rules.count = 0;
  return flaw;
}

}  // namespace ringside::plugin
