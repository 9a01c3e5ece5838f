"""`measure` and `accept` with stand-ins for a site's launcher and benchmarks. Nothing here asserts a time."""

import json
import shutil
import signal
import subprocess
import time
import unittest
from contextlib import contextmanager

from stand_ins.cluster import PROGRAM, SHARED, StandInTest

NCCL = ["measure", "--backend", "nccl", "--per-node", 2, "-o", "runs.json"]
ACCEPT = [*NCCL, "--plan", "accept", "--hosts", "n[1-8]"]


class SiteTools(StandInTest):
    def test_nccl_tests_is_the_default_where_it_is_found(self):
        (run,) = self.result(*NCCL, "--hosts", "a,b", "-b", "1G", "-e", "4G", "-R", 1, "-x", "NCCL_ALGO=Ring")["runs"]
        self.assertEqual(self.launches(), ["all_reduce_perf a b -b 1G -e 4G -f 2 -R 1"])
        expected = {"tool": "nccl-tests", "collective": "all_reduce", "ranks": 4, "hosts": ["a", "b"], "status": "ok"}
        expected |= {"env": {"NCCL_ALGO": "Ring"}, "test_options": {"buffers": "registered"}, "exit_status": 0}
        self.assertEqual({key: run[key] for key in expected}, expected)
        self.assertEqual([point["size_bytes"] for point in run["points"]], [1 << 30, 2 << 30, 4 << 30])

    def test_it_gets_the_gpus_of_this_host_as_a_number(self):
        self.cli("measure", "--backend", "nccl", CUDA_VISIBLE_DEVICES="0,1,2")
        self.assertEqual(self.launches(), ["all_reduce_perf here -b 8 -e 8G -f 2 -g 3"])

    def test_what_it_cannot_do_is_refused_if_it_was_named(self):
        self.assertIn(
            "nccl-tests cannot do this", self.cli(*NCCL, "--tool", "nccl-tests", "--batches", 3, status=2).stderr
        )
        self.assertIn(
            "has no test of reduce", self.cli(*NCCL, "--tool", self.tools, "--collective", "reduce", status=2).stderr
        )
        self.assertIn("found no /absent/all_reduce_perf", self.cli(*NCCL, "--tool", "/absent", status=2).stderr)

    def test_a_dry_run_warns_of_a_missing_worker(self):
        alone = shutil.copy(PROGRAM, self.folder)
        command = [alone, "measure", "--backend", "mpi", "--dry-run"]
        done = subprocess.run(command, env={"PATH": str(self.tools)}, capture_output=True, text=True, check=True)
        self.assertIn("ringside-mpi is neither beside predict-cli nor on PATH", done.stderr)

    def test_a_build_without_mpi_is_refused_for_several_processes(self):
        (self.tools / "all_reduce_perf").unlink()
        (self.tools / "all_reduce_perf").symlink_to("/bin/true")
        self.assertIn("built without MPI", self.cli(*NCCL, "--tool", "nccl-tests", status=2).stderr)

    def test_a_timeout_a_crash_and_silence_are_no_success(self):
        for faults, status in (("a=hang", "timeout"), ("a=crash", "crashed"), ("a=dead", "failed")):
            limit = 1 if status == "timeout" else 600
            (run,) = self.result(*NCCL, "--hosts", "a,b", "--timeout", limit, status=1, STAND_IN_FAULTS=faults)["runs"]
            self.assertEqual((run["status"], run["hosts"], run["ranks"]), (status, ["a", "b"], 4))
        (run,) = self.result(*NCCL, status=1, STAND_IN_LOG="/dev/null")["runs"]
        self.assertIn("printed no result", run["problem"])

    def test_real_logs_give_what_read_makes_of_them(self):
        if not SHARED.exists():
            self.skipTest("the reference folder is absent")
        logs = [*SHARED.glob("samples/nccl-tests*/*.log"), *SHARED.glob("samples/rccl-tests/*version*")]
        logs += [*SHARED.glob("samples/osu/*all*"), SHARED / "samples/imb/alltoall.txt"]
        tried = 0
        for log in logs:
            runs = self.result("read", log, "--ranks", 4)["runs"]
            name = runs[0]["collective"]
            if len(runs) > 1 or name not in ("all_reduce", "alltoall"):
                continue
            with self.subTest(log.name):
                tool = ["--tool", runs[0]["tool"], "--backend", runs[0]["backend"], "--collective", name, "--np", 4]
                (run,) = self.result("measure", *tool, status=None, STAND_IN_LOG=str(log))["runs"]
                times = [[(point["size_bytes"], point["time_us"]) for point in each["points"]] for each in (run, *runs)]
                self.assertEqual(times[0], times[1])
                # Four processes were asked for, so the log of a single one shows a build without MPI.
                is_whole = runs[0]["status"] == "ok" and runs[0]["ranks"] > (runs[0]["gpus_per_thread"] or 1)
                self.assertEqual(run["status"] == "ok", is_whole)
                tried += 1
        self.assertGreater(tried, 10)


