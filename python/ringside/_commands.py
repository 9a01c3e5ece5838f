"""A function for each command of predict-cli. `predict-cli COMMAND --help` describes the options."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from ringside import _core
from ringside._requests import Command, File, Keys, listed, raw, text_of, value_of
from ringside._results import Result

Size = int | str
"""Bytes, or a text such as "64K" or "1G"."""
Names = str | Iterable[str]


def predict(
    scenario: File,
    *,
    set: Keys | None = None,
    explain: Size | bool = False,
    progress: bool = False,
    calibration: File | None = None,
    collective: Names | None = None,
    minbytes: Size | None = None,
    maxbytes: Size | None = None,
    stepfactor: int | None = None,
    stepbytes: Size | None = None,
    datatype: str | None = None,
    op: str | None = None,
    ngpus: int | None = None,
    algorithm: str | None = None,
    protocol: str | None = None,
    all_algorithms: bool = False,
    engine: str | None = None,
    trace: File | None = None,
    max_events: float | None = None,
    threads: int | None = None,
    gpus: File | None = None,
    report: File | None = None,
) -> Result:
    """Predicts the collectives of a scenario.

    `results` has a row for each collective and size, with `time_us`, `busbw_GBps`, `algorithm`, and a 90% interval
    from `time_us_low` to `time_us_high`. `explain` takes one size apart, or with True the largest.
    """
    command = Command("predict", _core.PredictRequest()).operand("scenario", scenario).set(set)
    command.options(explain="" if explain is True else explain)
    command.options(
        calibration=calibration,
        collective=collective,
        minbytes=minbytes,
        maxbytes=maxbytes,
        stepfactor=stepfactor,
        stepbytes=stepbytes,
        datatype=datatype,
        op=op,
        ngpus=ngpus,
        algorithm=algorithm,
        protocol=protocol,
        all_algorithms=all_algorithms,
        engine=engine,
        trace=trace,
        max_events=max_events,
        threads=threads,
        gpus=gpus,
        report=report,
    )
    return command.run(progress)


def init(
    *files: File | Iterable[File],
    set: Keys | None = None,
    output: File | None = None,
    sysfs: File | None = None,
    gpus: File | None = None,
    report: File | None = None,
) -> Result:
    """Writes a scenario from topology files or a log; with none, from this machine.

    `scenario` is its text, and `assumptions` lists what the files left open.
    """
    command = Command("init", _core.InitRequest()).operands("files", files).set(set)
    command.options(output=output, sysfs=sysfs, gpus=gpus, report=report)
    return command.run()


def topology(
    scenario: File,
    *,
    set: Keys | None = None,
    route: tuple[str, str] | None = None,
    gpus: File | None = None,
    report: File | None = None,
) -> Result:
    """Shows a scenario's nodes and network, with `links` and `oddities`, or the `route` between two devices."""
    command = Command("topology", _core.TopologyRequest()).operand("scenario", scenario).set(set)
    if route is not None:
        if len(route) != 2:
            raise _core.Error('route takes two devices, as in route=("node0/gpu0", "node1/gpu0")')
        command.member("route", route, ["--route", *route])
    command.options(gpus=gpus, report=report)
    return command.run()


def add_launch(
    command: Command, env: Mapping[str, Any] | None, launcher_args: Names, worker_options: Mapping[str, Any]
) -> None:
    variables = [f"{name}={text_of(value)}" for name, value in (env or {}).items()]
    command.repeated("--env", variables, "env", variables)
    for_launcher = [text_of(word) for word in listed(launcher_args)]
    command.repeated("--launcher-arg", for_launcher, "launcher_args", for_launcher)
    # Only this one has a dash; nccl-tests' own keep their underscores.
    pairs = [
        ("--" + name.replace("time_limit", "time-limit"), text_of(value)) for name, value in worker_options.items()
    ]
    command.member("worker_options", pairs, [word for pair in pairs for word in pair])


