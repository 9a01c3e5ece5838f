#!/usr/bin/env python3
"""Finds what compiling in batches hides, and runs clang-tidy on every file.

- A file must compile on its own, without the headers that its neighbours include.
- A name that is local to a file must not stand for something else in its batch, where it could change the meaning of
  another file without an error.
- clang-tidy reads each batch as one text, so that it parses the system's headers once.

What has passed is remembered by its inputs, in every clone alike, and is not done again.
"""

import argparse
import bisect
import functools
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-22"
# libstdc++ 12's stable_sort uses what it deprecates itself. The compiler still reports our own uses.
TIDY_OPTIONS = ["-Wno-unknown-warning-option", "-Wno-deprecated-declarations"]
# A macro's end makes readability-duplicate-include forget the includes so far.
BETWEEN_FILES = "#define RINGSIDE_NEXT_FILE\n#undef RINGSIDE_NEXT_FILE\n"


@dataclass
class Batch:
    """The files of one CMake target that have the same options."""

    name: str
    compiler: str
    options: list[str]
    files: list[Path]


@dataclass
class Check:
    inputs: list[str]  # any change to these can make it fail
    run: Callable[[], str]  # returns the complaints
    provided: frozenset[str] = frozenset()  # only the loss of one of these can


def batches_of(build: Path) -> list[Batch]:
    batches: dict[tuple[str, ...], Batch] = {}
    for unit in json.loads((build / "compile_commands.json").read_text()):
        file = Path(unit["file"])
        if file.is_relative_to(build):
            continue
        compiler, *words = shlex.split(unit["command"])
        output = words.index("-o")
        target = re.split(r"CMakeFiles/|\.dir/", words[output + 1])[1]
        options = [word for word in words[:output] if word not in ("-c", str(file))]
        batch = batches.setdefault((target, *options), Batch(f"{len(batches)}-{target}", compiler, options, []))
        batch.files.append(file)
    return sorted(batches.values(), key=lambda batch: -sum(len(text_of(file)) for file in batch.files))


@functools.cache
def text_of(file: Path) -> str:
    return file.read_text(errors="replace")


def complaints_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if done.returncode == 0 else done.stdout or done.stderr or f"{command[0]} failed without a message"


@functools.cache
def own_headers(file: Path) -> frozenset[Path]:
    """Those of the project that a file includes, directly or not."""
    names = re.findall(r'^#include ["<](.*\.hpp)[">]', text_of(file), flags=re.M)
    direct = [path for name in names for path in (ROOT / name, ROOT / "api/include" / name) if path.exists()]
    return frozenset(direct).union(*map(own_headers, direct))


def compiles_alone(batch: Batch, file: Path) -> Check:
    """What a batch hides is that a header has lost an include or a name. The usual build shows all other damage."""
    headers = sorted(own_headers(file))
    used = set(re.findall(r"\w+", text_of(file)))
    offered = {name for header in headers for name, _ in declarations(text_of(header))}
    includes = [line for header in headers for line in re.findall(r"^#include.*", text_of(header), flags=re.M)]
    own_header = [text_of(header) for header in headers if header.stem == file.stem]
    return Check(
        [*batch.options, text_of(file), *own_header],
        lambda: complaints_of(batch.compiler, *batch.options, "-fsyntax-only", file),
        frozenset(includes) | (used & offered),
    )


def declarations(text: str) -> Iterator[tuple[str, str]]:
    """Each name that formatted code declares outside of any class or function, with its line."""
    for line in re.findall(r"^(?!template|using \w+(?:::| \w+;)|static_assert|namespace)[a-zA-Z[].*", text, flags=re.M):
        plain = re.sub(r"<[^<>]*(<[^<>]*>[^<>]*)*>|\[\[\w+\]\]", "", line)
        found = re.match(r"(?:struct|class|enum class|using) (\w+)", plain) or re.search(r" (\w+)(\(| =|\{|;)", plain)
        if found and not re.match(r"[A-Z_]+\(", line):
            yield found[1], line


def clashing_names(batch: Batch) -> str:
    local: dict[str, dict[Path, str]] = defaultdict(dict)
    for file in batch.files:
        for block in re.findall(r"^namespace \{\n(.*?)^\}  // namespace$", text_of(file), flags=re.M | re.S):
            for name, line in declarations(block):
                local[name][file] = line
    for header in sorted(frozenset[Path]().union(*map(own_headers, batch.files))):
        for name, line in declarations(text_of(header)):
            if name in local:
                local[name][header] = line
    return "".join(
        f"{' and '.join(map(str, lines))}: error: each has its own '{name}'; rename one, or share it in a header\n"
        for name, lines in local.items()
        if len(set(lines.values())) > 1
    )


