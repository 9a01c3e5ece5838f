#!/usr/bin/env python3
"""Fits the parameters of vLLM's, TensorRT-LLM's and DeepEP's kernels to tables of their times.

It writes model/parameters/fitted_kernels.inc, and prints the error on each GPU when that GPU is left out of the fit,
beside the error of taking the calls for NCCL's. A GPU that is alone in its generation is then predicted with the
parameters of another generation.
"""

import argparse
import csv
import json
import math
import statistics
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from least_squares import Vector, gauss_newton_step

FITTED = Path(__file__).resolve().parents[1] / "model/parameters/fitted_kernels.inc"
# The standard deviation of the logarithm of each kind of parameter.
SPREADS = {
    "latency": 0.5,
    "efficiency": 0.1,
    "rate": 0.4,
    "latency_growth": 0.7,
    "superchip_share": 0.2,
    "first_token_rate": 1.0,
    "token_overhead": 0.7,
    "network_latency": 0.7,
    "network_efficiency": 0.1,
    "network_rate_share": 0.3,
}
UNITS = {"us": (1e-6, "s"), "GB/s": (1e9, "B/s"), "B": (1.0, "B"), "": (1.0, "")}
KERNELS = {
    "OneShot": "one_shot",
    "TwoShot": "two_shot",
    "SymmetricTwoShot": "symmetric_two_shot",
    "Multimem": "multimem",
}
NEIGHBOURS = {"ampere": "hopper", "hopper": "blackwell"}
SCATTER = 0.1
STEP = -0.02
LONGEST_MOVE = 0.5
ITERATIONS = 7

Values = dict[str, float]
Result = dict[str, Any]


@dataclass
class Sweep:
    """The rows of a table that differ only in size or tokens."""

    row: dict[str, str]
    amounts: list[int]
    times: Vector

    def settings(self, library: str) -> dict[str, object]:
        row, nodes = self.row, int(self.row.get("nodes", 1))
        settings: dict[str, object] = {
            "cluster.nodes": nodes,
            "cluster.gpu": row["gpu"],
            "cluster.network.kind": "ib",
            "cluster.network.nics_per_node": 4 if row["gpu"].startswith("GB") else 8,
            "cluster.network.nic_rate": "400 Gb/s",
            "job.ranks_per_node": int(row["ranks"]) // nodes,
            "job.library": library,
        }
        if "mode" not in row:
            return settings | {"job.datatype": "bfloat16", "job.sizes": self.amounts}
        counts = {key: int(row[key]) for key in ("hidden", "experts", "top_k", "max_nodes", "sms") if row[key]}
        layer = counts | {"mode": row["mode"], "dtype": row["dtype"], "tokens": self.amounts}
        return settings | {"job.collectives": row["collective"]} | {f"job.experts.{k}": v for k, v in layer.items()}

    def kernel(self, result: Result) -> str:
        own = f"{self.row['mode']}_{self.row['collective']}" if "mode" in self.row else KERNELS.get(result["algorithm"])
        return f"library.{self.row['library']}.{own}"

    def group(self) -> tuple[str, ...]:
        reach = "one node" if self.row.get("nodes", "1") == "1" else "several"
        return self.row["gpu"], self.row["library"], self.row.get("mode", "all_reduce"), reach


def read_sweeps(table: Path) -> list[Sweep]:
    sweeps: dict[tuple[str, ...], Sweep] = {}
    for row in csv.DictReader(table.read_text().splitlines()):
        amount, time = int(row.pop("tokens", "") or row.pop("size_bytes")), float(row.pop("time_us"))
        row.pop("notify_us", None)
        sweep = sweeps.setdefault(tuple(row.values()), Sweep(row, [], []))
        sweep.amounts.append(amount)
        sweep.times.append(time)
    return list(sweeps.values())


