// Elements with data-live and an id are fetched again: once the refresh that the page waits for is
// done, or every so many seconds if the attribute has a value.
import { call, explain, tell } from "./api.js";
import { drawCharts } from "./charts.js";

const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));
let failed = false;

async function fetchPage() {
  if (document.hidden) return null;
  try {
    const page = new DOMParser().parseFromString(await call("GET", location.href), "text/html");
    if (failed) tell("");
    failed = false;
    return page;
  } catch (error) {
    tell(explain(error));
    failed = true;
    return null;
  }
}

// What is unchanged is left alone, so that it keeps its focus and selection. Charts keep their zoom.
const sources = new WeakMap([...document.querySelectorAll("[data-live]")].map((part) => [part, part.innerHTML]));
function update(page) {
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.innerHTML === sources.get(part)) continue;
    sources.set(part, fresh.innerHTML);
    const focused = part.contains(document.activeElement) && document.activeElement.getAttribute("href");
    for (const plot of fresh.querySelectorAll(".plot")) {
      const drawn = part.querySelector(`.plot[aria-label="${CSS.escape(plot.getAttribute("aria-label"))}"]`);
      if (drawn) drawn.dataset.plot = plot.dataset.plot;
      if (drawn) plot.replaceWith(drawn);
    }
    part.replaceChildren(...fresh.childNodes);
    if (focused) part.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
  drawCharts();
}

async function followRefresh(notice) {
  for (let seconds = 0.5; notice.isConnected; seconds = Math.min(1.2 * seconds, 15)) {
    await pause(seconds);
    const page = await fetchPage(), still = page?.getElementById("learning");
    if (!page || Number(still?.dataset.done) < Number(notice.dataset.wanted)) continue;
    update(page);
    notice.remove();
  }
}

async function keepLive(seconds) {
  for (;;) {
    await pause(seconds);
    const page = await fetchPage();
    if (page) update(page);
  }
}

const notice = document.getElementById("learning");
const paced = document.querySelector("[data-live]:not([data-live=''])");
if (notice) followRefresh(notice);
if (paced) keepLive(Number(paced.dataset.live));
drawCharts();
