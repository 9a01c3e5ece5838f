"""The NCCL worker's own logic, on several ranks of the test double."""

import json
import re
import sys
import tempfile
import unittest

from support import BIN, BRIEF, COLLECTIVES, MPIRUN, ROOT, LaunchTest, rows_of

SWEEP = ["-b", "1K", "-e", "8K", "-f", 2]


class NcclTest(LaunchTest):
    def setUp(self):
        super().setUp()
        # Each of the double's messages is a file, which takes three times as long on a disk.
        self.env["TMPDIR"] = self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm"))

    def alone(self, *words, **options):
        return self.start(BIN / "double-nccl", *BRIEF, "--output", self.output, *words, **options)

    def launched(self, processes, *words, program="double-nccl-mpi", **options):
        return self.start(*MPIRUN, "-np", processes, BIN / program, *BRIEF, "--output", self.output, *words, **options)


class GpuChecks(NcclTest):
    def checks(self, *words, **options):
        script = ROOT / "scripts/check_gpu.py"
        return self.start(sys.executable, script, BIN / "double-nccl", "--largest", "4K", *words, **options).stdout

    def test_they_pass_with_ranks_that_share_the_one_gpu(self):
        # 42 checks on all GPUs, and 13 for each of the two ways to share one, and 3 of the tuner plugin.
        output = self.checks(DOUBLE_GPUS="1", DOUBLE_NCCL="23007")
        self.assertIn("71 passed, 0 failed", output)
        self.assertIn("ok     2 ranks on one GPU, as hosts: --collective alltoall", output)

    def test_they_pass_on_3_gpus_with_an_older_release(self):
        # Without windows, the CTA policy, the second way to share, and a hypercube of 3 ranks.
        self.assertIn("55 passed, 0 failed", self.checks("--shared", 3, DOUBLE_GPUS="3"))

    def test_they_can_fail(self):
        output = self.checks(status=1, DOUBLE_GPUS="1", DOUBLE_FAULT="corrupt")
        self.assertIn("FAILED 2 ranks on one GPU, as hosts: --collective broadcast", output)
        self.checks(status=77, DOUBLE_GPUS="0")


