// The list of objects, and their downloads.

import { act, button, copyOf, element, find, select, send, symbolOf, write } from "./page.js";

const MESH_FORMATS = [["STL", "stl"], ["PLY", "ply"], ["OBJ", "obj"], ["VTK (VTP)", "vtp"]];
const OUTLINE_FORMATS = [["GeoJSON (QuPath)", "geojson"], ["ImageJ ROIs", "roi"], ["VTK (VTP)", "vtp"]];
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, maximumFractionDigits: 0, roundingPriority: "morePrecision" });

const list = element("objects");
let isSaved = true;

button("find").onclick = () => act({ find: JSON.parse(select("preset").value) });
button("download-labels").onclick = () => send({ download: { labels: select("labels-format").value || null } });
button("download-surfaces").onclick = () => send({ download: { surfaces: select("mesh-format").value } });
button("download-table").onclick = () => send({ download: "table" });
// Tab stops once in the list, which may be long, and the arrows go through it.
list.onkeydown = (/** @type {KeyboardEvent} */ event) => {
  const row = document.activeElement?.closest("tr");
  const next = event.key === "ArrowDown" ? row?.nextElementSibling : event.key === "ArrowUp" && row?.previousElementSibling;
  if (!next) return;
  event.preventDefault();
  const choose = find(".choose", HTMLElement, next);
  choose.focus();
  choose.click();
};
addEventListener("beforeunload", (event) => isSaved || event.preventDefault());

/** Asks before objects are lost that have not been downloaded. */
export function mayDropObjects() {
  return isSaved || confirm("The objects have not been downloaded, and will be lost. Go on?");
}

/**
 * @param {File} file
 * @param {ImageFacts} image
 */
export function save(file, image) {
  const stem = image.name.replace(/(\.ome)?\.[a-z]\w*(\.gz)?$/i, "");
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${stem}_${file.name}` });
  link.click();
  // Some browsers read it only once the user has chosen a folder.
  setTimeout(() => URL.revokeObjectURL(link.href), 600_000);
  // A table alone does not bring the objects back.
  isSaved ||= !file.name.endsWith(".csv");
}

/** @param {ImageFacts} image */
export function offerFormats({ size }) {
  const formats = size.length === 3 ? MESH_FORMATS : OUTLINE_FORMATS;
  select("mesh-format").replaceChildren(...formats.map(([name, format]) => new Option(name, format)));
  write(button("download-surfaces"), size.length === 3 ? "Meshes" : "Outlines");
}

/**
 * @param {Found[]} objects
 * @param {ImageFacts} image
 */
export function showObjects(objects, image) {
  const [heading, factor] = measureOf(image);
  const hadFocus = list.contains(document.activeElement);
  const rows = document.createDocumentFragment();
  objects.forEach((object) => rows.append(newRow(object, factor)));
  list.replaceChildren(rows);
  const first = list.querySelector("button");
  first?.removeAttribute("tabindex");
  if (hadFocus) first?.focus();
  write(element("content-heading"), heading);
  const [fitted, doubtful] = [objects.filter((own) => own.isFitted), objects.filter((own) => own.isFitted && own.isDoubtful)];
  write(element("count"), `${fitted.length}${doubtful.length ? `, ${doubtful.length} to check` : ""}`);
  isSaved = fitted.length === 0;
}

/** @param {Status} status */
export function showSelection({ selected, isBusy }) {
  find("#downloads", HTMLFieldSetElement).disabled = isBusy || list.childElementCount === 0;
  const [before, row] = [list.querySelector("[aria-current]"), list.querySelector(`[data-label="${selected}"]`)];
  if (row === before) return;
  before?.removeAttribute("aria-current");
  row?.setAttribute("aria-current", "true");
  row?.scrollIntoView({ block: "nearest" });
}

/**
 * The heading of the sizes, and what takes them to its unit.
 * @param {ImageFacts} image
 * @returns {[string, number]}
 */
function measureOf({ size, spacing, unit }) {
  const [name, power, element] = size.length === 3 ? ["Volume", "³", "voxels"] : ["Area", "²", "pixels"];
  if (unit === "mm" && size.length === 3) return ["Volume, mL", 1e-3];
  if (unit) return [`${name}, ${symbolOf(unit)}${power}`, 1];
  return [spacing.every((step) => step === 1) ? `${name}, ${element}` : name, 1];
}

/**
 * @param {Found} object
 * @param {number} factor
 */
function newRow({ label, colour, status, isFitted, isDoubtful, content, confidence }, factor) {
  const row = copyOf("object");
  const [, size, trust] = row.querySelectorAll("td");
  const words = status.replace("_", " ");
  row.dataset.label = String(label);
  row.style.setProperty("--colour", `rgb(${colour})`);
  row.onclick = ({ target }) => act(target === remove ? { remove: label } : { select: label });
  Object.assign(find(".choose", HTMLElement, row), { textContent: label, ariaLabel: `Show object ${label}` });
  const remove = Object.assign(find(".remove", HTMLElement, row), { title: "Remove", ariaLabel: `Remove object ${label}` });
  size.textContent = isFitted ? THREE_DIGITS.format(content * factor) : "";
  trust.textContent = isFitted ? `${isDoubtful ? "⚠ " : ""}${confidence.toFixed(2)}` : words;
  trust.title = words;
  trust.classList.toggle("doubtful", isDoubtful);
  return row;
}