def twin_types(batches: list[Batch]) -> str:
    """The linker takes two types of one name for one, without a word."""
    homes: dict[str, list[Path]] = defaultdict(list)
    for header in sorted({header for batch in batches for file in batch.files for header in own_headers(file)}):
        if "\nnamespace ringside {" in text_of(header):
            for name in re.findall(r"^(?:struct|class|enum class) (\w+) (?:[^;\n]* )?\{", text_of(header), flags=re.M):
                homes[name].append(header)
    twins = {name: " and ".join(map(str, headers)) for name, headers in homes.items() if len(headers) > 1}
    return "".join(f"{places}: error: each defines '{name}'; rename one\n" for name, places in twins.items())


def tidy_batch(batch: Batch, folder: Path) -> Check:
    parts = [text_of(file) + BETWEEN_FILES for file in batch.files]
    joined = folder / f"{batch.name}.cpp"
    joined.write_text("".join(parts))
    first_lines = list(itertools.accumulate((part.count("\n") for part in parts), initial=1))

    def real_place(found: re.Match[str]) -> str:
        index = bisect.bisect(first_lines, int(found[1])) - 1
        return f"{batch.files[index]}:{int(found[1]) - first_lines[index] + 1}"

    def run() -> str:
        complaints = complaints_of(TIDY, "--quiet", joined, "--", *batch.options, *TIDY_OPTIONS)
        return re.sub(rf"{re.escape(str(joined))}:(\d+)", real_place, complaints)

    listed = subprocess.check_output([batch.compiler, *batch.options, "-M", joined], text=True)
    read = [Path(word) for word in shlex.split(listed.replace("\\\n", ""))[1:]]
    return Check([*batch.options, *map(text_of, read)], run)


def tidy_cuda(batch: Batch, file: Path) -> Check:
    # clang does not take nvcc's options.
    toolkit = Path(batch.compiler).resolve().parent.parent
    options = ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"]
    options += ["-std=c++20", f"-I{ROOT}", f"-isystem{toolkit}/include/cccl"]
    return Check(
        [*options, *map(text_of, [file, *sorted(own_headers(file))])],
        lambda: complaints_of(TIDY, "--quiet", file, "--", *options),
    )


def run_checks(title: str, checks: list[Check], tool: str, cache: Path) -> bool:
    def stamp_of(check: Check) -> Path:
        return cache / hashlib.sha256("\n".join([tool, *check.inputs]).replace(str(ROOT), "").encode()).hexdigest()

    def passes(check: Check) -> bool:
        if complaints := check.run():
            print(complaints, flush=True)
            return False
        stamp_of(check).write_text("\n".join(check.provided))
        return True

    def has_passed(check: Check) -> bool:
        return stamp_of(check).exists() and set(stamp_of(check).read_text().splitlines()) <= check.provided

    changed = [check for check in checks if not has_passed(check)]
    print(f"{title}: {len(changed)} of {len(checks)} to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(passes, changed)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path, help="a folder that the preset 'files' configured")
    parser.add_argument("cache", type=Path, help="a folder that remembers what passed")
    args = parser.parse_args()
    build = args.build.resolve()
    joined = build / "joined"
    for folder in (args.cache, joined):
        folder.mkdir(parents=True, exist_ok=True)

    batches = [batch for batch in batches_of(build) if batch.files[0].suffix == ".cpp"]
    cuda = [batch for batch in batches_of(build) if batch.files[0].suffix == ".cu"]
    if clashes := "".join(map(clashing_names, batches)) + twin_types(batches):
        sys.exit(clashes)
    alone = [compiles_alone(batch, file) for batch in batches for file in batch.files]
    tidy = [tidy_batch(batch, joined) for batch in batches]
    tidy += [tidy_cuda(batch, file) for batch in cuda for file in batch.files]
    compiler, linter = (subprocess.check_output([tool, "--version"], text=True) for tool in (batches[0].compiler, TIDY))
    passed = run_checks("Files on their own", alone, compiler, args.cache)
    passed &= run_checks("Batches for clang-tidy", tidy, linter + text_of(ROOT / ".clang-tidy"), args.cache)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
