#include "importers/evidence.hpp"

#include <algorithm>

namespace ringside {

void ClusterEvidence::add(const SourceText& source) {
  sources.push_back(source.name);
  // A bug report often has several of these in one text.
  bool is_known = false;
  for (auto seen : {read_nccl_xml(source, notes), read_smi_matrix(source)}) {
    if (!seen) continue;
    is_known = true;
    if (node) {
      node->merge(std::move(*seen), notes);
    } else {
      node = std::move(seen);
    }
  }
  if (auto more = read_slurm(source)) {
    is_known = true;
    if (slurm) {
      slurm->source += ", " + source.name;
      std::ranges::move(more->switches, std::back_inserter(slurm->switches));
    } else {
      slurm = std::move(more);
    }
  }
  if (const std::string model = gpu_listed_in(source); !model.empty()) {
    is_known = true;
    job.gpu = {model, source.name};
  }
  if (read_ibnetdiscover(source, subnet)) return;
  is_known = read_ibstatus(source, job, notes) || is_known;
  // What a log shows wins over the command above it.
  is_known = read_log(source, job, notes) || is_known;
  is_known = read_launch_command(source, job, notes) || is_known;
  if (!is_known) {
    throw InputError{{source.name},
                     "is none of what init reads: NCCL's topology XML, the output of 'nvidia-smi topo -m', ibstatus, "
                     "ibstat or ibnetdiscover, Slurm's "
                     "topology.conf or topology.yaml, a benchmark's log with its table, or an mpirun or srun line"};
  }
}

}  // namespace ringside
