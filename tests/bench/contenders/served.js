/** In a browser, the URL of a peer's own files, which it fetches as it starts. */
export const servedFile = (peer, file = '') => `/tests/bench/node_modules/${peer}/dist/${file}`;
