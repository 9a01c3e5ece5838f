#include "measure/launch/mpijob.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "measure/launch/job_log.hpp"

namespace ringside {
namespace {

using Manifest = nlohmann::json;

/// A judgement: long enough to schedule the pods and to pull a large image.
constexpr Seconds longest_start_of_pods{900};
constexpr const char* node_label = "kubernetes.io/hostname";

constexpr const char* rounds_script =
#include "measure/run_rounds.sh.inc"
    ;

/// Scalars are written as in JSON, which is YAML too, so that no text can turn into a number or a truth value.
// NOLINTNEXTLINE(misc-no-recursion): a template's depth is limited
std::string yaml_of(const Manifest& value, const std::string& indent) {
  const auto scalar = [](const Manifest& each) {
    return each.dump(-1, ' ', false, Manifest::error_handler_t::replace);
  };
  std::string text;
  for (const auto& [key, item] : value.items()) {
    const bool is_plain = is_plain_name(key) && std::isalpha(static_cast<unsigned char>(key.front())) != 0 &&
                          key.size() > 3 && lower_case(key) != "true" && lower_case(key) != "false" &&
                          lower_case(key) != "null";
    const std::string lead = indent + (value.is_array() ? "-" : (is_plain ? key : scalar(key)) + ":");
    if (!item.is_structured() || item.empty()) {
      text += fmt::format("{} {}\n", lead, scalar(item));
    } else if (const std::string inner = yaml_of(item, indent + "  "); value.is_array()) {
      text += lead + inner.substr(lead.size());
    } else {
      text += fmt::format("{}\n{}", lead, inner);
    }
  }
  return text;
}

bool has_item_with(const Manifest& object, const char* list, const char* key, const char* value) {
  return std::ranges::any_of(object.value(list, Manifest::array()),
                             [&](const Manifest& item) { return item.value(key, "") == value; });
}

/// NCCL needs more shared memory than a pod has, and RDMA has to lock its buffers.
void add_needs(Manifest& spec, const Test& test) {
  Manifest& container = spec["containers"][0];
  if (!has_item_with(container, "volumeMounts", "mountPath", "/dev/shm")) {
    container["volumeMounts"].push_back({{"name", "ringside-shm"}, {"mountPath", "/dev/shm"}});
    spec["volumes"].push_back({{"name", "ringside-shm"}, {"emptyDir", {{"medium", "Memory"}}}});
  }
  Manifest& capabilities = container["securityContext"]["capabilities"]["add"];
  if (std::ranges::none_of(capabilities, [](const Manifest& name) { return name == "IPC_LOCK"; }))
    capabilities.push_back("IPC_LOCK");
  const Benchmark& benchmark = test.benchmark;
  if (!benchmark.device_buffers) return;
  Manifest& limits = container["resources"]["limits"];
  for (const auto& [name, count] : limits.items()) {
    if (name.ends_with("/gpu")) return;
  }
  if (!benchmark.gpus_per_thread)
    throw InputError{{"--mpijob"}, "has to ask for a number of GPUs; give --per-node, --np or -g"};
  limits[test.tool == Tool::rccl_tests ? "amd.com/gpu" : "nvidia.com/gpu"] =
      test.placement.per_node() * benchmark.threads * *benchmark.gpus_per_thread;
}

/// As many workers as nodes, each on one of these, and no two on the same.
void pin_to_nodes(Manifest& pod, const std::string& job, const std::vector<std::string>& nodes) {
  Manifest& spec = pod["spec"];
  spec.erase("nodeName");
  Manifest& terms =
      spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"];
  if (terms.empty()) terms.push_back(Manifest::object());
  for (Manifest& term : terms)
    term["matchExpressions"].push_back({{"key", node_label}, {"operator", "In"}, {"values", nodes}});
  const Manifest label{{"ringside-worker-of", job}};
  pod["metadata"]["labels"].update(label);
  spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"].push_back(
      {{"topologyKey", node_label}, {"labelSelector", {{"matchLabels", label}}}});
}

/// The launcher has the workers' image, variables, volumes and tolerations, but none of their devices and networks.
Manifest launcher_pod(Manifest spec, std::string script) {
  Manifest container = Manifest::object();
  for (const char* key :
       {"image", "imagePullPolicy", "env", "envFrom", "volumeMounts", "securityContext", "workingDir"}) {
    if (spec["containers"][0].contains(key)) container[key] = spec["containers"][0][key];
  }
  // Kubernetes expands $(NAME) in a command, unless the sign is doubled.
  for (std::size_t at = script.find('$'); at != std::string::npos; at = script.find('$', at + 2))
    script.insert(at, "$");
  container.update({{"name", "launcher"}, {"command", {"sh", "-c", script}}});
  spec["containers"] = Manifest::array({container});
  for (const char* key : {"nodeName", "initContainers", "resourceClaims", "restartPolicy"}) spec.erase(key);
  return {{"spec", spec}};
}

Manifest mpijob_of(Test test, const std::string& name, Manifest pod, const MpiJobOptions& options) {
  Manifest& container = pod["spec"]["containers"][0];
  // sshd does not hand the container's variables to the ranks, so mpirun has to.
  for (const Manifest& variable : container.value("env", Manifest::array())) {
    if (const std::string key = variable.value("name", ""); tunes_a_library(key) && variable.contains("value"))
      test.env.try_emplace(key, variable["value"]);
  }
  Test unplaced = test;
  unplaced.placement.hosts.clear();
  const Manifest launcher =
      launcher_pod(pod["spec"], logged_script(test, command_for(unplaced, options.launcher), options.timeout));
  add_needs(pod["spec"], test);
  pin_to_nodes(pod, name, test.placement.hosts);
  constexpr EnumArray<LauncherKind, const char*, 3> implementations{{"OpenMPI", "MPICH", "Intel"}};
  return {{"apiVersion", "kubeflow.org/v2beta1"},
          {"kind", "MPIJob"},
          {"metadata", {{"name", name}, {"labels", {{"app.kubernetes.io/name", "ringside"}}}}},
          {"spec",
           {{"slotsPerWorker", test.placement.per_node()},
            {"mpiImplementation", implementations[options.launcher.dialect]},
            {"launcherCreationPolicy", "WaitForWorkersReady"},
            {"runPolicy", {{"backoffLimit", 0}, {"cleanPodPolicy", "Running"}}},
            {"mpiReplicaSpecs",
             {{"Launcher", {{"replicas", 1}, {"restartPolicy", "Never"}, {"template", launcher}}},
              {"Worker", {{"replicas", test.placement.hosts.size()}, {"template", pod}}}}}}}};
}

Manifest pod_of(const MpiJobOptions& options) {
  Manifest pod =
      Manifest::parse(options.pod_template.empty() ? R"({"spec": {"containers": [{}]}})" : options.pod_template);
  Manifest& container = pod["spec"]["containers"][0];
  container.emplace("name", "worker");
  if (!options.image.empty()) container["image"] = options.image;
  if (!container.contains("image")) {
    throw InputError{{"--mpijob"},
                     "needs an image with the benchmark, MPI and sshd; give --image, or name one in --pod-template"};
  }
  return pod;
}

}  // namespace

