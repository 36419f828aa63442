// Every page works without this. It adds panning, zooming, expanding and filling in without a reload, and printing.
"use strict";

const STEP = 1.25, SMALLEST = 0.1, LARGEST = 2.5, SMALLEST_LEGIBLE = 0.8, DRAG_THRESHOLD = 4, COLUMN = 312;
const MILLISECONDS_BETWEEN_ASKING = 500;

function explore(canvas) {
  let svg, width, height, scale, grip = null, dragged = false;

  function adopt() {
    svg = canvas.querySelector("svg");
    ({ width, height } = svg.viewBox.baseVal);
  }

  function resize(to) {
    scale = Math.min(LARGEST, Math.max(SMALLEST, to));
    svg.setAttribute("width", width * scale);
    svg.setAttribute("height", height * scale);
  }

  function zoom(by, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
    const before = scale, left = canvas.scrollLeft + x, top = canvas.scrollTop + y;
    resize(scale * by);
    canvas.scrollTo((left * scale) / before - x, (top * scale) / before - y);
  }

  // Zooming must not move the page under the pointer.
  function holdHeight() {
    canvas.style.height = "";
    canvas.style.height = `${canvas.offsetHeight}px`;
  }

  function centre(element) {
    if (!element) return;
    const box = element.getBoundingClientRect(), frame = canvas.getBoundingClientRect();
    canvas.scrollBy(box.x + box.width / 2 - frame.x - frame.width / 2, box.y + box.height / 2 - frame.y - frame.height / 2);
  }

  async function expand(fold) {
    const address = fold.getAttribute("href");
    const answer = await fetch(address).catch(() => null);
    const page = answer?.ok && new DOMParser().parseFromString(await answer.text(), "text/html");
    const drawn = page && page.querySelector(".canvas svg");
    if (!drawn) return location.assign(address);
    svg.replaceWith(drawn);
    adopt();
    resize(scale);
    holdHeight();
    history.replaceState(null, "", address);
    // The Tab key goes on from where it was.
    const first = svg.querySelector(`[data-id="${CSS.escape(fold.dataset.first)}"]`);
    centre(first ?? svg.querySelector(".focus"));
    (first ?? canvas).focus({ preventScroll: true });
  }

  const zooms = {
    in: () => zoom(STEP),
    out: () => zoom(1 / STEP),
    fit: () => resize(Math.min(1, (canvas.clientWidth - 2) / width, (canvas.clientHeight - 2) / height)),
  };
  for (const button of document.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", zooms[button.dataset.zoom]);
  }
  canvas.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey) zooms[{ "+": "in", "=": "in", "-": "out", 0: "fit" }[event.key]]?.();
  });
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const frame = canvas.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY / 400), event.clientX - frame.x, event.clientY - frame.y);
  }, { passive: false });

  canvas.addEventListener("dragstart", (event) => event.preventDefault());
  canvas.addEventListener("pointerdown", (event) => {
    dragged = false;
    if (event.pointerType === "mouse" && event.button === 0) {
      grip = { x: event.clientX, y: event.clientY, left: canvas.scrollLeft, top: canvas.scrollTop };
    }
  });
  addEventListener("pointermove", (event) => {
    if (!grip) return;
    const x = event.clientX - grip.x, y = event.clientY - grip.y;
    dragged ||= Math.hypot(x, y) > DRAG_THRESHOLD;
    if (dragged) canvas.scrollTo(grip.left - x, grip.top - y);
  });
  addEventListener("pointerup", () => (grip = null));
  canvas.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    // A click by the keyboard has no detail, and never ends a drag.
    if (dragged && event.detail) return event.preventDefault();
    if (link?.matches(".fold")) {
      event.preventDefault();
      expand(link);
    }
  });

  adopt();
  zooms.fit();
  resize(Math.max(SMALLEST_LEGIBLE, scale));
  holdHeight();
  centre(svg.querySelector(".focus"));
  // Sources are on the left, so as much of that side shows as leaves the record and the next column in view.
  const focus = svg.querySelector(".focus")?.getBoundingClientRect();
  const margin = focus && Math.min(COLUMN * scale, (canvas.clientWidth - focus.width) / 2);
  if (focus) canvas.scrollBy(focus.right + margin - canvas.getBoundingClientRect().right, 0);
}

// The server holds each of these requests until the answer is ready, or for some seconds.
async function fillIn() {
  const address = document.querySelector("[data-awaited]")?.dataset.awaited;
  if (!address) return;
  const answer = await fetch(address).catch(() => null);
  if (answer?.status === 202) return setTimeout(fillIn, MILLISECONDS_BETWEEN_ASKING);
  if (!answer?.ok || answer.redirected) return location.replace(address);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  // Where a page marks its parts, whatever has been typed elsewhere is left alone.
  const parts = document.querySelectorAll("[data-part]");
  for (const part of parts.length ? parts : [document.querySelector("main")]) {
    part.replaceWith(page.getElementById(part.id));
  }
  document.title = page.title;
}

document.querySelectorAll(".canvas").forEach(explore);
fillIn();
addEventListener("click", (event) => event.target.closest("[data-print]") && print());
addEventListener("hashchange", () => document.querySelector("details:target")?.setAttribute("open", ""));
