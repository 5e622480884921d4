// The panes that lie over the canvas: their captions, and their pointer and keys.

import { act, copyOf, element, find, send, write } from "./page.js";

const TITLES = { axial: ["XY", "Axial"], coronal: ["XZ", "Coronal"], sagittal: ["YZ", "Sagittal"], solid: ["3D", "3D"] };
const BUTTONS = /** @type {const} */ (["primary", "middle", "secondary"]);
/** @type {Record<string, number[] | undefined>} */
const NUDGES = {
  ArrowLeft: [-1, 0, 0], ArrowRight: [1, 0, 0], ArrowUp: [0, -1, 0], ArrowDown: [0, 1, 0], PageUp: [0, 0, -1], PageDown: [0, 0, 1],
};
/** A touchpad's pixels for one step. A notch of a wheel is one step too. */
const PIXELS_PER_STEP = 25;

const stage = element("stage");
const panes = new Map(/** @type {View[]} */ (Object.keys(TITLES)).map((view) => [view, newPane(view)]));

export function startViews() {
  const canvas = find("#canvas", HTMLCanvasElement).transferControlToOffscreen();
  send({ start: canvas }, [canvas]);
  new ResizeObserver(() => send({ resize: [stage.clientWidth, stage.clientHeight, devicePixelRatio] })).observe(stage);
}

export function focusFirstView() {
  [...panes.values()].find((pane) => !pane.hidden)?.focus();
}

/**
 * @param {Status} status
 * @param {ImageFacts} image
 */
export function showViews(status, image) {
  const isVolume = image.size.length === 3;
  for (const [view, pane] of panes) {
    const shown = status.panes.find((own) => own.view === view);
    pane.hidden = !shown;
    if (!shown) continue;
    const { corner: [left, top], size: [width, height], axis, sides } = shown;
    Object.assign(pane.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    const title = isVolume ? TITLES[view][Number(image.isOriented)] : "Picture";
    pane.ariaLabel = `${title} view`;
    write(find("h2", HTMLElement, pane), !isVolume ? "" : axis === null ? title : `${title} · ${status.focus[axis]}`);
    find("button", HTMLElement, pane).hidden = !isVolume;
    const slider = find("input", HTMLInputElement, pane);
    slider.hidden = axis === null || !isVolume;
    if (axis !== null && !slider.matches(":active")) Object.assign(slider, { max: image.size[axis] - 1, value: status.focus[axis] });
    find(".sides", HTMLElement, pane).replaceChildren(...sides.map(newSide));
  }
}

/** @param {[string, Pair]} side */
function newSide([letter, along]) {
  const [left, top] = along.map((part) => `${50 + (50 * part) / Math.max(...along.map(Math.abs))}%`);
  const side = Object.assign(document.createElement("span"), { textContent: letter });
  Object.assign(side.style, { left, top });
  return side;
}

/**
 * @param {MouseEvent} event
 * @returns {Pair}
 */
function pixelOf({ clientX, clientY }) {
  const { left, top } = stage.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** @param {View} view */
function newPane(view) {
  const pane = Object.assign(copyOf("pane"), { hidden: true });
  const slider = find("input", HTMLInputElement, pane);
  pane.dataset.view = view;
  slider.oninput = () => act({ slice: [view, slider.valueAsNumber] });
  slider.onchange = () => pane.focus();
  find("button", HTMLElement, pane).onclick = () => {
    act({ enlarge: view });
    pane.focus();
  };
  pane.onpointerdown = (event) => {
    if (event.target !== pane || !event.isPrimary || event.button >= BUTTONS.length) return;
    pane.setPointerCapture(event.pointerId);
    // On a Mac, that is a right-click.
    act({ press: [pixelOf(event), event.ctrlKey ? "secondary" : BUTTONS[event.button]] });
  };
  pane.onpointermove = (event) => event.isPrimary && act({ move: pixelOf(event) });
  pane.onpointerup = () => act("release");
  pane.onpointercancel = () => act("cancel");
  pane.oncontextmenu = (event) => event.preventDefault();
  pane.addEventListener("wheel", turnWheel, { passive: false });
  pane.onkeydown = (event) => {
    const meaning = event.ctrlKey || event.metaKey || event.altKey ? undefined : meaningOf(event, view);
    if (!meaning) return;
    event.preventDefault();
    act(meaning);
  };
  stage.append(pane);
  return pane;
}

/** @param {WheelEvent} event */
function turnWheel(event) {
  event.preventDefault();
  const steps = Math.max(-1, Math.min(1, -event.deltaY / PIXELS_PER_STEP));
  // A pinch comes as a wheel with Ctrl, in smaller steps.
  act(event.ctrlKey ? { pinch: [pixelOf(event), 2 * steps] } : { wheel: [pixelOf(event), steps] });
}

/**
 * @param {KeyboardEvent} event
 * @param {View} view
 * @returns {ViewerEvent | undefined}
 */
function meaningOf({ key, shiftKey, repeat }, view) {
  const nudge = NUDGES[key];
  if (nudge) return { nudge: [view, nudge.map((count) => (shiftKey ? 10 : 1) * count)] };
  if (["Enter", " "].includes(key) && view !== "solid" && !repeat) return "mark";
  if (["+", "=", "-"].includes(key)) return { zoom: [view, key === "-" ? -2 : 2] };
  if (key.toLowerCase() === "m") return { enlarge: view };
}
