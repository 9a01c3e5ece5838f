#!/usr/bin/env python3
"""Fits the model's default parameters to measured systems. docs/accuracy.md gives the method.

SYSTEMS is a folder of NAME.toml (a [cluster] table that states `intra`) and NAME.csv (its measured times).
Its numerical half is fit-defaults: run scripts/test, then cmake --build --preset release --target tools.
"""

import argparse
import csv
import json
import math
import re
import statistics
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import tomllib

ROOT = Path(__file__).resolve().parent.parent
FITTER = ROOT / "build/release/bin/fit-defaults"
FITTED = ROOT / "model/parameters/fitted.inc"
PAGE = ROOT / "docs/accuracy.md"

LARGE = 128 << 20
# A system's points share its quirks, so all of them together count as only this many independent observations.
OBSERVATIONS_PER_SYSTEM = 8
# A miss costs as much as this half-width in log time. One price for all sides gives the narrowest intervals at a given
# coverage, and this one covers about 90% of the points of left-out systems.
MISS_COST = 2.5
# MPI's errors are about three times as large.
MPI_MISS_COST = 3 * MISS_COST
MPI_INTERVAL = "mpi.interval"
# A miss sets in over this share of the width, so that no single point decides it.
MISS_SOFTNESS = 0.3
# Repeats of one run differ by about 3%, so no side of an interval is narrower than this.
LEAST_FACTOR = 1.05
JOB_COLUMNS = ("collective", "nodes", "ranks", "gpus_per_thread", "nccl", "env", "backend")

Job = tuple[str, ...]
Key = TypeVar("Key")


@dataclass
class Point:
    system: str
    hardware: str
    job: Job
    size: int
    measured_us: float
    fitted_us: float = 0
    left_out_us: float = 0
    interval: str = ""
    faster_power: float = 1
    slower_power: float = 1
    how: str = ""


def fitted_error(point: Point) -> float:
    return abs(math.log(point.fitted_us / point.measured_us))


def left_out_error(point: Point) -> float:
    return abs(math.log(point.left_out_us / point.measured_us))


def grouped(points: Iterable[Point], key: Callable[[Point], Key]) -> dict[Key, list[Point]]:
    groups = defaultdict(list)
    for point in points:
        groups[key(point)].append(point)
    return groups


def hardware_class(scenario: Path) -> str:
    cluster = tomllib.loads(scenario.read_text())["cluster"]
    if cluster["gpu"] == "none":
        return "MPI"
    if cluster["intra"] in ("pcie", "nvlink-bridge"):
        return "PCIe"
    usual_network = cluster.get("network", {}).get("kind", "ib") in ("ib", "roce")
    return "NVSwitch, InfiniBand or RoCE" if cluster["intra"] == "nvswitch" and usual_network else "Other fabrics"


def read_points(table: Path) -> list[Point]:
    """Repeats count once, as their median."""
    hardware = hardware_class(table.with_suffix(".toml"))
    times = defaultdict(list)
    with table.open(newline="") as rows:
        for row in csv.DictReader(rows):
            times[tuple(row.get(column, "") for column in JOB_COLUMNS), int(row["size_bytes"])].append(
                float(row["time_us"])
            )
    return [Point(table.stem, hardware, job, size, statistics.median(times[job, size])) for job, size in sorted(times)]


def job_table(job: Job, sizes: list[int]) -> str:
    collective, nodes, ranks, gpus_per_thread, nccl, env, backend = job
    keys = {
        "collectives": collective,
        "nodes": int(nodes),
        "ranks_per_node": int(ranks) // int(nodes),
        "gpus_per_thread": int(gpus_per_thread),
        "sizes": sizes,
        "nccl": nccl,
        "backend": backend,
    }
    keys |= {f"env.{name}": value for name, value in re.findall(r"(\w+)=(.*?)(?=;\w+=|$)", env)}
    return "\n[job]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value)


def fitter_jobs(cluster: str, points: list[Point]) -> list[dict[str, object]]:
    """A third of a system's weight goes to its large sizes alone, by which clusters are judged."""
    large = sum(point.size >= LARGE for point in points)

    def weight(point: Point) -> float:
        return OBSERVATIONS_PER_SYSTEM / 3 * (2 / len(points) + (1 / large if point.size >= LARGE else 0))

    return [
        {
            "scenario": cluster + job_table(job, [point.size for point in curve]),
            "times_us": [point.measured_us for point in curve],
            "weights": [weight(point) for point in curve],
        }
        for job, curve in grouped(points, lambda point: point.job).items()
    ]


