#include "measure/logs/shell.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "measure/observation.hpp"

namespace ringside {
namespace {

constexpr std::size_t longest_command = 1 << 16;

using Command = std::span<const std::string>;

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> known) {
  return std::ranges::find(known, word) != known.end();
}

std::optional<Bytes> find_size(std::string_view text) try { return parse_size(text, {}); } catch (const InputError&) {
  return std::nullopt;
}

/// A value that the shell had yet to expand says nothing.
void record_expanded(std::string_view assignment, Variables& variables) {
  if (!contains(assignment, "$")) record_assignment(assignment, variables);
}

/// The first word and its value, from "-n 8", "--ntasks=8" or srun's "-n8".
std::pair<std::string_view, std::string_view> option_at(Command words, bool slurm) {
  const std::string_view word = words.front();
  if (const std::size_t sign = word.find('='); word.starts_with("--") && sign != std::string_view::npos)
    return {word.substr(0, sign), word.substr(sign + 1)};
  if (slurm && word.size() > 2 && is_digit(word[2])) return {word.substr(0, 2), word.substr(2)};
  return {word, words.size() > 1 ? std::string_view{words[1]} : ""};
}

}  // namespace

bool is_benchmark(std::string_view word) {
  const std::string_view name = base_name(word);
  return name.ends_with("_perf") || name.ends_with("_perf_mpi") || name.starts_with("osu_") || name.starts_with("IMB-");
}

bool is_launcher(std::string_view word) {
  const std::string_view name = base_name(word);
  return name == "srun" || name.starts_with("mpirun") || name.starts_with("mpiexec");
}

void read_launcher(std::span<const std::string> words, Launch& launch) {
  const bool slurm = base_name(words.front()) == "srun";
  std::optional<int> per_node;
  std::size_t listed_hosts = 0;
  for (std::size_t index = 1; index < words.size(); ++index) {
    const auto [option, value] = option_at(words.subspan(index), slurm);
    const auto count = to_count(value, most_ranks);
    if (is_one_of(option, {"-n", "-np", "--np", "--n", "--ntasks"})) {
      launch.processes = count;
    } else if (slurm && is_one_of(option, {"-N", "--nodes"})) {
      launch.nodes = count;
    } else if (is_one_of(option, {"-N", "-npernode", "--npernode", "-ppn", "--ppn", "--ntasks-per-node"})) {
      per_node = count;
    } else if (option.ends_with("-map-by") && value.starts_with("ppr:") && contains(value, ":node")) {
      per_node = to_count(leading_digits(value.substr(4)), most_ranks);
    } else if (is_one_of(option, {"-H", "-host", "--host", "-hosts", "--hosts"}) && !contains(value, "$")) {
      const std::vector<std::string_view> hosts = split(value, ",");
      listed_hosts = std::set(hosts.begin(), hosts.end()).size();
    } else if (is_one_of(option, {"-mca", "--mca"}) && index + 2 < words.size()) {
      record_expanded("OMPI_MCA_" + words[index + 1] + "=" + words[index + 2], launch.env);
    } else if (is_one_of(option, {"-genv", "-env"}) && index + 2 < words.size()) {
      record_expanded(words[index + 1] + "=" + words[index + 2], launch.env);
    }
  }
  if (!launch.nodes && launch.processes && per_node) launch.nodes = (*launch.processes + *per_node - 1) / *per_node;
  if (!launch.nodes && listed_hosts > 0) launch.nodes = static_cast<int>(listed_hosts);
  if (!launch.processes && launch.nodes && per_node && *per_node <= most_ranks / *launch.nodes) {
    launch.processes = *launch.nodes * *per_node;
  }
  if (launch.nodes && launch.processes) launch.nodes = std::min(*launch.nodes, *launch.processes);
}

std::optional<std::string> option_of(std::span<const std::string> words,
                                     std::initializer_list<std::string_view> names) {
  std::optional<std::string> value;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    for (const std::string_view name : names) {
      if (word == name && index + 1 < words.size()) value = words[index + 1];
      if (word.size() <= name.size() || !word.starts_with(name)) continue;
      if (word[name.size()] == '=') value = word.substr(name.size() + 1);
      if (name.size() == 2 && is_digit(word[2])) value = word.substr(2);
    }
  }
  return value;
}

