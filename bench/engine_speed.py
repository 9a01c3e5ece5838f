#!/usr/bin/env python3
"""Times both engines against their targets, the flow engine beside SimGrid's SMPI. Exits 1 if one is missed."""

import argparse
import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

GIB = 1 << 30
HOSTS_PER_LEAF = 8
LEAST_RATIO = {"all_reduce": 200, "alltoall": 100}
MOST_MEGABYTES = 400
MOST_ANALYTIC_SECONDS = 0.25
MOST_SWEEP_SECONDS = 4
SLOW_LINK = ["fault.0.link=node1/nic0", "fault.0.efficiency=0.5"]
# Hashing leaves no two transfers alike, so nothing folds.
HASHED = ["cluster.network.routing=ecmp", "cluster.network.seeds=1"]
ONE_RING = ["job.algorithm=ring", "job.env.NCCL_MAX_NCHANNELS=1"]
ALL_COLLECTIVES = "all_reduce all_gather reduce_scatter broadcast reduce alltoall scatter gather sendrecv hypercube"

CLUSTER = '[cluster]\nnodes = 1\ngpu = "H100"\n[cluster.network]\nkind = "ib"\nnics_per_node = 8\nnic_rate = "400 Gb/s"'
FABRICS = {
    "non-blocking": [],
    "3-tier fat tree": ["nodes_per_pod=512", "oversubscription=[1, 2]"],
    "dragonfly": ["topology=dragonfly", "nodes_per_switch=2", "switches_per_group=32", "links_between_groups=2"],
}
PLATFORM = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="tree" prefix="n" suffix="" radical="0-{last}" speed="1Gf" bw="50GBps" lat="1us" topology="FAT_TREE"
           topo_parameters="2;{per_leaf},{leaves};1,{per_leaf};1,1" sharing_policy="SPLITDUPLEX"/>
