#!/usr/bin/env python3
"""Checks ringside-nccl on the GPUs of this host. One GPU checks the code, but no link.

It also runs real collectives among several ranks that share the first GPU. That checks results, and not speed.

Needs only Python and the worker, and the mpirun of a worker that was built with MPI.
Exits 77 where there is no GPU, and 1 if a check fails.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SKIPPED = 77
COLLECTIVES = ["all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce"]
COLLECTIVES += ["alltoall", "scatter", "gather", "sendrecv", "hypercube"]
BRIEF = ["-n", "2", "--batches", "2", "-T", "120"]
# NCCL takes processes with different NCCL_HOSTID for different hosts, which then talk over sockets.
OVER_LOOPBACK = {"NCCL_NET": "Socket", "NCCL_SOCKET_IFNAME": "lo", "NCCL_NVLS_ENABLE": "0", "NCCL_MNNVL_ENABLE": "0"}
FOR_OPEN_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
FOR_OPEN_MPI |= {"OMPI_MCA_rmaps_base_oversubscribe": "1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}

Variables = dict[str, str]


def run_through_mpirun(command: list[str], ranks: list[Variables]) -> tuple[bool, str]:
    words = []
    for variables in ranks:
        words += [":", "-n", "1", "env", *(f"{name}={value}" for name, value in variables.items()), *command]
    done = subprocess.run(["mpirun", *words[1:]], env=os.environ | FOR_OPEN_MPI, capture_output=True, text=True)
    return done.returncode == 0, done.stdout + done.stderr


def run_directly(command: list[str], ranks: list[Variables]) -> tuple[bool, str]:
    """A worker without MPI finds the others through RINGSIDE_PEERS."""
    links = [socket.socketpair() for _ in ranks[1:]]
    ends = [[first for first, _ in links], *([other] for _, other in links)]
    with tempfile.TemporaryFile("w+") as log:
        processes = []
        for rank, variables in enumerate(ranks):
            own = [end.fileno() for end in ends[rank]]
            env = os.environ | variables | {"RINGSIDE_PEERS": " ".join(map(str, [rank, len(ranks), *own]))}
            processes.append(subprocess.Popen(command, env=env, pass_fds=own, stdout=log, stderr=log))
            for end in ends[rank]:
                end.close()
        statuses = [process.wait() for process in processes]
        log.seek(0)
        return not any(statuses), log.read()


def launch(worker: Path, arguments: list[str], ranks: list[Variables], has_mpi: bool) -> tuple[bool, str, Any]:
    """Starts a process for each of the ranks' variables. Gives whether all went well, their output, and the run."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "run.json")
        start = run_through_mpirun if has_mpi and len(ranks) > 1 else run_directly
        good, output = start([str(worker), *BRIEF, *arguments, "--output", str(file)], ranks)
        run = json.loads(file.read_text())["runs"][0] if file.exists() else None
        good = good and run is not None and run["status"] == "ok" and bool(run["points"] or run["overheads"])
        return good, output, run


def checks(gpus: int, largest: str, release: tuple[int, ...]) -> list[list[str]]:
    sweep = ["-b", "8", "-e", largest, "-f", "8"]
    cube = 1 << (gpus.bit_length() - 1)
    listed = []
    for name in COLLECTIVES:
        test = ["--collective", name, "-g", str(cube if name == "hypercube" else gpus)]
        listed += [[*test, *sweep, "-r", "all"], [*test, *sweep, "-G", "2", "-m", "2"]]
        listed.append([*test, "--sizes", "1000", "-d", "all", "-o", "all"])
    listed += [[*sweep, "-g", str(gpus), "-z", mode] for mode in "123"]
    options = [["-R", "1"], ["-u", "1"], ["-y", "1"], ["-I", "1", "-K", "1", "-C", "1", "-S", "1", "-M", "1"]]
    options += [["-R", "2"], ["-R", "1", "-x", "1"]] if release >= (2, 27) else []
    listed += [[*sweep, "-g", str(gpus), *option] for option in options]
    listed += [[*sweep, "-t", str(gpus), "-p", parallel, "-G", parallel] for parallel in "01"]
    return [*listed, ["--collective", "overhead", "-g", str(gpus)]]


