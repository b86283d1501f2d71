// What a form sends. An empty control is left out.
//
// A PATCH sends only the controls that were changed, and null for one that was emptied, so that it
// cannot put back what someone else has changed since the page was loaded.
//
//   data-fields            on the form or its button: more fields, as JSON
//   data-json, data-list   on a control: its value is JSON, or one of a list
//   data-always            it is sent even if unchanged
//   data-days-ago          its value is a number of days; noon of that day on the farm is sent

const DAY_MS = 86_400_000;
const { zone, now } = document.body.dataset;
const clockErrorMs = Date.parse(now) - Date.now(); // a phone's clock may be wrong

export function bodyOf(form, submitter, { api, fields = "{}" }) {
  const control = (name) => [...form.elements].find((each) => each.name === name);
  const entries = [...new FormData(form, submitter)].map(([name, value]) => [name, read(control(name), value)]);
  const given = entries.filter(([, value]) => value !== null);
  if (form.querySelector("[type=file]")) {
    const data = new FormData();
    for (const [name, value] of given) data.append(name, value);
    return data;
  }
  const isPatch = api.startsWith("PATCH");
  const body = Object.fromEntries(isPatch ? entries : given);
  for (const box of form.querySelectorAll("[type=checkbox][name]")) {
    const ticked = given.filter(([name]) => name === box.name).map(([, value]) => value);
    body[box.name] = "list" in box.dataset ? ticked : box.checked;
  }
  const wanted = (name) => !isPatch || [...form.elements].some((each) => each.name === name && isChanged(each));
  return { ...Object.fromEntries(Object.entries(body).filter(([name]) => wanted(name))), ...JSON.parse(fields) };
}

export function isChanged(control) {
  if ("always" in control.dataset || ["hidden", "submit"].includes(control.type)) return true;
  if (control.options) return [...control.options].findIndex((option) => option.defaultSelected) !== control.selectedIndex;
  return ["checkbox", "radio"].includes(control.type) ? control.checked !== control.defaultChecked : control.value !== control.defaultValue;
}

function read(control, value) {
  if (value === "") return null;
  if (control?.type === "number") return Number(value);
  if (control?.type === "datetime-local") return onTheFarm(value);
  if (control?.matches("[data-days-ago]")) return onTheFarm(`${farmDay(value)}T12:00`);
  return control?.matches("[data-json]") ? JSON.parse(value) : value;
}

function farmDay(daysAgo) {
  const now = Date.now() + clockErrorMs;
  return new Date(now + offsetMs(now) - daysAgo * DAY_MS).toISOString().slice(0, 10);
}

// The instant at which the farm's clocks showed this time. The second look allows for summer time.
function onTheFarm(time) {
  const shown = Date.parse(`${time}Z`);
  return new Date(shown - offsetMs(shown - offsetMs(shown))).toISOString();
}

function offsetMs(instant) {
  const named = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" }).format(instant);
  const [, sign = "+", hours = 0, minutes = 0] = named.match(/([+-])(\d\d):(\d\d)/) ?? [];
  return Number(`${sign}1`) * (60 * hours + Number(minutes)) * 60_000;
}
