// One feature in depth: its charts, and the arithmetic of one period. Every PSI shown is the SQL's.

const PRINTED_FEATURES = 10;
const PAPER_WIDTH = 700;
const unpacked = new Map();

const choiceOf = (feature, cell) => ({ feature, period: cell[PERIOD], segment: cell[SEGMENT] });

async function load(feature) {
  if (!unpacked.has(feature)) unpacked.set(feature, await unpack(`feature-${feature}`));
}

/** Fill a chart's blanks from a series. charts.py defines the charts, and says how a blank reads. */
function fill(node, series, at) {
  if (Array.isArray(node)) return node.map((each) => fill(each, series, at));
  if (node === null || typeof node !== "object") return node;
  if (node.take) return pick(series[node.take[0]], node.take.slice(1), at);
  return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, fill(value, series, at)]));
}

function pick(value, [step, ...path], at) {
  if (!step) return value;
  return step === "*" ? value.map((each) => pick(each, path, at)) : pick(value[at[step]], path, at);
}

function plot(box, chart, series, period, isPaper) {
  const data = chart.data.flatMap(({ per_bin, ...trace }) =>
    (per_bin ? series.position : [0]).map((bin) => fill(trace, series, { period, bin })),
  );
  const layout = { ...report.layout, ...fill(chart.layout, series, { period }) };
  Object.assign(layout, { margin: { l: 10, r: 10, t: 10, b: 10 }, height: 300, showlegend: true, dragmode: false });
  if (box.classList.contains("half")) layout.margin.r = 28; // Room for the newest period's label.
  if (isPaper) {
    const width = box.classList.contains("half") ? PAPER_WIDTH / 2 - 6 : PAPER_WIDTH;
    Object.assign(layout, { width, height: 235, font: { ...layout.font, size: 9 } });
  }
  Plotly.newPlot(box, data, layout, { displayModeBar: false, staticPlot: isPaper, responsive: !isPaper, showTips: false });
}

function figures(series, at) {
  const missing = [series.reference_missing_rate[at], series.missing_rate[at]].map((rate) => percent(rate, 2));
  const known = {
    psi: fixed(series.psi[at], 4),
    noise: fixed(series.noise[at], 4),
    row_count: whole(series.row_count[at]),
    reference: series.reference[at] ?? "–",
    reference_row_count: whole(series.reference_row_count[at]),
    missing_rate: missing.join(" → "),
    ...(series.points_shift[at] !== null && { points_shift: fixed(series.points_shift[at], 2) }),
  };
  const pair = ([key, value]) => element("div", {}, element("dt", {}, say(key)), element("dd", {}, value));
  return element("dl", { className: "figures" }, Object.entries(known).map(pair));
}

function arithmetic(series, at) {
  const number = (...content) => element("td", { className: "number" }, ...content);
  const share = (rate, used) => {
    const differs = used !== undefined && Math.abs(used - rate) > (rate ? 1e-10 : 0);
    const note = differs && say("counts_as", { rate: `${Number((used * 100).toPrecision(6))}%` });
    return number(percent(rate, 4), note && element("small", {}, note));
  };
  const parts = series.part[at];
  const most = Math.max(...parts);
  const row = (label, bin) => {
    const [rate, referenceRate] = [series.rate[at][bin], series.reference_rate[at][bin]];
    const [used, referenceUsed] = series.used[at][bin] ?? [];
    return element(
      "tr",
      { className: most > 0 && parts[bin] === most ? "top" : "" },
      element("th", { scope: "row" }, label),
      number(whole(series.reference_rows[at][bin])),
      share(referenceRate, referenceUsed),
      number(whole(series.rows[at][bin])),
      share(rate, used),
      number(fixed(parts[bin], 6)),
      barCell(parts[bin], most),
    );
  };
  const titles = ["reference_row_count", "reference_rate", "row_count", "rate", "part"];
  const side = (rows) => [number(whole(rows)), number(rows ? "100%" : "–")];
  const total = [...side(series.reference_row_count[at]), ...side(series.row_count[at]), number(fixed(series.psi[at], 6))];
  const heads = titles.map((key) => element("th", { className: "number" }, say(key)));
  return element(
    "table",
    { className: "arithmetic" },
    element("thead", {}, element("tr", {}, element("th", {}, say("label")), heads, element("td", { className: "part" }))),
    element("tbody", {}, series.label.map(row)),
    element("tfoot", {}, element("tr", {}, element("th", {}, say("total")), total, element("td", { className: "part" }))),
  );
}