def shared_checks(count: int, release: tuple[int, ...]) -> list[tuple[str, list[str], list[Variables]]]:
    """The sizes are small, since ranks on one GPU take turns."""
    first_gpu = {"NCCL_TESTS_DEVICE": "0"}
    ways = {"as hosts": [first_gpu | OVER_LOOPBACK | {"NCCL_HOSTID": f"host{rank}"} for rank in range(count)]}
    if release >= (2, 30):
        ways["on one host"] = [first_gpu | {"NCCL_MULTI_RANK_GPU_ENABLE": "1", "NCCL_NVLS_ENABLE": "0"}] * count
    sizes = ["--sizes", "256,4K,256K"]
    tests = [["--collective", name, *sizes] for name in COLLECTIVES if name != "hypercube" or count.bit_count() == 1]
    tests += [[*sizes, "-G", "2"], [*sizes, "-R", "1"], ["--sizes", "1000", "-d", "all", "-o", "all", "-n", "1"]]
    return [(f"{count} ranks on one GPU, {way}:", test, ranks) for way, ranks in ways.items() for test in tests]


def check_plugin(worker: Path, plugin: Path, shared: int, has_mpi: bool) -> list[bool]:
    """One rank only loads the tuner. Ranks that share the GPU also follow its rule, which NCCL would not pick."""
    results = []
    with tempfile.NamedTemporaryFile("w") as rules:
        rules.write(f"ringside-tuner-rules 1\nall_reduce {shared} {shared} 256 4096 Tree Simple\n")
        rules.flush()
        tuned = {"NCCL_TUNER_PLUGIN": str(plugin), "RINGSIDE_TUNER_RULES": rules.name, "NCCL_TESTS_DEVICE": "0"}
        tuned |= {"NCCL_DEBUG": "INFO", "NCCL_DEBUG_SUBSYS": "INIT,TUNING"}
        cases = [
            ("loads", [tuned], "rules of"),
            ("lacks its file", [tuned | {"RINGSIDE_TUNER_RULES": "/absent"}], "alone"),
        ]
        if shared > 1:
            ranks = [tuned | OVER_LOOPBACK | {"NCCL_HOSTID": f"host{rank}"} for rank in range(shared)]
            cases.append(("is followed", ranks, "1 rules of"))
        for name, ranks, words in cases:
            good, output, _ = launch(worker, ["--sizes", "4K"], ranks, has_mpi)
            choices = re.findall(r"4096 Bytes -> Algo (\w+ proto \w+)", output) if len(ranks) > 1 else []
            results.append(
                good and words in output and (not choices or bool({"TREE proto SIMPLE", "0 proto 2"} & {*choices}))
            )
            print("ok    " if results[-1] else f"{output}FAILED", "the tuner plugin", name, flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parent.parent / "build/release/bin/ringside-nccl"
    parser.add_argument("worker", type=Path, nargs="?", default=built)
    parser.add_argument("--largest", default="8G", help="the last size of the sweeps")
    parser.add_argument("--shared", type=int, default=2, help="the ranks that share the first GPU; 0 for no such check")
    parser.add_argument("--plugin", type=Path, help="the tuner plugin; by default in lib/ beside the worker's folder")
    args = parser.parse_args()
    if not args.worker.is_file():
        parser.error(f"there is no {args.worker}; build it with scripts/test where CUDA and NCCL are installed")
    worker = args.worker.resolve()

    _, output, first = launch(worker, ["-g", "all", "--sizes", "1K"], [{}], False)
    if first is None:
        print(output, end="")
        sys.exit(SKIPPED if "NVIDIA driver" in output or "no usable GPU" in output else 1)
    print(f"{first['ranks']} x {first['gpu']}; " + ", ".join(f"{key} {value}" for key, value in first["stack"].items()))

    release = tuple(map(int, first["nccl"].split(".")))
    listed: list[tuple[str, list[str], list[Variables]]] = [
        ("all GPUs:", arguments, [{}]) for arguments in checks(first["ranks"], args.largest, release)
    ]
    listed += shared_checks(args.shared, release) if args.shared > 1 else []
    failed = 0
    for where, arguments, ranks in listed:
        good, output, run = launch(worker, arguments, ranks, "mpi" in first["stack"])
        good = good and (len(ranks) == 1 or run["ranks"] == len(ranks))
        failed += not good
        print("ok    " if good else "FAILED", where, *arguments, flush=True)
        if not good or "overhead" in arguments:
            print(output)
    plugin = (args.plugin or worker.parents[1] / "lib/libnccl-tuner-ringside.so").resolve()
    can_tune = plugin.is_file() and release >= (2, 21)
    of_plugin = check_plugin(worker, plugin, args.shared, "mpi" in first["stack"]) if can_tune else []
    if not can_tune:
        print(f"The tuner plugin is not checked: that needs NCCL 2.21 and {plugin}.")
    failed += of_plugin.count(False)
    if first["ranks"] == 1:
        print("One GPU checks the code, but no link.")
    print(f"{len(listed) + len(of_plugin) - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
