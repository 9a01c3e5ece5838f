"""ringside-mpi under the real Open MPI. Nothing here asserts a time."""

import json
import platform
import unittest

from support import BIN, BRIEF, COLLECTIVES, MPIRUN, LaunchTest, rows_of


class MpiTest(LaunchTest):
    def worker(self, ranks, *words, program="ringside-mpi", **options):
        return self.start(*MPIRUN, "-np", ranks, BIN / program, *BRIEF, "--output", self.output, *words, **options)


class Collectives(MpiTest):
    def test_each_is_validated_on_2_3_and_4_ranks(self):
        for ranks in (2, 3, 4):
            for name in COLLECTIVES:
                if (name, ranks) == ("hypercube", 3):
                    continue
                with self.subTest(ranks=ranks, name=name):
                    done = self.worker(ranks, "--collective", name, "-b", 8, "-e", "256K", "-f", 8, "-r", -1)
                    self.assert_validated(done)
                    run = self.run_saved()
                    self.assertEqual((run["collective"], run["ranks"], run["status"]), (name, ranks, "ok"))
                    roots = ranks if name in ("broadcast", "reduce", "scatter", "gather") else 1
                    self.assertEqual(len(run["points"]), 6 * roots)

    def test_every_type_and_reduction_that_mpi_has(self):
        done = self.worker(3, "--collective", "reduce_scatter", "--sizes", "6K", "-d", "all", "-o", "all")
        self.assert_validated(done)
        self.assertEqual(len({(row[2], row[3]) for row in rows_of(done.stdout)}), 8 * 4)
        moved = self.worker(3, "--collective", "alltoall", "--sizes", "6K", "-d", "all")
        self.assert_validated(moved)
        self.assertEqual(len(rows_of(moved.stdout)), 12)

    def test_tcp_and_ucx(self):
        tcp = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
        self.assert_validated(self.worker(2, "--sizes", "8,1M", **tcp))
        self.assertEqual(self.run_saved()["env"]["OMPI_MCA_btl"], "self,tcp")
        ucx = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any"}
        # Both patch the code of mmap, which AddressSanitizer has taken over.
        ucx |= {"UCX_MEM_EVENTS": "no", "OMPI_MCA_memory": "^patcher"}
        self.assert_validated(self.worker(2, "--sizes", "8,1M", UCX_TLS="sm,self", OMPI_MCA_btl="self", **ucx))
        self.assertRegex(self.run_saved()["stack"]["ucx"], r"^1\.\d+\.\d+$")


class Output(MpiTest):
    def test_the_table_has_the_columns_of_nccl_tests(self):
        # 1000 B on 3 ranks: shares of 320 B, which is 80 floats, and busbw is 2/3 of algbw.
        done = self.worker(3, "--collective", "all_gather", "-b", 1000, "-e", 1000)
        (row,) = rows_of(done.stdout)
        self.assertEqual((len(row), row[:5]), (13, ["960", "80", "float", "none", "-1"]))
        (point,) = self.run_saved()["points"]
        self.assertAlmostEqual(point["busbw_GBps"] / (960 / point["time_us"] / 1000), 2 / 3)
        self.assertLessEqual(point["fastest_us"], point["median_us"])
        self.assertLessEqual(point["median_us"], point["slowest_us"])
        self.assertGreaterEqual(point["slowest_rank_us"], point["time_us"] * 0.999999)

    def test_the_table_and_the_json_read_back_alike(self):
        done = self.worker(2, "-b", "1K", "-e", "3K", "-i", "1K", "--algorithm", "ring", "-z", 1)
        (self.folder / "run.log").write_text(done.stdout)
        text, saved = json.loads(self.cli("read", "run.log", "run.json", "--format", "json").stdout)["runs"]
        self.assertEqual(saved, self.run_saved() | {"points": saved["points"]})
        for key in ("tool", "backend", "collective", "nodes", "ranks", "hosts", "env", "stack", "status", "pacing"):
            self.assertEqual(text[key], saved[key], key)
        for run in (text, saved):
            points = [(point["size_bytes"], point["algorithm"]) for point in run["points"]]
            self.assertEqual(points, [(1024, "Ring"), (2048, "Ring"), (3072, "Ring")])

    def test_it_records_the_stack_and_only_the_libraries_settings(self):
        self.worker(2, "--sizes", 8, FI_PROVIDER="tcp", HF_TOKEN="hidden", NCCL_API_KEY="hidden", SLURM_X="hidden")
        run = self.run_saved()
        self.assertEqual(run["env"]["FI_PROVIDER"], "tcp")
        self.assertNotIn("hidden", self.output.read_text())
        self.assertEqual(run["stack"]["kernel"], platform.release())
        self.assertEqual(run["stack"]["glibc"], platform.libc_ver()[1])
        self.assertIn(self.start("mpirun", "--version").stdout.split()[3], run["stack"]["mpi"])
        self.assertEqual(run["stack"]["binding"].count("["), 2)

    def test_split_groups_run_at_once(self):
        done = self.worker(4, "--collective", "alltoall", "--sizes", "1K", NCCL_TESTS_SPLIT="MOD 2")
        self.assert_validated(done)
        self.assertEqual([line.split()[4] for line in done.stdout.splitlines() if " Pid " in line], list("0101"))
        self.assertEqual((self.run_saved()["ranks"], self.run_saved()["groups"]), (2, 2))

    def test_overheads(self):
        self.worker(2, "--collective", "overhead")
        names = {overhead["name"] for overhead in self.run_saved()["overheads"]}
        self.assertEqual(names, {"clock", "barrier", "call", "openmp_fork_join", "openmp_barrier", "host_reduction"})
        self.assertEqual(self.cli("read", "run.json").stderr, "")


