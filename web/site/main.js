// Starts the page, and passes the worker's news on to its parts.

import { watchForFiles } from "./files.js";
import { showGreys, showImage } from "./image.js";
import { mayDropObjects, offerFormats, save, showObjects, showSelection } from "./objects.js";
import { act, button, element, input, rounded, send, sent, worker, write } from "./page.js";
import { focusFirstView, showViews, startViews } from "./views.js";

/** @type {Record<Tool, string>} */
const HINTS = {
  click: "Click in the middle of an object. If that takes too much or too little, undo and draw a box.",
  box: "Drag a box around an object, where it is largest.",
  diameter: "Drag along an object's longest diameter.",
  include: "Click in the middle of a part that an object misses.",
  exclude: "Click in the middle of a part that does not belong.",
  erase: "Click on an object to remove it.",
  look: "Click to move the crosshair, and drag to pan.",
};
/** The cures that the engine names for the command line, and what they are here. */
const CURES = [
  ["with --spacing", "under Image"],
  ["use the CPU", "use `pellicle segment`"],
  ["check the path", "open the two together"],
  ["keep the two in one folder", "open the two together"],
];
const MOST_NOTICES = 4;

const tools = [...element("tools").querySelectorAll("input")];
/** @type {ImageFacts | undefined} */
let image;
/** The command that is opening an image, by its number. */
let opening = 0;

worker.onmessage = (/** @type {MessageEvent<News>} */ { data: news }) => {
  if (news.ready) begin(news.ready.isSoftware);
  if (news.noGpu) stop("no-webgpu", "This browser has WebGPU, but it offers no GPU.");
  if (news.failure) stop("failure", sentence(news.failure));
  if (news.warning) notify(news.warning, "warning");
  if (news.error) notify(news.error, "error");
  if (news.image) {
    image = news.image;
    showImage(image);
    offerFormats(image);
    enable(".needs-image");
    element("welcome").hidden = true;
  }
  if (image && news.objects) showObjects(news.objects, image);
  if (image && news.status) showStatus(news.status, image);
  if (image && news.download) save(news.download, image);
  if (news.done !== undefined) showProgress(news.done, news.status);
};
worker.onerror = ({ message }) => stop("failure", message ?? "Its code did not load. Build it with web/build.");

if (!isSecureContext) stop("no-webgpu", "A browser offers none to a page at a plain http:// address.");
else if (!("gpu" in navigator)) stop("no-webgpu", "This browser has none, or has it turned off.");
else startViews();
element("starting").textContent = "Starting…";

/** @param {boolean} isSoftware */
function begin(isSoftware) {
  enable(".needs-engine");
  element("starting").hidden = true;
  element("device").hidden = !isSoftware;
  watchForFiles((files) => {
    if (!mayDropObjects()) return;
    clearNotices();
    send({ open: files });
    opening = sent;
    showProgress(0);
  });
  tools.forEach((tool) => (tool.onchange = () => act({ tool: tool.value })));
  button("undo").onclick = () => act("undo");
  button("redo").onclick = () => act("redo");
  addEventListener("keydown", pressKey);
}

/** @param {string} selector */
function enable(selector) {
  document.querySelectorAll(selector).forEach((part) => part.removeAttribute("inert"));
}

/**
 * Covers the views with the first reason why they cannot go on.
 * @param {"no-webgpu" | "failure"} sheet
 * @param {string} cause
 */
function stop(sheet, cause) {
  if (document.querySelector(".sheet[role=alert]:not([hidden])")) return;
  write(element(`${sheet}-cause`), cause);
  element(sheet).hidden = false;
  element("welcome").hidden = true;
  document.querySelectorAll(".needs-engine, .needs-image").forEach((part) => part.setAttribute("inert", ""));
}

/** @param {string} text */
function sentence(text) {
  // A file's name keeps its letter case.
  return `${text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase())}.`;
}

/**
 * @param {string} text
 * @param {"warning" | "error"} className
 */
function notify(text, className) {
  const textContent = sentence(CURES.reduce((own, [theirs, ours]) => own.replace(theirs, ours), text));
  const notice = Object.assign(document.createElement("button"), { className, textContent, onclick: () => notice.remove() });
  const others = [...element("notices").children].filter((other) => other.textContent !== textContent);
  element("notices").replaceChildren(...[...others, notice].slice(-MOST_NOTICES));
}

function clearNotices() {
  element("notices").replaceChildren();
}

/**
 * @param {Status} status
 * @param {ImageFacts} image
 */
function showStatus(status, image) {
  showViews(status, image);
  showGreys(status);
  showSelection(status);
  button("undo").disabled = !status.canUndo;
  button("redo").disabled = !status.canRedo;
  const value = status.value === null ? "no data" : rounded(status.value);
  write(element("position"), `${status.focus.slice(0, image.size.length).join(", ")} · ${value}`);
}

/**
 * @param {number} done
 * @param {Status} [status]
 */
function showProgress(done, status) {
  const isOpening = done < opening;
  if (opening && !isOpening) {
    opening = 0;
    focusFirstView();
  }
  if (status && done === sent) tools.forEach((tool) => (tool.checked = tool.value === status.tool));
  document.body.classList.toggle("busy", isOpening || Boolean(status?.isBusy));
  element("stage").ariaBusy = String(done < sent || Boolean(status?.isBusy));
  const hint = status?.isDrafting ? "Now the other end. Escape gives up." : status?.isBusy ? "Fitting… Undo stops it." : status && HINTS[status.tool];
  write(element("hint"), isOpening ? "Opening… The first image also waits for the kernels to compile." : (hint ?? ""));
}

/** @param {KeyboardEvent} event */
function pressKey(event) {
  const { target, shiftKey, altKey } = event;
  const [key, isCommand] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
  if (altKey || (target instanceof Element && target.matches("select, input[type=number]"))) return;
  const tool = tools.find((own) => own.ariaKeyShortcuts === key);
  if (key === "z" || (key === "y" && isCommand)) act(shiftKey || key === "y" ? "redo" : "undo");
  else if (key === "o") input("files").click();
  else if (isCommand) return;
  else if (tool) act({ tool: tool.value });
  else if (key === "delete" || key === "backspace") act({ remove: null });
  else if (key === "0") act("overview");
  else if (key === "?") element("help").togglePopover();
  else if (key === "escape") return void (clearNotices(), act("cancel"));
  else return;
  event.preventDefault();
}
