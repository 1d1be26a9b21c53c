// Send the chosen files to the import, show how each was understood, and ask for the columns' roles.
import { call, tell, valuesOf } from "./api.js";

const form = document.getElementById("upload");
const PAIRED = ["rename", "tags"];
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
  const pickers = columns.map((_, n) => rolePicker(columns, n, roles[n]));
  const head = element("thead", [row("th", columns), row("td", pickers)]);
  const body = element("tbody", rows.map((cells) => row("td", cells)));
  return element("div", element("table", [head, body]), "scroll preview");
}

function describe(report, withRows) {
  const rows = withRows ? [firstRows(report.preview)] : [];
  if (report.error) return element("div", [element("p", report.error, "warning"), ...rows]);
  const classes = report.new_classes.length ? [`new classes: ${report.new_classes.join(", ")}`] : [];
  const attention = [...classes, ...report.lines, ...report.unmatched];
  const lines = [...report.notes, ...attention].map((line) => element("li", line));
  const summary = [`${report.file}: ${report.summary}`, report.tally].filter(Boolean).join("; ");
  const details = element("details", [element("summary", summary), element("ul", lines), ...rows]);
  details.open = withRows || attention.length > 0;
  return details;
}

function chosenOptions() {
  const given = Object.entries(valuesOf(form)).filter(([, value]) => value !== null);
  const options = Object.fromEntries(given);
  for (const name of PAIRED.filter((name) => options[name])) {
    const pairs = options[name].map((line) => line.split(/\s*=\s*(?=[^=]*$)/));
    options[name] = Object.fromEntries(pairs.map(([key, value = ""]) => [key, value]));
  }
  return { ...options, roles: Object.fromEntries([...picked].filter(([, role]) => role)) };
}

async function upload(dryRun) {
  const body = new FormData(), [chosen, folder] = form.querySelectorAll("[type=file]");
  const suffixes = form.dataset.readable.split(" ");
  const readable = ({ name }) => !/^[.~]/.test(name)
    && suffixes.some((suffix) => name.toLowerCase().replace(/\.gz$/, "").endsWith(suffix));
  const files = [...chosen.files, ...[...folder.files].filter(readable)];
  if (!files.length) throw new Error("Choose a file or a folder first.");
  const name = (file) => file.webkitRelativePath || file.name;
  files.sort((a, b) => name(a).localeCompare(name(b), "en", { numeric: true }));
  for (const file of files) body.append("files", file, name(file));
  body.append("options", JSON.stringify({ ...chosenOptions(), dry_run: dryRun }));

  const { files: reports, total } = await call("POST", form.dataset.url, body);
  const refused = reports.filter((report) => report.error), read = reports.filter((r) => !r.error);
  const asking = [...refused, ...(dryRun ? read : [])].find((report) => report.preview);
  const unknown = [...folder.files].filter((file) => !readable(file)).map(name);
  const outcome = dryRun ? "Nothing was stored. Readable" : "Imported";
  document.getElementById("reports").replaceChildren(
    element("p", `${outcome}: ${read.length} of ${reports.length}. ${total}`, "reason"),
    ...[...refused, ...read].map((report) => describe(report, report === asking)),
    ...unknown.map((path) => element("p", `${path}: passed over, since its format is not known`)),
  );
}

if (form) {
  form.elements.timezone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  form.addEventListener("change", ({ target }) => target.type === "file" && picked.clear());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const progress = form.querySelector("progress");
    if (!progress.hidden) return;
    progress.hidden = false;
    tell("");
    await upload(event.submitter.value === "check").catch((error) => tell(error.message));
    progress.hidden = true;
  });
}
