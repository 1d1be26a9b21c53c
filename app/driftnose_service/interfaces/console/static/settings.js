// Word the question before a rename or a merge, with both names and their counts.
import { fold } from "./spelling.js";

const form = document.getElementById("merge");

form?.addEventListener("submit", () => {
  const { name, into } = form.elements, source = name.selectedOptions[0];
  const namesOf = (option) => JSON.parse(option.dataset.names ?? "[]").map(fold);
  const target = [...name.options].find((option) => option !== source && namesOf(option).includes(fold(into.value)));
  const described = (option) => `“${option.value}” (${option.dataset.count})`;
  form.dataset.sure = target
    ? `Merge ${described(source)} into ${described(target)}? This cannot be undone.`
    : `Rename ${described(source)} to “${into.value.trim()}”?`;
});
