#!/usr/bin/env python3
"""Sets the rule by which `capacity` overlaps a step's calls against the flow engine's simulation of the whole step.

Both take each call's time alone from the flow engine, so they differ only in how the calls share the network.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

CLUSTER = """[cluster]
nodes = 32
gpu = "H100"
[cluster.network]
kind = "ib"
nics_per_node = 8
nic_rate = "400 Gb/s"
nodes_per_leaf = 4
"""
WORKLOADS = {
    "Llama 3 70B: TP 4, PP 4, ZeRO-1": 'model = "llama3-70b"\nglobal_batch = 256\ntp = 4\npp = 4\nvp = 5',
    "Llama 3 70B: FSDP": 'model = "llama3-70b"\nglobal_batch = 256\ndp_mode = "fsdp"\nrecompute = "full"',
    "Llama 3 8B: CP 16, FSDP": 'model = "llama3-8b"\nseq_len = 131072\nglobal_batch = 32\ncp = 16\ndp_mode = "fsdp"',
    "Qwen3 30B: EP 32, FSDP": 'model = "qwen3-30b-a3b"\nglobal_batch = 512\nep = 32\ndp_mode = "fsdp"',
    "Qwen3 235B: EP 32, PP 8, ZeRO-1": 'model = "qwen3-235b-a22b"\nglobal_batch = 1024\nep = 32\npp = 8\nvp = 4',
}
FABRICS = {
    "Healthy": [],
    "4:1": ["cluster.network.oversubscription=4"],
    "4:1, scattered": ["cluster.network.oversubscription=4", "job.placement=scattered"],
    "One NIC at 25%": ["fault.0.link=node1/nic0", "fault.0.efficiency=0.25"],
    "2 NICs a node": ["cluster.network.nics_per_node=2"],
}


def difference(program: str, scenario: Path, settings: list[str]) -> float:
    """How much longer the simulated step is than the rule's, as a share of the planned step."""
    words = [word for setting in settings for word in ("--set", setting)]
    command = [program, "capacity", str(scenario), "--engine", "flow", "--format", "json", *words]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    waits = next(row for row in result["simulated_step"] if row["kind"] == "all")
    return float((waits["simulated_s"] - waits["rule_on_flow_times_s"]) / result["results"][0]["step_time_s"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of predict-cli")
    program = parser.parse_args().program
    print("| Workload | " + " | ".join(FABRICS) + " |")
    sizes: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder) / "job.toml"
        for name, keys in WORKLOADS.items():
            scenario.write_text(f"{CLUSTER}[workload]\n{keys}\n")
            differences = [difference(program, scenario, settings) for settings in FABRICS.values()]
            print(f"| {name} | " + " | ".join(f"{each:+.1%}" for each in differences) + " |", flush=True)
            sizes += map(abs, differences)
    print(f"The median difference is {statistics.median(sizes):.1%}, and the largest {max(sizes):.1%}.")


if __name__ == "__main__":
    main()
