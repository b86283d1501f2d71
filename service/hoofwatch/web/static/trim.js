// The trim dialog. Tapping a finding saves the visit, unless another foot is to follow.

import { bodyOf } from "./values.js";

const OF_A_FOOT = { foot: null, finding: null, claw: null, severity: null, block: false, bandage: false, block_removed: false };

const form = document.querySelector("#trim form");
const another = document.getElementById("another-foot");
const soFar = document.getElementById("feet-so-far");
let feet = []; // each has the fields of OF_A_FOOT
let names = [];

export function startTrim({ trim, title, purpose = "" }) {
  form.reset();
  form.elements.purpose.value = purpose;
  form.elements.trimmer.value = sessionStorage.trimmer ?? "";
  form.ariaBusy = "false";
  for (const fault of form.querySelectorAll(".fault")) fault.remove();
  Object.assign(form.dataset, { api: trim, about: `Trim of ${title}`, done: `Trim recorded: ${title}.` });
  [feet, names] = [[], []];
  show();
}

function show() {
  const [first, ...others] = feet;
  form.dataset.fields = JSON.stringify({ other_feet: feet });
  soFar.querySelector("button").dataset.fields = JSON.stringify({ ...first, other_feet: others });
  soFar.querySelector("b").textContent = names.join("; ");
  soFar.hidden = !feet.length;
}

form.addEventListener("submit", (event) => {
  sessionStorage.trimmer = form.elements.trimmer.value;
  if (!another.checked || event.submitter.name !== "finding") return;
  event.preventDefault();
  event.stopPropagation();
  const body = bodyOf(form, event.submitter, form.dataset);
  feet.push(Object.fromEntries(Object.entries(OF_A_FOOT).map(([name, unset]) => [name, body[name] ?? unset])));
  names.push(`${event.submitter.textContent} ${body.foot ?? ""}`.trim());
  for (const control of form.elements) {
    if (control.name in OF_A_FOOT || control === another) Object.assign(control, { checked: false, selectedIndex: 0 });
  }
  show();
  soFar.scrollIntoView({ block: "center" });
});
