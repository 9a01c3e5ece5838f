"""A command's JSON as objects, with its text, its page and its tables."""

from __future__ import annotations

import html
import json
from typing import Any

from ringside import _core

# Objects whose keys are the user's, such as the names of variables, stay dicts.
PLAIN_DICTS = ("env", "stack")
# The key of each command's main table, which is also that of its CSV. The first that a result has counts.
MAIN_TABLES = (
    "results",
    "bands",
    "effects",
    "trend",
    "suspects",
    "runs",
    "launches",
    "route",
    "links",
    "presets",
    "parameters",
)


class Record:
    """An object of the JSON. Its keys are attributes, and `record["class"]` reaches those that Python reserves."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values
        for key, value in values.items():
            setattr(self, key, value if key in PLAIN_DICTS else _wrapped(value))

    def __getattr__(self, key: str) -> Any:
        keys = ", ".join(vars(self).get("_values", ()))
        raise AttributeError(f"there is no {key!r} here; the keys are: {keys}")

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._values == other._values

    def __repr__(self) -> str:
        return "Record(" + ", ".join(f"{key}={self[key]!r}" for key in self._values) + ")"

    def to_dict(self) -> dict[str, Any]:
        """As `json.loads` would give it."""
        return self._values


class Rows(list[Any]):
    """A list of the JSON."""

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each item. Needs pandas."""
        try:
            import pandas  # type: ignore[import-not-found, import-untyped, unused-ignore]
        except ImportError as error:
            raise ImportError("to_pandas() needs pandas; install it with: pip install pandas") from error
        return pandas.DataFrame([row.to_dict() if isinstance(row, Record) else row for row in self])


def _wrapped(value: Any) -> Any:
    if isinstance(value, dict):
        return Record(value)
    return Rows(map(_wrapped, value)) if isinstance(value, list) else value


class Result(Record):
    """What a command found. It prints as the command's text, and a notebook shows its HTML page."""

    exit_status: int
    """As predict-cli's: 0 done or pass, 1 fail, 2 a launch was refused or not saved, 3 inconclusive."""
    warnings: list[str]
    """Input that was accepted, but may not do what you expect."""

    def __init__(self, outcome: _core.Result) -> None:
        self._outcome = outcome
        self.exit_status = outcome.exit_status()
        self.warnings = []
        super().__init__(json.loads(outcome.render("json")))

    def render(self, format: str = "text") -> str:
        """The output of the command with --format: "text", "csv", "json", "html", "prometheus", "junit" or "dot"."""
        return self._outcome.render(format)

    def to_pandas(self, key: str | None = None) -> Any:
        """A DataFrame of the list under `key`, by default the command's main table. Runs give a row a point."""
        key = key or next((each for each in MAIN_TABLES if each in self._values), "")
        lists = [name for name, value in self._values.items() if isinstance(value, list)]
        if key not in lists:
            raise _core.Error(f"name one of this result's lists: {', '.join(lists)}")
        if key != "runs":
            return self[key].to_pandas()
        points = [
            {name: value for name, value in (run | point).items() if name != "points"}
            for run in self._values[key]
            for point in run["points"]
        ]
        return Rows(points).to_pandas()

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles and scripts stay out of the notebook's.
        page = html.escape(self.render("html"))
        return f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="width:100%;height:720px;border:0"></iframe>'