</platform>
"""
SMPI_SETTINGS = [
    "smpi/simulate-computation:no",
    "smpi/allreduce:lr",
    "smpi/alltoall:pair",
    "network/model:CM02",
    "network/TCP-gamma:0",
    "network/crosstraffic:0",
]


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float
    output: str


NOT_RUN = Cost(math.nan, math.nan, math.nan, "")


class Bench:
    def __init__(self, build: Path, folder: Path, earlier: Path | None) -> None:
        self.build = build
        self.earlier = earlier
        self.folder = folder
        self.missed: list[str] = []
        (folder / "cluster.toml").write_text(CLUSTER)

    def cost(self, *command: str | Path) -> Cost:
        # Through GNU time, since a child of this process would start with its peak of memory.
        usage = self.folder / "usage"
        timed: list[str | Path] = ["time", "-o", usage, "-f", "%M", *command]
        before = cpu_of_children(), time.perf_counter()
        done = subprocess.run(timed, cwd=self.folder, capture_output=True, text=True, check=False)
        cpu, wall = cpu_of_children() - before[0], time.perf_counter() - before[1]
        if done.returncode != 0:
            sys.exit(f"{command} failed:\n{done.stderr}")
        return Cost(cpu, wall, float(usage.read_text()) * 1024 / 1e6, done.stdout)

    def predict(self, settings: list[str], *options: str, repeats: int = 5, program: Path | None = None) -> Cost:
        """The median by CPU time."""
        words = [word for setting in settings for word in ("--set", setting)]
        command: list[str | Path] = [program or self.build / "bin/predict-cli", "cluster.toml", "--format", "json"]
        command += words
        return sorted((self.cost(*command, *options) for _ in range(repeats)), key=lambda cost: cost.cpu)[repeats // 2]

    def flow(self, collective: str, ranks: int, per_host: int, faults: list[str]) -> Cost:
        settings = [f"cluster.nodes={ranks // per_host}", f"cluster.gpus_per_node={per_host}", *faults]
        settings += [f"cluster.network.nics_per_node={per_host}", f"cluster.network.nodes_per_leaf={HOSTS_PER_LEAF}"]
        settings += [f"job.collectives={collective}", f"job.sizes=[{GIB}]"]
        ring = collective == "all_reduce"
        cost = self.predict(settings + ONE_RING * ring, "--engine", "flow", repeats=5 if ranks <= 1024 else 1)
        transfers = json.loads(cost.output)["results"][0]["transfers"]
        self.expect(transfers == ranks * (ranks - 1) * (2 if ring else 1), f"{collective} timed {transfers} transfers")
        return cost

    def slower_layout(self, collective: str, ranks: int, keys: list[str]) -> Cost:
        return max((self.flow(collective, ranks, per_host, keys) for per_host in (1, 8)), key=lambda cost: cost.cpu)

    def smpi(self, collective: str, ranks: int) -> Cost:
        platform = PLATFORM.format(last=ranks - 1, per_leaf=HOSTS_PER_LEAF, leaves=ranks // HOSTS_PER_LEAF)
        (self.folder / "platform.xml").write_text(platform)
        (self.folder / "hosts").write_text("".join(f"n{host}\n" for host in range(ranks)))
        options = ["-np", str(ranks), "-platform", "platform.xml", "-hostfile", "hosts", "-no-privatize"]
        options += [f"--cfg={setting}" for setting in SMPI_SETTINGS]
        return self.cost("smpirun", *options, self.build / "bench/smpi-collective.so", collective, str(GIB))

    def expect(self, met: bool, what: str) -> None:
        if not met:
            self.missed.append(what)

    def against_smpi(self) -> None:
        row("Collective", "Ranks", "SMPI (s)", "Healthy (s)", "Ratio", "Slow link (s)", "MB", "Hashed (s)", "MB")
        for collective, least in LEAST_RATIO.items():
            for ranks in (512, 1024, 4096):
                peer = self.smpi(collective, ranks).cpu if ranks <= 1024 else math.nan
                healthy, slow = (self.slower_layout(collective, ranks, keys) for keys in ([], SLOW_LINK))
                hashed = self.slower_layout(collective, ranks, HASHED) if ranks <= 1024 else NOT_RUN
                memory = max(healthy.megabytes, slow.megabytes)
                figures = [peer, healthy.cpu, peer / healthy.cpu, slow.cpu, memory, hashed.cpu, hashed.megabytes]
                row(collective, ranks, *(f"{figure:.3g}" for figure in figures))
                is_slow = peer < least * healthy.cpu
                self.expect(not is_slow and memory < MOST_MEGABYTES, f"{collective} on {ranks} ranks")

    def analytic(self) -> None:
        row("Fabric", "Collective", "16,384 GPUs (s)", "131,072 GPUs (s)", "Ratio", "MB", "Earlier program (s)")
        for fabric, keys in FABRICS.items():

            def sweep(collective: str, nodes: int, program: Path | None = None, keys: list[str] = keys) -> Cost:
                settings = [f"cluster.nodes={nodes}", f"job.collectives={collective}", *SLOW_LINK]
                settings += [f"cluster.network.{key}" for key in keys]
                return self.predict(settings, "--threads", "1", program=program)

            costs = {collective: sweep(collective, 16384) for collective in ALL_COLLECTIVES.split()}
            for collective in sorted(costs, key=lambda each: costs[each].wall)[-3:]:
                large, small = costs[collective].wall, sweep(collective, 2048).wall
                earlier = sweep(collective, 16384, self.earlier).wall if self.earlier else math.nan
                figures = [small, large, large / small, costs[collective].megabytes, earlier]
                row(fabric, collective, *(f"{figure:.3g}" for figure in figures))
                self.expect(large < MOST_ANALYTIC_SECONDS, f"analytic {collective} on a {fabric}")

    def sweep(self) -> None:
        for name, keys in (("healthy", []), ("with a slow link", SLOW_LINK)):
            programs = [None, self.earlier] if self.earlier else [None]
            times = [
                self.predict(["cluster.nodes=64", *keys], "--engine", "flow", repeats=1, program=each).cpu
                for each in programs
            ]
            print(f"The flow sweep of 64 nodes, {name}:", " against ".join(f"{each:.2f} CPU s" for each in times))
            self.expect(times[0] < MOST_SWEEP_SECONDS, f"the flow sweep, {name}")

    def threads(self) -> None:
        settings = ["cluster.nodes=32", "job.collectives=all_gather,alltoall"]
        one, every = (self.predict(settings, "--engine", "flow", *option) for option in (["--threads", "1"], []))
        print(f"A flow sweep on all cores is {one.wall / every.wall:.2f} times as fast as on one.")
        self.expect(one.output == every.output, "the results depend on the threads")


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the release build of scripts/test, with the target 'tools'")
    parts = ["against_smpi", "analytic", "sweep", "threads"]
    parser.add_argument("--earlier", type=Path, help="the predict-cli of an earlier release, to time beside it")
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.build.resolve(), Path(folder), args.earlier and args.earlier.resolve())
        for part in [args.only] if args.only else parts:
            getattr(bench, part)()
            print()
    sys.exit("Missed: " + "; ".join(bench.missed) if bench.missed else 0)


if __name__ == "__main__":
    main()
