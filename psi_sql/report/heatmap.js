// The table of features by periods, with each period's rows above it.

const CELLS_AT_ONCE = 5000;
const ROWS_AT_ONCE = Math.min(40, Math.max(12, Math.floor(CELLS_AT_ONCE / report.periods.length)));
const PRINTED_PERIODS = 36;
const PERIODS_ACROSS_PAPER = 12;
const hasNewest = report.isOrdered && report.periods.length > 1;
const map = { sort: hasNewest ? report.periods.length - 1 : "any", segment: WORST_SEGMENT, limit: ROWS_AT_ONCE };
const shortNumbers = new Intl.NumberFormat(document.documentElement.lang, { notation: "compact", maximumSignificantDigits: 3 });

/** Return the features that pass the filters, in order, each with its cells by period. */
function mapLines() {
  const wanted = byId("search").value.trim().toLowerCase();
  const onlyMoved = byId("only-moved").checked;
  const lines = [];
  report.features.forEach((name, feature) => {
    if (!name.toLowerCase().includes(wanted)) return;
    const line = { name, feature, cells: [], worst: undefined };
    for (const cell of report.cells[state.against][feature]) {
      if (map.segment !== WORST_SEGMENT && cell[SEGMENT] !== map.segment) continue;
      if (byBadness(cell, line.cells[cell[PERIOD]]) < 0) line.cells[cell[PERIOD]] = cell;
      if (byBadness(cell, line.worst) < 0) line.worst = cell;
    }
    if (!onlyMoved || hasMoved(line.worst)) lines.push(line);
  });
  const orders = {
    any: (a, b) => byBadness(a.worst, b.worst),
    name: (a, b) => a.name.localeCompare(b.name, document.documentElement.lang, { numeric: true }),
    source: (a, b) => a.feature - b.feature,
  };
  return lines.sort(orders[map.sort] ?? ((a, b) => byBadness(a.cells[map.sort], b.cells[map.sort])));
}

function mapHead(periods, isPaper) {
  const { rows, thin } = report.segments[map.segment] ?? report.total;
  const most = Object.values(rows).reduce((a, b) => Math.max(a, b), 1);
  const title = (sort, text) => {
    const onclick = () => changeMap({ sort: sort === 0 && report.periods.length === 1 ? "any" : sort });
    const ariaSort = sort !== map.sort ? null : sort === "name" ? "ascending" : "descending";
    return element("th", { scope: "col", ariaSort }, isPaper ? text : element("button", { onclick }, text));
  };
  const size = (period) => {
    const count = rows[period] ?? 0;
    const isThin = thin.includes(period);
    return element(
      "td",
      { className: "size", title: whole(count) + (isThin ? ` · ${say("thin")}` : "") },
      element("i", { style: `height: ${(22 * count) / most}px`, className: isThin ? "low" : "" }),
      element("span", { className: isThin ? "thin" : "" }, count < 1e5 ? whole(count) : shortNumbers.format(count)),
    );
  };
  return element(
    "thead",
    {},
    element("tr", {}, element("th", { scope: "row" }, say("row_count")), periods.map(size)),
    element("tr", {}, title("name", say("feature")), periods.map((period) => title(period, report.periods[period]))),
  );
}

/** A lone period leaves room for a bar, whose full length is the PSI `most`. */
function mapRow({ name, feature, cells, worst }, periods, most) {
  const figure = (cell) => {
    if (!cell) return element("td", { title: say("no_rows") });
    const where = [report.periods[cell[PERIOD]], report.segments[cell[SEGMENT]].name, say(statusOf(cell))];
    const title = [name, ...where].filter(Boolean).join(" · ");
    return element("td", { className: `cell ${statusOf(cell)}`, title, onclick: () => reveal(feature, cell) }, fixed(cell[PSI], 3));
  };
  const onclick = () => reveal(feature, cells[map.sort] ?? worst);
  const heading = element("th", { scope: "row" }, element("button", { className: "link", title: name, onclick }, name));
  const bar = report.periods.length === 1 && barCell(worst[PSI], most);
  return element("tr", {}, heading, periods.map((period) => figure(cells[period])), bar);
}

function mapTable(lines, periods, isPaper) {
  const most = Math.max(report.shifted, ...lines.map((line) => line.worst[PSI]));
  const body = element("tbody", {}, lines.map((line) => mapRow(line, periods, most)));
  return element("table", { className: "map" }, mapHead(periods, isPaper), body);
}

function drawMap() {
  const lines = mapLines();
  const shown = lines.slice(0, map.limit);
  const box = byId("map");
  const [left, top] = box.firstChild ? [box.scrollLeft, box.scrollTop] : [1e9, 0]; // It opens on the newest periods.
  box.replaceChildren(mapTable(shown, [...report.periods.keys()], false));
  box.classList.toggle("long", shown.length > ROWS_AT_ONCE);
  box.scrollTo(left, top);
  byId("scroll-hint").hidden = box.scrollWidth <= box.clientWidth;
  byId("thin-key").hidden = !box.querySelector(".thin");
  byId("showing").textContent = say("showing", { count: whole(shown.length), total: whole(report.features.length) });
  byId("show-more").hidden = shown.length === lines.length;
  const period = typeof map.sort === "number" ? map.sort : report.periods.length - 1;
  const orders = ["any", "name", "source"].map((order) => [order, say(`sort_${order}`)]);
  if (report.periods.length > 1) orders.unshift([period, say("sort_period", { period: report.periods[period] })]);
  offer(byId("sort"), orders, map.sort);
}

function changeMap(changes = {}) {
  Object.assign(map, { limit: ROWS_AT_ONCE }, changes);
  if (!changes.limit) byId("map").scrollTop = 0;
  drawMap();
}

/** Paper cannot scroll, so it gets every feature that passes the filters, a few periods at a time, newest first. */
function printMap() {
  const lines = mapLines();
  const periods = [...report.periods.keys()].slice(-PRINTED_PERIODS);
  const across = Math.ceil(periods.length / Math.ceil(periods.length / PERIODS_ACROSS_PAPER));
  const notes = [
    byId("against")?.selectedOptions[0].text,
    report.segments[0].name && byId("map-segment").selectedOptions[0].text,
    say("showing", { count: whole(lines.length), total: whole(report.features.length) }),
    periods.length < report.periods.length && say("latest_periods", { count: periods.length, total: report.periods.length }),
  ];
  byId("printed-map").replaceChildren(element("p", { className: "muted" }, notes.filter(Boolean).join(" · ")));
  for (let end = periods.length; end > 0; end -= across) {
    byId("printed-map").append(mapTable(lines, periods.slice(Math.max(end - across, 0), end), true));
  }
}

function startMap() {
  const segments = report.segments.map(({ name }, n) => [n, name]);
  offer(byId("map-segment"), [[WORST_SEGMENT, say("worst_segment")], ...segments], map.segment);
  byId("map-segment").onchange = ({ target }) => changeMap({ segment: Number(target.value) });
  byId("sort").onchange = ({ target }) => changeMap({ sort: isNaN(target.value) ? target.value : Number(target.value) });
  byId("search").oninput = byId("only-moved").onchange = () => changeMap();
  byId("show-more").onclick = () => changeMap({ limit: map.limit * 4 });
  drawMap();
}
