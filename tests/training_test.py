"""Fails when capacity does worse on the published training runs than docs/capacity.md says, or misses its target."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCORER = ROOT.parent / "shared/training/score.py"
SKIPPED = 77
SLACK = 0.03

if not SCORER.exists():
    print(f"Skipped: the runs belong to their authors and are not in this repository; {SCORER} is absent.")
    sys.exit(SKIPPED)

report = subprocess.run([sys.executable, SCORER, sys.argv[1]], stdout=subprocess.PIPE, text=True, check=True).stdout
error = float(re.search(r"error ([\d.]+)%", report)[1])
published = float(re.search(r"\| Anchored .*?([\d.]+)%", (ROOT / "docs/capacity.md").read_text())[1])
assert error <= published + SLACK, f"the mean error rose from {published}% to {error}%"
