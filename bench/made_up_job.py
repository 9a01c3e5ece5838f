"""Invents the profiler traces of a training job on DGX H100 hosts, with a known late rank, slow link and clock skew.

Its transfers follow the textbook's alpha-beta formula at round published rates, and not Ringside's model.
"""

from __future__ import annotations

import gzip
import json
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

GPUS_PER_HOST = 8
MIB = 1 << 20
# In bytes a microsecond, and microseconds.
NVLINK_RATE, NIC_RATE, LATENCY = 370e3, 46e3, 20
LAYER_TIME, BUCKET_TIME = 5_000, 25_000
ACTIVATIONS, BUCKET = 64 * MIB, 256 * MIB

Event = dict[str, Any]


@dataclass(frozen=True)
class Job:
    tp: int = 1
    dp: int = 8
    pp: int = 1
    steps: int = 5
    layers: int = 4
    buckets: int = 4
    seed: int = 0
    slow_gpus: dict[int, float] = field(default_factory=dict)
    """Factors on the compute of some ranks."""
    idle: dict[int, float] = field(default_factory=dict)
    """Microseconds for which some ranks wait for data in each step."""
    slow_nics: dict[int, float] = field(default_factory=dict)
    """The share of its rate that the NIC of some ranks has."""
    noise: float = 1
    """At 1, compute varies by 1% between GPUs, 1% between steps and 3% between kernels. One step of a rank in a
    hundred stalls for up to 50 ms. Transfers vary by 10% between jobs and 3% between calls."""
    kernels_per_layer: int = 1

    @property
    def ranks(self) -> int:
        return self.tp * self.dp * self.pp

    def scenario(self) -> str:
        return (
            f'[cluster]\nnodes = {-(-self.ranks // GPUS_PER_HOST)}\ngpu = "H100"\n'
            '[cluster.network]\nkind = "ib"\nnics_per_node = 8\nnic_rate = "400 Gb/s"\n'
        )


