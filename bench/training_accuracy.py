#!/usr/bin/env python3
"""Sets `predict-cli capacity` against published training runs, for the figures of docs/capacity.md.

A series is one model in one layout at several sizes. Its smallest run is the anchor, and the others are predicted.
With --fit, it searches the two parameters that shape scaling, and says how the search does on a series left out.
"""

import argparse
import csv
import json
import math
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

Run = dict[str, str]
Result = dict[str, Any]

# The preset, and the rate in Gb/s of one NIC for each GPU.
HARDWARE = {"H100-80GB": ("H100-SXM", 400), "A100-80GB": ("A100-SXM4-80GB", 200), "Ampere": ("A100-SXM4-80GB", 200)}
SHAPE = ["layers", "hidden", "ffn", "heads", "kv_heads", "vocab", "seq_len", "tp", "pp", "vp", "cp"]
SAME_IN_SERIES = ["set", "model", "gpu", "precision", "dp_mode", "recompute", "micro_batch", *SHAPE]
GRID = {"interference": [0, 0.1, 0.2, 0.3, 0.5], "straggling": [0.015, 0.02, 0.025, 0.03, 0.035, 0.04]}


def step_time(run: Run) -> float | None:
    if run["step_time_s"]:
        return float(run["step_time_s"])
    return int(run["global_batch"]) * int(run["seq_len"]) / float(run["tokens_per_s"]) if run["tokens_per_s"] else None


def step_time_from_flops(run: Run) -> float:
    """Narayanan et al., 2021, equation 3, by which they turned their times into the rates that they published."""
    batch, seq, layers, hidden, vocab = (
        int(run[key]) for key in ("global_batch", "seq_len", "layers", "hidden", "vocab")
    )
    work = 96 * batch * seq * layers * hidden**2 * (1 + seq / (6 * hidden) + vocab / (16 * layers * hidden))
    return work / (int(run["gpus"]) * float(run["tflops_per_gpu"]) * 1e12)


def dense_runs(file: Path) -> list[Run]:
    runs = csv.DictReader(file.read_text().splitlines())
    return [run for run in runs if run["ffn"] and not run["experts"] and run["gpu"] in HARDWARE]


def settings_of(run: Run) -> dict[str, object]:
    gpu, rate = HARDWARE[run["gpu"]]
    settings: dict[str, object] = {
        "cluster.nodes": int(run["gpus"]) // 8,
        "cluster.gpu": gpu,
        "cluster.network.kind": "ib",
        "cluster.network.nics_per_node": 8,
        "cluster.network.nic_rate": f"{rate} Gb/s",
        **{f"workload.{key}": int(run[key] or 1) for key in [*SHAPE, "global_batch", "micro_batch"]},
        "workload.gated_mlp": run["gated_mlp"] == "1",
        "workload.precision": run["precision"].removeprefix("amp_") or "bf16",
        "workload.recompute": run["recompute"].removesuffix("+sp") or "none",
        "workload.dp_mode": run["dp_mode"] or "zero1",
    }
    if run["dp_mode"] == "hsdp":
        settings["workload.fsdp_shard"] = int(run["fsdp_shard"])
    return settings


def forecast(program: str, run: Run, anchor: tuple[Run, float] | None, *options: str) -> list[Result]:
    settings = settings_of(run)
    if anchor:
        settings |= {f"workload.anchor.{key}": int(anchor[0][key]) for key in ("gpus", "global_batch")}
        settings["workload.anchor.step_time"] = f"{anchor[1]:.6f} s"
    return capacity(program, settings, *options)


def capacity(program: str, settings: dict[str, object], *options: str) -> list[Result]:
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
        file.writelines(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
        file.flush()
        command = [program, "capacity", file.name, "--format", "json", *options]
        results: list[Result] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["results"]
    return results


def summary(label: str, pairs: list[tuple[Result, float]]) -> None:
    errors = [result["step_time_s"] / time - 1 for result, time in pairs]
    covered = statistics.mean(result["step_time_s_low"] <= time <= result["step_time_s_high"] for result, time in pairs)
    width = statistics.median(
        math.sqrt(result["step_time_s_high"] / result["step_time_s_low"]) - 1 for result, _ in pairs
    )
    print(
        f"{label}: {len(pairs)} runs, mean error {statistics.mean(map(abs, errors)):.2%}, "
        f"worst {max(errors, key=abs):+.1%}, bias {statistics.median(errors):+.1%}, "
        f"in range {covered:.0%}, half-width {width:.1%}, "
        f"{sum(result['fits_memory'] for result, _ in pairs)} fit in memory"
    )


def fit(program: str, all_series: list[list[tuple[Run, float]]]) -> None:
    options = [f"--vary=parameters.training.{name}={','.join(map(str, values))}" for name, values in GRID.items()]
    points = [(a, b) for a in GRID["interference"] for b in GRID["straggling"]]
    # For each series, run and point of the grid.
    errors = [
        [
            [abs(each["step_time_s"] / time - 1) for each in forecast(program, run, anchor, *options)]
            for run, time in rest
        ]
        for anchor, *rest in all_series
    ]

    def best(among: list[list[list[float]]]) -> int:
        return min(range(len(points)), key=lambda point: sum(run[point] for series in among for run in series))

    chosen = best(errors)
    held_out = [
        run[best(errors[:index] + errors[index + 1 :])] for index, series in enumerate(errors) for run in series
    ]
    print(f"best {dict(zip(GRID, points[chosen], strict=True))}: ", end="")
    print(f"{statistics.mean(run[chosen] for series in errors for run in series):.2%}; ", end="")
    print(f"each series left out of its fit: {statistics.mean(held_out):.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of predict-cli")
    parser.add_argument("runs", type=Path, help="the table of published runs")
    parser.add_argument("--fit", action="store_true")
    given = parser.parse_args()
    runs = dense_runs(given.runs)
    timed = [(run, time) for run in runs if (time := step_time(run))]
    by_layout = defaultdict(list)
    for run, time in sorted(timed, key=lambda pair: int(pair[0]["gpus"])):
        by_layout[tuple(run[key] for key in SAME_IN_SERIES)].append((run, time))
    for label, hybrid in (("anchored", False), ("anchored, HSDP", True)):
        chosen = [series for series in by_layout.values() if (series[0][0]["dp_mode"] == "hsdp") == hybrid]
        summary(
            label, [(forecast(given.program, run, anchor)[0], time) for anchor, *rest in chosen for run, time in rest]
        )
        if given.fit and not hybrid:
            fit(given.program, chosen)
    summary("unanchored", [(forecast(given.program, run, None)[0], time) for run, time in timed])

    for mode in ("fsdp", "ddp"):
        strong = [
            (run, step_time_from_flops(run))
            for run in runs
            if (run["set"], run["dp_mode"]) == ("megatron_sc21_strong", mode)
        ]
        for run, time in strong:
            alone = forecast(given.program, run, None)[0]["step_time_s"]
            # The anchor ran with its own micro-batch, so this run's is a variation.
            varied = f"--vary=workload.micro_batch={run['micro_batch']}"
            result = forecast(given.program, {**run, "micro_batch": strong[0][0]["micro_batch"]}, strong[0], varied)[0]
            print(
                f"strong scaling, {mode}, {run['gpus']} GPUs: published {time:.1f} s, "
                f"anchored {result['step_time_s']:.1f} s "
                f"({result['step_time_s_low']:.1f} to {result['step_time_s_high']:.1f}), unanchored {alone:.1f} s"
            )


if __name__ == "__main__":
    main()
