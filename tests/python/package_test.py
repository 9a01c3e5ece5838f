"""The installed Python package, away from the checkout. scripts/check_python runs this."""

import concurrent.futures
import doctest
import inspect
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

import ringside

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.executable).with_name("predict-cli")
EXAMPLE = "scenarios/8gpu_2node.toml"
DGX = "scenarios/dgx_h100.toml"
RUNS = "scenarios/8gpu_2node_invented.csv"
# Minutes of work.
LONG = {"set": {"cluster.nodes": 512}, "engine": "flow", "max_events": 1e12, "threads": 1}


def printed(*words):
    return subprocess.run([PROGRAM, *words], capture_output=True, text=True, check=False).stdout


class InAFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, folder)
        self.addCleanup(os.chdir, Path.cwd())
        shutil.copytree(ROOT / "scenarios", Path(folder, "scenarios"))
        os.chdir(folder)


class Commands(InAFolder):
    def test_the_manual(self):
        tried = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
        self.assertEqual((tried.failed, tried.attempted > 5), (0, True))

    def test_each_gives_the_json_of_the_command_line(self):
        before, after = "scenarios/invented/before.json", "scenarios/invented/after.json"
        topo, rate = "scenarios/invented/topo.txt", {"cluster.gpu": "H100", "cluster.network.nic_rate": "400Gb/s"}
        for result, line in [
            (ringside.predict(Path(EXAMPLE), explain=True), f"predict {EXAMPLE} --explain"),
            (
                ringside.predict(EXAMPLE, collective=["reduce", "gather"], set={"job.sizes": [8, "1M"]}),
                f'{EXAMPLE} --collective reduce,gather --set job.sizes=[8,"1M"]',
            ),
            (ringside.init(topo, set=rate), f"init {topo} " + " ".join(f"--set {k}={v}" for k, v in rate.items())),
            (ringside.topology(EXAMPLE, route=("gpu0", "node1")), f"topology {EXAMPLE} --route gpu0 node1"),
            (ringside.read([RUNS], before), f"read {RUNS} {before}"),
            (ringside.check(EXAMPLE, RUNS, threshold=1), f"check {EXAMPLE} {RUNS} --threshold 1"),
            (ringside.compare(before, after, false_alarms=5), f"compare {before} {after} --false-alarms 5"),
            (ringside.locate("scenarios/invented/slow-pairs.json"), "locate scenarios/invented/slow-pairs.json"),
            (
                ringside.accept(EXAMPLE, before, min_busbw={"all_reduce@2": 40}),
                f"accept {EXAMPLE} {before} --min-busbw all_reduce@2=40",
            ),
            (
                ringside.capacity(EXAMPLE, vary={"cluster.nodes": (2, 4)}),
                f"capacity {EXAMPLE} --vary cluster.nodes=2,4",
            ),
            (
                ringside.trace("scenarios/invented/trace.json", scenario=EXAMPLE, other_scenario=DGX, calls=True),
                f"trace scenarios/invented/trace.json --scenario {EXAMPLE} --scenario {DGX} --calls",
            ),
            (ringside.tune(DGX, "scenarios/invented/forced.csv"), f"tune {DGX} scenarios/invented/forced.csv"),
            (ringside.capacity(EXAMPLE, DGX), f"capacity {EXAMPLE} {DGX}"),
            (ringside.presets(), "presets"),
            (ringside.parameters(), "parameters"),
            (
                ringside.measure(backend="mpi", hosts=["a", "b"], iters=7, env={"A": 1}, dry_run=True),
                "measure --backend mpi --hosts a,b -n 7 -x A=1 --dry-run",
            ),
        ]:
            self.assertEqual(result.to_dict(), json.loads(printed(*line.split(), "--format", "json")), line)

    def test_every_option_is_a_keyword(self):
        commands = re.findall(r"^  ([a-z]+) ", printed("--help"), flags=re.M)
        self.assertIn("capacity", commands)
        for command in commands:
            own_help = printed(command, "--help").split("As in nccl-tests")[0]
            options = {name.replace("-", "_") for name in re.findall(r"^  (?:-\w,)?--([\w-]+)", own_help, flags=re.M)}
            keywords = set(inspect.signature(getattr(ringside, command)).parameters) | {"launcher_arg"}
            self.assertEqual(options - keywords, {"help", "format"}, command)

    def test_a_calibration_is_written_and_used(self):
        fit = ringside.calibrate(EXAMPLE, RUNS, output=Path("fit.toml"), report="fit.html")
        self.assertIn(fit.stop_reason, ("converged", "no better step", "iteration limit"))
        self.assertIn("predict-cli calibrate", Path("fit.html").read_text())
        self.assertEqual(ringside.check(EXAMPLE, RUNS, calibration="fit.toml").basis, "calibration")

    def test_bad_input_names_its_cause(self):
        for call, cause in [
            (lambda: ringside.predict("absent.toml"), "absent.toml"),
            (lambda: ringside.read(os.fsdecode(b"\xff.log")), ".log"),
            (lambda: ringside.predict(EXAMPLE, set={"job.nccl": 2.20}), "trailing zeros"),
            (lambda: ringside.predict(EXAMPLE, set=["cluster.nodes=4"]), "must be a dict"),
            (lambda: ringside.predict(EXAMPLE, threads=0), "from 1 to 1024"),
            (lambda: ringside.check(EXAMPLE, RUNS, threshold="much"), "give a number"),
            (lambda: ringside.capacity(EXAMPLE, min_efficiency=0.9), "in percent"),
            (lambda: ringside.measure(backend="mpi", iterations=3, dry_run=True), "--iterations"),
            (lambda: ringside.presets().render("junit"), "is for check"),
        ]:
            with self.assertRaisesRegex(ringside.Error, cause):
                call()

    def test_tables_and_the_notebook_view(self):
        runs = ringside.read(RUNS)
        self.assertEqual(len(runs.to_pandas()), sum(len(run.points) for run in runs.runs))
        result = ringside.predict(EXAMPLE, set={"job.env.NCCL_NO_SUCH": "<b>"})
        self.assertEqual(list(result.to_pandas()["time_us"]), [row.time_us for row in result.results])
        self.assertIn("NCCL_NO_SUCH is not modelled", result.warnings[0])
        self.assertRegex(result._repr_html_(), r'\A<iframe srcdoc="[^"<]*Predicted, not measured[^"<]*" sandbox')
        with self.assertRaisesRegex(AttributeError, "busbw_GBps"):
            _ = result.results[0].busbw


