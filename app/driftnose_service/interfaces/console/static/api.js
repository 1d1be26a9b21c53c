// Calls to the service, and the one place where their failures are shown.

// What must be done while the visitor is still signed in, as functions that return a promise.
export const beforeSignOut = [];

export function tell(message, good = false) {
  const alert = document.getElementById("alert");
  alert.textContent = message;
  alert.classList.toggle("good", good);
}

// Returns the reply's JSON or text. A refusal is thrown with its cause, status and field.
export async function call(method, url, body, options = {}) {
  const json = body !== undefined && !(body instanceof FormData);
  const headers = json ? { "Content-Type": "application/json" } : {};
  const reply = await fetch(url, { method, headers, body: json ? JSON.stringify(body) : body, ...options })
    .catch(() => { throw new Error("The service does not answer. Check the connection, and try again."); });
  const isJson = reply.status !== 204 && reply.headers.get("Content-Type") === "application/json";
  const content = await (isJson ? reply.json() : reply.text());
  if (reply.status === 401 && url !== "/signin" && !options.keepalive) {
    location.assign(`/signin?${new URLSearchParams({ next: location.pathname + location.search })}`);
  }
  if (reply.ok) return content;
  const cause = content.cause ?? `The service answered ${reply.status} ${reply.statusText}.`;
  throw Object.assign(new Error(cause), { status: reply.status, location: content.location ?? [] });
}

const titleOf = (field) => field.ariaLabel ?? field.labels?.[0]?.firstChild.textContent.trim() ?? field.name;

// The service's words, with the form's titles in place of the command's flags.
export function withoutFlags(text, form) {
  const byFlag = (flag) => form.querySelector(`[data-flag~="${flag}"], [name="${flag.replaceAll("-", "_")}"]`);
  return text
    .replace(/(?<=^|\s)--([a-z][a-z-]*)/g, (whole, flag) => {
      const field = byFlag(flag);
      if (field?.matches("option")) return `“${titleOf(field.parentNode)}: ${field.text}”`;
      return field ? `“${titleOf(field)}”` : whole;
    });
}

// A refusal, with the form's titles in place of the API's names too.
export function inOwnWords(text, form) {
  const byName = (name) => form.querySelector(`[name="${name}"]`);
  return withoutFlags(text, form)
    .replace(/(?<=^|; )(?:\w+\[\d+\]\.)?(\w+)[\w.[\]]*: /g, (whole, name) => byName(name) ? `${titleOf(byName(name))}: ` : whole);
}

// Why a call was refused, as a sentence that names the form's field, if one is at fault.
export function explain(error, form = document) {
  if (error.status === 404 && error.location[0] === "project") return "This project no longer exists: it has been deleted.";
  const names = (error.location ?? []).filter((step) => typeof step === "string");
  const field = names.map((name) => form.querySelector(`[name="${CSS.escape(name)}"]:not([type=checkbox])`)).findLast(Boolean);
  const cause = inOwnWords(error.message, form);
  return field ? `${titleOf(field)}: ${cause}` : cause[0].toUpperCase() + cause.slice(1);
}

const LAST_MOMENT = "0000-00-00T23:59:59.999999";
const READERS = {
  json: JSON.parse,
  number: Number,
  lines: (text) => text.split("\n").map((line) => line.trim()).filter(Boolean),
  pairs: (text) => Object.fromEntries(READERS.lines(text).map((line) => {
    const [key, value = ""] = line.split(/\s*=\s*(?=[^=]*$)/);
    return [key, value];
  })),
  start: (text) => `${text}Z`,
  end: (text) => `${text}${LAST_MOMENT.slice(text.length)}Z`,
};

// A form's named fields as JSON values. A blank one is null, and ticked boxes are a list of ids.
export function valuesOf(form, changesOnly = false) {
  const changed = (field) => field.options
    ? !field.selectedOptions[0].defaultSelected
    : field.value !== field.defaultValue;
  const read = (field) => {
    if (field.type === "checkbox") return new FormData(form).getAll(field.name).map(Number);
    try {
      return field.value.trim() ? (READERS[field.dataset.kind ?? field.type] ?? String)(field.value) : null;
    } catch {
      throw new Error(`${titleOf(field)}: this is not valid JSON. Check its brackets, commas and quotes.`);
    }
  };
  const fields = [...form.elements].filter((field) => field.name && (!changesOnly || changed(field)));
  return Object.fromEntries(fields.map((field) => [field.name, read(field)]));
}
