"""A folder in which predict-cli finds stand-ins for mpirun and nccl-tests."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv.pop(1)).resolve()
HERE = Path(__file__).resolve().parent
SHARED = HERE.parents[2].parent / "shared"
SCENARIO = """[cluster]
nodes = 8
gpu = "H100-SXM"
gpus_per_node = 2
[cluster.network]
kind = "ib"
nics_per_node = 2
nic_rate = "400 Gb/s"
"""


class StandInTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tools = self.folder / "tools"
        self.tools.mkdir()
        (self.tools / "mpirun").symlink_to(HERE / "mpirun")
        for name in (
            "all_reduce_perf",
            "alltoall_perf",
            "all_gather_perf",
            "osu_allreduce",
            "osu_alltoall",
            "IMB-MPI1",
        ):
            (self.tools / name).symlink_to(HERE / "all_reduce_perf")
        (self.folder / "cluster.toml").write_text(SCENARIO)
        self.env = {"PATH": f"{self.tools}:{os.environ['PATH']}"}

    def cli(self, *words, status=0, **env):
        command = [PROGRAM, *map(str, words)]
        done = subprocess.run(command, cwd=self.folder, env=self.env | env, capture_output=True, text=True, timeout=600)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout[:4000] + done.stderr)
        return done

    def result(self, *words, **options):
        return json.loads(self.cli(*words, "--format", "json", **options).stdout)

    def be_as_fast_as_predicted(self):
        vary = ["--vary", "cluster.nodes=1,2,3,4,5,6,7,8", "--set", 'job.collectives=["all_reduce", "alltoall"]']
        rows = self.result("capacity", "cluster.toml", *vary, "--set", 'job.sizes=["2G"]')["results"]
        lines = (f"{row['collective']} {row['gpus'] // 2} {row['busbw_GBps']}\n" for row in rows)
        (self.folder / "busbw.txt").write_text("".join(lines))

    def launches(self):
        return (self.folder / "launches.txt").read_text().splitlines()
