"""`tune` on made-up runs whose winners are known. Nothing here asserts a time that was measured."""

import json
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.argv.pop(1)).resolve()
sys.path.insert(0, str(ROOT / "bench"))

from tune_accuracy import makes_rule, race  # noqa: E402

SIZES = [1 << power for power in range(16, 28)]
TREE = "NCCL_ALGO=Tree;NCCL_PROTO=LL128"
CLUSTER = (
    '[cluster]\nnodes = 2\ngpu = "H100"\n[cluster.network]\nkind = "ib"\nnics_per_node = 8\nnic_rate = "400 Gb/s"\n'
)


def times(factor=1.0, first=0, last=1 << 40, elsewhere=1.0):
    return {size: (30 + size / 1e5) * (factor if first <= size <= last else elsewhere) for size in SIZES}


MIDDLE = times(0.7, 1 << 20, 1 << 23, elsewhere=1.3)


class TuneTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        (self.folder / "cluster.toml").write_text(CLUSTER)
        self.rows = ["run,backend,collective,nodes,ranks,nccl,env,status,size_bytes,time_us"]

    def add(self, env, sweep, repeats=3, status="ok", job="nccl,all_reduce,2,16,2.27.5"):
        for _ in range(repeats):
            run = len(self.rows)
            chance = random.Random(run)
            self.rows += [
                f"{run},{job},{env},{status},{size},{time * chance.gauss(1, 0.005)}" for size, time in sweep.items()
            ]
        (self.folder / "runs.csv").write_text("\n".join(self.rows))

    def tune(self, *words, status=0):
        command = [PROGRAM, "tune", "cluster.toml", *words, "--format", "json"]
        self.done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(self.done.returncode, status, self.done.stderr)
        return json.loads(self.done.stdout or "{}")

    def rules(self, *words):
        keys = ("from_bytes", "to_bytes", "algorithm", "protocol")
        return [tuple(rule[key] for key in keys) for rule in self.tune("runs.csv", *words)["rules"]]

    def lines(self, name):
        lines = [line.partition("#")[0].split() for line in (self.folder / name).read_text().splitlines()]
        return [" ".join(words) for words in lines if words]


class Proposals(TuneTest):
    def settings(self, *words):
        return [each["variables"] for each in self.tune(*words)["candidates"]]

    def test_the_model_makes_no_rule(self):
        self.assertEqual(self.tune()["rules"], [])
        self.tune("-o", "rules.conf", status=2)
        self.assertIn("only rules that measurements back", self.done.stderr)

    def test_it_names_what_the_hardware_has_and_the_job_does_not_use(self):
        sharp = {"NCCL_COLLNET_ENABLE": "1"}
        self.assertNotIn(sharp, self.settings("--set", "cluster.network.sharp=false"))
        self.assertIn(sharp, self.settings())
        self.assertEqual(self.settings("--set", "job.env.NCCL_NET_GDR_LEVEL=LOC")[0], {"NCCL_NET_GDR_LEVEL": "SYS"})

    def test_it_never_proposes_ll128_where_nccl_turns_it_off(self):
        settings = self.settings("--set", "cluster.gpu=L40S")
        self.assertTrue(settings)
        self.assertNotIn("LL128", json.dumps(settings))

    def test_a_workload_gives_the_calls_and_their_weights(self):
        calls = '[{name="all_gather", size="1M", count=1000}, {name="all_reduce", size="4M", count=0.001}]'
        result = self.tune("--set", f'workload={{compute_time="1 s", collective={calls}}}')
        self.assertEqual(
            {(each["collective"], each["from_bytes"]) for each in result["candidates"]}, {("all_gather", 1 << 20)}
        )


class Rules(TuneTest):
    def test_a_rule_covers_the_sizes_that_won(self):
        self.add("", times())
        self.add(TREE, MIDDLE)
        self.assertEqual(self.rules(), [(1 << 20, 1 << 23, "Tree", "LL128")])
        (rule,) = self.tune("runs.csv")["rules"]
        self.assertEqual((rule["nodes"], rule["ranks"]), (2, 16))
        self.assertAlmostEqual(rule["gain_percent"], 30, delta=1)

    def test_noise_makes_no_rule(self):
        self.assertEqual(sum(makes_rule(PROGRAM, seed, 6, 3, (0.03, 0.03)) for seed in range(8)), 0)
        self.add("", times())
        self.add(TREE, times())
        self.assertIn("The default is right", self.tune("runs.csv")["conclusion"])

    def test_wild_noise_does_not_speak_for_the_default(self):
        for factor in (1, 3, 0.4):
            for setting in ("", TREE):
                self.add(setting, {size: time * factor for size, time in times().items()})
        self.assertIn("no answer", self.tune("runs.csv", "-o", "rules.conf", status=3)["conclusion"])
        self.assertFalse((self.folder / "rules.conf").exists())

    def test_a_small_gain_needs_repeats(self):
        self.add("", times(), repeats=1)
        self.add(TREE, times(0.85), repeats=1)
        self.assertEqual(self.rules(), [])
        self.assertEqual(self.tune("runs.csv")["candidates"][0]["basis"], "too few launches")
        self.add("", times())
        self.add(TREE, times(0.85))
        self.assertEqual(self.rules(), [(SIZES[0], SIZES[-1], "Tree", "LL128")])

    def test_one_slow_launch_of_the_default_makes_no_rule(self):
        self.add("", times(), repeats=2)
        self.add("", times(3), repeats=1)
        self.add(TREE, times())
        self.assertEqual(self.tune("runs.csv", status=3)["rules"], [])

    def test_a_setting_that_gave_wrong_results_anywhere_is_never_advised(self):
        self.add("", times())
        self.add(TREE, MIDDLE)
        self.add("NCCL_PROTO=LL128", times(), 1, "wrong_results", "nccl,all_gather,1,8,2.27.5")
        result = self.tune("runs.csv")
        self.assertEqual(result["rules"], [])
        self.assertNotIn("LL128", json.dumps(result["candidates"]))

    def test_a_failure_counts_however_its_setting_is_spelled(self):
        self.add("", times())
        self.add(TREE + ";NCCL_NVLS_ENABLE=0", MIDDLE)
        self.add("NCCL_ALGO=allreduce:tree;allgather:ring;NCCL_PROTO=ll128", times(), 1, "crashed")
        self.assertEqual(self.rules(), [])
        self.assertIn("a setting wins, but", self.tune("runs.csv")["conclusion"])

    def test_a_loss_under_another_release_vetoes_a_rule(self):
        for release, sweep in ("2.21.5", times(0.6)), ("2.27.5", MIDDLE):
            self.add("", times(), job=f"nccl,all_reduce,2,16,{release}")
            self.add(TREE, sweep, job=f"nccl,all_reduce,2,16,{release}")
        self.assertEqual(self.rules(), [(1 << 20, 1 << 23, "Tree", "LL128")])

    def test_sweeps_without_a_common_size_give_no_verdict(self):
        self.add("", times())
        self.add(TREE, {size * 3: time for size, time in times().items()})
        self.assertIn("Nothing was compared", self.tune("runs.csv", status=3)["conclusion"])

    def test_without_the_default_nothing_is_written(self):
        self.add(TREE, MIDDLE)
        self.tune("runs.csv", "-o", "rules.conf", status=3)
        self.assertIn("no run with the default", self.done.stderr)
        self.assertFalse((self.folder / "rules.conf").exists())


