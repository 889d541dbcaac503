// What every part of the page uses. The scripts are joined into one module, in the order that page.py lists them.

const byId = (id) => document.getElementById(id);

async function unpack(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const report = await unpack("overview");

// A cell is one row of the result. Features, periods and segments go by their numbers.
const [PERIOD, SEGMENT, RANK, PSI] = [0, 1, 2, 3];
const WORST_SEGMENT = -1;
const state = { against: report.comparisons[0], feature: 0, period: 0, segment: 0 };

const statusOf = (cell) => report.statuses[cell[RANK]];
const hasMoved = (cell) => report.moved.includes(statusOf(cell));
const say = (key, values = {}) => report.texts[key].replace(/\{(\w+)[^}]*\}/g, (_, name) => values[name]);
const fixed = (value, digits) => (value === null ? "–" : value.toFixed(digits).replace(/^-(?=[0.]+$)/, ""));
const percent = (value, digits) => (value === null ? "–" : `${fixed(value * 100, digits)}%`);
const wholeNumbers = new Intl.NumberFormat("en");
const whole = (value) => (value === null ? "–" : wholeNumbers.format(value));

/** Compare cells so that the worst comes first, and an absent one last. */
function byBadness(a, b) {
  return a && b ? a[RANK] - b[RANK] || (b[PSI] ?? 0) - (a[PSI] ?? 0) : !a - !b;
}

/** Build an element. Strings among the children become text, never markup. */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child !== null && child !== false));
  return node;
}

function barCell(value, most) {
  return element("td", { className: "part" }, element("i", { style: `width: ${most > 0 ? (100 * value) / most : 0}%` }));
}

/** Give a select its options, as pairs of value and text. */
function offer(select, options, chosen) {
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  select.value = chosen;
}
