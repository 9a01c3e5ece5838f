"""Reads every real log of ../shared/samples, and compares with the counts that its INDEX.tsv gives."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[2] / "shared/samples"
SKIPPED = 77
FOLDERS = ("imb/", "osu/", "nccl-debug/", "nccl-tests", "rccl-tests/")
DAMAGE = {"no-mpi": "no_mpi", "cut-mid": "truncated", "no-rows": "truncated", "wrong-counts": "wrong_results"}
DAMAGE["and-failed"] = "wrong_results"
# The index counts lines. One log lists 2 of its 8 ranks, and another holds 5 tables where the index says 6.
AMENDED = {"rccl-tests/mi350x-acceptance.md": {"distinct_ranks": 8}, "rccl-tests/mi355x-tables-only.md": {"rows": 10}}

if not SAMPLES.exists():
    print(f"Skipped: the logs belong to their authors and are not in this repository; {SAMPLES} is absent.")
    sys.exit(SKIPPED)


def check_debug_facts(reading, text):
    for key in ("nccl", "transports"):
        for listed in re.findall(rf"\b{key}=\[(.+?)\]", reading):
            assert all(item in text for item in listed.split(", ")), key


def check(name, reading):
    done = subprocess.run([sys.argv[1], "read", SAMPLES / name, "--format", "json"], capture_output=True, text=True)
    check_debug_facts(reading, done.stdout + done.stderr)
    if "only the debug lines" in done.stderr:
        assert done.returncode == 2
        assert f"on {re.search(r'nranks=.([0-9]+)', reading)[1]} ranks" in done.stderr
        return
    assert done.returncode == 0, done.stderr
    runs = json.loads(done.stdout)["runs"]
    found = {
        "rows": sum(len(run["points"]) for run in runs),
        "tests": len(runs),
        "distinct_ranks": max(run["ranks"] or 0 for run in runs),
        "hosts": max(len(run["hosts"]) or run["nodes"] or 0 for run in runs),
    }
    expected = {key: int(count) for key, count in re.findall(r"(\w+)=(\d+)", reading)} | AMENDED.get(name, {})
    for key in found.keys() & expected.keys():
        # Without a list of devices, the ranks come from the bandwidths.
        assert found[key] == expected[key] or (key, expected[key]) == ("distinct_ranks", 0), f"{key} is {found[key]}"
    assert {run["status"] for run in runs} - {"ok"} == {status for part, status in DAMAGE.items() if part in name}


with (SAMPLES / "INDEX.tsv").open(newline="") as index:
    logs = [(row[0], row[2]) for row in csv.reader(index, delimiter="\t") if row[0].startswith(FOLDERS)]
assert logs, "the index lists no log"
for log in logs:
    print(log[0])
    check(*log)
