// Tell a mistyped class from a new one.
export const fold = (name) => name.trim().replace(/\s+/g, " ").toLowerCase();

// The fewest letters to add, remove or change (Levenshtein).
function distance(a, b) {
  let row = Array.from({ length: b.length + 1 }, (_, n) => n);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (a[i] !== b[j])));
    row = next;
  }
  return row[b.length];
}

// The known name that `typed` nearly is, unless it is exactly one of them.
export function nearMatch(typed, known) {
  const [[edits, name] = []] = known.map((one) => [distance(fold(typed), fold(one)), one]).sort(([a], [b]) => a - b);
  return edits > 0 && edits <= Math.min(2, typed.length / 3) ? name : null;
}
