"""Input past the limits, numbers that make no sense, and writing that fails. Nothing here asserts a time."""

import json
import math
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(sys.argv.pop(1)).resolve()
EXAMPLE = ROOT / "scenarios/8gpu_2node.toml"
PLAN = ROOT / "scenarios/llama3_70b_plan.toml"
RUNS = ROOT / "scenarios/8gpu_2node_invented.csv"
HEADER = "collective,nodes,ranks,size_bytes,time_us\n"
MIB = 1 << 20


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def start(self, *words, limit=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": self.folder} | options
        restrict = limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1])))
        return subprocess.run([PROGRAM, *words], preexec_fn=restrict, check=False, **options)

    def assert_refused(self, done, cause):
        self.assertEqual(done.returncode, 2, done.stderr[:1000])
        self.assertIn(cause, done.stderr)

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}


class UnderAMemoryCap(ProgramTest):
    def capped(self, *words, **options):
        return self.start(*words, limit=(resource.RLIMIT_AS, 256 * MIB), **options)

    def test_options(self):
        many = ",".join(map(str, range(1, 201)))
        for words, cause in [
            ([EXAMPLE, "--set", "cluster.nodes=65537"], "from 1 to 65536"),
            ([EXAMPLE, "-b", "1", "-e", "1T", "-i", "1"], "more than 100000 sizes"),
            ([EXAMPLE, "-e", "1e30"], "above the limit"),
            ([EXAMPLE, "--set", "a." * 50_000 + "a=1"], "deeper than the limit of 32"),
            ([EXAMPLE, "--set", "cluster.hosts=n[0-99999999999]"], "narrow its ranges"),
            (["capacity", PLAN, "--vary", f"cluster.nodes={many}", "--vary", f"workload.tp={many}"], "20000 designs"),
            (["capacity", EXAMPLE, "--vary", f"cluster.nodes={many}", "--set", "job.sizes={step='1M'}"], "points"),
        ]:
            self.assert_refused(self.capped(*words), cause)

    def test_files(self):
        for command, text, cause in [
            ("predict", "#" * (4 * MIB + 1), "limit of 4 MiB"),
            ("predict", "x = " + "[" * 100_000, "nested"),
            ("predict", "[" + "a." * MIB + "a]", "deeper than the limit of 32"),
            ("predict", '"=,".' * 100_000 + "a = 1", "deeper than the limit of 32"),
            ("predict", "x = [" + "1," * MIB + "]", "limit of 500000"),
            ("predict", "[" + "a" * MIB + "]\nx = [" + "1," * 10_000 + "]", "longer than the limit of 256"),
            ("read", HEADER + "reduce,1,2,8,9\n" * 2_000_002, "limit of 2000000"),
            ("read", '{"schema": 1, "runs": ' + "[" * MIB, "nested too deeply"),
            ("read", '{"schema": 1, "runs": [' + "0," * 16_000_000, "limit of 16000000"),
            ("init", "a\n" * 4_000_002, "limit of 4000000"),
            ("init", '<system version="1"><cpu>' + "<pci>" * 1000 + "</pci>" * 1000 + "</cpu></system>", "32"),
        ]:
            self.assert_refused(self.capped(command, self.write("input", text)), cause)

    def test_comments_are_not_rows(self):
        done = self.capped("read", self.write("input", HEADER + "# 1\n" * 2_000_002 + "reduce,1,2,8,9\n"))
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_huge_file_is_refused_unread(self):
        os.truncate(self.folder / self.write("huge", '{"schema": 1, "runs": [' + " " * MIB), 64 << 30)
        for command in ("read", "init"):
            self.assert_refused(self.capped(command, "huge"), "limit of 256 MiB")

    def test_what_does_not_fit_says_so(self):
        done = self.capped(
            EXAMPLE,
            "-b",
            "1K",
            "-e",
            "97M",
            "-i",
            "1K",
            "--collective",
            "all",
        )
        self.assert_refused(done, "out of memory")

    def test_ten_times_the_usual_fits(self):
        rows = "".join(f"all_reduce,2,8,{1024 << row % 20},{30 + row % 7}\n" for row in range(15_000))
        runs = json.loads(self.capped("read", self.write("runs.csv", HEADER + rows), "--format", "json").stdout)["runs"]
        self.assertEqual(len(runs), 750)
        done = self.capped(EXAMPLE, "--set", "cluster.nodes=2560", "--collective", "alltoall", "--threads", "1")
        self.assertEqual(done.returncode, 0, done.stderr)


