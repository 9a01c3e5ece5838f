#!/usr/bin/env python3
"""Stands in for mpirun and nccl-tests: prints the recorded times of the launch's setting, with seeded noise.

REPLAY names a JSON file with `noise`, `seed`, `ranks`, `hosts` and `times`: microseconds by setting and size. A setting
is named by its variables, as in "NCCL_ALGO=Tree NCCL_PROTO=LL". One that is not recorded gets the default's times, and
one with no times gives wrong results. Each launch adds its setting as a line to launches.txt.
"""

import json
import os
import random
import sys
from pathlib import Path


def main() -> None:
    if "--version" in sys.argv:
        print("mpirun (Open MPI) 5.0.0")
        return
    replay = json.loads(Path(os.environ["REPLAY"]).read_text())
    setting = " ".join(f"{name}={value}" for name, value in sorted(os.environ.items()) if name.startswith("NCCL_"))
    with Path("launches.txt").open("a") as launches:
        chance = random.Random(f"{replay['seed']} {launches.tell()}")
        print(setting, file=launches)
    times = replay["times"].get(setting, replay["times"][""])
    ranks, hosts = replay["ranks"], replay["hosts"]
    print("# Collective test starting: all_reduce_perf\n# Using devices")
    for rank in range(ranks):
        print(
            f"#  Rank {rank} Group 0 Pid 1 on {hosts[rank * len(hosts) // ranks]} device {rank} [0000:1{rank}:00] GPU"
        )
    print("#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong")
    drift = chance.lognormvariate(0, replay["noise"])
    for size, recorded in (times or replay["times"][""]).items():
        time = recorded * drift * chance.lognormvariate(0, replay["noise"])
        rate = int(size) / time / 1e3
        half = f"{time:.2f} {rate:.2f} {rate * 2 * (ranks - 1) / ranks:.2f} {0 if times else 7}"
        print(size, int(size) // 4, "float sum -1", half, half)
    print("# Out of bounds values : " + ("0 OK" if times else "7 FAILED"))


if __name__ == "__main__":
    main()