/** Draw a feature that has been loaded, at the end of a parent. */
function drawFeature(parent, { feature, period, segment }, isPaper) {
  const series = unpacked.get(feature)[state.against][segment];
  const at = series.place.indexOf(period);
  const status = series.status[at];
  const where = [report.periods[period], report.segments[segment].name].filter(Boolean).join(" · ");
  const isMostlyEmpty = series.empty_psi[at] > series.psi[at] / 2 && status !== "stable" && status !== "baseline";
  const hasTrend = "trend" in report.charts;
  const charts = Object.keys(report.charts).map((name) => {
    const size = hasTrend && name !== "shares" ? "half" : "full";
    const box = element("div", { className: `chart ${size}`, role: "img", ariaLabel: say(`chart_${name}`) });
    return { name, box, figure: element("figure", { className: size }, element("figcaption", {}, say(`chart_${name}`)), box) };
  });
  const badge = element("span", { className: `badge ${status}` }, say(status));
  parent.append(
    element(
      "article",
      {},
      element("h3", {}, element("span", { className: "name" }, report.features[feature]), badge, element("small", {}, where)),
      element("p", { className: "why" }, series.why[at]),
      figures(series, at),
      element("div", { className: "charts" }, charts.map(({ figure }) => figure)),
      element("h4", {}, `${say("arithmetic")} · ${where}`),
      element("div", { className: "scroll" }, arithmetic(series, at)),
      isMostlyEmpty && element("p", { className: "caution" }, say("mostly_empty", { part: fixed(series.empty_psi[at], 4) })),
    ),
  );
  for (const { name, box } of charts) {
    plot(box, report.charts[name], series, at, isPaper);
    if (!isPaper && name !== "distribution") box.on("plotly_click", ({ points }) => choose({ period: points[0].x }));
  }
}

function clear(parent) {
  parent.querySelectorAll(".chart").forEach((box) => Plotly.purge(box));
  parent.replaceChildren();
}

/** The worst features that moved, as the verdict lists them. */
function worthPrinting() {
  return report.standings[state.against]
    .filter(([, cell]) => hasMoved(cell))
    .slice(0, PRINTED_FEATURES)
    .map(([feature, cell]) => choiceOf(feature, cell));
}

function printFeatures() {
  const parent = byId("printed-features");
  const others = worthPrinting().filter(({ feature }) => feature !== state.feature && unpacked.has(feature));
  clear(parent);
  if (others.length) parent.append(element("p", { className: "muted" }, say("printed_features", { count: PRINTED_FEATURES })));
  for (const choice of [state, ...others]) drawFeature(parent, choice, true);
}

async function choose(changes) {
  Object.assign(state, changes);
  byId("chosen").ariaBusy = "true";
  await load(state.feature);
  if (!unpacked.has(state.feature)) return; // A later choice is still loading, and will draw.
  const { place } = unpacked.get(state.feature)[state.against][state.segment];
  if (!place.includes(state.period)) state.period = place.at(-1);
  offer(byId("period"), place.map((period) => [period, report.periods[period]]), state.period);
  byId("feature").value = state.feature;
  byId("segment").value = state.segment;
  const [box, scrolled] = [byId("chosen"), window.scrollY];
  clear(box);
  drawFeature(box, state, false);
  window.scrollTo(window.scrollX, scrolled);
  box.ariaBusy = "false";
}

async function reveal(feature, cell) {
  await choose(choiceOf(feature, cell));
  byId("in_depth").scrollIntoView();
  byId("feature").focus({ preventScroll: true });
}

function startFeature() {
  offer(byId("feature"), [...report.features.entries()], 0);
  offer(byId("segment"), report.segments.map(({ name }, n) => [n, name]), 0);
  for (const key of ["feature", "period", "segment"]) byId(key).onchange = ({ target }) => choose({ [key]: Number(target.value) });
  const [feature, cell] = report.standings[state.against][0];
  Object.assign(state, choiceOf(feature, cell));
}
