#!/usr/bin/env python3
"""Checks ringside-nccl on the GPUs of this host. One GPU checks the code, but no link.

Needs only Python and the worker. Exits 77 where there is no GPU, and 1 if a check fails.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SKIPPED = 77
COLLECTIVES = ["all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce"]
COLLECTIVES += ["alltoall", "scatter", "gather", "sendrecv", "hypercube"]
BRIEF = ["-n", "2", "--batches", "2", "-T", "120"]


def launch(worker: Path, arguments: list[str]) -> tuple[subprocess.CompletedProcess[str], Any]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "run.json")
        command = [str(worker), *BRIEF, *arguments, "--output", str(output)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return done, json.loads(output.read_text())["runs"][0] if output.exists() else None


def checks(gpus: int, largest: str) -> list[list[str]]:
    sweep = ["-b", "8", "-e", largest, "-f", "8"]
    cube = 1 << (gpus.bit_length() - 1)
    listed = []
    for name in COLLECTIVES:
        test = ["--collective", name, "-g", str(cube if name == "hypercube" else gpus)]
        listed += [[*test, *sweep, "-r", "all"], [*test, *sweep, "-G", "2", "-m", "2"]]
        listed.append([*test, "--sizes", "1000", "-d", "all", "-o", "all"])
    listed += [[*sweep, "-g", str(gpus), "-z", mode] for mode in "12"]
    listed += [[*sweep, "-t", str(gpus), "-p", parallel, "-G", parallel] for parallel in "01"]
    return [*listed, ["--collective", "overhead", "-g", str(gpus)]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parent.parent / "build/release/bin/ringside-nccl"
    parser.add_argument("worker", type=Path, nargs="?", default=built)
    parser.add_argument("--largest", default="8G", help="the last size of the sweeps")
    args = parser.parse_args()
    if not args.worker.is_file():
        parser.error(f"there is no {args.worker}; build it with scripts/test where CUDA and NCCL are installed")
    worker = args.worker.resolve()

    done, first = launch(worker, ["-g", "all", "--sizes", "1K"])
    if first is None:
        print(done.stderr, end="")
        sys.exit(SKIPPED if "NVIDIA driver" in done.stderr or "no usable GPU" in done.stderr else 1)
    print(f"{first['ranks']} x {first['gpu']}; " + ", ".join(f"{key} {value}" for key, value in first["stack"].items()))

    failed = 0
    listed = checks(first["ranks"], args.largest)
    for arguments in listed:
        done, run = launch(worker, arguments)
        good = done.returncode == 0 and run["status"] == "ok" and bool(run["points"] or run["overheads"])
        failed += not good
        print("ok    " if good else "FAILED", *arguments, flush=True)
        if not good or "overhead" in arguments:
            print(done.stdout, done.stderr, sep="")
    if first["ranks"] == 1:
        print("One GPU checks the code, but no link.")
    print(f"{len(listed) - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
