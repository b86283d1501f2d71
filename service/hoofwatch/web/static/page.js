// Dialogs, and the parts of a page that keep themselves fresh.

const REFRESH_MS = 2000;
const LIVE_MS = 150;
const STALE_MS = 60_000;

const actions = {
  clip: (link) => (open("clip", link).querySelector("video").src = link.dataset.clip),
  trim: (button) => {
    const form = open("trim", button).querySelector("form");
    form.reset();
    form.querySelector(".fault")?.remove();
    form.dataset.api = button.dataset.trim;
  },
  close: (button) => button.closest("dialog").close(),
  print: () => print(),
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

// A phone that comes out of a pocket must not show the list as it was when it went in.
document.addEventListener("visibilitychange", () => {
  const stale = Date.now() - performance.timeOrigin > STALE_MS && document.querySelector("[data-perishable]");
  if (stale && !document.hidden && !document.querySelector("dialog[open]")) location.reload();
});

async function repeat(wanted, everyMs, step) {
  while (wanted()) {
    await new Promise((resolve) => setTimeout(resolve, everyMs));
    if (!document.hidden) await step().catch(() => {}); // out of range for now: try again
  }
}

// An element with an id and data-refresh is replaced by its like from a new copy of the page.
repeat(() => document.querySelector("[data-refresh]"), REFRESH_MS, async () => {
  const fresh = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  for (const old of document.querySelectorAll("[data-refresh]")) {
    const part = fresh.getElementById(old.id);
    if (part && !part.isEqualNode(old) && !old.querySelector("[aria-busy=true]")) old.replaceWith(part);
  }
});

let frame = 0;
repeat(() => document.querySelector("[data-live], [data-refresh]"), LIVE_MS, async () => {
  for (const image of document.querySelectorAll("[data-live]")) {
    if (image.getBoundingClientRect().top > innerHeight) continue;
    image.src = `${image.dataset.live}?frame=${frame++}`;
    await image.decode();
  }
});
