"""Runs every predict-cli command that the manual shows, and every example scenario."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

pages = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
shown = re.findall(r"^(?:scripts/predict|predict-cli) (.*)$", pages, flags=re.M)
assert shown, "the manual shows no command"
commands = [shlex.split(line, comments=True) for line in shown] + [[path] for path in ROOT.glob("scenarios/*.toml")]
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "scenarios").symlink_to(ROOT / "scenarios")
    for arguments in commands:
        done = subprocess.run([sys.argv[1], *arguments], cwd=folder, capture_output=True, text=True, check=False)
        # A slow build also shows progress.
        complaints = re.sub(r"^flow engine: \d+% .*\n", "", done.stderr, flags=re.M)
        assert (done.returncode, complaints) == (0, ""), f"{arguments}: status {done.returncode}: {done.stderr}"
        assert done.stdout, f"{arguments}: no output"
print(f"{len(commands)} commands ran")
