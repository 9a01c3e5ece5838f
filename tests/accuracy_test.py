"""Fails when a suite's score is worse than docs/accuracy.md says, or misses its targets."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCORER = ROOT.parent / "shared/accuracy/score.py"
SKIPPED = 77
TARGETS = {"blind": 17.0, "sizes": 4.5, "collectives": 10.0, "scale": 15.0}
BLIND_LARGE_TARGET = 9.0
# Another compiler's rounding can send a fit to a neighbouring valley.
SLACK = 0.3

if not SCORER.exists():
    print(f"Skipped: the measurements belong to their authors and are not in this repository; {SCORER} is absent.")
    sys.exit(SKIPPED)

program, suite = sys.argv[1:]
report = subprocess.run([sys.executable, SCORER, program, suite], stdout=subprocess.PIPE, text=True, check=True)
print(report.stdout)
score = {key: float(value) for key, value in re.findall(r"(\w+) +([\d.]+)%", report.stdout.splitlines()[-1])}
published = float(re.search(rf"\| `{suite}` \|.*?([\d.]+)%", (ROOT / "docs/accuracy.md").read_text())[1])
assert score["median"] <= TARGETS[suite], f"the median error of {score['median']}% misses its target"
assert score["median"] <= published + SLACK, f"the median error rose from {published}% to {score['median']}%"
assert suite != "blind" or score["large"] <= BLIND_LARGE_TARGET, f"the error at large sizes is {score['large']}%"
assert 82 <= score["covered"] <= 96, f"the 90% interval holds {score['covered']}% of the points"
assert score["width"] <= 4 * score["median"], f"the intervals are {score['width']}% wide"
