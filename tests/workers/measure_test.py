"""`predict-cli measure` with the real Open MPI. Nothing here asserts a time."""

import json
import signal
import subprocess
import time
import unittest

from support import BIN, BRIEF, ROOT, LaunchTest

MEASURE = ["measure", "--backend", "mpi", "-o", "run.json", *BRIEF]
FAULTY = [*MEASURE, "--np", 2, "--worker", BIN / "faulty-mpi", "-b", "1K", "-e", "8K"]
CPU_HOST = '[cluster]\nnodes = 1\ngpu = "none"\n[job]\nranks_per_node = 2\n'


def sizes_of(run):
    return [point["size_bytes"] for point in run["points"]]


class Measure(LaunchTest):
    def test_calibrate_takes_the_calibration_plan(self):
        done = self.cli(*MEASURE, "--np", 2, "--plan", "calibration", "-e", "64K", "--format", "json")
        self.assertEqual(json.loads(done.stdout)["runs"], self.runs())
        self.assertIn("[7/7] sendrecv, 2 processes: ok", done.stderr)
        (self.folder / "host.toml").write_text(CPU_HOST)
        fit = self.cli("calibrate", "host.toml", "run.json", "-o", "fit.toml").stdout
        self.assertIn("in 7 runs of 6 jobs; 0 runs left out", fit)
        self.assertIn("From the overheads: mpi.reduce_rate starts at", fit)

    def test_a_scenario_gives_the_job(self):
        job = 'collectives = ["broadcast", "reduce"]\nsizes = [24, 1000]\ndatatype = "double"\nalgorithm = "binomial"\n'
        (self.folder / "host.toml").write_text(CPU_HOST + job + '[job.env]\nUCX_NOTE = "$(touch x); y"\n')
        self.cli("measure", "host.toml", "-o", "run.json", "--repeat", 2)
        self.assertEqual([run["collective"] for run in self.runs()], ["broadcast", "reduce"] * 2)
        self.assertEqual(len({run["run"] for run in self.runs()}), 4)
        for run in self.runs():
            self.assertEqual((sizes_of(run), run["ranks"], run["env"]["UCX_NOTE"]), ([24, 1000], 2, "$(touch x); y"))
            self.assertEqual((run["points"][0]["type"], run["points"][0]["algorithm"]), ("double", "Binomial"))
        self.assertFalse((self.folder / "x").exists())

    def test_labels_of_the_launcher_do_no_harm(self):
        self.cli(*MEASURE, "--np", 2, "-e", 32, "--", "--tag-output", "--timestamp-output")
        self.assertEqual(sizes_of(self.run_saved()), [8, 16, 32])

    def test_a_refusal_of_the_worker_keeps_the_earlier_file(self):
        self.cli(*MEASURE, "--np", 1, "-e", 8)
        earlier = self.output.read_text()
        done = self.cli(*MEASURE, "--np", 3, "--collective", "hypercube", status=2)
        self.assertIn("error: hypercube needs a power of two", done.stderr)
        self.assertEqual(self.output.read_text(), earlier)

    def test_a_test_that_cannot_run_as_asked_is_no_failure_of_the_cluster(self):
        done = self.cli(*MEASURE, "--np", 3, "-e", 64, "--collective", "reduce,hypercube,gather", status=2)
        self.assertIn("not measured: hypercube, 3 processes: hypercube needs", done.stderr)
        self.assertEqual(
            [(run["collective"], run["status"]) for run in self.runs()], [("reduce", "ok"), ("gather", "ok")]
        )


