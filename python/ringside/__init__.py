"""Predicts, measures and judges the collectives of GPU clusters.

Each command of predict-cli is a function of its name. Its positional arguments are the command's, its options are
keywords, and `set` is a dict. The result has the keys of the command's JSON as attributes. Bad input raises `Error`.

    row = ringside.predict("cluster.toml", set={"cluster.nodes": 4}).results[-1]
    print(row.busbw_GBps, ringside.check("cluster.toml", "logs/").verdict)
"""

from ringside._commands import (
    accept,
    calibrate,
    capacity,
    check,
    compare,
    init,
    locate,
    measure,
    parameters,
    predict,
    presets,
    read,
    topology,
    trace,
    tune,
)
from ringside._core import Error
from ringside._core import version as __version__
from ringside._results import Record, Result, Rows

Error.__module__ = __name__
Error.__doc__ = "Bad input. The message names the place, the cause and a remedy."

__all__ = [
    "Error",
    "Record",
    "Result",
    "Rows",
    "__version__",
    "accept",
    "calibrate",
    "capacity",
    "check",
    "compare",
    "init",
    "locate",
    "measure",
    "parameters",
    "predict",
    "presets",
    "read",
    "topology",
    "trace",
    "tune",
]
