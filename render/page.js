// Draws the figures that report/figure_json.cpp lists, one on each canvas.
"use strict";

// The palette of Okabe and Ito, in the order of Trace::Colour.
const colours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8a929c", "#f0e442", "#222222"];
const markers = ["circle", "rectRot", "triangle", "rect", "rectRounded", "circle", "circle"];
const guideColour = "#8a929c";
const dayInMilliseconds = 86400e3;
// Darker is worse, so that a map also reads in grey.
const heatColours = ["#c3dcee", "#f3c567", "#e68a1f", "#b84a00", "#6b2100", "#000000"];

const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });
const compact = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4, notation: Math.abs(value) < 1e5 ? "standard" : "compact" });
const shortened = (text, most) => (text.length > most ? text.slice(0, most - 1) + "\u2026" : text);

function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log2(bytes) / 10)));
  return `${number(bytes / 1024 ** power)} ${units[power]}`;
}

const date = (days) => new Date(days * dayInMilliseconds).toISOString().slice(0, 10);
const spelling = (axis) => ({ bytes: size, days: date })[axis.scale] ?? compact;

function powersOfTwo({ min, max }) {
  const step = [1, 2, 5, 10].find((each) => Math.log2(max / min) / each <= 8) ?? 10;
  const values = [];
  for (let power = Math.ceil(Math.log2(min) / step) * step; 2 ** power <= max; power += step) values.push(2 ** power);
  return values;
}

function decades({ min, max }) {
  const span = Math.log10(max / min);
  const digits = span > 3 ? [1] : span > 0.9 ? [1, 2, 5] : [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
  const values = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power <= max; ++power) values.push(...digits.map((digit) => digit * 10 ** power));
  return values.filter((value) => value >= min && value <= max);
}

function scaleOf(axis, values) {
  const scale = { type: "linear", title: { display: true, text: axis.title }, ticks: { callback: spelling(axis), maxRotation: 0 }, grid: { color: "#e9ecf0" } };
  if (axis.scale === "days") return { ...scale, grace: "3%", ticks: { ...scale.ticks, precision: 0, maxTicksLimit: 6 } };
  if (axis.scale === "linear" || axis.scale === "from_zero") return { ...scale, beginAtZero: axis.scale === "from_zero", grace: "4%" };
  const positive = values.filter((value) => value > 0);
  const ticksOf = axis.scale === "logarithmic" ? decades : powersOfTwo;
  return {
    ...scale,
    type: "logarithmic",
    min: positive.reduce((a, b) => Math.min(a, b), positive[0] ?? 1) / 1.3,
    max: positive.reduce((a, b) => Math.max(a, b), positive[0] ?? 1) * 1.3,
    afterBuildTicks(built) {
      const ticks = ticksOf(built);
      built.ticks = (ticks.length > 0 ? ticks : positive.slice(0, 1)).map((value) => ({ value }));
    },
  };
}

function datasetsOf(trace, crowded, banded) {
  const colour = trace.source === "guide" ? guideColour : colours[trace.colour];
  const measured = trace.source === "measured";
  const line = {
    label: trace.source === "guide" ? trace.name : [trace.name, trace.source].filter(Boolean).join(", "),
    data: trace.dots,
    showLine: trace.joined,
    borderColor: colour,
    backgroundColor: measured ? colour : "#ffffff",
    borderWidth: trace.source === "guide" ? 1 : 1.75,
    borderDash: trace.source === "predicted" ? [6, 4] : [],
    pointStyle: trace.source === "guide" ? "line" : markers[trace.colour],
    pointRadius: trace.source === "guide" ? 0 : crowded && trace.dots.length > 1 ? 2.6 : 4.2,
    order: measured ? 0 : 1,
  };
  const ranged = trace.dots.filter((dot) => banded && dot.range);
  if (ranged.length === 0) return [line];
  // A band needs a width.
  const spread = ranged.length > 1 ? ranged : [0.97, 1.03].map((factor) => ({ ...ranged[0], x: ranged[0].x * factor }));
  const edge = (side) => ({ data: spread.map((dot) => ({ x: dot.x, y: dot.range[side] })), showLine: true, borderWidth: 0, pointRadius: 0, pointHitRadius: 0, order: 2 });
  return [line, edge(0), { ...edge(1), label: "90% range", fill: "-1", backgroundColor: colour + "2e", pointStyle: "rect" }];
}