std::map<std::string, std::string> mpijob_files(std::span<const Round> rounds, const MpiJobOptions& options) try {
  if (options.launcher.dialect >= LauncherKind::pals)
    throw InputError{{"--mpijob"}, "starts its ranks with mpirun; give --launcher-kind openmpi, mpich or intel"};
  const Manifest pod = pod_of(options);
  std::map<std::string, std::string> files;
  std::string calls;
  int jobs = 0;
  for (const Round& round : rounds) {
    const std::string file = fmt::format("round-{:03}.yaml", files.size() + 1);
    std::string& manifests = files[file];
    calls += fmt::format("run_round {} {}", std::ceil((options.timeout + longest_start_of_pods).value()), file);
    for (const Test& test : round) {
      if (test.placement.hosts.empty())
        throw InputError{{"--mpijob"}, "needs the nodes; name them with --hosts, as 'kubectl get nodes' does"};
      const std::string name = fmt::format("ringside-{}-{}", options.plan_id.substr(0, 6), ++jobs);
      manifests += fmt::format("---\n# {}\n{}", test.label(), yaml_of(mpijob_of(test, name, pod, options), ""));
      calls += " " + name;
    }
    calls += "\n";
  }
  files["run.sh"] = fmt::format("{}\n{}finish\n", rounds_script, calls);
  return files;
} catch (const Manifest::exception& error) {
  throw InputError{options.template_place,
                   fmt::format("has a value of the wrong kind for a pod ({}); check it with 'kubectl apply "
                               "--dry-run=server', and put the values of variables in quotes",
                               error.what())};
}

}  // namespace ringside
