#pragma once

// The options that commands take over from nccl-tests, and what each stands for.

#include <array>
#include <ringside/commands.hpp>
#include <string_view>

namespace ringside {

/// An option of `predict` that stands for a key of the scenario.
struct JobOption {
  const char* names;
  std::string api::PredictRequest::* value;
  const char* key;
  const char* value_name;
  const char* help;
};

inline constexpr auto job_options = std::to_array<JobOption>({
    {"--collective", &api::PredictRequest::collective, "job.collectives", "NAMES",
     "Collectives, separated by commas, or 'all'"},
    {"-b,--minbytes", &api::PredictRequest::minbytes, "job.sizes.min", "SIZE", "The first size, such as 8, 64K or 1G"},
    {"-e,--maxbytes", &api::PredictRequest::maxbytes, "job.sizes.max", "SIZE", "The last size"},
    {"-f,--stepfactor", &api::PredictRequest::stepfactor, "job.sizes.factor", "N", "The factor between sizes"},
    {"-i,--stepbytes", &api::PredictRequest::stepbytes, "job.sizes.step", "SIZE", "The step between sizes"},
    {"-d,--datatype", &api::PredictRequest::datatype, "job.datatype", "TYPE", "float, half, bfloat16, int8, ..."},
    {"--op", &api::PredictRequest::op, "job.op", "OP", "sum, prod, max, min, avg or mulsum"},
    {"-g,--ngpus", &api::PredictRequest::ngpus, "job.gpus_per_thread", "N", "GPUs that each thread drives"},
    {"--algorithm", &api::PredictRequest::algorithm, "job.algorithm", "NAME",
     "nccl (its own choice), best, or one such as ring, tree, nvls, hypercube"},
    {"--protocol", &api::PredictRequest::protocol, "job.protocol", "NAME", "LL, LL128 or Simple"},
});

/// Those that `measure` passes on to the worker.
inline constexpr auto worker_option_names = std::to_array<std::string_view>({"-b,--minbytes",
                                                                             "-e,--maxbytes",
                                                                             "-f,--stepfactor",
                                                                             "-i,--stepbytes",
                                                                             "--sizes",
                                                                             "-d,--datatype",
                                                                             "--op",
                                                                             "-r,--root",
                                                                             "-n,--iters",
                                                                             "-w,--warmup_iters",
                                                                             "--batches",
                                                                             "-c,--check",
                                                                             "-a,--average",
                                                                             "-z,--blocking",
                                                                             "--time-limit",
                                                                             "-t,--nthreads",
                                                                             "-g,--ngpus",
                                                                             "-m,--agg_iters",
                                                                             "-p,--parallel_init",
                                                                             "-G,--cudagraph",
                                                                             "--buffers",
                                                                             "-R,--local_register",
                                                                             "--cta_policy",
                                                                             "-u,--unalign",
                                                                             "-y,--stream_null",
                                                                             "-D,--device_implementation",
                                                                             "-V,--device_cta_count"});

}  // namespace ringside
