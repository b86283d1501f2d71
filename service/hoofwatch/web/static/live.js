// The parts of a page that keep themselves fresh, and the warning when they cannot.
//
//   data-refresh      an element with an id is replaced by its like from a new copy of the page
//   data-live         an image is fetched again and again from this address
//   data-perishable   the page is reloaded when it comes back into view

const REFRESH_MS = 2000;
const LIVE_MS = 150;
const SILENT_MS = 6000;
const STALE_MS = 60_000;
const FOCUSABLE = "a, button, summary";

const warning = document.getElementById("adrift");
let heardAt = Date.now();

async function get(address) {
  const reply = await fetch(address, { signal: AbortSignal.timeout(SILENT_MS) }).catch(() => null);
  const loggedOut = reply?.status === 401 || (reply?.redirected && reply.url.includes("/log-in"));
  const adrift = !reply || reply.status >= 500 || loggedOut;
  if (!adrift) heardAt = Date.now();
  else if (warning.hidden) {
    const time = new Date(heardAt).toLocaleTimeString("en-GB", { timeZone: document.body.dataset.zone, timeStyle: "short" });
    const cause = loggedOut ? "Your log-in has ended." : "Hoofwatch is not answering.";
    warning.textContent = `${cause} This page shows how things were at ${time}.`;
  }
  warning.hidden = !adrift;
  return !adrift && reply.ok ? reply : null;
}

async function repeat(selector, everyMs, step) {
  while (document.querySelector(`${selector}, [data-refresh]`)) {
    await new Promise((resolve) => setTimeout(resolve, everyMs));
    if (!document.hidden) await step().catch(() => {}); // cut off part-way; the next try will tell
  }
}

repeat("[data-refresh]", REFRESH_MS, async () => {
  const reply = await get(location.href);
  if (!reply) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const old of document.querySelectorAll("[data-refresh]")) {
    const part = fresh.getElementById(old.id);
    if (!part || part.isEqualNode(old) || old.querySelector("[aria-busy=true]")) continue;
    const focused = [...old.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
    old.replaceWith(part);
    part.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
  }
});

repeat("[data-live]", LIVE_MS, async () => {
  for (const image of document.querySelectorAll("[data-live]")) {
    const { top, height } = image.getBoundingClientRect();
    const reply = height && top < innerHeight && warning.hidden && (await get(image.dataset.live));
    if (!reply) continue;
    const last = image.src;
    image.src = URL.createObjectURL(await reply.blob());
    await image.decode().finally(() => URL.revokeObjectURL(last));
  }
});

// A phone that comes out of a pocket must not show the list as it was when it went in.
document.addEventListener("visibilitychange", async () => {
  const stale = Date.now() - performance.timeOrigin > STALE_MS && document.querySelector("[data-perishable]");
  const inUse = document.hidden || document.querySelector("dialog[open], [aria-busy=true]");
  if (stale && !inUse && (await get(location.href))) location.reload();
});