class Outcomes(LaunchTest):
    def test_wrong_results(self):
        self.cli(*FAULTY, status=1, MPI_FAULT="corrupt")
        self.assertEqual((self.run_saved()["status"], len(self.run_saved()["points"])), ("wrong_results", 4))

    def test_each_crash_is_a_run_of_its_own(self):
        self.cli(*FAULTY, "--repeat", 2, status=1, MPI_FAULT="kill")
        outcomes = [(run["status"], run["signal"], sizes_of(run)) for run in self.runs()]
        self.assertEqual(outcomes, [("crashed", 9, [1024, 2048])] * 2)
        self.assertIn("exited on signal 9", self.runs()[0]["error_output"])
        self.assertIn("exited on signal 9", self.cli("read", "run.json").stdout)

    def test_a_hang(self):
        self.cli(*FAULTY, "--timeout", 8, status=1, MPI_FAULT="hang")
        self.assertEqual((self.run_saved()["status"], sizes_of(self.run_saved())), ("timeout", [1024, 2048]))
        self.assertEqual(self.survivors(), [])

    def test_a_launcher_that_fails(self):
        self.cli(*MEASURE, "--np", 2, "--", "--no-such-option", status=1)
        run = self.run_saved()
        self.assertEqual((run["status"], run["ranks"], run["points"]), ("failed", 2, []))
        self.assertIn("--no-such-option", run["problem"])

    def test_a_launch_that_loses_its_session_folder_is_tried_again(self):
        launcher = self.folder / "flaky-mpirun"
        launcher.write_text(
            '#!/bin/sh\nif [ "$1" != --version ] && mkdir tried 2>/dev/null; then\n'
            'echo "A call to mkdir was unable to create the desired directory:"; exit 1; fi\nexec mpirun "$@"\n'
        )
        launcher.chmod(0o755)
        self.cli(*MEASURE, "--np", 2, "--launcher", launcher)
        self.assertTrue((self.folder / "tried").exists())
        self.assertEqual(self.run_saved()["status"], "ok")

    def test_ctrl_c_keeps_the_points_and_leaves_no_process(self):
        command = [str(word) for word in (BIN / "predict-cli", *FAULTY, "--repeat", 3)]
        env = self.env | {"MPI_FAULT": "hang"}
        with subprocess.Popen(command, cwd=self.folder, env=env, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not (self.output.exists() and len(self.run_saved()["points"]) == 2):
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
        self.assertEqual(process.returncode, 130)
        run = self.run_saved()
        self.assertEqual(
            (run["status"], run["problem"], sizes_of(run)), ("truncated", "it was interrupted", [1024, 2048])
        )
        self.assertEqual(self.survivors(), [])


class Lab(LaunchTest):
    def test_pairs_run_on_the_hosts_of_the_lab(self):
        plan = [*MEASURE, "--plan", "pairs", "--hosts", "lab[0-3]", "-b", "64K", "-e", "64K"]
        done = self.start(ROOT / "scripts/lab", BIN / "predict-cli", *plan, status=None)
        if done.returncode == 77:
            self.skipTest(done.stderr)
        self.assertEqual(done.returncode, 0, done.stderr)
        pairs = [[f"lab{a}", f"lab{b}"] for a in range(4) for b in range(a + 1, 4)]
        self.assertEqual(sorted(run["hosts"] for run in self.runs()), pairs)
        for run in self.runs():
            self.assertEqual((run["collective"], run["nodes"], run["status"]), ("alltoall", 2, "ok"))
            self.assertIn(run["points"][0]["slowest_host"], run["hosts"])

    def test_accept_names_the_host_that_crashes(self):
        plan = [*MEASURE, "--plan", "accept", "--hosts", "lab[0-3]", "--rounds", 1, "--collective", "alltoall"]
        lab = [ROOT / "scripts/lab", "--mbit", 50, "--crash", "lab1", BIN / "predict-cli"]
        done = self.start(*lab, *plan, "-b", "1M", "-e", "1M", "-n", 1, status=None)
        if done.returncode == 77:
            self.skipTest(done.stderr)
        # With this threshold no rate fails, so the load of this machine does not matter.
        cluster = [ROOT / "scenarios/cpu_mpi.toml", "--set", "cluster.network.nic_rate=100 Mb/s", "--threshold", 99]
        result = json.loads(self.cli("accept", *cluster, "run.json", "--format", "json", status=1).stdout)
        self.assertEqual([host["verdict"] for host in result["hosts"]], ["pass", "fail", "pass", "pass"])
        self.assertIn("signal 11", result["hosts"][1]["cause"])


unittest.main()
