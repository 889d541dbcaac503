// Starts the page, and ties the summary, the comparison switch and printing to its parts.

/** Printing cannot wait for data, so its features are unpacked beforehand. */
const prepareForPaper = () => Promise.all(worthPrinting().map(({ feature }) => load(feature)));

byId("summary").onclick = ({ target }) => {
  if ("standing" in target.dataset) {
    reveal(...report.standings[state.against].find(([feature]) => feature === Number(target.dataset.standing)));
  } else if ("rest" in target.dataset) {
    target.closest("[data-against]").querySelector(".rest").hidden = false;
    target.hidden = true;
  }
};

byId("against")?.addEventListener("change", ({ target }) => {
  choose({ against: target.value });
  for (const verdict of document.querySelectorAll("[data-against]")) verdict.hidden = verdict.dataset.against !== state.against;
  drawMap();
  prepareForPaper();
});

byId("print").onclick = () => window.print();

window.addEventListener("beforeprint", () => {
  const wasOpen = byId("bins").open;
  byId("bins").open = true;
  printMap();
  printFeatures();
  const tidy = () => {
    byId("bins").open = wasOpen;
    clear(byId("printed-map"));
    clear(byId("printed-features"));
  };
  window.addEventListener("afterprint", tidy, { once: true });
});

startMap();
await new Promise((resolve) => setTimeout(resolve)); // The heat map can paint before Plotly, which is slow to start.
document.head.append(element("script", { textContent: byId("plotly").textContent }));
startFeature();
await choose({});
await prepareForPaper();
document.body.dataset.ready = "";
