// A form with data-call="METHOD /path" sends its fields to the API, and then shows the new state.
// A button's own data overrides its form's:
//   data-body    JSON that is sent with the fields
//   data-send    the only fields to send; "reason=note" sends the note as the reason
//   data-labels  send them as labels, one for each ticked reading if there are any
//   data-sure    a question to confirm first; with data-sure-for, only if such a field is sent
//   data-then    where to go afterwards; data-done is what to say there
import { beforeSignOut, call, explain, tell, valuesOf } from "./api.js";

function bodyOf(form, { body = "{}", changesOnly, send }) {
  const values = valuesOf(form, changesOnly !== undefined);
  const sent = send?.split(" ").map((pair) => pair.split("=")).map(([name, field = name]) => [name, values[field]]);
  return { ...JSON.parse(body), ...(sent ? Object.fromEntries(sent) : values) };
}

function asLabels({ reading_ids: ids, ...label }) {
  return { labels: ids?.map((id) => ({ ...label, reading_id: id })) ?? [label] };
}

// Returns whether the page is about to be left.
async function submit(form, data) {
  const { labels, sure, sureFor, then, done } = data, values = bodyOf(form, data);
  const fill = (path) => path.replace(/\{(\w+)\}/g, (whole, name) => name in values ? encodeURIComponent(values[name]) : whole);
  const [method, path] = data.call.split(" ");
  if (values.reading_ids?.length === 0) throw new Error("Tick some readings first.");
  const risky = sure && (!sureFor || sureFor.split(" ").some((name) => values[name]));
  if (risky && !confirm(sure)) return false;
  if (data.call === "DELETE /signin") await Promise.all(beforeSignOut.map((finish) => finish()));
  if (path === "/signin") sessionStorage.clear(); // one visitor's answers are not the next one's to undo

  const bare = method === "DELETE" || fill(path) !== path;
  await call(method, fill(path), bare ? undefined : labels === undefined ? values : asLabels(values));
  if (done) sessionStorage.setItem("done", done);
  if (then) location.assign(fill(then));
  else location.reload();
  return true;
}

document.addEventListener("submit", async (event) => {
  const form = event.target, data = { ...form.dataset, ...event.submitter?.dataset };
  if (!data.call) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  tell("");
  const leaving = await submit(form, data).catch((error) => tell(explain(error, form)));
  if (!leaving) form.ariaBusy = null;
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-all]")) return;
  for (const box of target.form.querySelectorAll("[type=checkbox]")) box.checked = target.checked;
});

if (sessionStorage.done) {
  tell(sessionStorage.done, true);
  sessionStorage.removeItem("done");
  setTimeout(() => document.querySelector("#alert.good") && tell(""), 4000);
}
