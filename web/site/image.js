// How the image is read and shown: its grey window, voxel size, channel and frame.

import { mayDropObjects } from "./objects.js";
import { act, button, element, input, rounded, select, send, symbolOf, write } from "./page.js";

const ends = ["black", "white"].map((id) => ({ number: input(id), slider: input(`${id}-slider`) }));
const spacings = ["x", "y", "z"].map((axis) => input(`spacing-${axis}`));
const [windows, channel, frame] = [select("window"), select("channel"), input("frame")];

windows.onchange = () => act({ greys: JSON.parse(windows.value) });
for (const { number, slider } of ends) {
  number.oninput = setGreys;
  slider.oninput = () => {
    number.valueAsNumber = rounded(slider.valueAsNumber);
    setGreys();
  };
}

function setGreys() {
  const [black, white] = ends.map(({ number }) => number.valueAsNumber);
  if (!Number.isFinite(Math.fround(black) + Math.fround(white))) return;
  windows.value = "";
  act({ greys: [black, white] });
}

/** @param {Status} status */
export function showGreys({ greys }) {
  const [low, high] = [Math.min(...greys), Math.max(...greys)];
  ends.forEach(({ number, slider }, end) => {
    // The sliders keep their scale while they are in use.
    if (windows.value || low < Number(slider.min) || high > Number(slider.max)) {
      Object.assign(slider, { min: low - (high - low), max: high + 2 * (high - low) });
    }
    if (slider.matches(":active")) return;
    slider.valueAsNumber = greys[end];
    if (number !== document.activeElement) number.valueAsNumber = rounded(greys[end]);
  });
}

/** @param {ImageFacts} image */
export function showImage(image) {
  const { name, size, spacing, unit, channels, isColour, frames, reading } = image;
  /** @param {Partial<Reading>} change */
  const readAgain = (change) => send({ readAgain: { ...reading, ...change } });
  document.title = `${name} · Pellicle`;
  Object.assign(element("image-name"), { textContent: name, title: `${name}: ${size.join(" × ")}` });
  windows.value = "null";

  write(element("spacing-label"), `${size.length === 3 ? "Voxel" : "Pixel"}${unit ? `, ${symbolOf(unit)}` : ""}`);
  spacings.forEach((field, axis) => Object.assign(field, { hidden: axis >= size.length, value: rounded(spacing[axis] ?? 1) }));
  button("set-spacing").onclick = () => {
    // What has not been changed keeps the digits that are not shown.
    const typed = spacing.map((own, axis) => (spacings[axis].valueAsNumber === rounded(own) ? own : spacings[axis].valueAsNumber || 0));
    if (typed.some((step, axis) => step !== spacing[axis]) && mayDropObjects()) readAgain({ spacing: typed });
  };

  element("channel-row").hidden = channels.length < 2;
  const options = channels.map((own, number) => new Option(own || String(number), String(number)));
  channel.replaceChildren(...(isColour ? [new Option("grey", "")] : []), ...options);
  channel.value = String(reading.channel ?? "");
  channel.onchange = () => readAgain({ channel: channel.value ? Number(channel.value) : null });

  element("frame-row").hidden = frames < 2;
  Object.assign(frame, { max: frames - 1, value: reading.frame ?? 0, title: `From 0 to ${frames - 1}` });
  frame.onchange = () => {
    if (frame.value && frame.reportValidity() && mayDropObjects()) readAgain({ frame: frame.valueAsNumber });
    else frame.valueAsNumber = reading.frame ?? 0;
  };
}
