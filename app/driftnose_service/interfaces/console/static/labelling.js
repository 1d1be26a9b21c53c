// The labelling desk. It holds a lease on the request that it shows, so that no other desk does,
// and the tab remembers that request and the answers, so that a reload loses neither.
import { beforeSignOut, call, explain, tell } from "./api.js";
import { drawCharts } from "./charts.js";
import { Lease } from "./lease.js";
import { nearMatch } from "./spelling.js";

const PATIENCE_MS = 3000; // for a refresh, after which the next request is shown anyway
const POLL_MS = 3000;
const RENEWAL_MS = 120_000;

const [desk, card, done, changes, undo] =
  ["desk", "card", "done", "changes", "undo"].map((id) => document.getElementById(id));
const api = `/v1/projects/${desk.dataset.project}`, device = desk.dataset.device || null;
const memory = `desk ${desk.dataset.project} ${device ?? ""}`;
const { held = null, answered = [] } = JSON.parse(sessionStorage.getItem(memory) ?? "{}");
const lease = new Lease(api, held);
const shown = () => lease.held && card.querySelector("article")?.dataset; // {reading, device, version}
let work = Promise.resolve(), waiting = 0, closed = false;

function remember() {
  sessionStorage.setItem(memory, JSON.stringify({ held: lease.held, answered: answered.slice(-100) }));
  undo.disabled = !answered.length;
}

async function show(claiming = lease.claim({ device })) {
  try {
    const id = await claiming;
    card.innerHTML = id ? await call("GET", `${location.pathname}/${id}${location.search}`) : "";
    done.hidden = Boolean(id);
  } catch (error) {
    await lease.release();
    lease.held = null;
    card.replaceChildren();
    throw error;
  }
  if (!shown()) return;
  card.focus({ preventScroll: true });
  scrollTo(0, 0);
  drawCharts();
}

// Keep the request, and its card if that is up. If a colleague has come between, move on.
async function keep() {
  if (!lease.held) return show();
  try {
    await lease.renew();
  } catch (error) {
    if (![404, 409].includes(error.status)) throw error;
    tell(`This is another request, since ${error.message}.`);
    lease.held = null;
    return show();
  }
  if (!shown()) await show(lease.held.reading_id);
}

async function learn(what, { device, version }) {
  changes.textContent = `${what} Learning…`;
  const refresh = call("POST", `${api}/refresh`, { device }).catch((error) => closed || tell(explain(error)));
  await Promise.race([refresh, new Promise((resume) => setTimeout(resume, PATIENCE_MS))]);
  const query = new URLSearchParams({ device, since: version });
  changes.innerHTML = await call("GET", `${location.pathname}/changes?${query}`);
  changes.prepend(`${what} `);
}

async function answer({ label, skip }) {
  const request = { ...shown() }, id = Number(request.reading), field = card.querySelector("[name=amount]");
  if (!skip && !field.reportValidity()) return;
  const amount = field.value ? { amount: field.valueAsNumber } : {};
  undo.disabled = false;
  const { labels: [entry], overruled: [other], disagreeing } = await (skip
    ? call("POST", `${api}/skips`, { reading_ids: [id], reason: skip })
    : call("POST", `${api}/labels`, { labels: [{ reading_id: id, label, ...amount }] })
  ).catch((error) => { throw Object.assign(error, { unanswered: true }); });
  answered.push({ ...request, entry: entry.id });
  lease.held = null;
  remember();
  if (disagreeing.length) tell(`Reading ${disagreeing[0]} of the same sample has another label.`);
  if (other) tell(`Your answer replaces ${other.label}, which ${other.expert ?? "someone else"} gave.`);
  await learn(skip ? "Skipped." : `Labelled ${label}.`, request);
  if (waiting === 1) await show(); // else an undo is waiting, which brings this request back
}

async function takeBack() {
  const request = answered.at(-1);
  if (!request) return;
  const wanted = { reading_ids: [Number(request.reading)] };
  try {
    await call("POST", `${api}/withdrawals`, { ...wanted, label_ids: [request.entry] });
  } catch (error) {
    if (![404, 409].includes(error.status)) throw error;
    answered.pop();
    throw new Error(`Reading ${request.reading} has changed since your answer. Correct it under Readings.`);
  }
  answered.pop();
  await lease.release();
  lease.held = null;
  await show(lease.claim(wanted));
  changes.textContent = "Your last answer is taken back.";
}

function nameClass(typed) {
  const known = [...card.querySelectorAll(".answers button")].map((button) => button.dataset.label);
  const near = nearMatch(typed, known), offer = card.querySelector("#near");
  if (!near) return act(() => answer({ label: typed }));
  const [existing, fresh] = offer.querySelectorAll("button");
  existing.dataset.label = existing.querySelector("span").textContent = near;
  fresh.dataset.label = fresh.querySelector("span").textContent = typed;
  offer.hidden = false;
  existing.focus();
}

// One step at a time. An undo that waits behind a refused answer must not take back an earlier one.
function queue(step) {
  waiting++;
  work = work.then((skipped) => closed || (skipped === step ? null : step())).catch((error) => {
    tell(explain(error, card));
    return error.unanswered && waiting > 1 ? takeBack : null;
  }).finally(() => {
    remember();
    if (!--waiting) desk.ariaBusy = null;
  });
}

// A key that is pressed meanwhile must not answer a request that was not seen, but an undo waits.
function act(step) {
  if (step !== takeBack && (desk.ariaBusy || !shown())) return;
  const seen = lease.held?.reading_id;
  desk.ariaBusy = "true";
  tell("");
  queue(step === takeBack ? step : () => seen === lease.held?.reading_id && step());
}

desk.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button === undo) act(takeBack);
  else if (button?.dataset.label || button?.dataset.skip) act(() => answer(button.dataset));
});
desk.addEventListener("submit", (event) => {
  event.preventDefault();
  nameClass(event.target.elements.label.value);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" || (event.key === "Enter" && event.target.name === "amount")) return card.focus();
  if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const control = desk.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});

beforeSignOut.push(async () => {
  await work;
  closed = true;
  await lease.release();
  lease.held = null;
});
addEventListener("pagehide", () => lease.release());
addEventListener("pageshow", ({ persisted }) => persisted && queue(keep));
document.addEventListener("visibilitychange", () => document.hidden || queue(keep));
setInterval(() => lease.held && queue(keep), RENEWAL_MS);
setInterval(() => shown() || waiting || document.hidden || queue(keep), POLL_MS);
desk.ariaBusy = "true";
queue(keep);
