"""Fails when an option, a JSON key or a stored file of an earlier release no longer works."""

import subprocess
import sys
from pathlib import Path

CHECK = Path(__file__).resolve().parents[2] / "shared/compat/check.py"
SKIPPED = 77

if not CHECK.exists():
    print(f"Skipped: the record of what each release offered is not in this repository; {CHECK} is absent.")
    sys.exit(SKIPPED)

sys.exit(subprocess.run([sys.executable, CHECK, sys.argv[1]], check=False).returncode)
