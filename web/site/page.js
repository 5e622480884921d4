// What all parts of the page share: its elements, and the way to the worker.

export const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });

/** How many commands have gone to the worker. */
export let sent = 0;

/**
 * @param {Command} command
 * @param {Transferable[]} given
 */
export function send(command, given = []) {
  sent += 1;
  element("stage").ariaBusy = "true";
  worker.postMessage(command, given);
}

/** @param {ViewerEvent} event */
export function act(event) {
  send({ event });
}

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T}
 */
export function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) throw new TypeError(`${selector} is no ${type.name}`);
  return element;
}

export const element = (/** @type {string} */ id) => find(`#${id}`, HTMLElement);
export const button = (/** @type {string} */ id) => find(`#${id}`, HTMLButtonElement);
export const input = (/** @type {string} */ id) => find(`#${id}`, HTMLInputElement);
export const select = (/** @type {string} */ id) => find(`#${id}`, HTMLSelectElement);

/**
 * A new element from a template.
 * @param {string} id
 */
export function copyOf(id) {
  return /** @type {HTMLElement} */ (find(`#${id}`, HTMLTemplateElement).content.children[0].cloneNode(true));
}

/**
 * Changes a text only if it is new, so that a screen reader does not repeat it.
 * @param {Element} target
 * @param {string} text
 */
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * A number with no more digits than matter.
 * @param {number} number
 */
export function rounded(number) {
  return Math.abs(number) >= 1000 ? Math.round(number) : Number(number.toPrecision(4));
}

/** @param {string} unit */
export const symbolOf = (unit) => (unit === "um" ? "µm" : unit);
