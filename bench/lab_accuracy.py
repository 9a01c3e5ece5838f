#!/usr/bin/env python3
"""Measures MPI on two hosts of scripts/lab, calibrates, and sets the prediction for four against a measurement.

The scenario claims 1 Gb/s, so the fit has to find the links' true rate. Exits 1 if an error is above 10%.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

LAB = Path(__file__).resolve().parent.parent / "scripts/lab"
TCP_PAYLOAD_SHARE = 1448 / 1514
MOST_ERROR = 0.10
SCENARIO = """
[cluster]
nodes = 4
gpu = "none"
[cluster.network]
kind = "tcp"
nics_per_node = 1
nic_rate = "1 Gb/s"
[job]
backend = "mpi"
"""
# The shaper lets a burst of 32 KB through at once, so small messages show nothing of the link.
SWEEP = ["-b", "1M", "-e", "4M", "-n", "2", "--batches", "2", "--repeat", "3"]
JOBS = [("all_reduce", "ring"), ("all_reduce", "recursive_doubling"), ("all_gather", "ring"), ("alltoall", "direct")]


def ringside(program: Path, *arguments: str | Path) -> Any:
    done = subprocess.run([program, *arguments, "--format", "json"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def shown(name: str, found: float, truth: float, unit: str) -> bool:
    error = found / truth - 1
    print(f"{name:<48} {found:8.1f} against {truth:8.1f} {unit:<5} {error:+7.1%}", flush=True)
    return abs(error) <= MOST_ERROR


def experiment(program: Path, mbit: int, folder: Path) -> bool:
    scenario, data, fit = folder / "lab.toml", folder / "two.json", folder / "fit.toml"
    scenario.write_text(SCENARIO)
    measure = ["measure", "--backend", "mpi", *SWEEP, "--hosts"]
    ringside(program, *measure, "lab[0-1]", "--collective", "all_reduce,sendrecv", "--algorithm", "ring", "-o", data)
    ringside(program, "calibrate", scenario, data, "-o", fit)

    def predicted(collective: str, algorithm: str, size: str) -> Any:
        options = ["--collective", collective, "--algorithm", algorithm, "-b", size, "-e", size]
        return ringside(program, scenario, "--calibration", fit, *options)["results"][0]

    rate = predicted("sendrecv", "direct", "1G")["algbw_GBps"] * 8000
    good = [shown("fitted bandwidth, and the shaper's", rate, mbit * TCP_PAYLOAD_SHARE, "Mb/s")]
    for collective, algorithm in JOBS:
        runs = ringside(program, *measure, "lab[0-3]", "--collective", collective, "--algorithm", algorithm, "-b", "4M")
        measured = statistics.median(run["points"][0]["time_us"] for run in runs["runs"])
        time = predicted(collective, algorithm, "4M")["time_us"]
        good.append(shown(f"{collective}, {algorithm}, 4 MiB on 4 hosts", time / 1000, measured / 1000, "ms"))
    return all(good)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of predict-cli")
    parser.add_argument("--mbit", type=int, default=200, help="the rate of each link")
    args = parser.parse_args()
    if "LAB_HOSTS" not in os.environ:
        os.execv(LAB, [str(LAB), "--mbit", str(args.mbit), sys.executable, *sys.argv])
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if experiment(args.program.resolve(), args.mbit, Path(folder)) else 1)


if __name__ == "__main__":
    main()
