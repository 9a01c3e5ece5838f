#!/usr/bin/env python3
"""Times both engines against their targets, the flow engine beside SimGrid's SMPI. Exits 1 if one is missed."""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

GIB = 1 << 30
HOSTS_PER_LEAF = 8
LEAST_RATIO = {"all_reduce": 50, "alltoall": 20}
SLOW_LINK = ["fault.0.link=node1/nic0", "fault.0.efficiency=0.5"]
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


class Bench:
    def __init__(self, build: Path, folder: Path) -> None:
        self.build = build
        self.folder = folder
        self.missed: list[str] = []
        (folder / "cluster.toml").write_text(CLUSTER)

    def cost(self, *command: str | Path) -> Cost:
        # Through GNU time, since a child of this process would start with its peak of memory.
        usage = self.folder / "usage"
        timed: list[str | Path] = ["time", "-o", usage, "-f", "%U %S %e %M", *command]
        done = subprocess.run(timed, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{command} failed:\n{done.stderr}")
        user, system, wall, kibibytes = map(float, usage.read_text().split())
        # It counts in hundredths of a second, and cuts the rest off.
        return Cost(user + system + 0.01, wall + 0.005, kibibytes * 1024 / 1e6, done.stdout)

    def predict(self, settings: list[str], *options: str, repeats: int = 3) -> Cost:
        """The median by CPU time."""
        words = [word for setting in settings for word in ("--set", setting)]
        command: list[str | Path] = [self.build / "bin/predict-cli", "cluster.toml", "--format", "json", *words]
        return sorted((self.cost(*command, *options) for _ in range(repeats)), key=lambda cost: cost.cpu)[repeats // 2]

    def flow(self, collective: str, ranks: int, per_host: int, faults: list[str]) -> Cost:
        settings = [f"cluster.nodes={ranks // per_host}", f"cluster.gpus_per_node={per_host}", *faults]
        settings += [f"cluster.network.nics_per_node={per_host}", f"cluster.network.nodes_per_leaf={HOSTS_PER_LEAF}"]
        settings += [f"job.collectives={collective}", f"job.sizes=[{GIB}]"]
        ring = collective == "all_reduce"
        cost = self.predict(settings + ONE_RING * ring, "--engine", "flow", repeats=3 if ranks <= 1024 else 1)
        transfers = json.loads(cost.output)["results"][0]["transfers"]
        self.expect(transfers == ranks * (ranks - 1) * (2 if ring else 1), f"{collective} timed {transfers} transfers")
        return cost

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
        row("Collective", "Ranks", "GPUs a host", "SMPI (s)", "Flow (s)", "Ratio", "MB", "Slow link / healthy")
        for collective, least in LEAST_RATIO.items():
            for ranks in (512, 1024, 4096):
                peer = self.smpi(collective, ranks) if ranks <= 1024 else None
                for per_host in (1, 8):
                    healthy = self.flow(collective, ranks, per_host, [])
                    slow = self.flow(collective, ranks, per_host, SLOW_LINK)
                    memory = max(healthy.megabytes, slow.megabytes)
                    peer_cpu, ratio = (f"{peer.cpu:.1f}", f"{peer.cpu / healthy.cpu:.0f}") if peer else ("", "")
                    figures = f"{healthy.cpu:.2f}", ratio, f"{memory:.0f}", f"{slow.cpu / healthy.cpu:.1f}"
                    row(collective, ranks, per_host, peer_cpu, *figures)
                    fast = peer.cpu >= least * healthy.cpu if peer else healthy.wall < 30
                    small = memory < (200 if peer else 2000)
                    self.expect(fast and small and slow.cpu <= 5 * healthy.cpu, f"{collective} on {ranks} ranks")

    def analytic(self) -> None:
        row("Fabric", "Slowest collective", "16,384 GPUs (s)", "131,072 GPUs (s)", "Ratio", "MB")
        for fabric, keys in FABRICS.items():

            def sweep(collective: str, nodes: int, keys: list[str] = keys) -> Cost:
                settings = [f"cluster.nodes={nodes}", f"job.collectives={collective}", *SLOW_LINK]
                return self.predict(settings + [f"cluster.network.{key}" for key in keys], "--threads", "1")

            costs = {collective: sweep(collective, 16384) for collective in ALL_COLLECTIVES.split()}
            slowest = max(costs, key=lambda collective: costs[collective].wall)
            large, small = costs[slowest].wall, sweep(slowest, 2048).wall
            memory = max(cost.megabytes for cost in costs.values())
            row(fabric, slowest, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}", f"{memory:.0f}")
            self.expect(large < 1 and memory < 500, f"analytic on a {fabric}")

    def threads(self) -> None:
        settings = ["cluster.nodes=32", "job.collectives=all_gather,alltoall"]
        one, every = (self.predict(settings, "--engine", "flow", *option) for option in (["--threads", "1"], []))
        print(f"A flow sweep on all cores is {one.wall / every.wall:.2f} times as fast as on one.")
        self.expect(one.output == every.output, "the results depend on the threads")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the release build of scripts/test, with the target 'tools'")
    parts = ["against_smpi", "analytic", "threads"]
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.build.resolve(), Path(folder))
        for part in [args.only] if args.only else parts:
            getattr(bench, part)()
            print()
    sys.exit("Missed: " + "; ".join(bench.missed) if bench.missed else 0)


if __name__ == "__main__":
    main()
