"""Turns a function's arguments into a request, and runs that so that Ctrl-C can stop it."""

from __future__ import annotations

import json
import os
import sys
import sysconfig
import threading
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from ringside import _core
from ringside._results import Result

File = str | os.PathLike[str]
Keys = Mapping[str, Any]

# Members of a request that are no text.
NUMBERS_AND_FLAGS = frozenset(
    {"ranks", "nodes", "threads", "np", "per_node", "repeat", "rounds", "parallel", "steps"}
    | {"max_events", "threshold", "false_alarms", "min_efficiency", "max_days", "max_cost"}
    | {"all_algorithms", "dry_run", "no_correction", "calls", "measure"}
)


def toml_of(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{toml_of(str(key))} = {toml_of(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Iterable):
        return "[" + ", ".join(map(toml_of, value)) + "]"
    return str(value).lower()


def value_of(key: str, value: Any) -> str:
    """As it would follow KEY= on the command line."""
    if value is None:
        raise _core.Error(f"{key} is None; give a value, or leave the key out")
    if isinstance(value, float) and key.endswith(".nccl"):
        raise _core.Error(f'{key} is a number, which drops trailing zeros; write it in quotes, as in "2.20"')
    return value if isinstance(value, str) else toml_of(value)


def text_of(value: Any) -> str:
    """A list, such as of hosts or collectives, is joined by commas."""
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, bool):
        return str(int(value))
    return ",".join(map(text_of, value)) if isinstance(value, Iterable) else str(value)


def listed(values: Any) -> list[Any]:
    """A single value counts as a list of one."""
    is_single = isinstance(values, str | os.PathLike | Mapping) or not isinstance(values, Iterable)
    return [values] if is_single else list(values)


def raw(text: str) -> bytes:
    """A file's name need not be valid UTF-8."""
    return os.fsencode(text)


def predict_cli() -> str:
    """Where pip put it, beside the workers. A notebook's PATH often lacks that folder."""
    try:
        installed = [file for file in metadata.files("ringside") or () if file.name == "predict-cli"]
    except metadata.PackageNotFoundError:
        installed = []
    return str(
        Path(installed[0].locate()).resolve() if installed else Path(sysconfig.get_path("scripts"), "predict-cli")
    )


class Command:
    """A request in the making, and the command line that says the same."""

    def __init__(self, name: str, request: _core.Request) -> None:
        self.request = request
        self.words = [name]

    def member(self, name: str, value: Any, words: Iterable[str]) -> Command:
        setattr(self.request, name, value)
        self.words += words
        return self

    def operand(self, name: str, file: File | None) -> Command:
        return self if file is None else self.member(name, raw(os.fspath(file)), [os.fspath(file)])

    def operands(self, name: str, files: Iterable[File | Iterable[File]]) -> Command:
        paths = [os.fspath(file) for given in files for file in listed(given)]
        return self.member(name, [raw(path) for path in paths], paths)

    def repeated(self, option: str, texts: Iterable[str], name: str, value: Any) -> Command:
        pairs = ([f"{option}={text}"] if text.startswith("-") else [option, text] for text in texts)
        return self.member(name, value, [word for pair in pairs for word in pair])

    def set(self, keys: Keys | None) -> Command:
        if not isinstance(keys or {}, Mapping):
            raise _core.Error('set must be a dict, as in set={"cluster.nodes": 4}')
        pairs = [(key, value_of(key, value)) for key, value in (keys or {}).items()]
        return self.repeated("--set", map("=".join, pairs), "set", [_core.Override(*pair) for pair in pairs])

    def options(self, **keywords: Any) -> Command:
        for name, value in keywords.items():
            if value is None or value is False:
                continue
            option = "--" + name.replace("_", "-")
            self.words += [option] if value is True else [option, text_of(value)]
            try:
                setattr(self.request, name, value if name in NUMBERS_AND_FLAGS else raw(text_of(value)))
            except TypeError:
                raise _core.Error(f"{name} is {value!r}; give a number, whole where it counts something") from None
        return self

    def run(self, progress: bool = False) -> Result:
        """Python handles signals only in its main thread, so that one waits while another works."""
        call = _core.Call([word.encode(errors="replace").decode() for word in self.words], predict_cli(), progress)
        outcome: list[_core.Result | Exception] = []
        finished = threading.Event()

        def work() -> None:
            try:
                outcome.append(self.request.run(call))
            except Exception as error:
                outcome.append(error)
            finally:
                finished.set()

        sys.stderr.flush()
        threading.Thread(target=work, name="ringside").start()
        try:
            finished.wait()
        except BaseException:
            call.stop()
            finished.wait()
            raise
        if isinstance(outcome[0], Exception):
            raise outcome[0] from None
        return Result(outcome[0])