class RunningTest(StandInTest):
    @contextmanager
    def measuring(self, words, launches, **env):
        """Yields the process once so many launches have started, and the file, if there is to be one, is written."""
        options = {
            "cwd": self.folder,
            "env": self.env | env,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        (self.folder / "launches.txt").write_text("")
        with subprocess.Popen([PROGRAM, *map(str, words)], **options) as process:
            while process.poll() is None and len(self.launches()) < launches:
                time.sleep(0.02)
            try:
                yield process
            finally:
                process.terminate()

    def saved(self):
        return json.loads((self.folder / "runs.json").read_text())["runs"]

    def wait_for_runs(self, count):
        while not (self.folder / "runs.json").exists() or sum(run["status"] == "ok" for run in self.saved()) < count:
            time.sleep(0.02)


class Acceptance(RunningTest):
    def setUp(self):
        super().setUp()
        self.be_as_fast_as_predicted()

    def verdicts(self, *words, status):
        result = self.result("accept", "cluster.toml", "runs.json", *words, status=status)
        return "".join(host["verdict"][0] for host in result["hosts"]), result["fabric"], result["failed_hosts"]

    def test_a_healthy_cluster_takes_the_planned_launches_and_passes(self):
        (self.folder / "topology.conf").write_text("SwitchName=s0 Nodes=n[1-4]\nSwitchName=s1 Nodes=n[5-8]\n")
        done = self.cli(*ACCEPT, "--switches", "topology.conf")
        # 8 alone, 4 + 1 rounds of 4 pairs, and two tests on each of 2 leaves and on the whole.
        self.assertRegex(
            done.stderr, r"^Acceptance of 8 hosts with nccl-tests: 34 launches in 10 rounds, about \d+ min"
        )
        self.assertEqual(len(self.launches()), 34)
        self.assertIn("alltoall_perf n5 n6 n7 n8 -b 1G -e 4G -f 2 -n 5", self.launches())
        self.assertEqual(self.result("accept", "cluster.toml", "runs.json")["hosts"][4]["switch"], "s1")
        self.assertEqual(self.verdicts("--report", "page.html", status=0), ("pppppppp", "pass", ""))
        self.assertIn("name, date and signature", (self.folder / "page.html").read_text())

    def test_suspects_are_retested_and_left_out_of_the_fabric(self):
        self.cli(*ACCEPT, "--rounds", 1, status=1, STAND_IN_FAULTS="n2=slow n5=crash n7=dead")
        self.assertEqual([line.split(" -b")[0] for line in self.launches() if "n7" in line], ["all_reduce_perf n7"] * 2)
        self.assertTrue(self.launches()[-1].startswith("alltoall_perf n1 n3 n4 n6 n8 -b"))
        floors = ["--min-busbw", "alltoall@2=60", "--min-busbw", "all_reduce@2=60", "--report", "page.html"]
        self.assertEqual(self.verdicts(*floors, status=1), ("pfppfpfp", "pass", "n[2,5,7]"))
        page = (self.folder / "page.html").read_text()
        for evidence in (
            "No route to host",
            "To see it again: NCCL_MNNVL_ENABLE=0 mpirun -np 4 -H n2:2",
            "below the floor of 60",
        ):
            self.assertIn(evidence, page)
        self.assertNotIn("name, date and signature", page)

    def test_a_floor_settles_a_doubt_of_the_model_but_no_failure(self):
        self.cli(*ACCEPT, "--collective", "alltoall")
        faster = ["--set", "cluster.network.nic_rate=540 Gb/s", "--set", "cluster.pcie_gen=6"]
        self.assertEqual(self.verdicts(*faster, status=3)[:2], ("iiiiiiii", "inconclusive"))
        self.assertEqual(self.verdicts(*faster, "--min-busbw", "alltoall=10", status=0)[:2], ("pppppppp", "pass"))
        (self.folder / "busbw.txt").write_text("")
        self.cli(*ACCEPT, "--collective", "alltoall")
        self.assertEqual(self.verdicts("--min-busbw", "alltoall=5", status=1)[0], "ffffffff")

    def test_it_resumes_after_any_kind_of_interruption(self):
        for ending in (signal.SIGINT, signal.SIGKILL):
            (self.folder / "runs.json").unlink(missing_ok=True)
            with self.measuring(ACCEPT, 12, STAND_IN_FAULTS="n1=hang") as process:
                self.wait_for_runs(11)
                process.send_signal(ending)
                process.wait()
            # n1 hangs with n8, so neither has been tested over the network.
            self.assertEqual(self.verdicts(status=3)[:2], ("ippppppi", "inconclusive"))
            self.assertIn("Resuming after the 11 runs", self.cli(*ACCEPT).stderr)
            # Only the launch that hung is made twice.
            self.assertEqual((len(self.launches()), len(self.saved())), (31, 30))
            self.assertEqual(self.verdicts(status=0)[0], "pppppppp")

    def test_one_slow_launch_is_outvoted_by_two_retests(self):
        self.cli(*ACCEPT, STAND_IN_FAULTS="n3=hiccup")
        self.assertEqual(sum(line.startswith("all_reduce_perf n3 -b") for line in self.launches()), 3)
        self.assertIn("slow in one launch, and good in most", self.cli("accept", "cluster.toml", "runs.json").stdout)

    def test_it_stops_where_the_launcher_is_lost_and_blames_no_host(self):
        self.assertIn("the plan has stopped", self.cli(*ACCEPT, status=1, STAND_IN_LAST_LAUNCH="16").stderr)
        self.assertEqual((len(self.launches()), self.verdicts(status=3)), (20, ("pppppppp", "inconclusive", "")))
        self.assertIn("Resuming after the 16 runs", self.cli(*ACCEPT).stderr)

    def test_another_plan_does_not_resume_it(self):
        with self.measuring(ACCEPT, 12, STAND_IN_FAULTS="n1=hang"):
            self.wait_for_runs(11)
        self.assertIn("starts afresh", self.cli(*ACCEPT, NCCL_ALGO="Ring").stderr)
        self.assertEqual({run["env"]["NCCL_ALGO"] for run in self.saved()}, {"Ring"})
        self.assertEqual(len(list(self.folder.glob(".runs.json.unfinished-*"))), 1)


class LoseNothing(RunningTest):
    def setUp(self):
        super().setUp()
        self.pair = [*NCCL, "--hosts", "a,b"]
        self.cli(*self.pair)
        self.earlier = (self.folder / "runs.json").read_text()

    def test_a_launch_that_never_starts_leaves_the_earlier_file(self):
        done = self.cli(*self.pair, status=1, STAND_IN_FAULTS="a=dead")
        self.assertIn("still holds the earlier runs", done.stderr)
        self.assertEqual((self.folder / "runs.json").read_text(), self.earlier)

    def test_an_early_ctrl_c_leaves_it_too_and_a_second_writer_is_refused(self):
        with self.measuring(self.pair, 1, STAND_IN_FAULTS="a=hang") as process:
            self.assertIn("another 'predict-cli measure' is writing", self.cli(*self.pair, status=2).stderr)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), 130)
        self.assertEqual((self.folder / "runs.json").read_text(), self.earlier)
        self.assertEqual([file.name for file in self.folder.glob(".*")], [])

    def test_the_runs_that_are_replaced_are_kept(self):
        self.cli(*self.pair, "--repeat", 2)
        self.assertEqual((self.folder / ".runs.json.earlier").read_text(), self.earlier)

    def test_a_plan_that_is_killed_between_launches_does_not_pass(self):
        (self.folder / "runs.json").unlink()
        pairs = [*NCCL, "--plan", "pairs", "--hosts", "a,b,c,d,e", "--parallel", 1]
        with self.measuring(pairs, 3, STAND_IN_FAULTS="a=hang") as process:
            self.wait_for_runs(2)
            process.kill()
        self.assertEqual(
            [(run["status"], len(run["hosts"])) for run in self.saved()], [("ok", 2), ("ok", 2), ("truncated", 1)]
        )
        self.assertIn("stopped before its last launch", self.cli("locate", "runs.json", status=3).stdout)


unittest.main()
