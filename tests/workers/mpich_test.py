"""ringside-mpi built with MPICH, through `measure`. scripts/check_builds runs this."""

import unittest

from support import BRIEF, COLLECTIVES, LaunchTest


class Mpich(LaunchTest):
    def measure(self, *words, launcher="mpiexec.mpich", **options):
        # Its ranks spin, so each call of more ranks than cores takes a time slice.
        brief = [*BRIEF, "-n", 1, "--batches", 1, "--sizes", "48,96K", "-o", self.output]
        return self.cli(
            "measure", "--backend", "mpi", "--launcher", launcher, *brief, *words, UCX_TLS="sm,self", **options
        )

    def test_every_collective_is_validated(self):
        for ranks in (2, 3, 4):
            self.measure("--np", ranks, "--collective", "all")
            expected = [(name, ranks, "ok", 2) for name in COLLECTIVES if (name, ranks) != ("hypercube", 3)]
            runs = self.runs()
            self.assertEqual([(r["collective"], r["ranks"], r["status"], len(r["points"])) for r in runs], expected)
            self.assertIn("MPICH", runs[0]["stack"]["mpi"])

    def test_algorithms_are_forced_or_refused(self):
        # MPICH aborts on a name that it does not know.
        self.measure("--np", 2, "--collective", "alltoall", "--algorithm", "direct")
        for algorithm in ("bruck", "recursive_doubling", "halving_doubling", "binomial"):
            self.measure("--np", 2, "--collective", "all", "--algorithm", algorithm)
        self.measure("--np", 2, "--collective", "all_gather", "--algorithm", "ring")
        self.assertEqual(self.run_saved()["points"][0]["algorithm"], "Ring")
        refused = self.measure("--np", 2, "--algorithm", "ring", status=2)
        self.assertIn("MPICH has no such algorithm for all_reduce", refused.stderr)

    def test_the_launcher_of_another_library_is_refused(self):
        done = self.measure("--np", 2, launcher="mpirun.openmpi", status=2)
        self.assertIn("2 processes were started, but each is rank 0 of 1", done.stderr)


unittest.main()
