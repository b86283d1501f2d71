// Every form that changes something calls the public API, so no rule is written twice.
//
//   data-api="POST /v1/..."  on the form or on the button that submits it
//   data-confirm             a question to ask first
//   data-result              the id of an element that shows the reply; otherwise the page reloads
//   data-then                where to go instead, with {fields} of the reply
//   data-done, data-undo     a message for the next page, and the call that takes it back
//   data-json, data-list     on a control: its value is JSON, or one of a list

const TOAST_S = 10;

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const options = { ...form.dataset, ...event.submitter?.dataset };
  if (!options.api) return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (options.confirm && !confirm(options.confirm))) return;
  form.ariaBusy = "true";
  form.querySelector(".fault")?.remove();
  const result = document.getElementById(options.result);
  if (result) result.hidden = true;
  try {
    const reply = await call(options.api, bodyOf(form, event.submitter), form.querySelector("progress"));
    if (!result) return moveOn(options, reply);
    show(result, reply);
    result.hidden = false;
    result.scrollIntoView({ block: "nearest" });
  } catch (error) {
    const fault = Object.assign(document.createElement("p"), { className: "fault", role: "alert" });
    fault.textContent = error.message;
    form.append(fault);
    fault.scrollIntoView({ block: "nearest" });
  }
  form.ariaBusy = "false";
});

// A result is about what the form held then.
document.addEventListener("change", ({ target }) => {
  if (target.type === "file") document.getElementById(target.form.dataset.result)?.setAttribute("hidden", "");
});

function bodyOf(form, submitter) {
  const given = [...new FormData(form, submitter)].filter(([, value]) => value !== "");
  const control = (name) => form.querySelector(`[name="${name}"]`);
  if (form.querySelector("[type=file]")) {
    const data = new FormData();
    for (const [name, value] of given) data.append(name, value);
    return data;
  }
  const body = {};
  for (const { name } of form.querySelectorAll("[data-clears]")) body[name] = null;
  for (const { name } of form.querySelectorAll("[data-list]")) body[name] = [];
  for (const [name, value] of given) {
    if ("list" in control(name).dataset) body[name].push(value);
    else body[name] = "json" in control(name).dataset ? JSON.parse(value) : value;
  }
  return new Blob([JSON.stringify(body)], { type: "application/json" });
}

// XMLHttpRequest, because fetch cannot say how much of an upload has gone.
function call(api, body, progress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(...api.split(" "));
    request.responseType = "json";
    if (progress) {
      progress.hidden = false;
      request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
    }
    request.onloadend = () => {
      if (progress) progress.hidden = true;
      if (request.status === 401) location.reload();
      else if (request.status >= 200 && request.status < 300) resolve(request.response);
      else reject(new Error(request.response?.detail ?? "Hoofwatch did not answer. Check the signal and try again."));
    };
    request.send(body);
  });
}

function moveOn({ then, done, undo }, reply) {
  const filled = (text) => text?.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(reply[name]));
  if (done) sessionStorage.toast = JSON.stringify({ done, undo: filled(undo) });
  if (then) location.assign(filled(then));
  else location.reload();
}

// Copies a reply's fields into an element, always as text.
function show(element, reply) {
  for (const list of element.querySelectorAll("[data-each]")) list.replaceChildren(list.firstElementChild);
  for (const field of element.querySelectorAll("[data-field]")) field.textContent = reply[field.dataset.field] ?? "";
  for (const part of element.querySelectorAll("[data-if]")) {
    const value = reply[part.dataset.if.replace("!", "")];
    part.hidden = Boolean(value?.length ?? value) === part.dataset.if.startsWith("!");
  }
  for (const list of element.querySelectorAll("[data-each]")) {
    for (const item of reply[list.dataset.each]) {
      const line = list.firstElementChild.content.cloneNode(true);
      show(line, item);
      list.append(line);
    }
  }
}

if (sessionStorage.toast) {
  const { done, undo } = JSON.parse(sessionStorage.toast);
  const toast = document.querySelector(".toast");
  delete sessionStorage.toast;
  toast.hidden = false;
  toast.querySelector("span").textContent = done;
  toast.querySelector("button").hidden = !undo;
  toast.dataset.api = undo ?? "";
  setTimeout(() => (toast.hidden = true), TOAST_S * 1000);
}

// A page that comes back from the browser's history would show what has since been changed.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
