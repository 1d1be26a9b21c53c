// Send the chosen files to the import, show how each was understood, and ask for the columns' roles.
import { call, explain, inOwnWords, valuesOf, withoutFlags } from "./api.js";

const MOST_DEVICES = 10;
const form = document.getElementById("upload");
const results = document.getElementById("reports");
const pickers = [...form.querySelectorAll("[type=file]")];
const picked = new Map(); // a column's name or number, and the role that the user gave it

function element(tag, content = [], className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[content].flat());
  return made;
}

function rolePicker(columns, n, role) {
  const name = columns[n], isUnique = name && columns.indexOf(name) === columns.lastIndexOf(name);
  const select = document.getElementById("role").content.firstElementChild.cloneNode(true);
  select.value = role ?? "";
  select.classList.toggle("asked", !select.value);
  select.ariaLabel = `Role of ${name || `column ${n + 1}`}`;
  select.addEventListener("change", () => picked.set(isUnique ? name : String(n + 1), select.value));
  return select;
}

function firstRows({ columns, roles, rows }) {
  const row = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));
  const selects = columns.map((_, n) => rolePicker(columns, n, roles[n]));
  const head = element("thead", [row("th", columns), row("td", selects)]);
  const body = element("tbody", rows.map((cells) => row("td", cells)));
  return element("div", element("table", [head, body]), "scroll preview");
}

function describe(report, withRows) {
  const rows = withRows ? [firstRows(report.preview)] : [];
  if (report.error) return element("div", [element("p", inOwnWords(report.error, form), "warning"), ...rows]);
  const classes = report.new_classes.length ? [`new classes: ${report.new_classes.join(", ")}`] : [];
  const attention = [...classes, ...report.lines, ...report.unmatched];
  const lines = [...report.notes, ...attention].map((line) => element("li", withoutFlags(line, form)));
  const summary = [`${report.file}: ${report.summary}`, report.tally].filter(Boolean).join("; ");
  const details = element("details", [element("summary", summary), element("ul", lines), ...rows]);
  details.open = withRows || attention.length > 0;
  return details;
}

function chosenOptions() {
  const given = Object.entries(valuesOf(form)).filter(([, value]) => value !== null);
  const options = Object.fromEntries(given);
  return { ...options, roles: { ...options.roles, ...Object.fromEntries([...picked].filter(([, role]) => role)) } };
}

// The way on from an import: to each device's calibration report, and to its answers.
function nextSteps(reports) {
  const devices = [...new Set(reports.flatMap((report) => report.devices))];
  const link = (text, path, className) => Object.assign(element("a", text, className), { href: form.dataset.pages + path });
  return devices.slice(0, MOST_DEVICES).map((device) => element("p", [
    link(`Calibration report of ${device}`, `/devices/${encodeURIComponent(device)}/calibration`, "button"),
    link("See its answers", `/readings?${new URLSearchParams({ device })}`, "button quiet"),
  ], "row"));
}

function forget(stale) {
  for (const picker of stale) picker.value = "";
  picked.clear();
}

async function upload(dryRun) {
  const body = new FormData(), [chosen, folder] = pickers;
  const suffixes = form.dataset.readable.split(" ");
  const readable = ({ name }) => !/^[.~]/.test(name)
    && suffixes.some((suffix) => name.toLowerCase().replace(/\.gz$/, "").endsWith(suffix));
  const files = [...chosen.files, ...[...folder.files].filter(readable)];
  if (!files.length) throw new Error("Choose a file or a folder first.");
  const name = (file) => file.webkitRelativePath || file.name;
  files.sort((a, b) => name(a).localeCompare(name(b), "en", { numeric: true }));
  for (const file of files) body.append("files", file, name(file));
  body.append("options", JSON.stringify({ ...chosenOptions(), dry_run: dryRun }));

  await call("GET", form.dataset.api); // an import would make a deleted project again
  const { files: reports, total } = await call("POST", `${form.dataset.api}/imports`, body);
  const refused = reports.filter((report) => report.error), read = reports.filter((r) => !r.error);
  const asking = [...refused, ...(dryRun ? read : [])].find((report) => report.preview);
  const unknown = [...folder.files].filter((file) => !readable(file)).map(name);
  const outcome = dryRun ? "Nothing was stored. Readable" : "Imported";
  results.replaceChildren(
    element("p", `${outcome}: ${read.length} of ${reports.length}. ${total}`, refused.length ? "warning" : "reason"),
    ...nextSteps(dryRun ? [] : read),
    ...[...refused, ...read].map((report) => describe(report, report === asking)),
    ...unknown.map((path) => element("p", `${path}: passed over, since its format is not known`)),
  );
  if (!dryRun && !refused.length) forget(pickers);
}

form.elements.timezone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
for (const picker of pickers) picker.addEventListener("change", () => forget(pickers.filter((other) => other !== picker)));
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const progress = form.querySelector("progress");
  if (!progress.hidden) return;
  progress.hidden = false;
  results.replaceChildren();
  await upload(event.submitter.value === "check")
    .catch((error) => results.replaceChildren(element("p", explain(error, form), "warning")));
  progress.hidden = true;
});
