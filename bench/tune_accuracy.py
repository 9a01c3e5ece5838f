#!/usr/bin/env python3
"""How well `tune` does: its false rules on noise, and its race on recorded runs with forced settings.

A system is a scenario with a CSV file of the same name. Its all-reduces are replayed with noise added.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

STAND_IN = Path(__file__).resolve().with_name("replayed_nccl.py")
PAIRS = [f"NCCL_ALGO={one};NCCL_PROTO={other}" for one in ("Ring", "Tree") for other in ("LL", "LL128", "Simple")]
# Microseconds by setting and size.
Times = dict[str, dict[int, float]]


def tune(program: Path, folder: Path, *words: str | Path) -> Any:
    env = os.environ | {"REPLAY": str(folder / "replay.json")}
    done = subprocess.run([program, "tune", *words, "--format", "json"], cwd=folder, env=env, capture_output=True)
    if not done.stdout:
        raise RuntimeError(done.stderr.decode())
    return json.loads(done.stdout)


def race(
    program: Path, folder: Path, scenario: Path, job: tuple[int, int], times: Times, *words: str, **replay: float
) -> Any:
    nodes, ranks = job
    hosts = [f"n{node}" for node in range(nodes)]
    (folder / "replay.json").write_text(json.dumps({"ranks": ranks, "hosts": hosts, "times": times, **replay}))
    (folder / "all_reduce_perf").touch(0o755)
    shape = ["--hosts", ",".join(hosts), "--nodes", str(nodes), "--per-node", str(ranks // nodes)]
    sizes = ["-b", str(min(times[""])), "-e", str(max(times[""])), "--collective", "all_reduce"]
    return tune(
        program, folder, scenario, "--measure", "--launcher", STAND_IN, "--tool", folder, *shape, *sizes, *words
    )


def makes_rule(program: Path, seed: int, settings: int, repeats: int, noise: tuple[float, float]) -> bool:
    """All settings take the same time. One launch in fifty is disturbed by up to a fifth."""
    chance = random.Random(seed)
    rows = ["run,collective,nodes,ranks,env,size_bytes,time_us"]
    for launch, env in enumerate(["", *PAIRS[:settings]] * repeats):
        drift = chance.lognormvariate(0, noise[0]) * (chance.uniform(1, 1.2) if chance.random() < 0.02 else 1)
        for size in (1 << power for power in range(3, 34)):
            time = (20 + size / 2e5) * drift * chance.lognormvariate(0, noise[1])
            rows.append(f"{launch},all_reduce,1,8,{env},{size},{time:.2f}")
    with tempfile.TemporaryDirectory() as name:
        Path(name, "runs.csv").write_text("\n".join(rows))
        Path(name, "node.toml").write_text('[cluster]\nnodes = 1\ngpu = "H100"\n')
        return bool(tune(program, Path(name), "node.toml", "runs.csv")["rules"])


def recorded_jobs(table: Path) -> dict[tuple[int, int], Times]:
    """Those with the default and at least three forced choices."""
    jobs: dict[tuple[int, int], Times] = defaultdict(lambda: defaultdict(dict))
    for row in csv.DictReader(table.read_text().splitlines()):
        names = [each for each in row["env"].split(";") if each and each != "NCCL_NVLS_ENABLE=0"]
        if row["collective"] == "all_reduce" and all(each.startswith(("NCCL_ALGO", "NCCL_PROTO")) for each in names):
            if len(names) == 1:
                # These are of large sizes only.
                names.append("NCCL_PROTO=Simple")
            jobs[int(row["nodes"]), int(row["ranks"])][" ".join(names)][int(row["size_bytes"])] = float(row["time_us"])
    return {job: times for job, times in jobs.items() if "" in times and len(times) > 3}


def report_race(program: Path, scenario: Path, job: tuple[int, int], times: Times, seeds: int, noise: float) -> None:
    shape = ["--set", f"job.nodes={job[0]}", "--set", f"job.ranks_per_node={job[1] // job[0]}"]
    listing = subprocess.check_output([program, scenario, *shape, "-e", "1K", "--all-algorithms", "--format", "json"])
    # NCCL turns LL128 off where it can corrupt data, and tune then never proposes it.
    allowed = {"", *(each["variables"] for each in json.loads(listing)["candidates"] if each["in_nccl"])}
    times = {setting: own for setting, own in times.items() if setting in allowed}
    best = {size: min(each.get(size, usual) for each in times.values()) for size, usual in times[""].items()}
    launches, regrets = [], []
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as name:
            result = race(program, Path(name), scenario, job, times, seed=seed, noise=noise)
        tuned = dict(times[""])
        for rule in result["rules"]:
            own = times.get(rule["setting"], times[""])
            tuned |= {
                size: own[size] for size in tuned if size in own and rule["from_bytes"] <= size <= rule["to_bytes"]
            }
        launches.append(result["launches"] or 0)
        regrets.append(statistics.geometric_mean(tuned[size] / best[size] for size in best) - 1)
    usual = statistics.geometric_mean(times[""][size] / best[size] for size in best) - 1
    print(
        f"{scenario.stem:30} {job[1]:4} ranks:",
        f"{statistics.mean(launches):4.1f} launches of {result['launches_of_grid']};",
        f"behind the best by {statistics.mean(regrets):5.1%} (worst {max(regrets):5.1%}), the default by {usual:5.1%}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of predict-cli")
    parser.add_argument("systems", type=Path, nargs="*", help="scenarios; with none, it counts false rules")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0, help="of the trials on noise")
    parser.add_argument("--noise", type=float, default=0.01, help="added to each launch and to each size of a race")
    given = parser.parse_args()
    program = given.program.resolve()
    for scenario in given.systems:
        for job, times in recorded_jobs(scenario.with_suffix(".csv")).items():
            report_race(program, scenario.resolve(), job, times, given.seeds, given.noise)
    for noise in [] if given.systems else [(0.0, 0.03), (0.03, 0.03), (0.06, 0.06)]:
        for settings, repeats in (6, 1), (1, 2), (1, 3), (6, 2), (6, 5):
            seeds = range(given.first_seed, given.first_seed + given.seeds)
            with ThreadPoolExecutor() as pool:
                trials = [pool.submit(makes_rule, program, seed, settings, repeats, noise) for seed in seeds]
            share = statistics.mean(trial.result() for trial in trials)
            print(f"noise {noise[0]:.0%} a launch, {noise[1]:.0%} a size; {settings} settings x {repeats}: {share:.1%}")


if __name__ == "__main__":
    main()