def measure(
    scenario: File | None = None,
    *,
    set: Keys | None = None,
    env: Mapping[str, Any] | None = None,
    launcher_args: Names = (),
    progress: bool = False,
    backend: str | None = None,
    output: File | None = None,
    plan: str | None = None,
    collective: Names | None = None,
    algorithm: str | None = None,
    np: int | None = None,
    hosts: Names | None = None,
    nodes: int | None = None,
    per_node: int | None = None,
    repeat: int | None = None,
    rounds: int | None = None,
    parallel: int | None = None,
    timeout: Size | None = None,
    launcher: File | None = None,
    worker: File | None = None,
    dry_run: bool = False,
    sbatch: File | None = None,
    tool: File | None = None,
    launcher_kind: str | None = None,
    switches: File | None = None,
    mpijob: File | None = None,
    image: str | None = None,
    pod_template: File | None = None,
    gpus: File | None = None,
    report: File | None = None,
    **worker_options: Any,
) -> Result:
    """Measures NCCL or MPI collectives, and gives the `runs`.

    Other keywords are the options of nccl-tests by their long names, such as minbytes="1M" or iters=50. It leaves
    this process's signal handlers and other children alone. After Ctrl-C, `output` holds the runs so far.
    """
    command = Command("measure", _core.MeasureRequest()).operand("scenario", scenario).set(set)
    add_launch(command, env, launcher_args, worker_options)
    command.options(
        backend=backend,
        output=output,
        plan=plan,
        collective=collective,
        algorithm=algorithm,
        np=np,
        hosts=hosts,
        nodes=nodes,
        per_node=per_node,
        repeat=repeat,
        rounds=rounds,
        parallel=parallel,
        timeout=timeout,
        launcher=launcher,
        worker=worker,
        dry_run=dry_run,
        sbatch=sbatch,
        tool=tool,
        launcher_kind=launcher_kind,
        switches=switches,
        mpijob=mpijob,
        image=image,
        pod_template=pod_template,
        gpus=gpus,
        report=report,
    )
    return command.run(progress)


def read(
    *data: File | Iterable[File],
    collective: str | None = None,
    ranks: int | None = None,
    nodes: int | None = None,
    run_hosts: Names | None = None,
    report: File | None = None,
) -> Result:
    """Reads logs, JSON and CSV into `runs`, each with its `status` and `points`."""
    command = Command("read", _core.ReadRequest()).operands("data", data)
    command.options(collective=collective, ranks=ranks, nodes=nodes, run_hosts=run_hosts, report=report)
    return command.run()


def calibrate(
    scenario: File,
    *data: File | Iterable[File],
    set: Keys | None = None,
    output: File,
    collective: str | None = None,
    ranks: int | None = None,
    nodes: int | None = None,
    run_hosts: Names | None = None,
    no_correction: bool = False,
    previous: File | None = None,
    gpus: File | None = None,
    report: File | None = None,
) -> Result:
    """Fits the model to a cluster's measurements, and writes the calibration to `output`."""
    command = (
        Command("calibrate", _core.CalibrateRequest()).operand("scenario", scenario).operands("data", data).set(set)
    )
    command.options(output=output)
    command.options(
        collective=collective,
        ranks=ranks,
        nodes=nodes,
        run_hosts=run_hosts,
        no_correction=no_correction,
        previous=previous,
        gpus=gpus,
        report=report,
    )
    return command.run()


def check(
    scenario: File,
    *data: File | Iterable[File],
    set: Keys | None = None,
    collective: str | None = None,
    ranks: int | None = None,
    nodes: int | None = None,
    run_hosts: Names | None = None,
    calibration: File | None = None,
    threshold: float | None = None,
    since: str | date | None = None,
    gpus: File | None = None,
    report: File | None = None,
) -> Result:
    """Judges measurements by what the hardware should deliver. The scenario may be left out: `check("run.log")`.

    `verdict` is "pass", "fail" or "inconclusive", and `findings` says why. `threshold` is in percent.
    """
    command = Command("check", _core.CheckRequest()).operand("scenario", scenario).operands("data", data).set(set)
    command.options(
        collective=collective,
        ranks=ranks,
        nodes=nodes,
        run_hosts=run_hosts,
        calibration=calibration,
        threshold=threshold,
        since=since,
        gpus=gpus,
        report=report,
    )
    return command.run()


