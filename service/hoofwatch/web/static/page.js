// Dialogs, and buttons that act within the page.

import { settle } from "./messages.js";
import { startTrim } from "./trim.js";

const actions = {
  clip: (link) => (open("clip", link).querySelector("video").src = link.dataset.clip),
  trim: (button) => {
    open("trim", button);
    startTrim(button.dataset);
  },
  close: (button) => button.closest("dialog").close(),
  print: () => print(),
  // The newer clipboard API needs HTTPS, which a farm's own network seldom has.
  copy: (button) => {
    getSelection().selectAllChildren(document.getElementById(button.dataset.copy));
    if (document.execCommand("copy")) button.textContent = "Copied";
  },
  together: () => {
    for (const video of document.querySelectorAll("main figure video")) {
      video.currentTime = 0;
      video.play();
    }
  },
};

function open(id, opener) {
  const dialog = document.getElementById(id);
  dialog.querySelector("h2 span").textContent = opener.dataset.title;
  dialog.showModal();
  settle();
  return dialog;
}

document.addEventListener("click", (event) => {
  for (const [name, act] of Object.entries(actions)) {
    const element = event.target.closest(`[data-${name}]`);
    if (!element) continue;
    event.preventDefault();
    act(element);
  }
});

document.addEventListener("close", ({ target }) => target.querySelector("video")?.pause(), true);
document.addEventListener("change", ({ target }) => target.matches("[data-filter] select") && target.form.requestSubmit());
