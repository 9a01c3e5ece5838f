#include "config/inference.hpp"

#include <algorithm>

#include "config/by_hardware.hpp"
#include "config/training.hpp"

namespace ringside {
namespace {

constexpr int most_requests = 1'000'000;
constexpr int longest_text = 100'000'000;

Seconds read_compute(const Setting& setting) {
  if (setting.duration() <= Seconds{}) setting.refuse("must be above 0");
  return setting.duration();
}

}  // namespace

Inference read_inference(const Setting& root, Warnings& warnings) {
  Setting workload = root.table_or_empty("workload");
  const Setting table = workload.table_or_empty("inference");
  table.allow_only(
      {"batch", "prompt", "output", "kv_precision", "library", "imbalance", "decode_compute", "prefill_compute"});
  for (const char* name : {"anchor", "tokens", "compute_time", "collective", "tokens_per_gpu"}) {
    if (const Setting* key = workload.find(name))
      key->refuse("is for training, and this workload is inference; remove it");
  }
  for (const Setting& entry : workload.entries()) {
    if (std::ranges::count(training_only_keys, entry.key) > 0)
      warnings.add(entry.place, entry.key + " has no effect on inference");
  }
  Inference inference{.batch = table.require("batch", "64").integer(1, most_requests),
                      .prompt = table.require("prompt", "4096").integer(1, longest_text),
                      .output = table.require("output", "1024").integer(1, longest_text)};
  // The length of training's sequences plays no part.
  workload.assign("seq_len", text_setting("1", table.place));
  inference.model = read_transformer(workload);
  for (const auto& [name, count] : {std::pair{"tp", &inference.tp}, {"pp", &inference.pp}, {"ep", &inference.ep}}) {
    if (const Setting* key = workload.find(name)) *count = key->integer(1, most_gpus);
  }
  if (const Setting* key = workload.find("precision")) inference.precision = key->choice(precision_names);
  if (const Setting* key = workload.find("dispatcher")) inference.dispatcher = key->choice(dispatcher_names);
  if (const Setting* key = table.find("kv_precision")) inference.kv_precision = key->choice(precision_names);
  if (const Setting* key = table.find("imbalance")) inference.imbalance = key->real(1, inference.ep);
  if (const Setting* key = table.find("library")) {
    inference.engine = key->choice(kernel_library_names);
    if (inference.engine == KernelLibrary::deepep)
      key->refuse(R"(names the all-reduce: vllm, trtllm or nccl; for DeepEP, set workload.dispatcher = "deepep")");
  }
  if (const Setting* key = table.find("decode_compute"))
    inference.decode_compute = read_by_hardware(*key, true, root, read_compute);
  if (const Setting* key = table.find("prefill_compute"))
    inference.prefill_compute = read_by_hardware(*key, true, root, read_compute);
  return inference;
}

}  // namespace ringside