class Process(InAFolder):
    def interrupted(self, call, when=lambda: True):
        def press_ctrl_c():
            time.sleep(0.5)
            while not when():
                time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)

        # A shell starts its background jobs with Ctrl-C ignored.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        # That thread can only run if the call lets go of the interpreter's lock.
        threading.Thread(target=press_ctrl_c, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            call()
        for thread in threading.enumerate():
            if thread.name == "ringside":
                thread.join(60)
                self.assertFalse(thread.is_alive())

    def test_ctrl_c_stops_a_long_call(self):
        self.interrupted(lambda: ringside.predict(EXAMPLE, **LONG))
        self.assertTrue(ringside.predict(EXAMPLE).results)

    def test_threads_get_the_same_answer(self):
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda _: ringside.check(EXAMPLE, RUNS), range(8)))
        self.assertEqual(results, results[:1] * 8)

    def test_ctrl_c_ends_a_measurement_and_spares_other_children(self):
        worker = Path("worker").resolve()
        worker.write_text("#!/bin/sh\necho $$ > pid.next; mv pid.next pid; exec sleep 600\n")
        worker.chmod(0o755)
        others = []

        def start_another_child():
            if Path("pid").exists():
                others.append(subprocess.Popen(["sleep", "600"]))
                self.addCleanup(others[0].wait)
                self.addCleanup(others[0].kill)
            return bool(others)

        self.interrupted(
            lambda: ringside.measure(backend="mpi", np=1, worker=worker, output="runs.json"), start_another_child
        )
        self.assertIsNone(others[0].poll())
        self.assertFalse(Path("/proc", Path("pid").read_text().strip()).exists())
        self.assertEqual(ringside.read("runs.json").runs[0].status, "truncated")

    @unittest.skipUnless(PROGRAM.with_name("ringside-mpi").exists(), "the wheel was built without MPI")
    def test_measure_finds_the_worker_that_pip_installed(self):
        (run,) = ringside.measure(backend="mpi", np=2, sizes=["1K", "2K"], iters=2, batches=1).runs
        self.assertEqual((run.status, run.ranks, [point.size_bytes for point in run.points]), ("ok", 2, [1024, 2048]))

    def test_a_batch_script_repeats_the_call_with_predict_cli(self):
        ringside.measure(backend="mpi", nodes=2, minbytes="1K", maxbytes="1M", sbatch="job.sh")
        self.assertRegex(
            Path("job.sh").read_text(), rf"exec {PROGRAM} measure --launcher srun .*--minbytes 1K .*--nodes 2\n"
        )


unittest.main()
