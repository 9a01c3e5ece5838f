#!/usr/bin/env python3
"""Runs clang-tidy on each translation unit of a build that has not passed before with the same inputs."""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-22"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def inputs_by_source(build: Path) -> dict[Path, list[Path]]:
    """Ninja lists each object's source first, then every header that the compiler read."""
    inputs = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        files = [Path(os.path.normpath(build / line.strip())) for line in record.splitlines()[1:]]
        inputs[files[0]] = files
    return inputs


@functools.cache
def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def fingerprint(version: str, command: str, files: list[Path]) -> str:
    """The same in every clone, wherever it is."""
    configs = [folder / ".clang-tidy" for folder in files[0].parents if folder.is_relative_to(ROOT)]
    digests = [digest(file) for file in files + configs if file.exists()]
    return hashlib.sha256("\n".join([version, command.replace(str(ROOT), ""), *digests]).encode()).hexdigest()


def check(build: Path, source: Path, compiler: str, stamp: Path) -> bool:
    options = ["-p", str(build), "--extra-arg=-Wno-unknown-warning-option"]
    # libstdc++ 12's stable_sort uses what it deprecates itself. The compiler still reports our own uses.
    options.append("--extra-arg=-Wno-deprecated-declarations")
    if source.suffix == ".cu":
        # clang does not take nvcc's options.
        toolkit = Path(compiler).resolve().parent.parent
        options = ["--", "-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"]
        options += ["-std=c++20", f"-I{ROOT}", f"-isystem{toolkit}/include/cccl"]
    command = [TIDY, "--quiet", str(source), *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="an up-to-date Ninja build")
    parser.add_argument("cache", type=Path, help="a folder that remembers what passed")
    args = parser.parse_args()
    build = args.build.resolve()
    args.cache.mkdir(parents=True, exist_ok=True)

    version = output_of(TIDY, "--version")
    inputs = inputs_by_source(build)
    units = {Path(unit["file"]): unit["command"] for unit in json.loads((build / "compile_commands.json").read_text())}
    stamps = {source: args.cache / fingerprint(version, command, inputs[source]) for source, command in units.items()}
    changed = [source for source, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: {len(changed)} of {len(units)} files to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda source: check(build, source, units[source].split()[0], stamps[source]), changed))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