class Limits(MpiTest):
    def test_sizes_that_cannot_run_are_left_out_or_refused(self):
        self.worker(2, "--sizes", "1K,1T")
        self.assertEqual([point["size_bytes"] for point in self.run_saved()["points"]], [1024])
        self.assertIn("sizes above 1 KiB are left out", self.run_saved()["notes"][0])
        # 2 GiB of bytes is one more than an int counts.
        refused = self.worker(1, "--sizes", "2G", "-d", "int8", status=2)
        self.assertRegex(refused.stderr, "no size can run, as (MPI's int counts|the memory)")

    def test_a_time_limit_cuts_the_sweep_and_says_so(self):
        self.worker(2, "-b", 8, "-e", "1M", "-f", 2, "--time-limit", "0.000001")
        run = self.run_saved()
        self.assertEqual([(point["batches"], point["iterations"]) for point in run["points"]], [(1, 1)])
        self.assertIn("sizes from 16 B on are left out", run["notes"][0])

    def test_a_refusal_is_said_once(self):
        cases = {
            "-g 2": "-g: cannot apply to MPI",
            "--collective hypercube": "needs a power of two of ranks, and there are 3",
            "--collective gather -r 3": "give one from 0 to 2",
            "--buffers device": "is not CUDA-aware",
            "--output nowhere/run.json": "cannot write 'nowhere/run.json'",
        }
        for words, message in cases.items():
            with self.subTest(words):
                self.assertEqual(self.worker(3, *words.split(), status=2).stderr.count(message), 1)

    def test_a_process_that_is_alone_by_mistake_refuses(self):
        self.assertIn("4 processes were started", self.start(BIN / "ringside-mpi", status=2, PMI_SIZE="4").stderr)

    def test_a_least_bandwidth_is_enforced(self):
        self.worker(2, "--sizes", 8, status=1, NCCL_TESTS_MIN_BW="1000000")
        self.assertEqual(self.run_saved()["status"], "failed")


class Faults(MpiTest):
    def faulty(self, fault, *words, status=1):
        sweep = ["-b", "1K", "-e", "8K", "-f", 2]
        return self.worker(3, *sweep, *words, program="faulty-mpi", status=status, MPI_FAULT=fault)

    def test_one_flipped_bit_is_found(self):
        done = self.faulty("corrupt")
        self.assertEqual([(row[8], row[12]) for row in rows_of(done.stdout)][1:], [("0", "0"), ("1", "1"), ("0", "0")])
        self.assertIn("Out of bounds values : 2 FAILED", done.stdout)
        self.assertEqual(self.run_saved()["status"], "wrong_results")

    def test_a_result_that_was_never_written_is_found(self):
        self.assertEqual(rows_of(self.faulty("skip").stdout)[2][8], "1024")

    def test_a_killed_rank_leaves_the_earlier_points_and_no_pass(self):
        self.faulty("kill", status=137)
        run = self.run_saved()
        self.assertNotEqual(run["status"], "ok")
        self.assertEqual([point["size_bytes"] for point in run["points"]], [1024, 2048])

    def test_a_hang_ends_by_itself(self):
        self.assertIn("Test timeout", self.faulty("hang", "-T", 3).stderr)
        self.assertNotEqual(self.run_saved()["status"], "ok")


unittest.main()
