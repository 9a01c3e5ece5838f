#!/usr/bin/env python3
"""How often `trace` finds a planted fault in made-up jobs, and how often it blames what is healthy."""

import argparse
import json
import random
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from made_up_job import GPUS_PER_HOST, Job, Simulation

LAYOUTS = [Job(dp=2), Job(dp=8), Job(dp=32), Job(tp=8, dp=4), Job(tp=4, dp=4, pp=2), Job(tp=8, dp=1, pp=4)]
FAULTS = ["none", "GPU 5%", "GPU 10%", "GPU 25%", "host 25%", "data 30 ms", "NIC halved", "NIC quartered", "stage 25%"]


def with_fault(job: Job, fault: str) -> Job | None:
    """None where the layout cannot have it."""
    rank = random.Random(job.seed).randrange(job.ranks)
    kind, _, degree = fault.partition(" ")
    if kind == "data":
        return replace(job, idle={rank: 30e3})
    if kind == "NIC":
        crosses = job.tp * job.dp > GPUS_PER_HOST
        return replace(job, slow_nics={rank: 0.5 if degree == "halved" else 0.25}) if crosses else None
    count = {"none": 0, "GPU": 1, "host": GPUS_PER_HOST, "stage": job.tp * job.dp}[kind]
    if (kind == "host" and job.tp * job.dp <= count) or (kind == "stage" and job.pp == 1):
        return None
    slow = [each for each in range(job.ranks) if count and each // count == rank // count]
    return replace(job, slow_gpus={each: 1 + float(degree[:-1]) / 100 for each in slow})


def trial(program: Path, fault: str, job: Job) -> Counter[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Simulation(job).write(folder / "traces")
        (folder / "cluster.toml").write_text(job.scenario())
        words = [str(program), "trace", "traces", "--scenario", "cluster.toml", "--format", "json"]
        result = json.loads(subprocess.run(words, cwd=folder, capture_output=True, check=False).stdout)
    late = set() if fault.startswith("stage") else {*job.slow_gpus, *job.idle}
    named = set(result["stragglers"])
    kinds = {(finding["kind"], finding["severity"]) for finding in result["findings"]}
    found = {
        "none": False,
        "NIC": ("slow_group", "fail") in kinds,
        "stage": ("imbalance", "note") in kinds,
    }.get(fault.split()[0], late <= named)
    wrong = bool(named - late) or (("slow_group", "fail") in kinds and not job.slow_nics)
    # The simplest rule: the rank with the least time in NCCL, if that is a tenth below the median.
    times = sorted((rank["communication_us"], rank["rank"]) for rank in result["ranks"])
    guess = {times[0][1]} if times[0][0] < 0.9 * times[len(times) // 2][0] else set()
    return Counter(
        jobs=1,
        found=found,
        inconclusive=result["verdict"] == "inconclusive",
        wrong=wrong,
        simple_found=bool(guess & late),
        simple_wrong=bool(guess - late),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of predict-cli")
    parser.add_argument("--seeds", type=int, default=50, help="jobs for each layout and fault")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--noise", type=float, default=1)
    args = parser.parse_args()
    columns = ["found", "inconclusive", "wrong", "simple_found", "simple_wrong"]
    print(f"{'fault':14} {'jobs':>5}", *(f"{name:>13}" for name in columns))
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    healthy = [replace(job, seed=seed, steps=args.steps, noise=args.noise) for job in LAYOUTS for seed in seeds]
    with ProcessPoolExecutor() as pool:
        for fault in FAULTS:
            jobs = [job for job in (with_fault(each, fault) for each in healthy) if job]
            total = sum(pool.map(partial(trial, args.program.resolve(), fault), jobs), Counter[str]())
            print(f"{fault:14} {total['jobs']:5}", *(f"{total[name] / total['jobs']:13.1%}" for name in columns))


if __name__ == "__main__":
    main()
