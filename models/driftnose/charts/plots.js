// A report can hold hundreds of figures, so each is drawn when it first comes into view.
function drawPlot(place) {
  if (place.data) return;
  const { data, layout } = JSON.parse(place.dataset.plot);
  Plotly.newPlot(place, data, layout, {
    responsive: true,
    displaylogo: false,
    displayModeBar: true,
    modeBarButtons: [["toImage", "resetScale2d"]],
    toImageButtonOptions: { format: "svg", filename: place.getAttribute("aria-label") },
  });
}

const plots = document.querySelectorAll("[data-plot]");
const sight = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && drawPlot(entry.target)),
  { rootMargin: "600px" },
);
plots.forEach((place) => sight.observe(place));
addEventListener("beforeprint", () => plots.forEach((place) => place.offsetWidth && drawPlot(place)));
