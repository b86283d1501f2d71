// Telling the user what happened: at the foot of a form, or in a toast that outlasts a reload.

const TOAST_S = 10;
const SETTLE_MS = 600; // longer than a double tap

const toasts = document.getElementById("toasts");
const said = [];
let settling;

// Buttons and links take no taps for a moment, so that the second half of a double tap cannot land on
// whatever has just moved under the finger. A page arrives like this, until its scripts have run.
export function settle(ms = SETTLE_MS) {
  document.body.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.classList.remove("settling"), ms);
}

export function say(message) {
  said.push(message);
  show(message);
}

export function carryToNextPage() {
  sessionStorage.toasts = JSON.stringify(said.filter((message) => !message.closed));
}

// A failure stays until it is closed.
function show(message) {
  const toast = copyOf("toast");
  const [undo, close] = toast.querySelectorAll("button");
  toast.querySelector("span").textContent = message.text;
  toast.classList.toggle("failed", Boolean(message.failed));
  toast.dataset.api = message.undo ?? "";
  undo.hidden = !message.undo;
  close.hidden = !message.failed;
  close.onclick = () => {
    message.closed = true;
    toast.remove();
  };
  const fade = () => (toast.matches(":has(:focus-visible), [aria-busy=true]") ? setTimeout(fade, 1000) : toast.remove());
  if (!message.failed) setTimeout(fade, TOAST_S * 1000);
  toasts.append(toast);
}

// Adds a copy of the <template> with this id to the foot of a form.
export function complain(form, text, template = "fault") {
  const fault = copyOf(template);
  fault.querySelector("span").textContent = text;
  form.querySelector(".fault")?.remove();
  form.append(fault);
  fault.scrollIntoView({ block: "nearest" });
  return fault;
}

// The API names a field as a program knows it, and adds notes for programmers in (`brackets`).
export function inFormWords(detail, form) {
  const labelled = (whole, lead, part, name) => {
    const control = [...form.elements].find((each) => each.name === name);
    const label = control?.closest("fieldset")?.querySelector("legend") ?? control?.labels?.[0];
    const words = label?.firstChild.textContent.trim().replace(/[?,].*/, "");
    return words ? `${lead}${words}: ` : control || part ? lead : whole;
  };
  const text = detail.replace(/(^|; )(body\.(?:[A-Z]\w*\.)?)?([a-z_]+)(?:\.\d+)*: /g, labelled).replace(/ \(`[^)]*\)/g, "");
  return text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
}

function copyOf(template) {
  return document.getElementById(template).content.firstElementChild.cloneNode(true);
}

const carried = JSON.parse(sessionStorage.toasts ?? "null");
delete sessionStorage.toasts;
carried?.forEach(show);
if (carried?.length) toasts.focus();
settle(carried ? SETTLE_MS : 0);
