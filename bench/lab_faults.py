#!/usr/bin/env python3
"""Measures real MPI on the hosts of scripts/lab twice, and once more with one host's link halved.

Exits 1 unless the repeat passes `compare`, the fault fails it, and `locate` names that host and no other.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

LAB = Path(__file__).resolve().parent.parent / "scripts/lab"
MEASURE = ["measure", "--backend", "mpi", "--hosts", "lab[0-3]", "-b", "1M", "-e", "4M", "-n", "2", "--batches", "2"]
PLANS = {"pairs": ["--plan", "pairs"], "ring": ["--algorithm", "ring"]}
CONDITIONS = {"before": [], "repeat": [], "halved": ["--slow", "lab2=100"]}


def judged(program: Path, *arguments: str | Path) -> Any:
    done = subprocess.run([program, *arguments, "--format", "json"], stdout=subprocess.PIPE, check=False)
    return json.loads(done.stdout)


def experiment(program: Path, folder: Path) -> bool:
    for condition, shaping in CONDITIONS.items():
        for plan, options in PLANS.items():
            command = [LAB, *shaping, program, *MEASURE, *options, "-o", folder / f"{condition}-{plan}.json"]
            done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
            if done.returncode != 0:
                print(done.stderr, end="", file=sys.stderr)
                sys.exit(done.returncode)
    good = True
    for condition in ("repeat", "halved"):
        for plan in PLANS:
            result = judged(program, "compare", folder / f"before-{plan}.json", folder / f"{condition}-{plan}.json")
            change = min(effect["rate_change_percent"] for effect in result["effects"] if effect["plateau"])
            print(f"compare, {condition}, {plan}: {result['verdict']}, the rate {change:+.1f}%")
            good &= (result["verdict"] == "fail") == (condition == "halved")
        suspects = judged(program, "locate", folder / f"{condition}-pairs.json")["suspects"]
        print(f"locate, {condition}:", [f"{each['suspect']} at {each['rate_percent']:.0f}%" for each in suspects])
        good &= [each["suspect"] for each in suspects] == (["host lab2"] if condition == "halved" else [])
    return good


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of predict-cli")
    program = parser.parse_args().program.resolve()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if experiment(program, Path(folder)) else 1)


if __name__ == "__main__":
    main()
