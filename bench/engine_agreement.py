#!/usr/bin/env python3
"""Sets the two engines against real measurements, or with no folder against each other on seeded random scenarios.

A folder holds scenarios, each with a CSV file of the same name. Only jobs of up to 16 nodes count.
"""

import argparse
import csv
import json
import math
import random
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

MOST_NODES = 16
AGREEMENT = 1.25
GPUS = ["H100-SXM", "H100-PCIe", "A100-SXM", "A100-PCIe", "V100-SXM2", "L40S", "B200", "GB200", "MI300X"]
COLLECTIVES = ["all_reduce"] * 4 + ["all_gather", "reduce_scatter", "broadcast", "reduce", "alltoall", "sendrecv"]

# The results of the analytic and of the flow engine.
Pair = tuple[Any, Any]


def both_engines(program: str, scenario: str) -> list[Pair]:
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
        file.write(scenario)
        file.flush()
        command = [program, file.name, "--format", "json", "--threads", "1", "--engine"]
        outputs = [
            subprocess.run([*command, engine], capture_output=True, check=True) for engine in ("analytic", "flow")
        ]
    return list(zip(*(json.loads(each.stdout)["results"] for each in outputs), strict=True))


def measured_jobs(table: Path) -> dict[str, dict[int, list[float]]]:
    """The times by size, for each [job] table."""
    jobs: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader(table.read_text().splitlines()):
        nodes = int(row["nodes"])
        keys = {"collectives": row["collective"], "nodes": nodes, "ranks_per_node": int(row["ranks"]) // nodes}
        keys |= {"gpus_per_thread": int(row["gpus_per_thread"])} | ({"nccl": row["nccl"]} if row["nccl"] else {})
        variables = (each.partition("=") for each in re.split(r";(?=\w+=)", row["env"]) if each)
        keys |= {f"env.{name}": value for name, _, value in variables}
        if nodes <= MOST_NODES:
            text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
            jobs[text][int(row["size_bytes"])].append(float(row["time_us"]))
    return jobs


def errors_on(program: str, system: Path) -> list[tuple[str, float, float]]:
    """Each point's algorithm, and the logarithm of each engine's time over the measured one."""
    errors = []
    for job, times in measured_jobs(system.with_suffix(".csv")).items():
        pairs = both_engines(program, f"{system.read_text()}\n[job]\n{job}sizes = {list(times)}\n")
        for (analytic, flow), repeats in zip(pairs, times.values(), strict=True):
            time = statistics.median(repeats)
            errors.append((kind_of(flow), math.log(analytic["time_us"] / time), math.log(flow["time_us"] / time)))
    return errors


def kind_of(result: Any) -> str:
    is_rooted = result["collective"] in ("broadcast", "reduce")
    return f"{result['algorithm']}{' chain' * is_rooted}/{result['protocol']}"


def score(program: str, folders: list[Path]) -> None:
    systems = [system for folder in folders for system in sorted(folder.glob("*.toml"))]
    with ThreadPoolExecutor() as pool:
        by_system = [errors for errors in pool.map(errors_on, [program] * len(systems), systems) if errors]
    by_kind = defaultdict(list)
    for kind, *errors in (point for points in by_system for point in points):
        by_kind[kind].append(errors)
    print(f"{'':20} points  median error and bias: analytic, flow")
    for kind, points in sorted(by_kind.items()):
        figures = [(statistics.median(map(abs, own)), statistics.median(own)) for own in zip(*points, strict=True)]
        print(
            f"{kind:20} {len(points):6}",
            *(f"{math.expm1(error):8.1%} {math.expm1(bias):+6.1%}" for error, bias in figures),
        )
    medians = [
        [statistics.median(abs(point[1]) for point in own), statistics.median(abs(point[2]) for point in own)]
        for own in by_system
    ]
    analytic, flow = (math.expm1(statistics.mean(own)) for own in zip(*medians, strict=True))
    print(f"{len(by_system)} systems, the mean of their median errors: analytic {analytic:.1%}, flow {flow:.1%}")


def random_scenario(seed: int) -> str:
    chance = random.Random(seed)
    gpu = chance.choice(GPUS)
    gpus = chance.choice([2, 4] if gpu == "GB200" else [2, 4, 8])
    sizes = sorted(chance.sample([1 << power for power in range(10, 32)], 6))
    return (
        f'[cluster]\nnodes = {chance.randint(1, 6)}\ngpu = "{gpu}"\ngpus_per_node = {gpus}\n[cluster.network]\n'
        f'kind = "{chance.choice(["ib", "roce"])}"\nnics_per_node = {chance.choice([1, 2, gpus])}\n'
        f'nic_rate = "{chance.choice([100, 200, 400])} Gb/s"\n'
        f'[job]\ncollectives = "{chance.choice(COLLECTIVES)}"\nsizes = {sizes}\n'
    )


def compare(program: str, seeds: range) -> None:
    with ThreadPoolExecutor() as pool:
        sweeps = list(pool.map(both_engines, [program] * len(seeds), map(random_scenario, seeds)))
    ratios = defaultdict(list)
    for seed, pairs in zip(seeds, sweeps, strict=True):
        for analytic, flow in pairs:
            ratios[kind_of(flow)].append((flow["time_us"] / analytic["time_us"], seed, flow["size_bytes"]))
    for kind, own in sorted(ratios.items()):
        ends = (f"{ratio:.2f} (seed {seed}, {size} B)" for ratio, seed, size in (min(own), max(own)))
        print(f"{kind:20} {len(own):5} points; flow over analytic from", " to ".join(ends))
    agree = [1 / AGREEMENT <= ratio <= AGREEMENT for own in ratios.values() for ratio, _, _ in own]
    print(f"{statistics.mean(agree):.1%} of {len(agree)} points are within {AGREEMENT - 1:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of predict-cli")
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--seeds", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    given = parser.parse_args()
    if given.folders:
        score(given.program, given.folders)
    else:
        compare(given.program, range(given.first_seed, given.first_seed + given.seeds))


if __name__ == "__main__":
    main()
