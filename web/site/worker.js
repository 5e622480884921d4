// The engine's thread. It reads, fits and draws, so that the page never waits.

import load, { App } from "./engine/pellicle_web.js";
import { fail, tell } from "./notices.js";

const MOST_BYTES = 2 ** 30;
/** The milliseconds between the frames of a fit. Without a GPU, a frame takes much from the fit. */
let frameTime = 30;

/** @type {App | undefined} */
let app;
let commands = Promise.resolve();
let done = 0;
let isStale = false;
/** @type {Promise<unknown> | undefined} */
let running;
/** That of the objects that the page has. */
let revision = -1;

onmessage = (/** @type {MessageEvent<Command>} */ { data }) => {
  commands = commands.then(() => carryOut(data)).catch(report).then(() => {
    done += 1;
    isStale = true;
    if (app) running ??= run(app).catch(report).finally(() => (running = undefined));
  });
};

/** @param {unknown} error */
function report(error) {
  if (error instanceof WebAssembly.RuntimeError) {
    app = undefined;
    fail("it has run out of memory");
  } else {
    tell({ error: error instanceof Error ? error.message : String(error) });
  }
}

/** @param {Command} command */
async function carryOut(command) {
  if ("start" in command) return start(command.start);
  if (!app) return;
  if ("event" in command) return app.handle(JSON.stringify(command.event));
  if ("resize" in command) return app.resize(...command.resize);
  if ("download" in command) {
    const download = app.download(JSON.stringify(command.download));
    tell({ download: new File([/** @type {BlobPart} */ (download.bytes)], download.name) });
    return download.free();
  }
  if ("readAgain" in command) app.read_again(JSON.stringify(command.readAgain));
  else if (command.open === "phantom") app.open_phantom();
  else await open(app, command.open);
  revision = -1;
  tell({ image: JSON.parse(app.image()) });
}

/** @param {OffscreenCanvas} canvas */
async function start(canvas) {
  try {
    await load();
  } catch (error) {
    return fail(`its code did not load (${error})`);
  }
  try {
    app = await App.start(canvas);
    if (app.is_software()) frameTime = 1000;
    tell({ ready: { isSoftware: app.is_software() } });
  } catch (error) {
    tell({ noGpu: String(error) });
  }
}

/**
 * @param {App} app
 * @param {NamedFile[]} files
 */
async function open(app, files) {
  if (files.reduce((bytes, { file }) => bytes + file.size, 0) > MOST_BYTES) {
    throw new Error("that is more than 1 GiB, which is too much for a browser; crop the image, or use `pellicle segment`");
  }
  const contents = await Promise.all(files.map(({ file }) => file.arrayBuffer()));
  app.open(files.map(({ path }) => path), contents.map((buffer) => new Uint8Array(buffer)));
}

/**
 * Steps and draws until nothing changes. Commands come in while the GPU works.
 * @param {App} own
 */
async function run(own) {
  for (let drawn = 0; app && (isStale || own.is_busy()); await own.finished()) {
    try {
      if (own.is_busy()) own.step();
    } catch (error) {
      report(error);
    }
    if (isStale || !own.is_busy() || performance.now() - drawn > frameTime) {
      isStale = false;
      drawn = performance.now();
      own.draw();
      describe(own);
    }
  }
}

/** @param {App} app */
function describe(app) {
  /** @type {Status | undefined} */
  const status = JSON.parse(app.status()) ?? undefined;
  const objects = status && status.revision !== revision ? JSON.parse(app.objects()) : undefined;
  revision = status?.revision ?? revision;
  tell({ objects, status, done });
}
