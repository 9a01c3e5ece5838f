#!/usr/bin/env python3
"""The CPU time and peak memory of `trace`: beside HolisticTraceAnalysis on real traces, and on large made-up jobs."""

import argparse
import gzip
import shutil
import subprocess
import tempfile
from pathlib import Path

from made_up_job import Job, Simulation

# What is nearest to `trace` among its analyses.
HTA = """
import sys
from hta.trace_analysis import TraceAnalysis
analysis = TraceAnalysis(trace_dir=sys.argv[1])
analysis.get_comm_comp_overlap(visualize=False)
"""


def cost(words: list[str], repeats: int = 3) -> tuple[float, float]:
    """CPU seconds and MB, the least of some runs."""
    costs = []
    for _ in range(repeats):
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%x %U %S %M", *words], capture_output=True, text=True, check=False
        )
        status, user, system, kilobytes = map(float, done.stderr.splitlines()[-1].split())
        if status == 2 or "Traceback" in done.stderr:
            raise RuntimeError(done.stderr)
        costs.append((user + system, kilobytes * 1024 / 1e6))
    return min(costs)


def beside_hta(program: str, python: str, traces: Path, folder: Path) -> None:
    shutil.copytree(traces, folder / "real", ignore=shutil.ignore_patterns("expected*"))
    ours, theirs = (cost([*words, str(folder / "real")]) for words in ([program, "trace"], [python, "-c", HTA]))
    print(f"Ringside: {ours[0]:.2f} CPU s, {ours[1]:.0f} MB. HTA: {theirs[0]:.2f} CPU s, {theirs[1]:.0f} MB.")
    print(f"Ratios: {theirs[0] / ours[0]:.1f} and {theirs[1] / ours[1]:.1f}")


def made_up(program: str, job: Job, folder: Path) -> None:
    simulation = Simulation(job)
    simulation.write(folder / "made")
    (folder / "cluster.toml").write_text(job.scenario())
    calls = sum(event["name"].startswith("nccl") for events in simulation.events for event in events)
    size = sum(len(gzip.decompress(file.read_bytes())) for file in (folder / "made").iterdir())
    seconds, megabytes = cost([program, "trace", str(folder / "made"), "--scenario", str(folder / "cluster.toml")], 1)
    print(f"{job.ranks} ranks, {calls} calls, {size / 1e6:.0f} MB of JSON: {seconds:.2f} CPU s, {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of predict-cli")
    parser.add_argument("--hta", nargs=2, metavar=("PYTHON", "TRACES"), help="a Python with HTA, and a folder for both")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if args.hta:
            beside_hta(args.program, args.hta[0], Path(args.hta[1]), Path(name))
            return
        for layers, kernels in ((16, 1), (16, 64), (128, 1)):
            made_up(args.program, Job(tp=8, dp=128, layers=layers, kernels_per_layer=kernels), Path(name))


if __name__ == "__main__":
    main()
