#!/usr/bin/env python3
"""Prints docs/parameters.md, from what a predict-cli lists."""

import argparse
import json
import subprocess
from collections import defaultdict

HEAD = """# Parameters

The model's tunable numbers and their defaults. A scenario's [`[parameters]`](scenario.md#parameters) overrides them,
and [`calibrate`](calibration.md) fits them to a cluster. A default with a star is
[fitted to public measurements](accuracy.md#how-the-defaults-are-fitted); the others are priors. For the bounds, the
priors and their origins:

```sh
predict-cli parameters --format csv
```

`scripts/parameter_reference.py` writes this page. In a row of several, `_` stands for each of the words before the
defaults."""


def row(meaning: str, alike: list[dict[str, str]]) -> str:
    names = [each["name"].split(".") for each in alike]
    differs = [len(set(words)) > 1 for words in zip(*names, strict=True)]
    pattern = ".".join("_" if varies else word for word, varies in zip(names[0], differs, strict=True))
    defaults = []
    for name, each in zip(names, alike, strict=True):
        label = ".".join(word for word, varies in zip(name, differs, strict=True) if varies)
        defaults.append((f"`{label}` " if label else "") + each["value"] + "\\*" * (each["source"] == "fitted"))
    return f"| `{pattern}` | {meaning} | {', '.join(defaults)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    listing = subprocess.check_output([parser.parse_args().program, "parameters", "--format", "json"])
    sections: dict[str, dict[tuple[str, int], list[dict[str, str]]]] = defaultdict(lambda: defaultdict(list))
    for each in json.loads(listing)["parameters"]:
        sections[each["name"].split(".")[0]][each["meaning"], each["name"].count(".")].append(each)
    print(HEAD)
    for section, rows in sorted(sections.items()):
        print(f"\n## `{section}`\n\n| Name | Meaning | Default |\n|---|---|---|")
        for (meaning, _), alike in rows.items():
            print(row(meaning, alike))


if __name__ == "__main__":
    main()
