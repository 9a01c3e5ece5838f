#!/usr/bin/env python3
"""Fits the parameters of a GPU's compute time to published training runs, none of them anchored.

It prints their values, and the error of each model's runs when that model is left out of the fit. That second figure
comes from the fit's linear approximation at its optimum.
"""

import argparse
import csv
import math
import statistics
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import training_accuracy
from least_squares import Vector, gauss_newton_step

# A first guess at each, and the standard deviation of its logarithm.
PRIORS = {
    "efficiency": (0.7, 0.2),
    "fp8_share": (0.85, 0.15),
    "fp4_share": (0.7, 0.3),
    "blackwell_share": (0.9, 0.15),
    "ultra_gain": (1.1, 0.1),
    "attention_share": (1.0, 0.3),
    "ultra_attention_gain": (1.3, 0.2),
    "half_rate_width": (500.0, 0.7),
    "weight_traffic": (6.0, 0.5),
    "activation_traffic": (5.0, 0.7),
    "expert_layer_launch": (6e-3, 0.7),
    "tp_overlap": (0.6, 0.2),
    "dispatch_overlap": (0.6, 0.2),
}
# Of the logarithm of a run's time.
SCATTER = 0.1
STEP = 0.02
ITERATIONS = 5
COUNTS = ["seq_len", "global_batch", "micro_batch", "tp", "pp", "vp", "cp", "ep"]
WORDS = ["model", "precision", "dp_mode", "dispatcher", "recompute"]


@dataclass
class Run:
    model: str
    series: str
    """Runs of one series share their software, so their ratios are fitted too. Empty for the older runs."""
    settings: dict[str, object]
    time: float


def recent_runs(file: Path) -> list[Run]:
    runs = []
    for row in csv.DictReader(file.read_text().splitlines()):
        settings: dict[str, object] = {
            "cluster.nodes": int(row["gpus"]) // int(row["gpus_per_node"]),
            "cluster.gpu": row["gpu"],
            "cluster.network.kind": "ib",
            "cluster.network.nics_per_node": int(row["nics_per_node"]),
            "cluster.network.nic_rate": f"{row['nic_rate_gbps']} Gb/s",
            **{f"workload.{key}": int(row[key]) for key in COUNTS},
            **{f"workload.{key}": row[key] for key in WORDS if row[key] != "unknown"},
        }
        runs.append(Run(row["model"], row["series"], settings, float(row["step_time_s"])))
    return runs


def older_runs(file: Path) -> list[Run]:
    timed = [(run, training_accuracy.step_time(run)) for run in training_accuracy.dense_runs(file)]
    return [Run(run["model"], "", training_accuracy.settings_of(run), time) for run, time in timed if time]


def log_error(program: str, run: Run, logs: Vector) -> float:
    values = {name: f"{math.exp(log)}{' s' * name.endswith('launch')}" for name, log in zip(PRIORS, logs, strict=True)}
    result = training_accuracy.capacity(
        program, run.settings | {f"parameters.training.{k}": v for k, v in values.items()}
    )
    return math.log(result[0]["step_time_s"] / run.time)


def best_move(runs: list[Run], lines: list[Vector], logs: Vector) -> Vector:
    """Each line is a run's derivatives, and then its error."""
    sizes = Counter(run.model for run in runs if not run.series)
    terms = [
        (line, 1 / sizes.get(run.model, 1) if not run.series else 1) for run, line in zip(runs, lines, strict=True)
    ]
    firsts: dict[str, Vector] = {}
    for run, line in zip(runs, lines, strict=True):
        first = firsts.setdefault(run.series, line)
        if run.series and first is not line:
            terms.append(([own - other for own, other in zip(line, first, strict=True)], 1))
    priors = [(log - math.log(guess), spread) for log, (guess, spread) in zip(logs, PRIORS.values(), strict=True)]
    return gauss_newton_step(terms, priors, SCATTER)


def linearised(program: str, run: Run, logs: Vector) -> Vector:
    error = log_error(program, run, logs)
    moved = [[log + STEP * (index == place) for place, log in enumerate(logs)] for index in range(len(logs))]
    return [*((log_error(program, run, each) - error) / STEP for each in moved), error]


def report_left_out(runs: list[Run], lines: list[Vector], logs: Vector) -> None:
    errors: dict[str, Vector] = {}
    for model in dict.fromkeys(run.model for run in runs if run.series):
        kept = [index for index, run in enumerate(runs) if run.model != model]
        move = best_move([runs[index] for index in kept], [lines[index] for index in kept], logs)
        firsts: dict[str, float] = {}
        for run, line in zip(runs, lines, strict=True):
            if run.model == model and run.series:
                error = line[-1] + sum(slope * step for slope, step in zip(line, move, strict=False))
                kind = "dense" if run.settings["workload.ep"] == 1 else "experts"
                errors.setdefault(f"{kind} step", []).append(abs(error))
                if run.series in firsts:
                    errors.setdefault(f"{kind} ratio", []).append(abs(error - firsts[run.series]))
                firsts.setdefault(run.series, error)
    for name, each in sorted(errors.items()):
        print(f"left out, {name}: {len(each)} runs, median error {math.expm1(statistics.median(each)):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of predict-cli")
    parser.add_argument("runs", type=Path, help="the table of older runs")
    parser.add_argument("recent_runs", type=Path, help="the table of runs with experts or on Blackwell")
    given = parser.parse_args()
    runs = older_runs(given.runs) + recent_runs(given.recent_runs)
    logs = [math.log(guess) for guess, _ in PRIORS.values()]
    with ThreadPoolExecutor() as pool:
        for _ in range(ITERATIONS):
            lines = list(pool.map(linearised, [given.program] * len(runs), runs, [logs] * len(runs)))
            before, logs = logs, [log + step for log, step in zip(logs, best_move(runs, lines, logs), strict=True)]
    print(*(f"{name} {math.exp(log):.3g}" for name, log in zip(PRIORS, logs, strict=True)), sep="\n")
    report_left_out(runs, lines, before)


if __name__ == "__main__":
    main()
