// Tells when a page is painted: every figure and table is drawn, and no job or request is open.
let open = 0;
const send = window.fetch;
window.fetch = async (...request) => {
  open++;
  try {
    const response = await send(...request);
    await response.clone().arrayBuffer();
    return response;
  } finally { open--; }
};
const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
const title = () => document.querySelector("main h1")?.textContent;
const missing = () => [
  ...document.querySelector("main").querySelectorAll(`.pending, .mantine-Loader-root,
    [role=progressbar]:not([aria-label=Upload]), .dash-graph:not(:has(.main-svg .subplot)),
    .savable:not(:has(.dash-graph, .grid, table)),
    .grid:not(:has(.ag-row, .ag-overlay:not(.ag-hidden)))`),
];
window.painted = async (start, old) => {
  let top = 0, all = 0;
  // Quiet for half a second, since one callback's answer may start another.
  for (let quiet = 0; quiet < 30; ) {
    await frame();
    const waiting = title() && title() !== old ? missing() : null;
    if (!top && waiting?.every((one) => one.getBoundingClientRect().top > innerHeight))
      top = performance.now() - start;
    quiet = waiting && !waiting.length && !open ? quiet + 1 : 0;
    if (quiet === 1) all = performance.now() - start;
  }
  return { top, all };
};
window.follow = (href) => {
  const [start, old] = [performance.now(), title()];
  biclabGo(href);
  return painted(start, old);
};
window.pressNext = async () => {
  const plot = document.querySelector("#heatmap .js-plotly-plot");
  const [start, old] = [performance.now(), plot.data];
  const drawn = new Promise((done) =>
    plot.on("plotly_afterplot", () => plot.data !== old && done()));
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
  await drawn;
  await frame();
  return { top: performance.now() - start, all: (await painted(start)).all };
};
window.clickThrough = (target) => {
  const [start, old] = [performance.now(), title()];
  target.click();
  return painted(start, old);
};
