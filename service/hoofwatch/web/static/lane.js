// Drawing a camera's lane: each tap on the picture adds a corner.

const form = document.getElementById("lane-form");
const picture = document.querySelector(".lane");
const field = form.elements.lane;
const corners = [];

function draw() {
  picture.querySelector("polygon").setAttribute("points", corners.join(" "));
  picture.querySelector("path").setAttribute("d", corners.map((corner) => `M${corner}h0`).join(""));
  field.value = JSON.stringify(corners);
  form.querySelector("[data-save]").disabled = corners.length < 3;
}

document.getElementById("draw-lane").addEventListener("click", ({ currentTarget }) => {
  currentTarget.parentElement.hidden = true;
  form.hidden = false;
  picture.classList.add("drawing");
  draw();
});

form.querySelector("[data-back]").addEventListener("click", () => {
  corners.pop();
  draw();
});

picture.addEventListener("click", ({ clientX, clientY }) => {
  if (form.hidden) return;
  const { left, top, width, height } = picture.getBoundingClientRect();
  const share = (part, whole) => Number(Math.min(1, Math.max(0, part / whole)).toFixed(3));
  corners.push([share(clientX - left, width), share(clientY - top, height)]);
  draw();
});
