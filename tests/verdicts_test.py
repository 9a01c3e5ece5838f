"""check, compare and locate on the real cases and logs of ../shared, and on simulations with their noise."""

import csv
import itertools
import json
import math
import random
import subprocess
import sys
import tempfile
import unittest
from collections import Counter, defaultdict
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
PROGRAM = sys.argv.pop(1)
BAND_STARTS = [0, 32 << 10, 1 << 20, 16 << 20, 128 << 20]
# Their runs of one job differ in plugins and settings, so they are no repeats.
NOT_REPEATS = ("polaris", "alps")

if not (SHARED / "verdicts").exists():
    print(f"Skipped: the cases belong to their authors and are not in this repository; {SHARED} is absent.")
    sys.exit(77)


def judged(*words):
    done = subprocess.run([PROGRAM, *words, "--format", "json"], capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1, 3), done.stderr
    return json.loads(done.stdout)


def band_of(size):
    return sum(size >= start for start in BAND_STARTS) - 1


def real_noise():
    """For each band, what one real launch added to its sizes: half the variance between two repeats."""
    noise = defaultdict(list)
    for table in sorted(SHARED.glob("accuracy/systems/*.csv")):
        jobs = defaultdict(lambda: defaultdict(dict))
        for row in csv.DictReader(table.read_text().splitlines()):
            job = tuple(row[key] for key in ("collective", "nodes", "ranks", "gpus_per_thread", "nccl", "env"))
            jobs[job][row["run"]][int(row["size_bytes"])] = float(row["time_us"])
        for runs in [] if any(name in table.name for name in NOT_REPEATS) else jobs.values():
            for a, b in itertools.pairwise(runs.values()):
                for band, sizes in itertools.groupby(sorted(a.keys() & b.keys()), band_of):
                    noise[band].append([math.log(b[size] / a[size]) / math.sqrt(2) for size in sizes])
    return noise


class RealCases(unittest.TestCase):
    def scores(self, script, *words):
        done = subprocess.run([sys.executable, SHARED / script, PROGRAM, *words], capture_output=True, text=True)
        print(done.stdout, done.stderr)
        return done

    def test_every_fault_is_caught_and_no_healthy_case_fails(self):
        for folder in ("cases", "more"):
            self.assertEqual(self.scores("verdicts/run.py", "--cases", SHARED / "verdicts" / folder).returncode, 0)

    def test_most_real_jobs_pass_and_most_with_a_loss_do_not(self):
        self.assertEqual(self.scores("verdicts/sensitivity.py").returncode, 0)

    def test_the_inputs_that_once_went_wrong(self):
        for kind in ("pass-", "alarm-", "locate-", "cause-", "paste-", "preset-"):
            self.assertEqual(self.scores("faults/run.py", "--only", kind).returncode, 0)

    def test_few_jobs_of_the_accuracy_systems_fail(self):
        tally = Counter()
        for table in SHARED.glob("accuracy/systems/*.csv"):
            result = judged("check", table.with_suffix(".toml"), table)
            tally["jobs"] += sum(band["plateau"] for band in result["bands"])
            for finding in result["findings"]:
                tally[finding["severity"]] += 1 + len(finding["alike"])
        print(tally)
        self.assertLessEqual(tally["fail"], 0.01 * tally["jobs"])

    def test_the_fleets(self):
        healthy = judged("locate", SHARED / "samples/fleet-healthy")
        self.assertEqual((healthy["verdict"], healthy["suspects"]), ("pass", []))
        suspects = judged("locate", SHARED / "samples/fleet-slow-pairs")["suspects"]
        found = sorted((each["kind"], "-".join(host[-3:] for host in each["hosts"])) for each in suspects)
        self.assertEqual(found, [("pair", pair) for pair in ("001-004", "002-003", "002-006", "004-006", "004-009")])

    def test_debug_lines_name_the_cause(self):
        logs = SHARED / "samples/nccl-debug"
        cause = judged("compare", logs / "ib-gdr-on.log", logs / "ib-gdr-off.log")["findings"][0]["causes"][0]
        self.assertEqual((cause["cause"], cause["basis"]), ("GPUDirect RDMA off", "seen"))

    def test_damaged_logs_never_pass(self):
        for name in ("no-mpi-interleaved", "cut-mid-sweep", "devices-but-no-rows"):
            log = SHARED / f"samples/nccl-tests-damaged/{name}.log"
            for command in (
                ["compare", log],
                ["locate"],
                ["check", Path(__file__).parent.parent / "scenarios/dgx_h100.toml"],
            ):
                self.assertNotEqual(judged(*command, log)["verdict"], "pass")


class Simulation(unittest.TestCase):
    noise = real_noise()

    def side(self, file, launches, collectives, loss):
        rows = ["run,collective,nodes,ranks,size_bytes,time_us"]
        for run, collective in itertools.product(range(launches), collectives):
            for band, sizes in itertools.groupby((8 << power for power in range(31)), band_of):
                sign, errors = self.random.choice((-1, 1)), self.random.choice(self.noise[band])
                for size, error in zip(sizes, itertools.cycle(errors)):
                    time = (20 + size / 1e5) * math.exp(sign * error) / (1 - (loss if size >= 128 << 20 else 0))
                    rows.append(f"{collective}{run},{collective},2,16,{size},{time}")
        file.write_text("\n".join(rows) + "\n")
        return file

    def share_failed(self, trials, launches, collectives, loss=0):
        self.random = random.Random(f"{launches} {collectives} {loss}")
        verdicts = Counter()
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            for _ in range(trials):
                before = self.side(Path(folder, "before.csv"), launches, collectives, 0)
                after = self.side(Path(folder, "after.csv"), launches, collectives, loss)
                verdicts[judged("compare", before, after)["verdict"]] += 1
        print(f"{launches} a side, {len(collectives)} collectives, a loss of {loss:.0%}: {dict(verdicts)}")
        return verdicts["fail"] / trials

    def test_at_most_1_percent_of_unchanged_comparisons_fail(self):
        for launches in (1, 2, 5):
            for collectives in (["all_reduce"], ["all_reduce", "all_gather", "reduce_scatter", "alltoall"]):
                with self.subTest(launches=launches, collectives=len(collectives)):
                    self.assertLessEqual(self.share_failed(500, launches, collectives), 0.01)

    def test_five_launches_find_a_loss_of_3_percent(self):
        self.assertGreaterEqual(self.share_failed(500, 5, ["all_reduce"], loss=0.03), 0.9)


unittest.main()
