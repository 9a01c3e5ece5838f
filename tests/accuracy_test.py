"""Fails when a suite's score is worse than docs/accuracy.md says, or passes its limits."""

import math
import re
import statistics
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared/accuracy"
SKIPPED = 77
FOLDERS = {"NCCL": ["systems", "more"], "MPI": ["mpi"]}
# For the systems of the folder `systems`, which are mostly DGX-like.
LIMITS = {"blind": 17.0, "sizes": 4.5, "collectives": 10.0, "scale": 15.0}
BLIND_LARGE_LIMIT = 9.0
# Another compiler's rounding can send a fit to a neighbouring valley. That counts for more among MPI's few systems.
SLACK = {"NCCL": 0.3, "MPI": 2.0}

if not DATA.exists():
    print(f"Skipped: the measurements belong to their authors and are not in this repository; {DATA} is absent.")
    sys.exit(SKIPPED)

program, library, suite = sys.argv[1:]
command = [sys.executable, DATA / "score.py", program, suite, "--systems", *(DATA / name for name in FOLDERS[library])]
report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
print(report)
*systems, (_, score) = [
    (line.split()[0], {key: float(value) for key, value in re.findall(r"(\w+) +([\d.]+)%", line)})
    for line in report.splitlines()
]
published = float(re.search(rf"\| {library} \| `{suite}` \|.*?([\d.]+)%", (ROOT / "docs/accuracy.md").read_text())[1])
assert score["median"] <= published + SLACK[library], f"the median error rose from {published}% to {score['median']}%"


def mean_of_first_folder(key):
    errors = [each[key] for name, each in systems if key in each and (DATA / "systems" / f"{name}.csv").exists()]
    return 100 * math.expm1(statistics.mean(math.log1p(error / 100) for error in errors))


if library == "NCCL":
    assert mean_of_first_folder("median") <= LIMITS[suite], mean_of_first_folder("median")
    assert suite != "blind" or mean_of_first_folder("large") <= BLIND_LARGE_LIMIT, mean_of_first_folder("large")
    assert 82 <= score["covered"] <= 96, f"the 90% interval holds {score['covered']}% of the points"
    assert score["width"] <= 4.5 * score["median"], f"the intervals are {score['width']}% wide"
else:
    assert score["covered"] >= 82, f"the 90% interval holds {score['covered']}% of the points"
