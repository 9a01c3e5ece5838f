// The parameters of the kernels of vLLM, TensorRT-LLM and DeepEP. bench/kernel_fit.py fits them, and `calibrate` does
// not.

#include <algorithm>

#include "model/parameters/catalog.hpp"
#include "model/parameters/registrar.hpp"

namespace ringside {
namespace {

constexpr std::string_view first_guess = "a first guess at the tables of docs/kernels.md";

struct KernelGuess {
  std::string_view name;
  double latency_us = 0;
  double rate_gbps = 0;
  Generation oldest = Generation::ampere;  ///< with `newest`, those that were measured
  Generation newest = Generation::blackwell;
};

constexpr PerKernel<KernelGuess> kernel_guesses{{{
    {"vllm.one_shot", 5, 400},
    {"vllm.two_shot", 9, 400},
    {"vllm.symmetric_two_shot", 12, 400, Generation::hopper},
    {"vllm.multimem", 10, 400, Generation::hopper},
    {"trtllm.one_shot", 4, 800},
    {"trtllm.two_shot", 15, 400},
    {"deepep.low_latency_dispatch", 10, 700, Generation::hopper},
    {"deepep.low_latency_combine", 10, 700, Generation::hopper},
    {"deepep.normal_dispatch", 30, 20, Generation::hopper},
    {"deepep.normal_combine", 25, 20, Generation::hopper},
    {"trtllm.one_sided_dispatch", 14, 1500, Generation::blackwell},
    {"trtllm.one_sided_combine", 14, 1500, Generation::blackwell},
    {"trtllm.two_sided_dispatch", 11, 800, Generation::blackwell},
    {"trtllm.two_sided_combine", 11, 800, Generation::blackwell},
}}};

constexpr Prior time_near(double value) { return {value, 0, 10'000}; }
constexpr Prior rate_near(double value) { return {value, 0.01, 100'000}; }
constexpr Prior share_near(double value) { return {value, 0.02, 1}; }

PerGeneration<LibraryKernelParameters::OnGpu> add_generations(const Registrar& kernel, const KernelGuess& guess) {
  PerGeneration<LibraryKernelParameters::OnGpu> all;
  for (const Generation generation : generation_names.values()) {
    if (generation < guess.oldest || generation > guess.newest) continue;
    const Registrar own = kernel.under(generation_names[generation]);
    all[generation] = {
        own.add<Seconds>("latency", time_near(guess.latency_us), "The time of a tiny call on two ranks", first_guess),
        own.add<double>("efficiency", share_near(0.7), "The share of the GPU links' line rate that it gets",
                        first_guess),
        own.add<Bandwidth>("rate", rate_near(guess.rate_gbps),
                           "How fast a GPU works through its data; in DeepEP's normal mode, each of its SMs",
                           first_guess),
        true};
  }
  for (const Generation generation : generation_names.values()) {
    if (all[generation].is_measured) continue;
    // AMD's GPUs are nearest to Hopper in age and speed.
    all[generation] =
        all[std::clamp(generation == Generation::cdna ? Generation::hopper : generation, guess.oldest, guess.newest)];
    all[generation].is_measured = false;
  }
  return all;
}

LibraryKernelParameters add_library_kernel(const Registrar& library, Kernel kernel) {
  const Registrar own = library.under(kernel_guesses[kernel].name);
  LibraryKernelParameters ids{add_generations(own, kernel_guesses[kernel]),
                              own.add<double>("latency_growth", {0.1, 0, 2},
                                              "The power of the ranks with which its latency grows", first_guess)};
  if (kernel < Kernel::low_latency_dispatch) return ids;
  ids.tokens = {
      own.add<Bandwidth>("first_token_rate", rate_near(3), "How fast it moves a token that travels alone", first_guess),
      own.add<Bytes>("token_overhead", {0.5, 0, 1024}, "What a token costs a GPU beyond its bytes", first_guess)};
  if (kernel > Kernel::normal_combine) return ids;
  ids.network = {
      own.add<Seconds>("network_latency", time_near(10), "What crossing the network adds to its latency", first_guess),
      own.add<double>("network_efficiency", share_near(0.93), "The share of the network's line rate that it gets",
                      first_guess),
      own.add<double>("network_rate_share", share_near(0.7),
                      "What is left of a GPU's rate if it also drives the network", first_guess)};
  return ids;
}

}  // namespace

LibraryParameters add_library_parameters(const Registrar& library) {
  LibraryParameters all;
  for (std::size_t index = 0; index < all.kernel.items.size(); ++index)
    all.kernel.items.at(index) = add_library_kernel(library, static_cast<Kernel>(index));
  all.superchip_share = library.add<double>(
      "superchip_share", {1, 0.1, 10}, "What is left of a kernel's latency on a GPU beside a Grace CPU", first_guess);
  all.limit_sharpness =
      library.add<double>("limit_sharpness", {4, 1, 64},
                          "How the links' time and the GPU's combine: 1 adds them, 64 takes the larger", "a judgement");
  all.proxy_slowdown = library.add<double>(
      "proxy_slowdown", {2.5, 1, 100}, "How much longer a network takes on which the CPU must post the GPU's writes",
      "UCCL-EP's published times on EFA, beside DeepEP's on InfiniBand");
  all.interval = library.add<double>("interval", {1.4, 1, 100}, "The factor on each side of a kernel's 90% interval",
                                     "set so that it holds on GPUs that were left out of the fit");
  all.unmeasured_interval =
      library.add<double>("unmeasured_interval", {2, 1, 100}, "The same on hardware that was not measured",
                          "a judgement: the spread between the measured generations");
  return all;
}

}  // namespace ringside
