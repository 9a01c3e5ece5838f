#!/usr/bin/env python3
"""Times the commands on four rounds of pairs, for fleets of growing size, and on fabrics listed cable by cable."""

import argparse
import random
import subprocess
import tempfile
from pathlib import Path

HOSTS_PER_LEAF = 32
LEAVES_PER_POD = 16
SPINES = 16
ROUNDS = 4
SIZES = [1 << power for power in range(26, 31)]
NETWORK = '[cluster.network]\nkind = "ib"\nnics_per_node = 8\nnic_rate = "400 Gb/s"\n'


def span(prefix: str, first: int, count: int) -> str:
    return f"{prefix}[{first}-{first + count - 1}]"


def cluster(hosts: int) -> str:
    return f'[cluster]\ngpu = "H100"\nhosts = "{span("gpu", 0, hosts)}"\n{NETWORK}'


def named_tree(hosts: int) -> str:
    """As `init` writes it from a topology.conf of three tiers."""
    leaves = hosts // HOSTS_PER_LEAF
    pods = leaves // LEAVES_PER_POD
    lines = [f'leaf{leaf} = "{span("gpu", leaf * HOSTS_PER_LEAF, HOSTS_PER_LEAF)}"' for leaf in range(leaves)]
    lines += [f'pod{pod} = "{span("leaf", pod * LEAVES_PER_POD, LEAVES_PER_POD)}"' for pod in range(pods)]
    return cluster(hosts) + "[cluster.network.tree]\n" + "\n".join([*lines, f'top = "{span("pod", 0, pods)}"']) + "\n"


def listed_fabric(hosts: int) -> str:
    """A leaf for each rail of 32 hosts, and two cables from each leaf to each spine."""
    leaves = hosts // HOSTS_PER_LEAF * 8
    links = [
        f'{{ from = "{span("gpu", leaf // 8 * HOSTS_PER_LEAF, HOSTS_PER_LEAF)}/nic{leaf % 8}", to = "leaf{leaf}" }}'
        for leaf in range(leaves)
    ]
    links.append(f'{{ from = "{span("leaf", 0, leaves)}", to = "{span("spine", 0, SPINES)}", count = 2 }}')
    switches = f'switches = ["{span("leaf", 0, leaves)}", "{span("spine", 0, SPINES)}"]\n'
    return cluster(hosts) + switches + "links = [\n" + ",\n".join(links) + "\n]\n"


def pairs(hosts: int) -> str:
    """With 1% of noise, and one host at half the rate."""
    chance = random.Random(hosts)
    order = list(range(hosts))
    rows = ["run,collective,nodes,ranks,hosts,size_bytes,time_us"]
    for turn in range(ROUNDS):
        chance.shuffle(order)
        for a, b in zip(order[::2], order[1::2], strict=True):
            factor = chance.gauss(1, 0.01) * (2 if 7 in (a, b) else 1)
            rows += [
                f"{turn}-{a},alltoall,2,16,gpu{a};gpu{b},{size},{(40 + size / 90e3) * factor:.1f}" for size in SIZES
            ]
    return "\n".join(rows) + "\n"


def cost(folder: Path, *command: str | Path) -> str:
    timed: list[str | Path] = ["time", "-q", "-o", "usage", "-f", "%U %S %M", *command]
    done = subprocess.run(timed, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1, 3):
        return f"status {done.returncode}"
    user, system, kibibytes = map(float, (folder / "usage").read_text().split())
    return f"{user + system:.2f} s, {kibibytes * 1024 / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="path of predict-cli")
    parser.add_argument("--hosts", type=int, nargs="+", default=[1024, 4096, 16384], help="multiples of 512")
    args = parser.parse_args()
    commands = {
        "check, named tree": "check tree.toml pairs.csv",
        "locate --scenario, named tree": "locate pairs.csv --scenario tree.toml",
        "calibrate, named tree": "calibrate tree.toml pairs.csv -o fit.toml",
        "check, listed cables": "check listed.toml pairs.csv",
        "predict all_reduce on all hosts, listed cables": "listed.toml --threads 1",
        "predict alltoall on all hosts, listed cables": "listed.toml --threads 1 --collective alltoall",
    }
    cells: dict[str, list[str]] = {title: [] for title in commands}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for hosts in args.hosts:
            for file, text in (("tree.toml", named_tree), ("listed.toml", listed_fabric), ("pairs.csv", pairs)):
                (folder / file).write_text(text(hosts))
            for title, words in commands.items():
                cells[title].append(cost(folder, args.program.resolve(), *words.split()))
    print("| Hosts | " + " | ".join(f"{hosts:,}" for hosts in args.hosts) + " |")
    for title, row in cells.items():
        print(f"| {title} | " + " | ".join(row) + " |")


if __name__ == "__main__":
    main()
