// Drawing a camera's lane: each tap on the picture adds a corner, as does Enter at the cursor.

const STEP = 0.05;
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const form = document.getElementById("lane-form");
const picture = document.querySelector(".lane");
const corners = [];
let cursor = [0, 0.7];

const within = (point) => point.map((share) => Number(Math.min(1, Math.max(0, share)).toFixed(3)));

function draw() {
  picture.querySelector("polygon").setAttribute("points", corners.join(" "));
  picture.querySelector("path").setAttribute("d", corners.map((corner) => `M${corner}h0`).join(""));
  picture.querySelector(".cursor").setAttribute("d", `M${cursor[0]},0v1M0,${cursor[1]}h1`);
  form.elements.lane.value = JSON.stringify(corners);
  form.querySelector("[data-save]").disabled = corners.length < 3;
}

document.getElementById("draw-lane").addEventListener("click", ({ currentTarget }) => {
  currentTarget.parentElement.hidden = true;
  form.hidden = false;
  picture.classList.add("drawing");
  Object.assign(picture, { tabIndex: 0, role: "application", ariaLabel: "The lane. Arrow keys move the cursor, and Enter adds a corner." }).focus();
  draw();
});

form.querySelector("[data-back]").addEventListener("click", () => {
  corners.pop();
  draw();
});

picture.addEventListener("click", ({ clientX, clientY }) => {
  if (form.hidden) return;
  const { left, top, width, height } = picture.getBoundingClientRect();
  corners.push(within([(clientX - left) / width, (clientY - top) / height]));
  draw();
});

picture.addEventListener("keydown", (event) => {
  if (event.key === "Enter") corners.push(cursor);
  else if (event.key in MOVES) cursor = within(cursor.map((share, axis) => share + STEP * MOVES[event.key][axis]));
  else return;
  event.preventDefault();
  draw();
});