def compare(
    before: File,
    after: File | None = None,
    *,
    set: Keys | None = None,
    scenario: File | None = None,
    collective: str | None = None,
    ranks: int | None = None,
    nodes: int | None = None,
    run_hosts: Names | None = None,
    calibration: File | None = None,
    threshold: float | None = None,
    since: str | date | None = None,
    false_alarms: float | None = None,
    accept_level: str | date | None = None,
    gpus: File | None = None,
    report: File | None = None,
) -> Result:
    """Judges measurements by earlier ones; with one argument, looks for a change in a dated series.

    `verdict` and `findings` are as those of `check`. `threshold` and `false_alarms` are in percent.
    """
    command = (
        Command("compare", _core.CompareRequest())
        .operands("data", [before] if after is None else [before, after])
        .set(set)
    )
    command.options(
        scenario=scenario,
        collective=collective,
        ranks=ranks,
        nodes=nodes,
        run_hosts=run_hosts,
        calibration=calibration,
        threshold=threshold,
        since=since,
        false_alarms=false_alarms,
        accept_level=accept_level,
        gpus=gpus,
        report=report,
    )
    return command.run()


def locate(
    *data: File | Iterable[File],
    set: Keys | None = None,
    scenario: File | None = None,
    collective: str | None = None,
    ranks: int | None = None,
    nodes: int | None = None,
    run_hosts: Names | None = None,
    calibration: File | None = None,
    threshold: float | None = None,
    since: str | date | None = None,
    false_alarms: float | None = None,
    hosts: Names | None = None,
    switches: File | None = None,
    gpus: File | None = None,
    report: File | None = None,
) -> Result:
    """Finds the slow host, pair, rail or switch. `suspects` has the likeliest first."""
    command = Command("locate", _core.LocateRequest()).operands("data", data).set(set)
    command.options(
        scenario=scenario,
        collective=collective,
        ranks=ranks,
        nodes=nodes,
        run_hosts=run_hosts,
        calibration=calibration,
        threshold=threshold,
        since=since,
        false_alarms=false_alarms,
        hosts=hosts,
        switches=switches,
        gpus=gpus,
        report=report,
    )
    return command.run()


def accept(
    scenario: File,
    *data: File | Iterable[File],
    set: Keys | None = None,
    min_busbw: Mapping[str, Any] | Names = (),
    collective: str | None = None,
    ranks: int | None = None,
    nodes: int | None = None,
    run_hosts: Names | None = None,
    calibration: File | None = None,
    threshold: float | None = None,
    since: str | date | None = None,
    false_alarms: float | None = None,
    hosts: Names | None = None,
    switches: File | None = None,
    gpus: File | None = None,
    report: File | None = None,
) -> Result:
    """Gives each host a verdict, in `hosts`, and the `fabric` one. `failed_hosts` is a host list of Slurm.

    `min_busbw` has a contract's floors in GB/s, as in min_busbw={"all_reduce": 350, "alltoall@2": 40}.
    """
    command = Command("accept", _core.AcceptRequest()).operand("scenario", scenario).operands("data", data).set(set)
    floors = (
        [f"{name}={rate}" for name, rate in min_busbw.items()] if isinstance(min_busbw, Mapping) else listed(min_busbw)
    )
    command.repeated("--min-busbw", floors, "min_busbw", floors)
    command.options(
        collective=collective,
        ranks=ranks,
        nodes=nodes,
        run_hosts=run_hosts,
        calibration=calibration,
        threshold=threshold,
        since=since,
        false_alarms=false_alarms,
        hosts=hosts,
        switches=switches,
        gpus=gpus,
        report=report,
    )
    return command.run()


def trace(
    *traces: File | Iterable[File],
    scenario: File | None = None,
    other_scenario: File | None = None,
    set: Keys | None = None,
    progress: bool = False,
    calibration: File | None = None,
    output: File | None = None,
    steps: int | None = None,
    calls: bool = False,
    threads: int | None = None,
    gpus: File | None = None,
    report: File | None = None,
    engine: str | None = None,
) -> Result:
    """Judges a real job's communication: `verdict`, `findings`, `stragglers`, `ranks` and `kinds`.

    `scenario` is the hardware that the job ran on. `other_scenario` and `set` describe other hardware to price it on.
    """
    command = Command("trace", _core.TraceRequest()).operands("traces", traces).options(scenario=scenario).set(set)
    if other_scenario is not None:
        command.repeated("--scenario", [text_of(other_scenario)], "other_scenario", raw(text_of(other_scenario)))
    command.options(calibration=calibration, output=output, steps=steps, calls=calls, engine=engine)
    command.options(threads=threads, gpus=gpus, report=report)
    return command.run(progress)


