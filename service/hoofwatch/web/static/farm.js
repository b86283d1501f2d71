// Offers this device's time zone, and chooses it for a farm that has not been set up yet.

const select = document.querySelector("[name=timezone]");
const offer = document.getElementById("own-zone");
const own = Intl.DateTimeFormat().resolvedOptions().timeZone;

if (!select.disabled && select.value !== own && [...select.options].some(({ value }) => value === own)) {
  offer.textContent = `Use this device's zone, ${own.replaceAll("_", " ")}`;
  offer.hidden = false;
  offer.onclick = () => {
    select.value = own;
    offer.hidden = true;
  };
  if ("new" in select.dataset) offer.click();
}
