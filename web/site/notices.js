// The worker's way to the page. The engine calls `warn` and `fail` itself.

/** @param {News} news */
export function tell(news) {
  postMessage(news);
}

/** @param {string} warning */
export function warn(warning) {
  tell({ warning });
}

/** @param {string} failure */
export function fail(failure) {
  tell({ failure });
}