class Simulation:
    """Ranks are numbered as Megatron-LM does: tensor parallel first, then data parallel, then the pipeline."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.random = random.Random(job.seed)
        self.all = list(range(job.ranks))
        self.speed = [job.slow_gpus.get(rank, 1) * self.vary(0.01) for rank in self.all]
        self.pace = list(self.speed)
        self.site = self.vary(0.1)
        # The profilers do not start together.
        self.now = [self.random.uniform(0, 100e3 * job.noise) for _ in self.all]
        self.events: list[list[Event]] = [[] for _ in self.all]
        self.groups: dict[tuple[int, ...], str] = {}
        for step in range(job.steps):
            self.step(step + 10)

    def vary(self, deviation: float) -> float:
        return self.random.lognormvariate(0, deviation * self.job.noise)

    def add(self, rank: int, category: str, name: str, start: float, end: float, args: Event) -> None:
        event = {"ph": "X", "cat": category, "name": name, "pid": 0, "tid": 7, "ts": start, "dur": end - start}
        self.events[rank].append(event | {"args": args})

    def compute(self, ranks: list[int], time: float) -> None:
        for rank in ranks:
            each = time * self.pace[rank] * self.vary(0.03) / self.job.kernels_per_layer
            for _ in range(self.job.kernels_per_layer):
                self.add(rank, "kernel", "gemm", self.now[rank], self.now[rank] + each, {})
                self.now[rank] += each

    def transfer(self, ranks: list[int], moved: float) -> float:
        hosts = len({rank // GPUS_PER_HOST for rank in ranks})
        rate = NVLINK_RATE
        if hosts > 1:
            rate = NIC_RATE * len(ranks) / hosts * min(self.job.slow_nics.get(rank, 1) for rank in ranks)
        return (LATENCY * hosts.bit_length() + moved / rate) * self.site * self.vary(0.03)

    def fields(self, name: str, size: int, group: list[int]) -> Event:
        number = self.groups.setdefault(tuple(group), str(len(self.groups)))
        sizes = {"In msg nelems": size // 2, "Out msg nelems": size // 2, "dtype": "BFloat16"}
        return {"Collective name": name, **sizes, "Group size": len(group), "Process Group Name": number}

    def all_reduce(self, group: list[int], size: int, starts: list[float]) -> float:
        end = max(starts) + self.transfer(group, size * 2 * (len(group) - 1) / len(group))
        fields = self.fields("allreduce", size, group)
        for rank, start in zip(group, starts, strict=True):
            self.add(rank, "kernel", "ncclDevKernel_Generic", start, end + self.random.uniform(0, 2), fields)
        return end + 3

    def blocking_all_reduce(self, group: list[int], size: int) -> None:
        if len(group) > 1:
            end = self.all_reduce(group, size, [self.now[rank] for rank in group])
            for rank in group:
                self.now[rank] = end

    def send(self, sender: int, receiver: int) -> None:
        stage_size = receiver - sender
        end = max(self.now[sender], self.now[receiver]) + self.transfer([sender, receiver], ACTIVATIONS)
        pipeline = self.all[sender % stage_size :: stage_size]
        for rank, name, peer in ((sender, "send", {"Dst Rank": receiver}), (receiver, "recv", {"Src Rank": sender})):
            fields = self.fields(name, ACTIVATIONS, pipeline) | peer
            self.add(rank, "kernel", "ncclDevKernel_SendRecv", self.now[rank], end, fields)
            self.now[rank] = end

    def forward(self, stage: list[int]) -> None:
        for _ in range(self.job.layers):
            self.compute(stage, LAYER_TIME)
            for first in range(0, len(stage), self.job.tp):
                self.blocking_all_reduce(stage[first : first + self.job.tp], ACTIVATIONS)
        if stage[-1] + 1 < self.job.ranks:
            for rank in stage:
                self.send(rank, rank + len(stage))

    def backward(self, group: list[int]) -> None:
        """Each bucket of gradients is reduced beside the compute of the next."""
        free = 0.0
        for _ in range(self.job.buckets):
            self.compute(group, BUCKET_TIME)
            if len(group) > 1:
                free = self.all_reduce(group, BUCKET, [max(free, self.now[rank]) for rank in group])
        for rank in group:
            self.now[rank] = max(self.now[rank], free)

    def step(self, number: int) -> None:
        job = self.job
        began = list(self.now)
        for rank in self.all:
            self.pace[rank] = self.speed[rank] * self.vary(0.01)
            stalls = self.random.random() < 0.01 * job.noise
            self.now[rank] += 10 + job.idle.get(rank, 0) + stalls * self.random.uniform(0, 50e3)
        size = job.tp * job.dp
        stages = [self.all[first : first + size] for first in range(0, job.ranks, size)]
        for _ in range(1 if job.pp == 1 else 2 * job.pp):
            for stage in stages:
                self.forward(stage)
        for stage in stages:
            for first in range(job.tp):
                self.backward(stage[first :: job.tp])
        self.blocking_all_reduce(self.all, 4)
        self.compute(self.all, LAYER_TIME)
        for rank in self.all:
            self.add(rank, "user_annotation", f"ProfilerStep#{number}", began[rank], self.now[rank], {})

    def trace_of(self, rank: int) -> Event:
        """Each host's clock is off by up to a minute, and drifts by up to 50 parts in a million."""
        clock = random.Random(f"{self.job.seed} {rank // GPUS_PER_HOST}")
        offset, rate = clock.uniform(1e9, 1.06e9), 1 + clock.uniform(-50e-6, 50e-6)
        events = [
            event | {"ts": round(event["ts"] * rate + offset, 3), "dur": round(event["dur"], 3)}
            for event in self.events[rank]
        ]
        groups = [{"pg_name": name, "ranks": ranks} for ranks, name in self.groups.items() if rank in ranks]
        info = {"rank": rank, "world_size": self.job.ranks, "pg_config": groups}
        return {"distributedInfo": info, "traceEvents": events}

    def write(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for rank in self.all:
            text = json.dumps(self.trace_of(rank))
            (folder / f"rank{rank}.json.gz").write_bytes(gzip.compress(text.encode(), compresslevel=1))
