"""Fails when the blind score is worse than docs/accuracy.md says, or misses its targets."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCORER = ROOT.parent / "shared/accuracy/score.py"
SKIPPED = 77
TARGETS = {"median": 17.0, "large": 9.0}
ROUNDING = 0.11

if not SCORER.exists():
    print(f"Skipped: the measurements belong to their authors and are not in this repository; {SCORER} is absent.")
    sys.exit(SKIPPED)

report = subprocess.run([sys.executable, SCORER, sys.argv[1], "blind"], stdout=subprocess.PIPE, text=True, check=True)
print(report.stdout)
score = {key: float(value) for key, value in re.findall(r"(\w+) +([\d.]+)%", report.stdout.splitlines()[-1])}
row = re.search(r"\*\*All \d+\*\* \| \d+ \| ([\d.]+)% \| ([\d.]+)%", (ROOT / "docs/accuracy.md").read_text())
for (key, target), published in zip(TARGETS.items(), map(float, row.groups()), strict=True):
    assert score[key] <= target, f"the {key} error of {score[key]}% misses the target of {target}%"
    assert score[key] <= published + ROUNDING, f"the {key} error rose from {published}% to {score[key]}%"
assert 85 <= score["covered"] <= 96, f"the 90% interval holds {score['covered']}% of the points"
