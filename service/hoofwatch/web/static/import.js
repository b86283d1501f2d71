// The herd list's preview. Each choice about a column or a status word checks the file again, so
// what is shown is always what "Import it" will do.

const form = document.getElementById("list");
const report = document.getElementById("report");
const choices = { columns: new Map(), statuses: new Map() };
let changed = null; // the kind and word of the last choice, to return to after the new check

function check() {
  report.inert = true; // until it is about the new choice
  form.requestSubmit(document.getElementById("check"));
}

form.addEventListener("reply", ({ detail: reply }) => {
  report.inert = false;
  fill("columns", reply.headings.map(({ heading, field }) => [heading, field]));
  fill("statuses", reply.status_words.map(({ word, meaning }) => [word, meaning]));
  for (const list of report.querySelectorAll("[data-numbers]")) {
    const numbers = reply[list.dataset.numbers];
    list.querySelector("span").textContent = numbers.length;
    list.querySelector("p").textContent = numbers.join(", ");
    list.open = numbers.length <= 60;
  }
  changed = null;
});

function fill(kind, pairs) {
  for (const [place, select] of report.querySelectorAll(`[data-chooses=${kind}] select`).entries()) {
    const [word, meaning] = pairs[place];
    select.value = meaning ?? "";
    select.onchange = () => choose(kind, word, select.value || null);
    if (changed?.kind === kind && changed.word === word) select.focus();
  }
}

function choose(kind, word, meaning) {
  // The latest comes first, and so wins where two columns are given the same field.
  choices[kind].delete(word);
  choices[kind] = new Map([[word, meaning], ...choices[kind]]);
  form.elements[kind].value = JSON.stringify(Object.fromEntries(choices[kind]));
  changed = { kind, word };
  check();
}

form.elements.date_order.addEventListener("change", () => report.hidden || check());