class Exports(TuneTest):
    def test_the_plugin_counts_an_nvlink_domain_as_one_node(self):
        self.add("", times())
        self.add("NCCL_ALGO=Tree", MIDDLE)
        self.rules("-o", "rules.conf")
        self.assertEqual(self.lines("rules.conf"), ["ringside-tuner-rules 1", "all_reduce 2 16 1048576 8388608 Tree -"])
        self.rules("-o", "rules.conf", "--set", "cluster.nvlink_domain=16")
        self.assertEqual(self.lines("rules.conf")[1], "all_reduce 1 16 1048576 8388608 Tree -")

    def test_variables_only_where_one_setting_wins_throughout(self):
        self.add("", times())
        self.add(TREE, MIDDLE)
        self.rules("-o", "tuned.env")
        self.assertEqual(self.lines("tuned.env"), [])
        self.assertIn("no one setting wins", self.done.stderr)
        self.add("NCCL_ALGO=Ring", times(0.6))
        self.rules("-o", "tuned.env")
        self.assertEqual(self.lines("tuned.env"), ["export NCCL_ALGO=allreduce:Ring"])

    def test_a_setting_for_the_whole_job_must_lose_nowhere(self):
        self.add("", times())
        self.add("NCCL_MIN_NCHANNELS=32", MIDDLE)
        self.assertEqual((self.rules(), len(self.tune("runs.csv")["partial_wins"])), ([], 1))
        self.add("NCCL_P2P_LEVEL=SYS", times(0.5))
        self.assertEqual(self.tune("runs.csv")["variables"], {"NCCL_P2P_LEVEL": "SYS"})

    def test_open_mpi_keeps_its_own_choice_at_other_sizes_and_ranks(self):
        ring = "OMPI_MCA_coll_tuned_use_dynamic_rules=1;OMPI_MCA_coll_tuned_allreduce_algorithm=4"
        self.add("", times(), job="mpi,all_reduce,2,4,")
        self.add(ring, times(0.5, 1 << 20, 1 << 23, elsewhere=1.5), job="mpi,all_reduce,2,4,")
        self.rules("-o", "rules.conf")
        own = ["1", "0 0 0 0"]
        of_four = ["4", "3", "0 0 0 0", "1048576 4 0 0", "8388609 0 0 0"]
        self.assertEqual(self.lines("rules.conf"), ["1", "2", "3", "1", *own, *of_four, "5", *own])

    def test_another_file_is_not_overwritten(self):
        self.add("", times())
        (self.folder / "notes.txt").write_text("mine")
        self.tune("runs.csv", "-o", "notes.txt", status=2)
        self.assertEqual((self.folder / "notes.txt").read_text(), "mine")


class Race(TuneTest):
    def race(self, favourite, *words):
        sizes = ["-b", str(SIZES[0]), "-e", str(SIZES[-1])]
        self.favourite = next(each["setting"] for each in self.tune(*sizes)["candidates"] if each["algorithm"])
        recorded = {"": times(), self.favourite: favourite}
        result = race(PROGRAM, self.folder, Path("cluster.toml"), (2, 16), recorded, *words, seed=1, noise=0.005)
        return result, (self.folder / "launches.txt").read_text().splitlines()

    def test_losers_are_launched_once_and_a_winner_again_beside_the_default(self):
        result, launches = self.race(MIDDLE, "--runs", "runs.json")
        self.assertEqual(
            [(rule["setting"], rule["from_bytes"]) for rule in result["rules"]], [(self.favourite, 1 << 20)]
        )
        first_round = len(set(launches))
        self.assertEqual((launches[0], set(launches[first_round:])), ("", {"", self.favourite}))
        self.assertEqual(self.tune("runs.json")["rules"], result["rules"])

    def test_wrong_results_end_a_setting(self):
        result, launches = self.race({})
        self.assertEqual((launches.count(self.favourite), result["rules"]), (1, []))
        self.assertEqual(
            [(each["setting"], each["status"]) for each in result["failures"]], [(self.favourite, "wrong_results")]
        )


if __name__ == "__main__":
    unittest.main()
