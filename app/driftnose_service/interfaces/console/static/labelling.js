// The labelling desk. It holds a lease on the request that it shows, so that no other desk does.
import { call, tell } from "./api.js";

const LEASE_HOURS = 0.5;
const PATIENCE_MS = 3000; // for a refresh, after which the next request is shown anyway
const POLL_MS = 3000;

const [desk, card, done, changes, undo] =
  ["desk", "card", "done", "changes", "undo"].map((id) => document.getElementById(id));
const api = `/v1/projects/${desk.dataset.project}`;
const answered = [];
let shown = null; // {reading, device, version}

async function show(wanted = { device: desk.dataset.device || null }) {
  const { claims: [claim] } = await call("POST", `${api}/claims`, { ...wanted, hours: LEASE_HOURS });
  card.innerHTML = claim ? await call("GET", `${location.pathname}/${claim.reading_id}`) : "";
  shown = claim ? { ...card.firstElementChild.dataset } : null;
  done.hidden = Boolean(shown);
  if (shown) card.focus({ preventScroll: true });
}

function release(options) {
  const reading = shown?.reading;
  shown = null;
  // The lease may have run out, which is as good.
  return reading && call("DELETE", `${api}/claims/${reading}`, undefined, options).catch(() => {});
}

async function learn(what, { device, version }) {
  changes.textContent = `${what} Learning…`;
  const refresh = call("POST", `${api}/refresh`, { device }).catch((error) => tell(error.message));
  await Promise.race([refresh, new Promise((resume) => setTimeout(resume, PATIENCE_MS))]);
  const query = new URLSearchParams({ device, since: version });
  changes.innerHTML = await call("GET", `${location.pathname}/changes?${query}`);
  changes.prepend(`${what} `);
}

async function answer({ label, skip }) {
  const request = shown, id = Number(request.reading);
  const { labels: [entry], overruled: [other], disagreeing } = await (skip
    ? call("POST", `${api}/skips`, { reading_ids: [id], reason: skip })
    : call("POST", `${api}/labels`, { labels: [{ reading_id: id, label }] }));
  answered.push({ ...request, entry: entry.id });
  shown = null;
  if (disagreeing.length) tell(`Reading ${disagreeing[0]} of the same sample has another label.`);
  if (other) tell(`Your answer replaces ${other.label}, which ${other.expert ?? "someone else"} gave.`);
  await learn(skip ? "Skipped." : `Labelled ${label}.`, request);
  await show();
}

async function takeBack() {
  const request = answered.pop(), wanted = { reading_ids: [Number(request.reading)] };
  await call("POST", `${api}/withdrawals`, { ...wanted, label_ids: [request.entry] });
  await release();
  await show(wanted);
  changes.textContent = "Your last answer is taken back.";
}

// One thing at a time: a key that is pressed meanwhile must not answer a request that was not seen.
async function run(work, quietly = false) {
  if (desk.ariaBusy) return;
  desk.ariaBusy = "true";
  if (!quietly) tell("");
  await work().catch((error) => tell(error.message));
  undo.disabled = !answered.length;
  desk.ariaBusy = null;
}

desk.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button === undo) run(takeBack);
  else if (shown && (button?.dataset.label || button?.dataset.skip)) run(() => answer(button.dataset));
});
desk.addEventListener("submit", (event) => {
  event.preventDefault();
  if (shown) run(() => answer({ label: event.target.querySelector("input").value }));
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return card.focus();
  if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const control = desk.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});
addEventListener("pagehide", () => release({ keepalive: true }));
setInterval(() => shown || document.hidden || run(show, true), POLL_MS);
run(show);
