// Every form that changes something calls the public API, so no rule is written twice.
//
//   data-api="POST /v1/..."  on the form or on the button that submits it
//   data-confirm             a question to ask first
//   data-result              the id of an element that shows the reply; otherwise the page reloads
//   data-once                with data-result: the result takes the form's place
//   data-then                where to go instead, with {fields} of the reply
//   data-done, data-undo     a message, with any {number} that was sent, and the call that takes it back
//   data-about               what to call the form if it fails once it is out of sight
//   data-missing             around required controls: what to say if they are left empty
//   data-cow-number          on an input: a listed number that is nearly the same is offered
//
// values.js says how controls become the request's body.

import { call, Refusal, signatureOf } from "./calls.js";
import { carryToNextPage, complain, inFormWords, say, settle } from "./messages.js";
import { bodyOf, isChanged } from "./values.js";

const LEAVING_MS = 30_000;

const sending = new Map(); // the signatures of calls that are under way, by their data-api
const saved = new Map(); // likewise of those that are done, until the page has been replaced
let onward; // once something is saved: the next page's address, or "" to reload this one

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  const options = { ...form.dataset, ...submitter?.dataset };
  const { api } = options;
  if (!api) return;
  event.preventDefault();
  for (const input of form.querySelectorAll("input:not([type])")) input.value = input.value.trim();
  if (!submitter?.formNoValidate && !form.reportValidity()) return;
  const body = bodyOf(form, submitter, options);
  const signature = signatureOf(api, body);
  const earlier = sending.get(api) ?? saved.get(api);
  if (earlier === signature) return;
  if (earlier) return complain(form, "Your first answer is being saved, so this one was not sent.");
  if (options.confirm && !confirm(options.confirm)) return;

  // A dialog's form can be closed, and opened for another cow, while its call is under way.
  const target = form.dataset.api;
  const isStillHere = () => form.dataset.api === target && form.getClientRects().length > 0;
  sending.set(api, signature);
  form.ariaBusy = "true";
  form.querySelector(".fault")?.remove();
  try {
    await checkFiles(form);
    if (await offersListedNumber(form, submitter)) return;
    const reply = await call(api, body, form.querySelector("progress"));
    if (options.result) return showResult(form, options, reply);
    saved.set(api, signature);
    if (isStillHere()) form.closest("dialog")?.close();
    const filled = (text) => text?.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(reply[name]));
    if (options.done) say({ text: options.done.replace("{number}", () => body.number), undo: filled(options.undo) });
    onward = filled(options.then) ?? "";
  } catch (error) {
    const text = inFormWords(error.message, form);
    // A refusal of a page that was out of date is shown on a fresh copy of it.
    const isStale = error.status === 409 && Object.keys(body).some((name) => /^(revision$|was_)/.test(name));
    if (isStale) onward ??= "";
    if (isStale || !isStillHere() || form.closest("[data-refresh], #toasts")) {
      say({ text: options.about ? `${options.about}: ${text}` : text, failed: true });
    } else complain(form, text, error.status === 401 ? "logged-out" : "fault");
    // An earlier result no longer holds, but a secret cannot be shown again.
    const result = document.getElementById(options.result);
    if (result && !result.querySelector(".secret")) result.hidden = true;
  } finally {
    sending.delete(api);
    if (form.dataset.api === target) form.ariaBusy = "false";
    moveOn();
  }
});

// Leaving would lose the answer to a call that is under way, and whatever is in an open dialog.
function moveOn() {
  if (onward === undefined || sending.size || document.querySelector("dialog[open] form")) return;
  settle(LEAVING_MS);
  carryToNextPage();
  if (onward) location.assign(onward);
  else location.reload();
  onward = undefined;
}

// A browser refuses to read a file that has been saved again since it was chosen.
async function checkFiles(form) {
  for (const input of form.querySelectorAll("[type=file]")) {
    await input.files[0]?.slice(0, 1).arrayBuffer().catch(() => {
      input.value = "";
      throw new Refusal("The file has changed since you chose it. Choose it again.");
    });
  }
}

// 0244 and 244 may be two cows, but far more often they are one.
async function offersListedNumber(form, submitter) {
  const input = form.querySelector("[data-cow-number]");
  if (!input?.value || !isChanged(input) || input.dataset.meant === input.value) return false;
  const { items } = await call(`GET /v1/cows?like=${encodeURIComponent(input.value)}`);
  if (!items.length || items.some(({ number }) => number === input.value)) return false;
  const [listed, typed] = [items[0].number, input.value];
  const [yes, no] = complain(form, `Cow ${listed} is in the herd. Is that her?`, "offer").querySelectorAll("button");
  for (const [button, number, text] of [[yes, listed, `Yes, ${listed}`], [no, typed, `No, ${typed} is another cow`]]) {
    button.textContent = text;
    button.onclick = () => {
      input.value = input.dataset.meant = number;
      form.requestSubmit(submitter);
    };
  }
  settle();
  yes.focus();
  return true;
}

function showResult(form, { result, once }, reply) {
  const element = document.getElementById(result);
  fill(element, reply);
  settle();
  form.hidden = once !== undefined;
  Object.assign(element, { hidden: false, tabIndex: -1 }).focus();
  form.dispatchEvent(new CustomEvent("reply", { detail: reply, bubbles: true }));
}

// Copies a reply's fields into an element, always as text.
function fill(element, reply) {
  for (const list of element.querySelectorAll("[data-each]")) list.replaceChildren(list.firstElementChild);
  for (const field of element.querySelectorAll("[data-field]")) {
    field[field.matches("input") ? "value" : "textContent"] = reply[field.dataset.field] ?? "";
  }
  for (const part of element.querySelectorAll("[data-if]")) {
    const value = reply[part.dataset.if.replace("!", "")];
    part.hidden = Boolean(value?.length ?? value) === part.dataset.if.startsWith("!");
  }
  for (const list of element.querySelectorAll("[data-each]")) {
    for (const item of reply[list.dataset.each]) {
      const line = list.firstElementChild.content.cloneNode(true);
      fill(line, item);
      list.append(line);
    }
  }
}

document.addEventListener("invalid", (event) => {
  const missing = event.target.closest("[data-missing]");
  if (!missing) return;
  event.preventDefault();
  complain(missing, missing.dataset.missing);
  missing.querySelector("input").focus();
}, true);

document.addEventListener("change", ({ target }) => {
  target.closest("[data-missing]")?.querySelector(".fault")?.remove();
  // A result is about the file that the form held then.
  if (target.type === "file") document.getElementById(target.form.dataset.result)?.setAttribute("hidden", "");
});

document.addEventListener("close", moveOn, true);
addEventListener("beforeunload", (event) => sending.size && event.preventDefault());
// A page that comes back from the browser's history would show what has since been changed.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
