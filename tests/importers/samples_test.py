"""Imports every real topology file, and holds the result against the counts in the samples' index."""

import csv
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[3] / "shared/samples"
SKIPPED = 77
FOLDERS = ("nccl-topo-xml/", "nvidia-smi-topo/", "slurm-topology/", "ibnetdiscover/")

if not SAMPLES.exists():
    print(f"Skipped: the samples belong to their authors and are not in this repository; {SAMPLES} is absent.")
    sys.exit(SKIPPED)


def run(*words):
    return subprocess.run([sys.argv[1], *map(str, words)], capture_output=True, text=True, check=False)


def check(name, reading, scenario):
    counts = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)(?: |$)", reading)}
    done = run("init", SAMPLES / name, "-o", scenario)
    if counts.get("class_gpu") == 0:
        assert (done.returncode, "describes no GPU" in done.stderr) == (2, True)
        return
    if done.returncode != 0:
        # With six links a GPU, the cube meshes are of V100. One GPU a node keeps the largest fabric quick.
        options = ["--set", f"cluster.gpu={'V100' if 'NV2:' in reading else 'A100'}"]
        options += ["--set", "cluster.network.nic_rate=200 Gb/s"] * ("nic_rate=" in done.stderr)
        options += ["--set", "cluster.gpus_per_node=1"] * ("node_entries" in counts)
        done = run("init", SAMPLES / name, "-o", scenario, *options)
    assert done.returncode == 0, done.stderr
    shown = json.loads(run("topology", scenario, "--format", "json").stdout)
    for key, index_keys in (("gpus", ("gpus", "class_gpu")), ("nics", ("nic_rows", "class_nic"))):
        assert all(shown[key] == counts[each] for each in index_keys if each in counts), key
    if counts.get("switches"):
        assert shown["switches"] == counts["switches"]
    if "node_entries" in counts:
        # One site lists a host under two leaves.
        assert counts["node_entries"] - shown["nodes"] in (0, 1)
    if counts.get("nvlink_count_sum"):
        ends = {"nvswitch": 1, "nvlink": 2}
        assert (
            sum(ends.get(link["class"], 0) * link["rate_GBps"] for link in shown["links"])
            == 25 * counts["nvlink_count_sum"]
        )
    predicted = run(scenario, "-b", "1G", "-e", "1G", "--format", "json")
    assert json.loads(predicted.stdout)["results"][0]["busbw_GBps"] > 0, predicted.stderr


with (SAMPLES / "INDEX.tsv").open(newline="") as index, tempfile.TemporaryDirectory() as folder:
    rows = [row for row in csv.reader(index, delimiter="\t") if row[0].startswith(FOLDERS)]
    assert rows
    for number, (name, _, reading, *_) in enumerate(rows):
        print(name, flush=True)
        check(name, reading, Path(folder, f"{number}.toml"))
