// Draws each .plot in the system's theme. Plotly is fetched only by a page that has one.
const dark = matchMedia("(prefers-color-scheme: dark)");
const DARK_COLOURS = new Map(Object.entries(JSON.parse(document.body.dataset.darkColours)));
const CONFIG = { displaylogo: false, modeBarButtons: [["zoomIn2d", "zoomOut2d", "resetScale2d"]], showTips: false };
const drawn = new WeakMap(); // what each place shows now
let loading;

function loadPlotly() {
  return loading ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: "/static/plotly.js", onload, onerror }));
  });
}

function themed(key, value) {
  if (!dark.matches) return value;
  if (key === "colorscale") return value.map(([at, colour]) => [at, DARK_COLOURS.get(colour)]);
  return (key.endsWith("color") && DARK_COLOURS.get(value)) || value;
}

// Pale all points but those of the period that the figure's slider stands at. At its end, show all.
function showStep(place, data) {
  const slider = place.parentNode.querySelector("[type=range]");
  if (!slider) return;
  const step = slider.valueAsNumber, period = JSON.parse(slider.dataset.steps)[step];
  slider.ariaValueText = slider.parentNode.querySelector("output").value = period ?? "All of its history";
  for (const trace of period ? data : []) {
    trace.selectedpoints = trace.customdata.flatMap((own, n) => (own === step ? [n] : []));
    trace.unselected = { marker: { opacity: 0.08 } };
  }
}

async function draw(place) {
  const step = place.parentNode.querySelector("[type=range]")?.value;
  const state = [place.dataset.plot, dark.matches, place.clientWidth, step].join();
  if (drawn.get(place) === state) return;
  drawn.set(place, state);
  const { data, layout } = JSON.parse(place.dataset.plot, themed);
  place.style.height = `${layout.height}px`;
  showStep(place, data);
  await loadPlotly();
  if (place.isConnected) Plotly.react(place, data, { ...layout, width: place.clientWidth, uirevision: 1 }, CONFIG);
}

export function drawCharts() {
  document.querySelectorAll(".plot").forEach(draw);
}

dark.addEventListener("change", drawCharts);
addEventListener("resize", drawCharts);
document.addEventListener("input", ({ target }) => target.type === "range" && drawCharts());
