// Choosing and dropping files.

import { input } from "./page.js";

/** The folder that files seem to lie in when several come without one. */
const LOOSE = "slices";

/** @param {(files: NamedFile[] | "phantom") => void} open */
export function watchForFiles(open) {
  /** @param {NamedFile[]} files */
  const openTogether = (files) => {
    const isLoose = files.length > 1 && files.some(({ path }) => !path.includes("/"));
    open(isLoose ? files.map(({ path, file }) => ({ path: `${LOOSE}/${path}`, file })) : files);
  };
  for (const opener of document.querySelectorAll("button")) {
    const { opens } = opener.dataset;
    if (opens) opener.onclick = () => (opens === "phantom" ? open(opens) : input(opens).click());
  }
  for (const chooser of [input("files"), input("folder")]) {
    chooser.onchange = () => {
      openTogether([...(chooser.files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
      chooser.value = "";
    };
  }
  ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  ondragleave = () => document.body.classList.remove("dropping");
  ondrop = async (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    const items = [...(event.dataTransfer?.items ?? [])].filter(({ kind }) => kind === "file");
    if (items.length) openTogether((await Promise.all(items.map(filesOf))).flat());
  };
}

/**
 * @param {DataTransferItem} item
 * @returns {NamedFile[] | Promise<NamedFile[]>}
 */
function filesOf(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (entry?.isDirectory) return filesIn(entry);
  return file ? [{ path: file.name, file }] : [];
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<NamedFile[]>}
 */
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((...ends) => /** @type {FileSystemFileEntry} */ (entry).file(...ends));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {FileSystemEntry[]} */
  const entries = [];
  // A browser lists a folder a part at a time.
  for (let part; (part = await new Promise((...ends) => reader.readEntries(...ends))).length; ) entries.push(...part);
  return (await Promise.all(entries.map(filesIn))).flat();
}
