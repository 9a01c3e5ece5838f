"""Follows each page of the manual in a folder of its own, and checks its links and every example scenario.

A command in a block of `sh` must exit 0, or as its comment says, without a warning. After `$ ` in a block of `text`, it
must also print the lines below it. A measurement that needs other hosts or a GPU is only planned.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(sys.argv.pop(1)).resolve()
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
VERDICTS = (0, 1, 3)
# MPI libraries leak by design, and other tests share the cores.
FOR_MPI = {"ASAN_OPTIONS": "detect_leaks=0", "OMPI_MCA_mpi_yield_when_idle": "1"}


def commands_of(page):
    """Each with the lines that it must print."""
    for kind, block in re.findall(r"^```(sh|text)\n(.*?)^```", page.read_text().replace("\\\n", ""), flags=re.M | re.S):
        if kind == "sh":
            yield from ((line, []) for line in block.splitlines())
        for shown in re.split(r"^\$ ", block, flags=re.M)[1:]:
            line, *output = shown.splitlines()
            yield line, [each for each in output if each != "..."]


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)$", page.read_text(), flags=re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


class Manual(unittest.TestCase):
    def follow(self, page, folder):
        has_measured = False
        for line, shown in commands_of(page):
            program, *words = shlex.split(line, comments=True) or [""]
            if line.startswith("cp scenarios/"):
                subprocess.run(line, shell=True, cwd=folder, check=True)
            # `tune --measure` has no dry run, since each launch depends on the last.
            if program not in ("predict-cli", "scripts/predict") or "--measure" in words:
                continue
            if words[0] == "measure" and {"--hosts", "nccl"} & set(words) and "--sbatch" not in words:
                words.insert(1, "--dry-run")
            elif words[0] == "measure" and "--sbatch" not in words:
                has_measured = True
                if not PROGRAM.with_name("ringside-mpi").exists():
                    return
            env = os.environ | (FOR_MPI | {"TMPDIR": folder} if words[0] == "measure" else {})
            done = subprocess.run([PROGRAM, *words], cwd=folder, env=env, capture_output=True, text=True, check=False)
            status = re.search(r"# exits (\d)", line)
            # What this machine measures, and so the verdict on it, depends on its load.
            allowed = VERDICTS if has_measured and words[0] == "check" else [int(status[1]) if status else 0]
            self.assertIn(done.returncode, allowed, f"{line}\n{done.stdout}{done.stderr}")
            self.assertTrue(done.stdout, line)
            self.assertEqual([each for each in shown if each not in done.stdout.splitlines()], [], done.stdout)
            if not has_measured:
                # A slow build also shows progress.
                self.assertEqual(re.sub(r"^flow engine: \d+% .*\n", "", done.stderr, flags=re.M), "", line)

    def test_commands(self):
        self.assertGreater(sum(len(list(commands_of(page))) for page in PAGES), 50)
        for page in PAGES:
            with self.subTest(page.name), tempfile.TemporaryDirectory() as folder:
                shutil.copytree(ROOT / "scenarios", Path(folder, "scenarios"))
                self.follow(page, folder)

    def test_scenarios(self):
        for scenario in ROOT.glob("scenarios/*.toml"):
            done = subprocess.run([PROGRAM, scenario], capture_output=True, text=True, check=False)
            self.assertEqual((done.returncode, done.stderr), (0, ""), scenario)

    def test_links(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
                target = page.parent / file if file else page
                self.assertTrue(target.exists(), f"{page.name}: {file}")
                self.assertTrue(not anchor or anchor in anchors_of(target), f"{page.name}: {file}#{anchor}")

    def test_the_reference_of_parameters_is_current(self):
        made = subprocess.check_output([sys.executable, ROOT / "scripts/parameter_reference.py", PROGRAM], text=True)
        self.assertEqual((ROOT / "docs/parameters.md").read_text(), made)


unittest.main()
