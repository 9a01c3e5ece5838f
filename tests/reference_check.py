"""Runs one of the checks of the reference folder on a predict-cli: SCRIPT PROGRAM."""

import subprocess
import sys
from pathlib import Path

CHECK = Path(__file__).resolve().parents[2] / "shared" / sys.argv[1]
SKIPPED = 77

if not CHECK.exists():
    print(f"Skipped: the reference data is not in this repository; {CHECK} is absent.")
    sys.exit(SKIPPED)

sys.exit(subprocess.run([sys.executable, CHECK, sys.argv[2]], check=False).returncode)