def keys_of(value, path=""):
    """The dotted keys of all numbers and quantities."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from keys_of(child, f"{path}.{key}" if path else key)
    elif not isinstance(value, bool) and str(value)[0].isdigit():
        yield path, str(value).lstrip("0123456789.")


class Numbers(ProgramTest):
    HOSTILE = ("nan", "inf", "-1", "0", "1e-320", "1e308", "99999999999999999999")

    def assert_sane_or_refused(self, done, key, names):
        if done.returncode == 2:
            self.assertRegex(done.stderr, r"(?m)^error: \S+", key)
            return
        self.assertEqual(done.returncode, 0, f"{key}: {done.stderr}")
        for row in json.loads(done.stdout)["results"]:
            for name in names:
                self.assertTrue(row[name] is not None and math.isfinite(row[name]) and row[name] > 0, f"{key}: {row}")

    def test_in_every_key_of_a_scenario(self):
        scenario = ROOT / "tests/fixtures/scenario_format_1.toml"
        keys = list(keys_of(tomllib.loads(scenario.read_text())))
        self.assertGreater(len(keys), 40)
        for key, unit in keys:
            plans = key.startswith(("workload", "prices"))
            for number in self.HOSTILE:
                done = self.start(*["capacity"] * plans, scenario, "--set", f"{key}={number}{unit}", "--format", "json")
                names = ["step_time_s", "step_time_s_high"] if plans else ["time_us", "time_us_high"]
                self.assert_sane_or_refused(done, f"{key}={number}{unit}", names)
                if number in ("nan", "inf", "-1"):
                    self.assertEqual(done.returncode, 2, f"{key}={number}{unit}")

    def test_in_every_column_of_a_csv(self):
        for column in range(1, 5):
            for number in self.HOSTILE:
                row = ["all_reduce", "2", "8", "1024", "30"]
                row[column] = number
                if row[3] != "0":
                    done = self.start("check", EXAMPLE, self.write("runs.csv", HEADER + ",".join(row) + "\n"))
                    self.assert_refused(done, "runs.csv:2: ")


class Writing(ProgramTest):
    def writers(self):
        return [
            [EXAMPLE, "--report", "out.json"],
            [EXAMPLE, "--engine", "flow", "-b", "1M", "-e", "1M", "--trace", "out.json"],
            ["calibrate", EXAMPLE, RUNS, "-o", "out.json"],
            ["init", ROOT / "scenarios/invented/topo.txt", "-o", "out.json"],
            ["check", EXAMPLE, RUNS, "--report", "out.json"],
        ]

    def test_a_full_disk_keeps_the_earlier_file_and_leaves_no_other(self):
        self.write("out.json", "earlier")
        for words in self.writers():
            self.assert_refused(self.start(*words, limit=(resource.RLIMIT_FSIZE, 512)), "cannot write 'out.json'")
            self.assertEqual(set(self.files().values()), {b"earlier"})

    def test_full_standard_output_is_no_verdict(self):
        with Path("/dev/full").open("w") as full:
            for words in ([EXAMPLE], ["check", EXAMPLE, RUNS], ["--version"]):
                self.assertEqual(self.start(*words, stdout=full).returncode, 2)

    def test_a_closed_pipe_ends_it_quietly_after_the_file_is_written(self):
        reading, writing = os.pipe()
        os.close(reading)
        done = self.start(EXAMPLE, "--report", "out.json", stdout=writing)
        os.close(writing)
        self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, ""))
        self.assertEqual(len(json.loads(self.files()["out.json"])["results"]), 31)

    def test_a_signal_during_the_write_leaves_one_whole_file(self):
        words = [PROGRAM, EXAMPLE, "-b", "1K", "-e", "4M", "-i", "1K", "--report", "out.json"]
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            self.write("out.json", '{"results": []}')
            with subprocess.Popen(words, cwd=self.folder, stdout=subprocess.DEVNULL) as process:
                while process.poll() is None and len(list(self.folder.iterdir())) == 1:
                    pass
                process.send_signal(ending)
            files = self.files()
            self.assertIn(len(json.loads(files.pop("out.json"))["results"]), (0, 4096))
            self.assertEqual([name for name in files if ending != signal.SIGKILL or name[0] != "."], [])

    def test_a_link_and_the_permissions_stay(self):
        (self.folder / self.write("private.csv", "earlier")).chmod(0o600)
        (self.folder / "link.csv").symlink_to("private.csv")
        self.assertEqual(self.start(EXAMPLE, "--report", "link.csv").returncode, 0)
        self.assertTrue(self.files()["private.csv"].startswith(b"collective,"))
        self.assertEqual((self.folder / "private.csv").stat().st_mode & 0o777, 0o600)

    def test_no_input_is_written_over(self):
        shutil.copy(RUNS, self.folder / "runs.csv")
        for words in (["check", EXAMPLE, "./runs.csv", "--report"], ["calibrate", EXAMPLE, ".", "-o"]):
            self.assert_refused(self.start(*words, "runs.csv"), "give a new name")
        self.assertEqual(self.files(), {"runs.csv": RUNS.read_bytes()})
        self.assertEqual(self.start("read", "runs.csv", "--report", "runs.csv").returncode, 0)
        self.assertEqual(self.files()[".runs.csv.bak"], RUNS.read_bytes())


unittest.main()