class Fitter:
    def __init__(self, program: str) -> None:
        self.program = program
        self.generations: dict[str, str] = {}
        for preset in self.run("presets")["presets"]:
            self.generations |= dict.fromkeys([preset["name"], *preset["aliases"].split(", ")], preset["generation"])
        self.guesses: Values = {}
        self.units = {}
        for each in self.run("parameters")["parameters"]:
            if each["name"].startswith("library.") and each["name"].rpartition(".")[2] in SPREADS:
                number, _, unit = each["prior"].partition(" ")
                self.guesses[each["name"]] = float(number) * UNITS[unit][0]
                self.units[each["name"]] = UNITS[unit][1]

    def run(self, *words: str) -> Any:
        return json.loads(
            subprocess.run([self.program, *words, "--format", "json"], capture_output=True, check=True).stdout
        )

    def predict(self, sweep: Sweep, values: Values, library: str = "") -> list[Result]:
        settings = sweep.settings(library or sweep.row["library"])
        for name, value in values.items():
            settings[f"parameters.{name}"] = (
                f"{round(value) if self.units[name] == 'B' else value} {self.units[name]}".strip()
            )
        with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
            file.writelines(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
            file.flush()
            results: list[Result] = self.run(file.name)["results"]
        return results

    def linearised(self, sweep: Sweep, values: Values) -> list[Vector]:
        """A point depends on one parameter of each kind, so all of a kind are moved at once."""
        results = self.predict(sweep, values)
        lines = [[0.0] * len(values) + [error] for error in errors_of(sweep, results)]
        places = {name: place for place, name in enumerate(values)}
        for kind in list(SPREADS)[: None if "mode" in sweep.row else 5]:
            moved = {name: value * math.exp(STEP * name.endswith("." + kind)) for name, value in values.items()}
            for line, before, after in zip(lines, results, self.predict(sweep, moved), strict=True):
                kernel = sweep.kernel(before)
                for owner in "library", kernel, f"{kernel}.{self.generations[sweep.row['gpu']]}":
                    name = f"{owner}.{kind}"
                    if name in places and after["algorithm"] == before["algorithm"]:
                        line[places[name]] = math.log(after["time_us"] / before["time_us"]) / STEP
        return lines

    def fit(self, sweeps: list[Sweep]) -> Values:
        values = self.guesses
        for _ in range(ITERATIONS):
            with ThreadPoolExecutor() as pool:
                lines = [line for own in pool.map(self.linearised, sweeps, [values] * len(sweeps)) for line in own]
            priors = [
                (math.log(values[name] / guess), SPREADS[name.rpartition(".")[2]])
                for name, guess in self.guesses.items()
            ]
            moves = gauss_newton_step([(line, 1) for line in lines], priors, SCATTER)
            values = {
                name: min(
                    value * math.exp(max(-LONGEST_MOVE, min(LONGEST_MOVE, move))), math.inf if self.units[name] else 1
                )
                for (name, value), move in zip(values.items(), moves, strict=True)
            }
        return values

    def report_left_out(self, sweeps: list[Sweep], gpu: str) -> None:
        rest = [sweep for sweep in sweeps if sweep.row["gpu"] != gpu]
        values, generation = self.fit(rest), self.generations[gpu]
        if all(self.generations[sweep.row["gpu"]] != generation for sweep in rest):
            values = {name: values.get(name.replace(generation, NEIGHBOURS[generation]), 0) for name in values}
        known = {sweep.group()[1:] for sweep in rest}
        groups: dict[tuple[str, ...], list[tuple[float, float, bool]]] = defaultdict(list)
        for sweep in sweeps:
            if sweep.row["gpu"] == gpu and sweep.group()[1:] in known:
                own, nccl = self.predict(sweep, values), self.predict(sweep, {}, "nccl")
                inside = [
                    each["time_us_low"] <= time <= each["time_us_high"]
                    for each, time in zip(own, sweep.times, strict=True)
                ]
                groups[sweep.group()] += zip(errors_of(sweep, own), errors_of(sweep, nccl), inside, strict=True)
        for group, points in groups.items():
            own_error, nccl_error = (
                math.expm1(statistics.median(abs(point[side]) for point in points)) for side in (0, 1)
            )
            covered = statistics.mean(point[2] for point in points)
            print(f"left out: {', '.join(group):42} {own_error:6.1%}, as NCCL {nccl_error:6.1%}, covered {covered:.0%}")


def errors_of(sweep: Sweep, results: list[Result]) -> Vector:
    return [math.log(result["time_us"] / time) for result, time in zip(results, sweep.times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of predict-cli")
    parser.add_argument("tables", type=Path, nargs="+", help="CSV files of all-reduces or of expert calls")
    parser.add_argument("--leave-out", nargs="*", default=[], metavar="GPU")
    given = parser.parse_args()
    sweeps = [sweep for table in given.tables for sweep in read_sweeps(table)]
    fitter = Fitter(given.program)
    rows = [f'{{"{name}", {value:.3g}}},\n' for name, value in fitter.fit(sweeps).items()]
    FITTED.write_text("// Written by bench/kernel_fit.py, in seconds, bytes and bytes a second.\n" + "".join(rows))
    for gpu in given.leave_out:
        fitter.report_left_out(sweeps, gpu)


if __name__ == "__main__":
    main()
