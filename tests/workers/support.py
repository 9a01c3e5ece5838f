"""Starts the programs of the folder that is the first argument of the test."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BIN = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]
COLLECTIVES = ["all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce"]
COLLECTIVES += ["alltoall", "scatter", "gather", "sendrecv", "hypercube"]
BRIEF = ["-n", "2", "--batches", "2"]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]


def rows_of(table):
    return [line.split() for line in table.splitlines() if not line.startswith("#")]


class LaunchTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.output = self.folder / "run.json"
        self.env = os.environ | {
            "TMPDIR": str(self.folder),
            # MPI libraries leak by design.
            "ASAN_OPTIONS": "detect_leaks=0:handle_segv=0",
            "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_odls_base_sigkill_timeout": "0",
            "OMPI_MCA_ess_singleton_isolated": "1",
        }

    def start(self, *words, status=0, **env):
        command = [str(word) for word in words]
        options = {"cwd": self.folder, "env": self.env | env, "stdin": subprocess.DEVNULL, "timeout": 600}
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def cli(self, *words, **options):
        return self.start(BIN / "predict-cli", *words, **options)

    def runs(self):
        return json.loads(self.output.read_text())["runs"]

    def run_saved(self):
        (run,) = self.runs()
        return run

    def assert_validated(self, done, unchecked_in_place=False):
        rows = rows_of(done.stdout)
        self.assertTrue(rows)
        self.assertEqual({(row[8], row[12]) for row in rows}, {("0", "N/A" if unchecked_in_place else "0")})
        self.assertIn("# Out of bounds values : 0 OK", done.stdout)

    def survivors(self):
        """The processes that still work in this test's folder."""
        found = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            try:
                found += [link.parent.name] if link.readlink() == self.folder else []
            except OSError:
                continue
        return found