class OneProcess(NcclTest):
    def test_fp8_before_hopper_is_left_out_where_nccl_refuses_it(self):
        for release, name, runs in (
            ("22707", "all_gather", False),
            ("22809", "all_gather", True),
            ("22809", "reduce", False),
            ("22707", "alltoall", True),
        ):
            self.alone("--collective", name, "-g", 2, "--sizes", 64, "-d", "all", DOUBLE_SM="8", DOUBLE_NCCL=release)
            self.assertEqual("f8e4m3" in {point["type"] for point in self.run_saved()["points"]}, runs, (release, name))

    def test_no_call_starts_while_another_thread_allocates(self):
        self.assert_validated(self.alone("-t", 2, "--sizes", 64, DOUBLE_FAULT="slow_allocation"))

    def test_registered_and_symmetric_buffers_are_runs_of_their_own(self):
        for value, name, sign in (("1", "registered", "a registered buffer"), ("2", "symmetric", "a window")):
            done = self.alone("-t", 2, "-g", 2, *SWEEP, "-R", value, "-x", 1, DOUBLE_NCCL="22809", DOUBLE_VERBOSE="1")
            self.assert_validated(done)
            self.assertEqual((done.stderr.count(sign), done.stderr.count("CTA policy 1")), (8, 4))
            (self.folder / "run.log").write_text(done.stdout)
            for run in json.loads(self.cli("read", "run.log", "run.json", "--format", "json").stdout)["runs"]:
                self.assertEqual(run["test_options"], {"buffers": name, "cta_policy": "1"})
        self.assertIn("put 2.27.0 or later", self.alone("-R", 2, status=2).stderr)
        self.assertIn("only nccl-tests has", self.alone("-D", 1, status=2).stderr)

    def test_only_sendrecv_limits_its_peers(self):
        for name, peers in (("sendrecv", 2), ("alltoall", 4)):
            said = self.alone("--collective", name, "-g", 4, "--sizes", 64, DOUBLE_VERBOSE="1").stderr
            # Headers before 2.30 have no such setting.
            self.assertIn(set(re.findall(r"maxP2pPeers (\d)", said)), [set(), {str(peers)}])

    def test_the_table_with_all_further_columns_reads_back(self):
        done = self.alone("-g", 2, *SWEEP, "-I", 1, "-K", 1, "-S", 1, "-M", 1, "-u", 3, "-y", 1, "-J", "other.json")
        # Two buffers of 8 KiB and three doubles, and the count of wrong elements.
        self.assertIn("the fullest GPU has 16.05 KiB in use, of which 16 KiB are the test's buffers", done.stdout)
        for row in rows_of(done.stdout):
            self.assertEqual((len(row), row[8], row[16]), (23, "0", "0"))
            self.assertTrue(0 < float(row[9]) <= float(row[11]) <= float(row[10]), row)
        (self.folder / "run.log").write_text(done.stdout)
        for run in json.loads(self.cli("read", "run.log", "other.json", "--format", "json").stdout)["runs"]:
            self.assertEqual((run["status"], len(run["points"]), run["test_options"]), ("ok", 4, {"unalign": "3"}))

    def test_narrow_types_are_exact_on_more_ranks_than_they_can_count(self):
        for name in ("f8e5m2", "f8e4m3", "bfloat16", "int8"):
            done = self.alone("-g", 11, "--sizes", 2000, "-d", name, "-o", "all", "-n", 1, DOUBLE_GPUS="11")
            self.assert_validated(done)

    def test_hypercube_on_several_gpus_of_a_thread(self):
        self.assert_validated(self.alone("--collective", "hypercube", "-t", 2, "-g", 4, "--sizes", "1K", "-m", 2))

    def test_the_run_says_what_ran(self):
        (self.folder / "run.log").write_text(self.alone("-t", 2, "-g", 2, "-G", 2, *SWEEP, NCCL_ALGO="Ring").stdout)
        expected = {"tool": "ringside-nccl", "backend": "nccl", "ranks": 4, "nodes": 1, "gpus_per_thread": 2}
        expected |= {"gpu": "Test double", "nccl": "2.26.5", "pacing": "batched", "status": "ok"}
        for run in json.loads(self.cli("read", "run.log", "run.json", "--format", "json").stdout)["runs"]:
            self.assertEqual({key: run[key] for key in expected}, expected)
            self.assertEqual((run["env"]["NCCL_ALGO"], run["stack"]["cuda"]), ("Ring", "12.4"))

    def test_sizes_beyond_the_memory_are_left_out(self):
        # A third of the 64 MiB that the reserve leaves.
        self.alone("--sizes", "8,22M")
        self.assertIn("at most 21.33 MiB", self.run_saved()["notes"][0])

    def test_too_few_gpus_are_said_in_one_line(self):
        for gpus, message in (("0", "has no usable GPU"), ("2", "has 2 GPUs, too few for 1 x 4 ranks")):
            (line,) = self.alone("-g", 4, status=2, DOUBLE_GPUS=gpus).stderr.splitlines()
            self.assertIn(message, line)

    def test_the_real_worker_without_a_gpu_says_so_in_one_line(self):
        (line,) = self.start(BIN / "ringside-nccl", status=2, CUDA_VISIBLE_DEVICES="").stderr.splitlines()
        self.assertRegex(line, "has no (NVIDIA driver|usable GPU)")

    def test_overheads_show_the_scratch_memory_apart(self):
        self.alone("--collective", "overhead", "-g", 2)
        sizes = {overhead["name"]: overhead["size_bytes"] for overhead in self.run_saved()["overheads"]}
        self.assertEqual(sizes["scratch_allocation"], 767)
        self.assertLessEqual({"call", "kernel_launch", "device_allocation", "device_reduction"}, set(sizes))

    def test_measure_takes_all_gpus_without_a_launcher(self):
        worker = ["--backend", "nccl", "--worker", BIN / "double-nccl", *BRIEF, *SWEEP]
        self.cli("measure", *worker, "--algorithm", "ring", "-o", self.output, DOUBLE_GPUS="4")
        self.assertEqual((self.run_saved()["ranks"], self.run_saved()["env"]["NCCL_ALGO"]), (4, "ring"))
        self.cli("calibrate", ROOT / "scenarios/8gpu_2node.toml", self.output, "-o", "fit.toml")