Variables test_options_of(int registration, int cta_policy, int device_implementation, int unalign) {
  Variables options;
  if (registration > 0) options["buffers"] = registration == 1 ? "registered" : "symmetric";
  for (const auto& [name, value] :
       {std::pair{"cta_policy", cta_policy}, {"device_implementation", device_implementation}, {"unalign", unalign}}) {
    if (value > 0) options[name] = std::to_string(value);
  }
  return options;
}

Variables test_options_in(std::span<const std::string> arguments) {
  const auto value = [&](std::string_view letter, std::string_view word) {
    return to_count(option_of(arguments, {letter, word}).value_or(""), most_ranks).value_or(0);
  };
  return test_options_of(value("-R", "--local_register"), value("-x", "--cta_policy"),
                         value("-D", "--device_implementation"), value("-u", "--unalign"));
}

std::vector<std::string> shell_words(std::string_view command) {
  std::vector<std::string> words{""};
  char quote = 0;
  for (const char letter : command) {
    if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == ' ' || letter == ';' || letter == '`')) {
      if (!words.back().empty()) words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

void CommandTracker::read(const Line& line) {
  if (const Words rank = line.after("startup():"); rank.size() >= 3 && to_integer(rank[0]) && to_integer(rank[1])) {
    if (rank[0] == "0") next_.host_of_rank.clear();
    if (to_integer(rank[0]) == next_.host_of_rank.size()) next_.host_of_rank.emplace_back(rank[2]);
    return;
  }
  std::string_view text = trimmed(line.text());
  if (!continued_.empty() && text.starts_with("> ")) text.remove_prefix(2);
  if (text.ends_with('\\') && continued_.size() < longest_command) {
    continued_.append(text.substr(0, text.size() - 1)).append(" ");
    return;
  }
  const std::string joined = continued_.empty() ? "" : std::exchange(continued_, "").append(text);
  if (!joined.empty()) text = joined;
  constexpr auto command_marks = std::to_array<std::string_view>({"_perf", "osu_", "IMB-", "export ", "unset "});
  if (std::ranges::any_of(command_marks, [=](std::string_view sign) { return contains(text, sign); })) {
    read_command(shell_words(text));
  }
}

void CommandTracker::read_command(const std::vector<std::string>& words) {
  const auto program = std::ranges::find_if(words, is_benchmark);
  const auto verb =
      std::find_if(words.begin(), program, [](const auto& word) { return is_one_of(word, {"export", "unset"}); });
  const bool commented_out = !words.empty() && words.front().starts_with('#');
  for (auto word = verb; word != program && !commented_out; ++word) {
    if (*verb == "export") record_expanded(*word, exported_);
    if (*verb == "unset") exported_.erase(*word);
  }
  if (program == words.end()) return;

  const auto launcher = std::find_if(words.begin(), program, is_launcher);
  const bool has_arguments = launcher != program || (program + 1 != words.end() && program[1].starts_with('-'));
  // A banner or a benchmark's own echo of its name must not displace the command that started it.
  if (next_.has_arguments && next_.program == base_name(*program) && launcher == program) return;
  next_ = {
      .program = std::string{base_name(*program)}, .has_arguments = has_arguments, .host_of_rank = next_.host_of_rank};
  for (auto word = words.begin(); word != program; ++word) record_expanded(*word, next_.env);
  if (launcher != program) read_launcher({launcher, program}, next_);
  if (contains(next_.program, "_perf")) {
    next_.test_options = test_options_in({program, words.end()});
    const std::string largest = option_of({program, words.end()}, {"-e", "--maxbytes"}).value_or("");
    if (!largest.empty()) next_.largest_size = find_size(largest).value_or(Bytes{});
  } else if (const auto option = std::find(program, words.end() - 1, "-m"); option != words.end() - 1) {
    next_.largest_size = bytes(to_integer(std::string_view{option[1]}.substr(option[1].rfind(':') + 1)).value_or(0));
  }
}

Launch CommandTracker::take() {
  Launch launch = std::exchange(next_, {});
  launch.env.insert(exported_.begin(), exported_.end());
  return launch;
}

}  // namespace ringside
