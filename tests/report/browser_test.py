"""Loads each command's HTML report in Chromium. Given a folder too, it leaves them there as PNG and PDF."""

import base64
import csv
import json
import subprocess
import sys
import tempfile
import unittest
from itertools import combinations
from pathlib import Path

from browser import PROGRAM, Browser

ROOT = Path(__file__).resolve().parents[2]
CLUSTER = ROOT / "scenarios/8gpu_2node.toml"
PLAN = ROOT / "scenarios/llama3_70b_plan.toml"
HOSTILE = "</script><img/src=x/onerror=document.title='run'><!--{{title}}"
CHARTS = """[...document.querySelectorAll("canvas")].map((canvas) => {
  const chart = Chart.getChart(canvas), area = chart.chartArea;
  const box = [area.left, area.top, area.width, area.height].map((length) => 2 * length);
  const pixels = canvas.getContext("2d").getImageData(...box).data;
  let coloured = 0;
  for (let at = 0; at < pixels.length; at += 4)
    coloured += pixels[at + 3] > 200 && Math.abs(pixels[at] - pixels[at + 2]) > 30;
  return { coloured, x: chart.options.scales.x.title.text, y: chart.options.scales.y.title.text,
    type: chart.config.type,
    sets: chart.data.datasets.map((set) => [set.label ?? "", set.backgroundColor === "#ffffff"]) };
})"""


def run(*words):
    done = subprocess.run([sys.argv[1], *map(str, words)], capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1, 3), done.stderr
    return done.stdout


class Reports(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.points = json.loads(run(CLUSTER, "--format", "json"))["results"]

    def launches(self, name, launches):
        """Each is a factor on the predicted times, its hosts and its date."""
        file = self.folder / f"{name}.csv"
        with file.open("w", newline="") as stream:
            table = csv.writer(stream)
            table.writerow(["run", "collective", "nodes", "ranks", "size_bytes", "time_us", "hosts", "date"])
            for number, (factor, hosts, date) in enumerate(launches):
                for index, point in enumerate(self.points):
                    time = point["time_us"] * factor * (1 + 0.004 * ((number * 7 + index * 3) % 5))
                    table.writerow(
                        [
                            number,
                            *(point[key] for key in ("collective", "nodes", "ranks", "size_bytes")),
                            time,
                            ";".join(hosts),
                            date,
                        ]
                    )
        return file

    def show(self, charts, conclusion, *words):
        page = self.folder / f"{self._testMethodName}.html"
        run(*words, "--report", page)
        self.browser.load(page)
        drawn = self.browser.evaluate(CHARTS)
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown") + self.browser.seen("Log.entryAdded"), [])
        requests = {each["request"]["url"] for each in self.browser.seen("Network.requestWillBeSent")}
        self.assertEqual(requests - {"data:,"}, {page.as_uri()})
        self.assertEqual(len(drawn), charts)
        for chart in drawn:
            self.assertGreater(chart["coloured"], 100)
            for title in [chart["x"]] + [chart["y"]] * (chart["type"] != "bar"):
                self.assertRegex(title, r"\(.+\)$|^Host$|^Date$|^Rank$|^Call, ")
            for label, hollow in chart["sets"]:
                self.assertEqual(
                    hollow,
                    label.endswith("predicted") or label in ("perfect scaling", "no change", "no error", "goal"),
                    label,
                )
        self.assertIn(conclusion, self.browser.evaluate("document.getElementById('conclusion').innerText"))
        footer = self.browser.evaluate("document.querySelector('footer').innerText")
        self.assertEqual(f"--report {page}" in footer, words[0] != "trace")
        for folder in map(Path, sys.argv[2:]):
            picture = self.browser.call("Page.captureScreenshot", captureBeyondViewport=True)
            (folder / f"{page.stem}.png").write_bytes(base64.b64decode(picture["data"]))
            (folder / f"{page.stem}.pdf").write_bytes(base64.b64decode(self.browser.call("Page.printToPDF")["data"]))

    def test_predict(self):
        self.show(4, "all_reduce should reach", CLUSTER, "--collective", "all_reduce,alltoall")

    def test_check(self):
        self.show(3, "does not perform", "check", CLUSTER, self.launches("slow", [(4, "ab", "")]))

    def test_calibrate(self):
        data = self.launches("healthy", [(1.15, "ab", "")] * 2)
        self.show(4, "The model now misses", "calibrate", CLUSTER, data, "-o", self.folder / "fit.toml")

    def test_compare(self):
        before, after = (self.launches(name, [(factor, "ab", "")] * 3) for name, factor in (("old", 1), ("new", 1.4)))
        self.show(3, "got worse", "compare", before, after)

    def test_series(self):
        days = [(1.3 if day > 17 else 1, "ab", f"2026-03-{day}") for day in range(10, 24)]
        self.show(1, "got worse", "compare", self.launches("series", days))

    def test_locate_keeps_a_host_name_text(self):
        pairs = [(2 if HOSTILE in pair else 1, pair, "") for pair in combinations([*"abcde", HOSTILE], 2)]
        self.show(2, HOSTILE, "locate", self.launches("pairs", pairs))
        self.assertEqual(self.browser.evaluate("[document.images.length, document.scripts.length]"), [0, 3])
        self.assertIn(HOSTILE, self.browser.evaluate("JSON.parse(document.getElementById('figures').text)[0].x.labels"))

    def test_accept_keeps_a_host_name_text(self):
        pairs = [(2 if HOSTILE in pair else 1, pair, "") for pair in combinations([*"abcde", HOSTILE], 2)]
        self.show(2, "1 of 6 hosts fails", "accept", CLUSTER, self.launches("pairs", pairs))
        self.assertEqual(self.browser.evaluate("[document.images.length, document.scripts.length]"), [0, 3])

    def test_trace(self):
        self.show(3, "holds this job up", "trace", CLUSTER.with_name("invented") / "trace.json", "--scenario", CLUSTER)

    def test_capacity(self):
        choices = ["--vary=cluster.nodes=16,32,64", "--vary=cluster.network.nics_per_node=4,8"]
        self.show(5, "Choose", "capacity", PLAN, *choices, "--set", "prices={node=100,nic=1}")

    def test_bandwidth_sweep(self):
        self.show(2, "should reach", "capacity", CLUSTER, "--set", "cluster.nodes=8")


if __name__ == "__main__":
    if PROGRAM is None:
        print("Skipped: chromium is not installed.")
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