def fit(clusters: list[Path], leave_one_out: bool) -> tuple[dict[str, float], list[Point]]:
    points, systems = [], []
    for cluster in clusters:
        own = read_points(cluster.with_suffix(".csv"))
        systems.append(fitter_jobs(cluster.read_text(), own))
        points += own
    request = json.dumps({"leave_one_out": leave_one_out, "systems": systems})
    reply = json.loads(subprocess.run([FITTER], input=request, stdout=subprocess.PIPE, text=True, check=True).stdout)
    for point, record in zip(points, reply["points"], strict=True):
        vars(point).update(record)
    moved = (each for each in reply["parameters"] if not math.isclose(each["value"], each["prior"], rel_tol=1e-4))
    return {each["name"]: each["value"] for each in moved}, points


def half_width(misses: list[tuple[float, float, float]], miss_cost: float = MISS_COST) -> float:
    """The log factor that best trades width against misses, given each point's (error, power, weight)."""

    def cost(width: float) -> float:
        def missed(error: float, power: float) -> float:
            return (1 + math.tanh((error / (width * power) - 1) / MISS_SOFTNESS)) / 2

        return sum(weight * (width * power + miss_cost * missed(error, power)) for error, power, weight in misses)

    return min((math.log(LEAST_FACTOR) + step / 100 for step in range(150)), key=cost)


def interval_factors(points: list[Point]) -> dict[str, float]:
    """From measured / predicted with the point's system left out, each system weighing the same."""
    counts = Counter(point.system for point in points)
    factors = {}
    for name, own in sorted(grouped(points, lambda point: point.interval).items()):
        errors = [(math.log(point.measured_us / point.left_out_us), point, 1 / counts[point.system]) for point in own]
        if name == MPI_INTERVAL:
            # Too few systems to tell the sides apart.
            factors[name] = math.exp(half_width([(abs(e), 1, w) for e, _, w in errors], MPI_MISS_COST))
            continue
        factors[f"{name}.faster"] = math.exp(half_width([(-e, point.faster_power, w) for e, point, w in errors]))
        factors[f"{name}.slower"] = math.exp(half_width([(e, point.slower_power, w) for e, point, w in errors]))
    return factors


def error_table(points: list[Point]) -> str:
    def medians(own: list[Point]) -> list[float | None]:
        bands = (own, [point for point in own if point.size >= LARGE])
        errors = (fitted_error, left_out_error)
        return [statistics.median(map(error, band)) if band else None for error in errors for band in bands]

    def line(name: str, count: int, errors: Iterable[float | None]) -> str:
        cells = ("-" if error is None else f"{100 * math.expm1(error):.1f}%" for error in errors)
        return f"| {name} | {count} | {' | '.join(cells)} |\n"

    def total(name: str, own: list[Point]) -> str:
        rows = [medians(each) for each in grouped(own, lambda point: point.system).values()]
        columns = ([each for each in column if each is not None] for column in zip(*rows, strict=True))
        return line(f"**{name}: {len(rows)}**", len(own), (statistics.mean(each) if each else None for each in columns))

    table = "| System | Points | Median | Large | Left out: median | Left out: large |\n|---|--:|--:|--:|--:|--:|\n"
    for hardware, alike in sorted(grouped(points, lambda point: point.hardware).items()):
        for name, own in grouped(alike, lambda point: point.system).items():
            table += line(name, len(own), medians(own))
        table += total(hardware, alike)
    return table + total("All but MPI", [point for point in points if point.hardware != "MPI"])


def write_up(values: dict[str, float], points: list[Point]) -> None:
    values = values | interval_factors(points)
    entries = "".join(f'{{"{name}", {value:.4g}}},\n' for name, value in values.items())
    FITTED.write_text("// Written by scripts/fit_defaults.py, in seconds, bytes and bytes a second.\n" + entries)
    PAGE.write_text(re.sub(r"\| System \|.*?\n\n", error_table(points) + "\n", PAGE.read_text(), count=1, flags=re.S))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("systems", type=Path, nargs="+", metavar="SYSTEMS")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="update the defaults and the table in docs/accuracy.md")
    mode.add_argument("--quick", action="store_true", help="leave no system out; the last two columns then repeat")
    parser.add_argument("--points", action="store_true", help="print each point's residual and how it was predicted")
    args = parser.parse_args()
    clusters = sorted((path for folder in args.systems for path in folder.glob("*.toml")), key=lambda path: path.name)
    if not clusters:
        parser.error("the folders hold no system")

    values, points = fit(clusters, leave_one_out=not args.quick)
    if args.points:
        for name, value in values.items():
            print(f"{name} = {value:.4g}")
        for point in points:
            ratio = point.fitted_us / point.measured_us
            print(
                point.system, *point.job[:-1], point.size, f"{point.measured_us:g} us x{ratio:.2f}", point.how, sep="\t"
            )
    print(error_table(points), end="")
    if args.write:
        write_up(values, points)


if __name__ == "__main__":
    main()