def tune(
    scenario: File,
    *data: File | Iterable[File],
    set: Keys | None = None,
    output: File | None = None,
    measure: bool = False,
    budget: Size | None = None,
    runs: File | None = None,
    env: Mapping[str, Any] | None = None,
    launcher_args: Names = (),
    progress: bool = False,
    backend: str | None = None,
    collective: Names | None = None,
    hosts: Names | None = None,
    nodes: int | None = None,
    per_node: int | None = None,
    np: int | None = None,
    timeout: Size | None = None,
    launcher: File | None = None,
    launcher_kind: str | None = None,
    tool: File | None = None,
    worker: File | None = None,
    calibration: File | None = None,
    gpus: File | None = None,
    report: File | None = None,
    **worker_options: Any,
) -> Result:
    """Gives the `candidates` that are worth measuring, and with data or measure=True the `rules` that won.

    The keywords for launches are those of `measure`.
    """
    command = Command("tune", _core.TuneRequest()).operand("scenario", scenario).operands("data", data).set(set)
    add_launch(command, env, launcher_args, worker_options)
    command.options(
        output=output,
        measure=measure,
        budget=budget,
        runs=runs,
        backend=backend,
        collective=collective,
        hosts=hosts,
        nodes=nodes,
        per_node=per_node,
        np=np,
        timeout=timeout,
        launcher=launcher,
        launcher_kind=launcher_kind,
        tool=tool,
        worker=worker,
        calibration=calibration,
        gpus=gpus,
        report=report,
    )
    return command.run(progress)


def capacity(
    scenario: File,
    *other_scenarios: File | Iterable[File],
    equal: str | None = None,
    layout: str | None = None,
    set: Keys | None = None,
    vary: Mapping[str, Any] | None = None,
    calibration: File | None = None,
    goal: str | None = None,
    min_efficiency: float | None = None,
    max_days: float | None = None,
    max_cost: float | None = None,
    threads: int | None = None,
    gpus: File | None = None,
    report: File | None = None,
    engine: str | None = None,
) -> Result:
    """Plans a training job or a purchase. `results` has a row for each design.

    Several scenarios are options to choose between, perhaps with equal="budget" and layout="auto".
    `vary` gives the values to try for keys of the scenario, as in vary={"cluster.nodes": [64, 128]}.
    `min_efficiency` is in percent.
    """
    command = Command("capacity", _core.CapacityRequest()).operand("scenario", scenario)
    command.operands("other_scenarios", other_scenarios).set(set)
    if isinstance(min_efficiency, int | float) and min_efficiency <= 1:
        raise _core.Error("min_efficiency is in percent; write 90, and not 0.9")
    varied = {key: [value_of(key, value) for value in listed(values)] for key, values in (vary or {}).items()}
    words = [f"{key}={','.join(values)}" for key, values in varied.items()]
    command.repeated("--vary", words, "vary", [_core.Variation(*pair) for pair in varied.items()])
    command.options(
        calibration=calibration,
        equal=equal,
        layout=layout,
        engine=engine,
        goal=goal,
        min_efficiency=min_efficiency,
        max_days=max_days,
        max_cost=max_cost,
        threads=threads,
        gpus=gpus,
        report=report,
    )
    return command.run()


def presets(
    scenario: File | None = None, *, set: Keys | None = None, gpus: File | None = None, report: File | None = None
) -> Result:
    """Lists the GPU `presets`, with a scenario's own if one is given."""
    command = Command("presets", _core.PresetsRequest()).operand("scenario", scenario).set(set)
    command.options(gpus=gpus, report=report)
    return command.run()


def parameters(
    scenario: File | None = None,
    *,
    set: Keys | None = None,
    calibration: File | None = None,
    gpus: File | None = None,
    report: File | None = None,
) -> Result:
    """Lists the model's `parameters`, with their values and origins."""
    command = Command("parameters", _core.ParametersRequest()).operand("scenario", scenario).set(set)
    command.options(calibration=calibration, gpus=gpus, report=report)
    return command.run()