const heightOfCurve = (chart, x) => chart.getDatasetMeta(0).data.reduce((a, b) => (Math.abs(b.x - x) < Math.abs(a.x - x) ? b : a)).y;

const marksPlugin = (marks) => ({
  id: "marks",
  beforeDatasetsDraw({ ctx, chartArea, scales }) {
    ctx.save();
    ctx.font = `11px ${Chart.defaults.font.family}`;
    ctx.fillStyle = ctx.strokeStyle = "#566170";
    ctx.setLineDash([2, 3]);
    for (const [value, text] of marks) {
      const x = Math.max(chartArea.left, scales.x.getPixelForValue(value));
      ctx.beginPath();
      ctx.moveTo(x, chartArea.top);
      ctx.lineTo(x, chartArea.bottom);
      ctx.stroke();
      // The label goes to the end of the line that the curve leaves free.
      const atTop = heightOfCurve(scales.x.chart, x) > (chartArea.top + chartArea.bottom) / 2;
      ctx.save();
      ctx.translate(x + 11, atTop ? chartArea.top + 4 : chartArea.bottom - 4);
      ctx.rotate(-Math.PI / 2);
      ctx.textAlign = atTop ? "right" : "left";
      ctx.fillText(text, 0, 0);
      ctx.restore();
    }
    ctx.restore();
  },
});

// Earlier datasets get their labels first, and a label that would cover another is left to the tooltip.
const namesPlugin = {
  id: "names",
  beforeDatasetsDraw({ ctx, data, chartArea, scales }) {
    const lineHeight = 13;
    const taken = [];
    const seen = new Set();
    ctx.save();
    ctx.font = `11px ${Chart.defaults.font.family}`;
    ctx.fillStyle = "#1c2430";
    for (const dataset of data.datasets) {
      ctx.strokeStyle = dataset.borderColor + "88";
      for (const dot of dataset.data.filter((each) => !seen.has(each.label))) {
        seen.add(dot.label);
        const [x, y] = [scales.x.getPixelForValue(dot.x), scales.y.getPixelForValue(dot.y)];
        const text = shortened(dot.label, 36);
        const width = ctx.measureText(text).width;
        const isFree = (left) => left > chartArea.left && left + width < chartArea.right && !taken.some((box) => Math.abs(box.y - y) < lineHeight && left < box.right && box.left < left + width);
        const left = [x + 8, x - 8 - width].find(isFree);
        if (left === undefined) continue;
        taken.push({ left, right: left + width, y });
        ctx.fillText(text, left, y + 4);
        ctx.beginPath();
        for (const end of dot.range ?? []) ctx.lineTo(x, scales.y.getPixelForValue(end));
        ctx.stroke();
      }
    }
    ctx.restore();
  },
};

const legend = { position: "bottom", labels: { usePointStyle: true, boxWidth: 7, boxHeight: 7, filter: (item) => item.text, sort: (a, b) => a.datasetIndex - b.datasetIndex }, onClick: null };

function plot(figure) {
  const crowded = figure.traces.some((trace) => trace.dots.length > 20);
  const datasets = figure.traces.flatMap((trace) => datasetsOf(trace, crowded, !figure.namesDots));
  const all = (key) => datasets.flatMap((dataset) => dataset.data.flatMap((dot) => (key === "y" && dot.range) || dot[key]));
  const label = ({ raw, dataset }) => `${raw.label ?? dataset.label ?? ""}: ${spelling(figure.x)(raw.x)}, ${number(raw.y)}`;
  return {
    type: "scatter",
    data: { datasets },
    options: { scales: { x: scaleOf(figure.x, all("x")), y: { ...scaleOf(figure.y, all("y")), ...(figure.namesDots && { suggestedMin: Math.min(...all("y")), suggestedMax: Math.max(...all("y")) }) } }, plugins: { legend, tooltip: { callbacks: { label } } } },
    plugins: [marksPlugin(figure.marks), ...(figure.namesDots ? [namesPlugin] : [])],
  };
}

