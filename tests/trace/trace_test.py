"""Runs `trace` on jobs whose answers are known: small ones worked out by hand, seeded made-up ones, and real traces."""

import csv
import gzip
import json
import subprocess
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bench"))
from made_up_job import Job, Simulation  # noqa: E402

PROGRAM = Path(sys.argv.pop(1)).resolve()
REAL = ROOT.parent / "shared/traces"
MIB = 1 << 20


def event(category, name, start, duration, thread=7, **args):
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": 0,
        "tid": thread,
        "ts": start,
        "dur": duration,
        "args": args,
    }


def nccl(start, duration, name="allreduce", size=4 * MIB, ranks=(0, 1), **args):
    fields = {"Collective name": name, "In msg nelems": size // 4, "Out msg nelems": size // 4, "dtype": "Float"}
    group = {"Group size": len(ranks), "Process Group Name": "g", "Process Group Ranks": str(list(ranks))}
    return event("kernel", "ncclDevKernel_Generic", start, duration, 20, **(fields | group | args))


def trace_of(rank, events, world=2):
    return {"distributedInfo": {"rank": rank, "world_size": world}, "traceEvents": events}


def inspector_line(rank, number, time, name="AllReduce", size=64 * MIB, ranks=4, **timing):
    header = {"id": "0xabc", "rank": rank, "n_ranks": ranks, "nnodes": 2}
    timing = {"coll": name, "coll_sn": number, "coll_msg_size_bytes": size, "coll_exec_time_us": time} | timing
    metadata = {"hostname": f"gpu{rank // 2}", "pid": 900 - rank}
    return json.dumps({"header": header, "metadata": metadata, "coll_perf": timing}) + "\n"


class TraceTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.traces = self.folder / "traces"
        self.traces.mkdir()

    def write(self, *traces):
        for index, trace in enumerate(traces):
            (self.traces / f"{index}.json").write_text(json.dumps(trace))

    def cli(self, *words, status=None):
        done = subprocess.run([PROGRAM, *map(str, words)], cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertIn(done.returncode, (0, 1, 3) if status is None else (status,), done.stdout + done.stderr)
        return done

    def trace(self, *words, source=None, status=None):
        return json.loads(self.cli("trace", source or self.traces, *words, "--format", "json", status=status).stdout)

    def kinds(self, result, severity=None):
        return [each["kind"] for each in result["findings"] if severity in (None, each["severity"])]

    def assertNear(self, found, expected, delta=1e-3):
        self.assertEqual(len(found), len(expected))
        for own, other in zip(found, expected, strict=True):
            self.assertAlmostEqual(own, other, delta=delta, msg=found)


class ByHand(TraceTest):
    def test_the_shortest_kernel_is_the_transfer_whatever_the_clocks(self):
        # Rank 0 computes from 0 to 300, and is in the call from 100 to 1,000. Rank 1 comes at 800; its clock is off.
        step = [event("user_annotation", "ProfilerStep#3", start, 1200) for start in (0, 5e6)]
        self.write(
            trace_of(
                0, [step[0], event("kernel", "gemm", 0, 300), nccl(100, 900), event("gpu_memcpy", "copy", 400, 99)]
            ),
            trace_of(1, [step[1], event("kernel", "gemm", 5e6, 850), nccl(5e6 + 800, 200)]),
        )
        result = self.trace()
        self.assertNear([result[key] for key in ("step_us", "transfer_us", "waiting_us")], [1200, 200, 700 / 2])
        self.assertEqual([each["rank"] for each in result["waited_for"]], [1])
        keys = ["communication_us", "exposed_us", "step_transfer_us", "step_waiting_us", "step_idle_us"]
        self.assertNear([result["ranks"][0][key] for key in keys], [900, 700, 200, 500, 200])
        self.assertNear([result["ranks"][1][key] for key in keys], [200, 150, 150, 0, 200])

    def test_a_replayed_step_keeps_the_compute_and_simulates_the_transfers(self):
        # The compute waits for the first call. The second has 1 ms of compute beside it, and the third 100 ms.
        calls = [nccl(start, time, size=1024 * MIB) for start, time in ((0, 9000), (10_000, 9000), (20_000, 9000))]
        compute = [event("kernel", "gemm", start, time) for start, time in ((9000, 2000), (19_000, 101_000))]
        last = nccl(120_000, 9000, size=1024 * MIB)
        self.replayed_us(*calls, *compute, last)
        alone = self.cli("host.toml", "-b", "1G", "-e", "1G", "--engine", "flow", "--format", "json")
        call = json.loads(alone.stdout)["results"][0]["time_us"]
        step = self.trace("--scenario", "host.toml", "--engine", "flow")["simulated_step"][0]
        self.assertNear([step["measured_us"], step["simulated_us"]], [3 * 9000 - 1000, 3 * call - 1000], 5)
        self.assertIn("give --scenario", self.cli("trace", self.traces, "--engine", "flow", status=2).stderr)

    def replayed_us(self, *events):
        self.write(*(trace_of(rank, events) for rank in (0, 1)))
        (self.folder / "host.toml").write_text('[cluster]\nnodes = 1\ngpu = "H100"\ngpus_per_node = 2\n')
        step = self.trace("--scenario", "host.toml", "--engine", "flow")["simulated_step"][0]
        return step["simulated_us"], step["without_sharing_us"]

    def test_a_replay_follows_what_the_compute_waited_for(self):
        def gemm(start, time):
            return event("kernel", "gemm", start, time)

        def call(start, time, group="g", stream=20):
            return nccl(start, time, size=1024 * MIB, **{"Process Group Name": group}) | {"tid": stream}

        alone, _ = self.replayed_us(call(0, 3000), gemm(3100, 1000))
        with self.subTest("compute that resumes a moment early"):
            self.assertNear(self.replayed_us(call(0, 3000), gemm(2999, 50_000)), [alone, alone], 5)
        with self.subTest("a hidden call has the rest of the step"):
            self.assertNear(self.replayed_us(gemm(0, 50_000), call(1000, 1000)), [0, 0])
        with self.subTest("calls side by side share the link"):
            both = self.replayed_us(call(0, 6000), call(0, 6000, group="other", stream=21), gemm(6000, 1000))
            self.assertGreater(both[0], 1.25 * alone)
            self.assertAlmostEqual(both[1], alone, delta=5)
        with self.subTest("a blocking call inside a long one"):
            events = [call(0, 40_000, group="other", stream=21), gemm(0, 20_000), call(20_000, 3000)]
            self.assertNear(self.replayed_us(*events, gemm(23_000, 15_000), gemm(40_000, 1000)), [alone, alone], 5)

    def test_other_libraries_count_as_communication_apart_from_nccl(self):
        vllm = event("kernel", "void vllm::cross_device_reduce_1stage<half, 2>(int)", 50, 100)
        deepep = event("kernel", "void dpsk::ep::internode::dispatch<4>(int)", 200, 40)
        self.write(trace_of(0, [event("kernel", "gemm<nccl>", 230, 70), nccl(0, 80), vllm, deepep]))
        rank = self.trace()["ranks"][0]
        keys = ["calls", "communication_us", "exposed_us", "other_calls", "other_communication_us", "step_compute_us"]
        self.assertNear([rank[key] for key in keys], [1, 80, 50, 2, 140, 70])

    def test_an_old_trace_is_joined_through_the_launch(self):
        shapes = {"Input Dims": [[8, 100]], "Input type": ["long int"]}
        whole = {"Input Dims": [[32, 100], [8, 100]], "Input type": ["long int", "long int"]}
        events = [
            event("cpu_op", "c10d::_allgather_base_", 0, 50, **whole),
            event("user_annotation", "nccl:_all_gather_base", 10, 30, **shapes),
            event("user_annotation", "nccl:broadcast", 15, 30, thread=8, **shapes),
            event("cuda_runtime", "cudaLaunchKernel", 20, 5, correlation=4),
            event("kernel", "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t", 900, 10, correlation=4),
        ]
        self.write(trace_of(0, events, world=4))
        call = self.trace("--calls")["calls"][0]
        self.assertEqual(
            (call["collective"], call["size_bytes"], call["group"]), ("all_gather", 32 * 100 * 8, "ranks 0-3")
        )

    def test_a_cut_list_of_ranks_is_completed_only_if_it_is_even(self):
        for listed, group in [("[0, 8, ..., 504]", "ranks 0,8,...,504"), ("[0, 8, ..., 500]", "some 64 ranks")]:
            self.write(trace_of(0, [nccl(0, 9, **{"Process Group Ranks": listed, "Group size": 64})], world=512))
            self.assertEqual(self.trace()["kinds"][0]["group"], group)

    def series(self, ends, waits, **args):
        return [nccl(end - 100 - wait, 100 + wait, **args) for end, wait in zip(ends, waits, strict=True)]

    def test_like_calls_are_matched_by_their_rhythm_where_windows_differ(self):
        ends = [1000, 3000, 4000, 9000, 10500, 16000, 17200, 25000]
        self.write(
            trace_of(0, self.series(ends[:-1], [300] * 7)),
            trace_of(1, self.series([7e6 + end for end in ends[2:]], [0] * 6)),
        )
        waits = [call["waiting_us"] for call in self.trace("--calls")["calls"] if call["rank"] == 0]
        self.assertEqual(waits[:2], [None, None])
        self.assertNear(waits[2:], [300] * 5)

    def test_calls_that_cannot_have_run_together_give_no_verdict(self):
        self.write(
            trace_of(0, self.series([1000, 3000, 4000, 9000, 10500], [300] * 5)),
            trace_of(1, self.series([1000, 7500, 10200, 21000, 34000], [0] * 5)),
        )
        result = self.trace(status=3)
        self.assertEqual((self.kinds(result), result["stragglers"], result["transfer_us"]), (["unmatched"], [], None))

    def test_numbered_calls_are_matched_though_one_is_missing(self):
        calls = [[nccl(1000 * number, 100 + 50 * rank * number, Seq=number) for number in range(4)] for rank in (0, 1)]
        self.write(trace_of(0, calls[0][:1] + calls[0][2:]), trace_of(1, calls[1]))
        waits = [call["waiting_us"] for call in self.trace("--calls")["calls"] if call["rank"] == 1]
        self.assertEqual([wait and round(wait) for wait in waits], [0, None, 100, 150])

    def test_numbers_of_another_run_do_not_match(self):
        for period, first in [(3000, 0), (1000, 50)]:
            self.write(
                trace_of(0, [nccl(1000 * number, 100, Seq=number) for number in range(5)]),
                trace_of(1, [nccl(period * number, 100, Seq=first + number) for number in range(5)]),
            )
            self.assertEqual(self.kinds(self.trace(status=3)), ["unmatched"])

    def test_a_rank_without_its_calls_or_its_file_is_no_pass(self):
        calls = [nccl(1000 * number, 100, ranks=(0, 1, 2)) for number in range(5)]
        self.write(trace_of(0, calls, 3), trace_of(1, calls, 3), trace_of(2, [event("kernel", "gemm", 0, 9)], 3))
        self.assertIn("unmatched", self.kinds(self.trace(status=3)))
        (self.traces / "2.json").write_text('{"traceEvents": [{"na')
        self.assertIn("truncated", self.kinds(self.trace(status=3)))

    def late_rank(self, steps, start_up=0):
        """Rank 1 comes 200 us late to the one call of each step, and rank 0 starts `start_up` after the others."""
        for rank in range(4):
            events = []
            for step in range(steps):
                early = start_up * (step == 0 and rank != 0)
                start = 1e7 + 1000 * step
                events.append(event("user_annotation", f"ProfilerStep#{step}", start - early, 1000 + early))
                events.append(
                    nccl(start + 600 + 200 * (rank == 1) - early, 300 - 200 * (rank == 1) + early, ranks=range(4))
                )
            yield trace_of(rank, events, 4)

    def test_two_steps_show_a_late_rank_and_one_call_does_not(self):
        self.write(*self.late_rank(2))
        self.assertEqual(self.trace(status=1)["stragglers"], [1])
        self.write(*self.late_rank(1))
        self.assertIn("late ranks, since", " ".join(self.trace(status=0)["not_covered"]))

    def test_a_long_wait_at_the_start_hides_no_late_rank(self):
        self.write(*self.late_rank(3, start_up=3e6))
        result = self.trace(status=1)
        self.assertEqual((result["stragglers"], round(result["findings"][0]["lost_us_per_step"])), ([1], 200))

    def test_a_broadcast_waits_for_who_starts_last_and_not_for_its_root(self):
        starts = [(0, 5), (100, 700), (790, 10)]
        self.write(
            *(
                trace_of(
                    rank,
                    [
                        nccl(9000 * rank + start, time, "broadcast", ranks=(0, 1, 2)),
                        nccl(9000 * rank + 900, 50, ranks=(0, 1, 2)),
                    ],
                    3,
                )
                for rank, (start, time) in enumerate(starts)
            )
        )
        self.assertEqual(self.trace("--calls")["calls"][0]["last_rank"], 2)

    def test_many_tiny_calls_and_bare_transfers_are_ranked_by_their_cost(self):
        events = [
            event("kernel", "gemm", 0, 5000),
            nccl(5000, 900),
            *(nccl(6000 + 20 * k, 10, size=64) for k in range(40)),
        ]
        self.write(trace_of(0, events), trace_of(1, events))
        findings = self.trace(status=0)["findings"]
        self.assertEqual(
            [(each["kind"], round(each["lost_us_per_step"])) for each in findings],
            [("not_overlapped", 900), ("tiny_calls", 400)],
        )

    def test_the_inspector_names_the_late_rank_and_its_host(self):
        for rank in range(4):
            lines = [
                inspector_line(rank, number, 1000 if rank == 2 else 4000 + number)
                for number in range(12)
                if number != rank
            ]
            lines += [
                inspector_line(rank, 0, 50, "AllGather", 1000),
                inspector_line(rank, 1, 3, "AllGather", coll_timing_source="collective_cpu"),
            ]
            (self.traces / f"{9 - rank}.log").write_text("".join(lines))
        result = self.trace(status=1)
        self.assertEqual((result["stragglers"], result["findings"][0]["job"]), ([2], "rank 2 on gpu1"))
        self.assertEqual(
            [(kind["size_bytes"], kind["transfer_us"]) for kind in result["kinds"]], [(64 * MIB, 1000), (4000, 50)]
        )

    def test_coll_lines_give_the_mix_and_no_verdict(self):
        lines = []
        for rank in (0, 1):
            start = f"[2026-01-05 10:00:00] n{rank}:77:78 [0] NCCL INFO "
            lines.append(
                f"{start}ncclCommInitRank comm 0x5{rank} rank {1 - rank} nranks 2 cudaDev 0 commId 0x9 - Init COMPLETE"
            )
            call = "opCount 1f sendbuff 0x1 recvbuff 0x2 count 1000 datatype 9 op 0 root 0"
            lines += [f"{start}AllGather: {call} comm 0x5{rank} [nranks=2] stream 0x3"] * 6
        (self.traces / "job.out").write_text("\n".join(lines))
        result = self.trace("--steps", 2, status=3)
        self.assertEqual(
            [(rank["host"], rank["calls"], rank["communication_us"]) for rank in result["ranks"]],
            [("n1", 6, None), ("n0", 6, None)],
        )
        self.assertEqual(
            [(kind["size_bytes"], kind["calls_per_step"]) for kind in result["kinds"]], [(1000 * 2 * 2, 3)]
        )


class MadeUp(TraceTest):
    def judge(self, job, *words, status=None):
        for file in self.traces.iterdir():
            file.unlink()
        Simulation(job).write(self.traces)
        (self.folder / "cluster.toml").write_text(job.scenario())
        return self.trace("--scenario", "cluster.toml", *words, status=status)

    def test_healthy_jobs_pass(self):
        for seed, job in enumerate([Job(dp=2), Job(dp=16), Job(tp=8, dp=2), Job(tp=4, dp=2, pp=2)]):
            self.assertEqual(self.judge(replace(job, seed=seed), status=0)["stragglers"], [])

    def test_a_slow_gpu_is_named_and_not_those_that_it_holds_up(self):
        result = self.judge(Job(tp=4, dp=4, pp=2, slow_gpus={21: 1.3}), status=1)
        finding = result["findings"][self.kinds(result).index("straggler")]
        self.assertEqual((result["stragglers"], finding["job"]), ([21], "rank 21 on node2"))
        self.assertIn("slow GPU", finding["causes"][0]["cause"])

    def test_a_rank_that_waits_for_data_costs_that_wait(self):
        finding = self.judge(Job(idle={5: 30e3}, noise=0.1), status=1)["findings"][0]
        self.assertAlmostEqual(finding["lost_us_per_step"], 30e3, delta=1e3)
        self.assertIn("CPU", finding["causes"][0]["cause"])

    def test_half_of_the_ranks_can_be_late(self):
        result = self.judge(Job(dp=16, slow_gpus=dict.fromkeys(range(8, 16), 1.3)), status=1)
        self.assertEqual(
            (sorted(result["stragglers"]), result["findings"][0]["job"]), (list(range(8, 16)), "ranks 8-15 on node1")
        )

    def test_a_late_stage_is_imbalance(self):
        for job, late in [(Job(tp=4, dp=2, pp=2), range(8, 16)), (Job(dp=1, pp=4), [2])]:
            result = self.judge(replace(job, slow_gpus=dict.fromkeys(late, 1.4)), status=0)
            stage = result["findings"][self.kinds(result).index("imbalance")]["job"]
            self.assertEqual((result["stragglers"], stage), ([], "ranks 8-15" if job.tp > 1 else "rank 2"))

    def test_a_pipeline_whose_sends_are_not_described_blames_no_stage_and_cannot_pass(self):
        job = Job(dp=2, pp=4, slow_gpus={4: 1.4, 5: 1.4})
        self.judge(job)
        traces = [Simulation(job).trace_of(rank) for rank in range(8)]
        for each in (each for trace in traces for each in trace["traceEvents"] if "SendRecv" in each["name"]):
            each["args"] = {}
        for file in self.traces.iterdir():
            file.unlink()
        self.write(*traces)
        result = self.trace("--scenario", "cluster.toml", status=3)
        self.assertEqual((result["stragglers"], result["healthy_network_saves_us"]), ([], None))
        self.assertEqual(result["findings"][self.kinds(result).index("imbalance")]["job"], "ranks 4-5")

    def test_a_slow_link_is_a_slow_group_and_no_straggler(self):
        result = self.judge(Job(tp=8, dp=2, slow_nics={11: 0.4}, noise=0.1), status=1)
        self.assertEqual(
            (self.kinds(result, "fail"), result["findings"][0]["job"]), (["slow_group"], "ranks 3,11 on node[0-1]")
        )
        # Four buckets of 256 MiB at 46 GB/s lose 4 x 8.75 ms, but only the last is exposed, for its 14.6 ms.
        self.assertAlmostEqual(result["healthy_network_saves_us"], 14.6e3, delta=1e3)
        self.assertEqual({kind["groups_at_once"] for kind in result["kinds"] if kind["group_size"] == 2}, {8})
        self.assertEqual(self.kinds(self.trace(status=3), "inconclusive"), ["slow_group"])

    def test_one_rank_can_pass_and_never_fails(self):
        for nics, status in [({}, 0), ({0: 0.2}, 3)]:
            self.judge(Job(dp=16, slow_nics=nics, slow_gpus={0: 1.2}))
            self.trace("--scenario", "cluster.toml", source=self.traces / "rank0.json.gz", status=status)

    def test_other_hardware_is_priced_and_does_not_change_the_verdict(self):
        result = self.judge(Job(dp=2, tp=8), "--set", "cluster.network.nic_rate=100Gb/s", status=0)
        bucket = next(kind for kind in result["kinds"] if kind["group_size"] == 2)
        self.assertAlmostEqual(bucket["other_hardware_us"] / bucket["expected_us"], 4, delta=0.4)
        self.assertIn("no public data validates", result["repricing"][0]["note"])
        (self.folder / "other.toml").write_text(Job(dp=16).scenario().replace("400", "100"))
        self.assertEqual(
            self.trace("--scenario", "cluster.toml", "--scenario", "other.toml")["repricing"], result["repricing"]
        )

    def test_capacity_takes_the_workload_and_gives_the_step_again(self):
        result = self.judge(Job(dp=2, tp=8, noise=0), "-o", "job.toml")
        self.assertIn("written to again.toml", self.cli("trace", self.traces, "-o", "again.toml", status=None).stdout)
        calls = tomllib.loads((self.folder / "job.toml").read_text())["workload"]["collective"]
        found = [
            (call["size"], call["count"], call.get("group_size"), call.get("group_stride"), call.get("overlap"))
            for call in calls
        ]
        self.assertEqual(found, [(4, 1, None, None, None), (64 * MIB, 4, 8, None, None), (256 * MIB, 4, None, 8, 0.75)])
        planned = json.loads(self.cli("capacity", "job.toml", "--format", "json", status=0).stdout)["results"][0]
        self.assertAlmostEqual(planned["step_time_s"] * 1e6 / result["step_us"], 1, delta=0.1)


class Files(TraceTest):
    def setUp(self):
        super().setUp()
        self.job = Simulation(Job(dp=4, slow_gpus={1: 1.3}, kernels_per_layer=20))
        self.each = [self.job.trace_of(rank) for rank in range(4)]

    def test_names_packing_merging_and_threads_do_not_matter(self):
        self.write(*self.each)
        plain = self.trace()
        self.assertEqual(plain["stragglers"], [1])
        for rank in range(4):
            file = self.traces / f"{rank}.json"
            (self.traces / f"rank{3 - rank}.bin").write_bytes(gzip.compress(file.read_bytes()))
            file.unlink()
        self.assertEqual(self.trace("--threads", 1), plain)
        events = [
            each | {"args": each["args"] | {"rank": rank}}
            for rank in range(4)
            for each in self.each[rank]["traceEvents"]
        ]
        (self.folder / "merged").write_text(json.dumps({"traceEvents": events}))
        self.assertEqual(self.trace(source="merged")["ranks"], plain["ranks"])

    def test_a_cut_file_gives_what_it_holds_and_no_pass(self):
        whole = [Simulation(Job(dp=2, kernels_per_layer=20)).trace_of(rank) for rank in range(2)]
        self.write(*whole)
        for pack in (bytes, gzip.compress):
            packed = pack(json.dumps(whole[1]).encode())
            (self.traces / "1.json").write_bytes(packed[: len(packed) // 2])
            result = self.trace(status=3)
            self.assertEqual((self.kinds(result, "inconclusive"), result["stragglers"]), (["truncated"], []))
            self.assertEqual([rank["cut_off"] for rank in result["ranks"]], [False, True])
            self.assertAlmostEqual(result["ranks"][1]["calls"], 25 / 2, delta=3)
            self.assertIn("the file of rank 1 is cut off", result["warnings"][0])

    def test_of_two_recordings_the_later_counts(self):
        earlier = [
            each | {"traceEvents": [one | {"ts": one["ts"] - 9e8} for one in each["traceEvents"]] * 2}
            for each in self.each
        ]
        self.write(*earlier[:2], *self.each, *earlier[2:])
        result = self.trace()
        self.assertEqual([rank["calls"] for rank in result["ranks"]], [25] * 4)
        self.assertIn("leaves out 4", result["warnings"][0])

    def test_nothing_private_reaches_a_report(self):
        self.traces = self.traces.rename(self.folder / "secret")
        for trace in self.each:
            trace |= {"traceName": "/home/secret/t.json", "secret": "secret", "deviceProperties": [{"name": "secret"}]}
            trace["host_name"] = "<secret>"
            trace["distributedInfo"]["nccl_version"] = "secret"
            for each in trace["traceEvents"]:
                each["args"] = each["args"] | {"Process Group Description": "secret"}
                each["name"] += "(secret)" * (each["cat"] == "kernel")
        self.write(*self.each)
        (self.traces / "secret.json").touch()
        (self.traces / "0.json").rename(self.traces / "secret0.json").write_text(json.dumps(self.each[0])[:-9])
        (self.traces / "cluster.toml").write_text(Job().scenario())
        for form in ("text", "json", "csv", "html", "junit", "prometheus"):
            done = self.cli(
                "trace", self.traces, "--scenario", self.traces / "cluster.toml", "--calls", "--format", form, status=1
            )
            self.assertNotIn("secret", done.stdout)

    def test_bad_input_names_its_cause(self):
        self.write(*self.each)
        (self.folder / "small.toml").write_text('[cluster]\nnodes = 1\ngpu = "H100"\ngpus_per_node = 2\n')
        for text, words, cause in [
            ("", ["other"], "it is empty"),
            ('{"runs": []}', ["other"], "without traceEvents"),
            ("[{" + '"a":{' * 40, ["other"], "limit of 32"),
            ('{"a": "' + "x" * (17 * MIB), ["other"], "limit of 16 MiB"),
            (json.dumps(trace_of(0, [nccl(0, 1)], 10**6)), ["other"], "limit of 262,144 ranks"),
            (json.dumps(trace_of(0, [event("cpu_op", "add", 0, 1)])), ["other"], "ProfilerActivity.CUDA"),
            (json.dumps(trace_of(0, [nccl("soon", 1)])), ["other"], "no valid number"),
            (json.dumps(trace_of(5, [nccl(0, 1)], 8)), ["traces", "other"], "give the traces of one job"),
            ("", ["absent"], "absent: cannot be read"),
            ("", ["traces", "--scenario", "small.toml"], "4 ranks on 2 nodes"),
            ("", ["traces", "--set", "cluster.nodes=2"], "give --scenario"),
            ("", ["traces", "--report", "traces/0.json"], "give a new name"),
        ]:
            (self.folder / "other").write_text(text)
            self.assertIn(cause, self.cli("trace", *words, status=2).stderr)


class Real(TraceTest):
    def test_each_set_gives_its_expected_figures(self):
        sets = sorted(file.parent for file in REAL.glob("*/expected_ranks.tsv"))
        self.assertTrue(sets)
        for folder in sets:
            with self.subTest(folder.name):
                result = self.trace("--calls", source=folder)
                self.check_ranks(result["ranks"], (folder / "expected_ranks.tsv").read_text())
                self.check_kernels(
                    result["calls"], gzip.decompress((folder / "expected_kernels.tsv.gz").read_bytes()).decode()
                )
                self.assertEqual(result["stragglers"], [3] if folder.name == "resnet-mi300x4-merged" else [])
                self.assertEqual(result["matched"], folder.name != "recsys-128")

    def check_ranks(self, ranks, expected):
        for rank, row in zip(ranks, csv.DictReader(expected.splitlines(), delimiter="\t"), strict=True):
            sizes = ";".join(sorted(f"{each['collective']}={each['bytes']}" for each in rank["bytes_by_collective"]))
            found = [f"rank{rank['rank']}", rank["calls"], rank["calls_without_size"], sizes or "-", rank["steps"]]
            self.assertEqual(
                list(map(str, found)),
                [row[key] for key in ("rank", "kernels", "kernels_without_size", "bytes_by_collective", "steps")],
            )
            times = [float(row[key].replace("-", "0")) for key in ("kernel_time_us", "exposed_us", "mean_step_us")]
            self.assertNear([rank["communication_us"], rank["exposed_us"], rank["mean_step_us"] or 0], times, 0.06)

    def check_kernels(self, calls, expected):
        calls = [call for call in calls if call["library"] == "nccl"]
        for call, row in zip(calls, csv.DictReader(expected.splitlines(), delimiter="\t"), strict=True):
            found = [f"rank{call['rank']}", call["index"], call["collective"], call["size_bytes"] or "-"]
            self.assertEqual(list(map(str, found)), [row[key] for key in ("rank", "index", "collective", "bytes")])
            self.assertNear([call["ts_us"], call["dur_us"]], [float(row["ts_us"]), float(row["dur_us"])], 0.002)

    def test_vllm_is_counted_apart(self):
        rank = self.trace(source=REAL / "serving-b200x8")["ranks"][0]
        self.assertNear([rank["other_calls"], rank["other_communication_us"]], [73, 2119.5], 0.06)

    def test_one_process_with_two_gpus_is_two_ranks(self):
        ranks = self.trace(source=REAL / "nccl-coll-log")["ranks"]
        self.assertEqual([rank["calls"] for rank in ranks], [495, 495])
        self.assertEqual(sum(rank["bytes_by_collective"][0]["bytes"] for rank in ranks), 1545433251840)


if "Real" in sys.argv and not REAL.exists():
    print(f"Skipped: the traces belong to their authors and are not in this repository; {REAL} is absent.")
    sys.exit(77)
unittest.main()
