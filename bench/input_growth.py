#!/usr/bin/env python3
"""Prints what input of 10 and 100 times the usual size costs, and how soon input past a limit is refused."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

SCENARIOS = Path(__file__).resolve().parent.parent / "scenarios"
EXAMPLE = str(SCENARIOS / "8gpu_2node.toml")
PLAN = str(SCENARIOS / "llama3_70b_plan.toml")
HEADER = "collective,nodes,ranks,size_bytes,time_us\n"
MEMORY_CAP = 256 << 20


class Bench:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program
        self.folder = folder

    def file(self, text: str, name: str = "input") -> str:
        (self.folder / name).write_text(text)
        return name

    def launches(self, count: int) -> str:
        """Of 30 sizes each."""
        sizes = [8 << power for power in range(30)]
        rows = (
            f"all_reduce,2,8,{size},{(27 + size / 26_000) * (1 + launch % 7 / 1000):.2f}\n"
            for launch in range(count)
            for size in sizes
        )
        return self.file(HEADER + "".join(rows), "runs.csv")

    def as_json(self, count: int) -> str:
        words = [str(self.program), "read", self.launches(count), "--format", "json"]
        return self.file(subprocess.check_output(words, cwd=self.folder, text=True), "runs.json")

    def faults(self, count: int) -> str:
        tables = (f'[[fault]]\nlink = "node{node}/nic0"\nefficiency = 0.9\n' for node in range(count))
        return self.file(Path(EXAMPLE).read_text().replace("nodes = 2", "nodes = 1024") + "".join(tables))

    def cost(self, words: list[str], refused: bool = False) -> tuple[float, float]:
        """CPU seconds, and MB."""
        cap = ["prlimit", f"--as={MEMORY_CAP}"] if refused else []
        command = ["/usr/bin/time", "--format=%U %S %M", *cap, str(self.program), *words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 2 * refused and "out of memory" not in done.stderr, done.stderr
        user, system, kilobytes = map(float, done.stderr.split()[-3:])
        return user + system, kilobytes / 1000


def numbers(count: int, step: int = 1) -> str:
    return ",".join(str(step * number) for number in range(1, count + 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(parser.parse_args().program.resolve(), Path(folder))
        growing: dict[str, Callable[[int], list[str]]] = {
            "1,024 GPUs": lambda times: [EXAMPLE, "--set", f"cluster.nodes={256 * times}"],
            "300 sizes, as JSON": lambda times: [EXAMPLE, "-b1K", "-i1K", f"-e{300 * times}K", "--format=json"],
            "10 faults": lambda times: [bench.faults(10 * times)],
            "20 designs": lambda times: [
                "capacity",
                PLAN,
                "--vary",
                f"workload.global_batch={numbers(20 * times, 128)}",
            ],
            "`read`, 50 launches as CSV": lambda times: ["read", bench.launches(50 * times)],
            "`read`, the same as JSON": lambda times: ["read", bench.as_json(50 * times)],
            "`check` of them": lambda times: ["check", EXAMPLE, bench.launches(50 * times)],
            "`compare` of them": lambda times: ["compare", bench.launches(50 * times), bench.as_json(50 * times)],
            "`calibrate` on them": lambda times: ["calibrate", EXAMPLE, bench.launches(50 * times), "-o", "fit.toml"],
        }
        for name, words in growing.items():
            costs = (bench.cost(words(times)) for times in (1, 10, 100))
            print(f"| {name} |", " | ".join(f"{seconds:.2f} s, {memory:.0f} MB" for seconds, memory in costs), "|")

        past: dict[str, Callable[[], list[str]]] = {
            "GPUs": lambda: [EXAMPLE, "--set", "cluster.nodes=65537"],
            "sizes": lambda: [EXAMPLE, "-b1", "-i1", "-e1T"],
            "designs": lambda: ["capacity", PLAN, f"--vary=cluster.nodes={numbers(20_001)}"],
            "events": lambda: [EXAMPLE, "--set", "cluster.nodes=32768", "--engine=flow"],
            "length of TOML": lambda: [bench.file("#" * (5 << 20))],
            "nesting": lambda: [bench.file("a." * 1_000_000 + "a = 1")],
            "rows of CSV": lambda: ["read", bench.file(HEADER + "all_reduce,2,8,1024,30\n" * 2_100_000)],
            "values of JSON": lambda: ["read", bench.file('{"schema": 1, "runs": [' + "0," * 17_000_000)],
            "length of JSON": lambda: ["read", bench.file('{"schema": 1, "runs": [' + " " * (257 << 20))],
            "lines for init": lambda: ["init", bench.file("a\n" * 5_000_000)],
        }
        for name, too_much in past.items():
            print("Refused for {}: {:.2f} s, {:.0f} MB".format(name, *bench.cost(too_much(), refused=True)))


if __name__ == "__main__":
    main()