function bars(figure, canvas) {
  canvas.parentNode.style.height = `${110 + 28 * figure.wholes.length}px`;
  const order = [6, 0, 1, 2, 3, 5, 7, 4, 8];
  const datasets = figure.parts
    .map((part, index) => ({ label: part.name, data: part.values, backgroundColor: colours[order[index]], borderColor: "#ffffff", borderWidth: { right: 1 }, pointStyle: "rect" }))
    .filter((dataset) => dataset.data.some((value) => value > 0));
  return {
    type: "bar",
    data: { labels: figure.wholes.map((name) => shortened(name, 60)), datasets },
    options: {
      indexAxis: "y",
      scales: { x: { stacked: true, max: 100, title: { display: true, text: figure.axis } }, y: { stacked: true, grid: { display: false }, ticks: { autoSkip: false } } },
      plugins: { legend },
    },
  };
}

const tilesPlugin = {
  id: "tiles",
  beforeDatasetsDraw({ ctx, data, scales: { x, y } }) {
    const width = x.getPixelForValue(1) - x.getPixelForValue(0);
    const height = y.getPixelForValue(1) - y.getPixelForValue(0);
    for (const dataset of data.datasets) {
      ctx.fillStyle = dataset.backgroundColor;
      for (const tile of dataset.data) ctx.fillRect(x.getPixelForValue(tile.x - 0.5) + 0.5, y.getPixelForValue(tile.y - 0.5) + 0.5, width - 1, height - 1);
    }
  },
};

function heat(figure, canvas) {
  const length = ({ labels }) => Math.min(760, 300 + 22 * labels.length);
  Object.assign(canvas.parentNode.style, { maxWidth: `${length(figure.x) + 40}px`, height: `${length(figure.y)}px` });
  const axis = ({ title, labels }) => ({
    min: -0.5,
    max: labels.length - 0.5,
    title: { display: true, text: title },
    grid: { color: "#f1f3f6" },
    afterBuildTicks: (built) => (built.ticks = labels.map((_, value) => ({ value }))),
    ticks: { autoSkip: false, maxRotation: 90, font: { size: 10 }, callback: (value) => shortened(labels[value], 24) },
  });
  const highestFirst = [...figure.classes].sort((a, b) => b.from - a.from);
  const classOf = (tile) => highestFirst.find((each) => tile.value >= each.from);
  const datasets = figure.classes.map((each, index) => ({
    label: each.name,
    data: figure.tiles.filter((tile) => classOf(tile) === each),
    backgroundColor: heatColours[index],
    pointStyle: "rect",
    pointRadius: 0,
    pointHitRadius: 8,
  }));
  const label = ({ raw }) => `${figure.y.labels[raw.y]}, ${figure.x.labels[raw.x]}: ${raw.value > 0 ? `${number(raw.value)} ${figure.unit}` : classOf(raw).name}`;
  return {
    type: "scatter",
    data: { datasets },
    options: { scales: { x: axis(figure.x), y: { ...axis(figure.y), reverse: true } }, plugins: { legend, tooltip: { callbacks: { label } } } },
    plugins: [tilesPlugin],
  };
}

// Twice the pixels keep a printed chart sharp.
Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, devicePixelRatio: 2, color: "#3a4452", locale: "en" });
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
const canvases = document.querySelectorAll("canvas");
JSON.parse(document.getElementById("figures").textContent).forEach((figure, index) => {
  new Chart(canvases[index], { plot, bars, heat }[figure.kind](figure, canvases[index]));
});
