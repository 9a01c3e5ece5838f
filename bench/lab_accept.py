#!/usr/bin/env python3
"""Accepts eight hosts of scripts/lab with real MPI, of which one has a halved link and one crashes under load.

Exits 1 unless `accept` fails those two, and passes the other six and the fabric.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LAB = Path(__file__).resolve().parent.parent / "scripts/lab"
FAULTS = ["--hosts", "8", "--mbit", "100", "--slow", "lab2=50", "--crash", "lab5"]
SCENARIO = """[cluster]
nodes = 8
gpu = "none"
[cluster.network]
kind = "tcp"
nics_per_node = 1
nic_rate = "100 Mb/s"
[job]
backend = "mpi"
ranks_per_node = 1
"""
FLEET = ["--hosts", "lab[0-7]", "--switches", "topology.conf"]
MEASURE = ["measure", "lab.toml", "--plan", "accept", *FLEET, "-b", "2M", "-e", "4M", "-n", "1", "-o", "runs.json"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further options go to measure, such as --tool imb.")
    parser.add_argument("program", type=Path, help="the path of predict-cli")
    args, options = parser.parse_known_args()
    program = args.program.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "lab.toml").write_text(SCENARIO)
        (folder / "topology.conf").write_text("SwitchName=s0 Nodes=lab[0-3]\nSwitchName=s1 Nodes=lab[4-7]\n")
        start = time.monotonic()
        measured = subprocess.run([LAB, *FAULTS, program, *MEASURE, *options], cwd=folder, check=False)
        if not (folder / "runs.json").exists():
            sys.exit(measured.returncode)
        print(f"measure took {time.monotonic() - start:.0f} s", flush=True)
        subprocess.run([program, "accept", "lab.toml", "runs.json", *FLEET, "--report", "verdict.json"], cwd=folder)
        result = json.loads((folder / "verdict.json").read_text())
    found = (result["failed_hosts"], result["passed_hosts"], result["fabric"])
    sys.exit(0 if found == ("lab[2,5]", "lab[0-1,3-4,6-7]", "pass") else 1)


if __name__ == "__main__":
    main()