class Faults(NcclTest):
    def faulty(self, fault, *words):
        done = self.alone("-g", 2, *SWEEP, *words, status=1, DOUBLE_FAULT=fault)
        return done, self.run_saved()

    def test_a_flipped_bit(self):
        done, run = self.faulty("corrupt", "--collective", "broadcast")
        self.assertEqual([row[8] for row in rows_of(done.stdout)], ["0", "0", "1", "0"])
        self.assertEqual(run["status"], "wrong_results")

    def test_an_asynchronous_error_aborts_every_communicator(self):
        done, run = self.faulty("async_error")
        self.assertEqual((run["status"], len(run["points"])), ("crashed", 2))
        self.assertIn("remote process exited", run["problem"])
        self.assertEqual(done.stderr.count("the double aborts"), 2)

    def test_a_stuck_stream_is_aborted_at_the_deadline(self):
        done, run = self.faulty("hang", "-T", 2)
        self.assertEqual((run["status"], len(run["points"])), ("timeout", 2))
        self.assertEqual(done.stderr.count("the double aborts"), 2)

    def test_a_stuck_initialisation(self):
        self.assertEqual(self.faulty("init_hang", "-T", 1)[1]["status"], "timeout")


class SeveralProcesses(NcclTest):
    def test_every_collective_on_processes_of_threads_of_gpus(self):
        for name in COLLECTIVES:
            with self.subTest(name):
                done = self.launched(2, "--collective", name, "-t", 2, "-g", 2, "--sizes", "2K", "-r", 5)
                self.assert_validated(done, unchecked_in_place=name in ("alltoall", "sendrecv"))
                self.assertEqual(self.run_saved()["ranks"], 8)

    def test_split_groups(self):
        self.assert_validated(self.launched(4, "-g", 2, *SWEEP, NCCL_TESTS_SPLIT="DIV 2"))
        self.assertEqual([self.run_saved()[key] for key in ("ranks", "groups", "group_stride")], [4, 2, 1])

    def test_two_ranks_on_one_gpu_are_refused(self):
        self.assertIn("two ranks have the GPU", self.launched(2, status=2, DOUBLE_GPUS="1").stderr)

    def test_ranks_share_a_gpu_under_mpirun_as_hosts_of_their_own(self):
        script = [sys.executable, ROOT / "scripts/check_gpu.py", BIN / "double-nccl-mpi", "--largest", "64"]
        self.assertIn("56 passed, 0 failed", self.start(*script, DOUBLE_GPUS="1").stdout)

    def test_a_setting_that_one_process_lacks_is_noted(self):
        worker = [BIN / "double-nccl-mpi", *BRIEF, "--sizes", 64, "--output", self.output]
        self.start(*MPIRUN, "-n", 1, "env", "OFI_NCCL_PROTOCOL=RDMA", *worker, ":", "-n", 1, *worker)
        self.assertEqual(self.run_saved()["env"]["OFI_NCCL_PROTOCOL"], "RDMA")
        self.assertRegex(self.run_saved()["notes"][0], "^OFI_NCCL_PROTOCOL is not the same in all processes")

    def test_a_build_without_mpi_refuses_mpirun(self):
        self.assertIn("this build has no MPI", self.launched(2, program="double-nccl", status=2).stderr)

    def test_mpi_on_device_buffers(self):
        self.assert_validated(
            self.launched(2, "--collective", "hypercube", "--buffers", "device", *SWEEP, program="double-mpi")
        )
        self.assertEqual((self.run_saved()["device_buffers"], self.run_saved()["gpu"]), (True, "Test double"))


unittest.main()
