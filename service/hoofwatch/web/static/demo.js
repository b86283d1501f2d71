// The demo's link carries its key after a #, which a browser never sends to a server.

if (location.hash) {
  const form = document.querySelector("form");
  form.elements.key.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  form.submit();
}
