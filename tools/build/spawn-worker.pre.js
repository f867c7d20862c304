// Emscripten pastes this into the threaded glue. Shadowing Worker there lets web/load start the
// workers as each host and bundler needs, without touching a global.
function Worker() {
  return Module.startWorker();
}
